import numpy as np
import pytest

from surgicue.domain.annotations import IGNORED, Box
from surgicue.domain.procedure import Procedure
from surgicue.domain.scene import Detection
from surgicue.metrics.scene import SceneTally

PROCEDURE = Procedure(
    "test", ("only",), ("Hook", "Clipper", "Bag"), regions=("Background", "Liver", "Duct", "Vein")
)


def test_boxes_by_hand(capsys):
    tally = SceneTally(PROCEDURE)
    # The hook's IoU is 0.72, which passes five of the ten thresholds. A false clipper outranks the true one.
    tally.add_boxes([Box("Hook", 0, 0, 0.5, 0.5)], [Detection("Hook", 0.9, 0, 0, 0.5, 0.36)])
    tally.add_boxes([], [Detection("Clipper", 0.8, 0, 0, 1, 1), Detection("Bag", 0.8, 0, 0, 1, 1)])
    tally.add_boxes([Box("Clipper", 0.5, 0.5, 0.1, 0.1)], [Detection("Clipper", 0.1, 0.5, 0.5, 0.1, 0.1)])
    assert tally.scores() == {
        "boxes": {"frames": 3, "mAP": 50, "mAP50": 75, "AP50": {"Hook": 100, "Clipper": 50, "Bag": None}}
    }
    assert capsys.readouterr().out == ""


def test_finding_nothing_scores_zero():
    tally = SceneTally(PROCEDURE)
    tally.add_boxes([Box("Hook", 0, 0, 0.5, 0.5)], [])
    assert tally.scores()["boxes"]["mAP50"] == 0


def test_masks_pool_their_pixels_and_skip_the_ignored():
    tally = SceneTally(PROCEDURE)
    tally.add_mask(*np.array([[[1, 1, 0, IGNORED]], [[1, 3, 1, 1]]], np.uint8))
    tally.add_mask(*np.array([[[1, 2]], [[1, 2]]], np.uint8))
    assert tally.scores() == {
        "masks": {"frames": 2, "mIoU": pytest.approx(75), "IoU": {"Liver": 50, "Duct": 100, "Vein": None}}
    }
