"""Reading the encoder's own detection and segmentation heads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.scene import Scene, SceneClasses
from surgicue.runtime.scene.boxes import LEAST_CONFIDENCE, detections, select

_MOST_OVERLAP = 0.5


def head_outputs(classes: SceneClasses) -> list[str]:
    """The names that they have in the perception graph."""
    return ["boxes"] * bool(classes.boxes) + ["mask"] * bool(classes.regions)


def read_heads(
    outputs: Mapping[str, NDArray[Any]], classes: SceneClasses, least_confidence: float = LEAST_CONFIDENCE
) -> Scene:
    """`outputs` are for a batch of one frame."""
    boxes = None
    if classes.boxes:
        found = select(outputs["boxes"][0], least_confidence, _MOST_OVERLAP)
        boxes = tuple(detections(found, classes.boxes, found.corners))
    return Scene(boxes, outputs["mask"][0].astype(np.uint8) if classes.regions else None)
