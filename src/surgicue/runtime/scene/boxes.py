"""From a detector's candidates to boxes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.scene import Detection

Floats = NDArray[np.floating]

LEAST_CONFIDENCE = 0.25
"""For a box to reach a cue. It is Ultralytics' default too."""
_MOST_BOXES = 300


@dataclass(frozen=True, slots=True)
class Found:
    """The candidates that were kept, the most confident first."""

    places: NDArray[np.intp]
    classes: NDArray[np.intp]
    confidences: Floats
    corners: Floats
    """(boxes, 4): left, top, right and bottom."""


def select(candidates: Floats, least_confidence: float, most_overlap: float) -> Found:
    """`candidates` has a column for each: its centre, its size, and its chance of each class.

    One is dropped if its IoU with a more confident one of its class exceeds `most_overlap`.
    """
    best = candidates[4:].max(0)
    places = np.flatnonzero(best > least_confidence)
    places = places[np.argsort(-best[places], kind="stable")]
    classes = candidates[4:, places].argmax(0)
    centres, sizes = candidates[:2, places].T, candidates[2:4, places].T
    corners, areas = np.hstack([centres - sizes / 2, centres + sizes / 2]), sizes.prod(1)
    waiting, kept = np.ones(len(places), np.bool_), list[int]()
    while waiting.any() and len(kept) < _MOST_BOXES:
        kept.append(first := int(waiting.argmax()))
        own = corners[first]
        shared = (np.minimum(corners[:, 2:], own[2:]) - np.maximum(corners[:, :2], own[:2])).clip(0).prod(1)
        waiting &= (classes != classes[first]) | (shared <= most_overlap * (areas + areas[first] - shared))
        waiting[first] = False
    return Found(places[kept], classes[kept], best[places[kept]], corners[kept])


def detections(found: Found, labels: Sequence[str | None], shares: Floats) -> Iterator[Detection]:
    """`shares` are the corners in the frame. A class with no label is left out."""
    rows = zip(found.classes.tolist(), found.confidences.tolist(), shares.clip(0, 1).tolist(), strict=True)
    for index, confidence, (left, top, right, bottom) in rows:
        if (label := labels[index]) is not None and right > left and bottom > top:
            yield Detection(label, confidence, left, top, right - left, bottom - top)
