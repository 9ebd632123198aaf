import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from skimage import measure

from surgicue.domain.scene import Shape
from surgicue.runtime.inputs import resampled
from surgicue.runtime.scene.shapes import measure_shapes
from surgicue.simulator.operation import SimulatedOperation
from surgicue.simulator.regions import REGIONS


def agree_with_scikit_image(mask, regions):
    side, theirs = len(mask), {each.label: each for each in measure.regionprops(mask)}
    for value, ours in enumerate(measure_shapes(mask, regions), 1):
        if (region := theirs.get(value)) is None:
            assert ours == Shape()
            continue
        assert ours.count == measure.label(mask == value).max()
        row, column = region.centroid
        assert (ours.share, ours.x, ours.y, ours.extent, ours.perimeter, ours.solidity) == pytest.approx(
            (
                region.area / side**2,
                (column + 0.5) / side,
                (row + 0.5) / side,
                region.extent,
                region.perimeter / side,
                region.solidity,
            )
        )
        assert ours.eccentricity == pytest.approx(region.eccentricity, abs=1e-6)
        # An axis has no direction, and a round shape has no axis.
        if ours.eccentricity > 1e-3:
            assert math.sin(ours.orientation - region.orientation) == pytest.approx(0, abs=1e-6)
            assert abs(ours.orientation) <= math.pi / 2


@given(st.integers(1, 9).flatmap(lambda side: arrays(np.uint8, (side, side), elements=st.integers(0, 3))))
def test_small_masks(mask):
    agree_with_scikit_image(mask, 4)


@pytest.mark.parametrize("seed", range(12))
def test_noise_and_blobs(seed):
    rng = np.random.default_rng(seed)
    cells = 4 * seed + 4
    coarse = rng.choice(5, (cells, cells), p=rng.dirichlet(np.full(5, 0.6))).astype(np.uint8)
    agree_with_scikit_image(resampled(coarse, 48, 48), 5)


def test_simulated_tips_and_shafts():
    operation = SimulatedOperation(3, (96, 96))
    for time_s in range(5, 100, 12):
        agree_with_scikit_image(operation.annotate(time_s).mask, len(REGIONS))


def test_real_anatomy(real_data):
    for path in sorted((real_data / "endoscapes/val/masks").iterdir())[::8]:
        mask = resampled(np.asarray(Image.open(path).convert("L")), 96, 96)
        agree_with_scikit_image(mask * (mask < 7), 7)
