"""The scene features D and S, whatever found the boxes and the mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.scene import Scene, SceneClasses, Shape
from surgicue.runtime.inputs import resampled
from surgicue.runtime.scene.shapes import measure_shapes

MASK_SIDE = 96
"""Shapes are measured on a mask of this size."""
_BOX_WIDTH, _SHAPE_WIDTH = 6, len(Shape.__slots__)


@dataclass(frozen=True, slots=True)
class Description:
    features: NDArray[np.float32]
    """D and then S. A class that is not in view has zeros."""
    regions: dict[str, Shape] | None


def feature_width(classes: SceneClasses) -> int:
    return _BOX_WIDTH * len(classes.boxes) + _SHAPE_WIDTH * len(classes.regions[1:])


def describe(scene: Scene, classes: SceneClasses) -> Description:
    best = {box.label: box for box in reversed(scene.boxes or ())}
    values: list[float] = []
    for box in map(best.get, classes.boxes):
        values += (box.confidence, box.x, box.y, box.w, box.h, box.w * box.h) if box else (0,) * _BOX_WIDTH
    regions = None
    if scene.mask is not None:
        shapes = measure_shapes(resampled(scene.mask, MASK_SIDE, MASK_SIDE), len(classes.regions))
        regions = dict(zip(classes.regions[1:], shapes, strict=True))
        values += [getattr(shape, name) or 0 for shape in shapes for name in Shape.__slots__]
    return Description(np.array(values, np.float32), regions)
