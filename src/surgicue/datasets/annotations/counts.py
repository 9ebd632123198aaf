"""How many boxes and masks there are of each class."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from surgicue.domain.annotations import AnnotatedFrame, Mask
from surgicue.domain.procedure import Procedure
from surgicue.formats.annotations.findings import Findings

SAMPLED_PIXELS = 20_000_000
"""How much of a case's masks a quick check loads: ten at 1080p."""


@dataclass(frozen=True)
class AnnotationCounts:
    box_frames: int
    empty_frames: int
    """Those of the box frames that have no box."""
    boxes: Mapping[str, int]
    masks: int
    masks_loaded: int
    masks_with: Mapping[str, int]
    """For each region, how many of the loaded masks have it."""


def count_annotations(
    frames: Sequence[AnnotatedFrame], procedure: Procedure, faults: Findings, *, every_mask: bool
) -> AnnotationCounts:
    """Only loading a mask shows its pixel values, so their faults are found here."""
    boxed = [frame.boxes for frame in frames if frame.boxes is not None]
    masks = [frame.mask for frame in frames if frame.mask is not None]
    boxes = Counter(dict.fromkeys(procedure.instruments if boxed else (), 0))
    boxes.update(box.label for own in boxed for box in own)
    loaded = masks if every_mask else _sample(masks)
    masks_with = dict.fromkeys(procedure.regions if masks else (), 0)
    for mask in loaded:
        with faults.catching("faulty masks"):
            for region in _regions_in(mask, procedure):
                masks_with[region] += 1
    return AnnotationCounts(len(boxed), boxed.count(()), dict(boxes), len(masks), len(loaded), masks_with)


def total(counts: Sequence[AnnotationCounts]) -> AnnotationCounts:
    boxes: Counter[str] = Counter()
    masks_with: Counter[str] = Counter()
    for each in counts:
        boxes.update(each.boxes)
        masks_with.update(each.masks_with)
    return AnnotationCounts(
        box_frames=sum(each.box_frames for each in counts),
        empty_frames=sum(each.empty_frames for each in counts),
        boxes=dict(boxes),
        masks=sum(each.masks for each in counts),
        masks_loaded=sum(each.masks_loaded for each in counts),
        masks_with=dict(masks_with),
    )


def _sample(masks: Sequence[Mask]) -> Sequence[Mask]:
    pixels = sum(math.prod(mask.size) for mask in masks)
    return masks[:: max(math.ceil(pixels / SAMPLED_PIXELS), 1)]


def _regions_in(mask: Mask, procedure: Procedure) -> Iterator[str]:
    flat = mask.load().ravel()
    # Counting only where the value changes is many times as fast as counting every pixel.
    values = {int(flat[0]), *np.unique(flat[1:][flat[1:] != flat[:-1]]).tolist()}
    return (region for value, region in enumerate(procedure.regions) if value in values)
