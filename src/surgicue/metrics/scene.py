"""Boxes by COCO's mean average precision, and masks by IoU."""

import io
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.annotations import IGNORED, Box
from surgicue.domain.procedure import Procedure
from surgicue.domain.scene import Detection
from surgicue.metrics.figures import Floats, Ints, Json, mean_of_defined, number, ratio

SCORED_CONFIDENCE = 0.001
"""Average precision ranks every box, also those too doubtful for a cue. Ultralytics uses the same floor."""
_MOST_BOXES = 100


@dataclass
class SceneTally:
    """Takes one annotated frame at a time. Names and mask values are those of the procedure."""

    procedure: Procedure
    _truth: list[Json] = field(default_factory=list)
    _found: list[Json] = field(default_factory=list)
    _box_frames: int = 0
    _pixels: Ints | None = None
    _mask_frames: int = 0

    def add_boxes(self, truth: Iterable[Box], found: Iterable[Detection]) -> None:
        self._box_frames += 1
        self._truth += [self._entry(each) for each in truth]
        self._found += [self._entry(each) | {"score": each.confidence} for each in found][:_MOST_BOXES]

    def add_mask(self, truth: NDArray[np.uint8], found: NDArray[np.uint8]) -> None:
        """Both are of one size."""
        regions, known = len(self.procedure.regions), truth != IGNORED
        pairs = truth[known].astype(np.int64) * regions + found[known]
        counts = np.bincount(pairs, minlength=regions**2).reshape(regions, regions)
        self._pixels = counts if self._pixels is None else self._pixels + counts
        self._mask_frames += 1

    def scores(self) -> Json:
        """In per cent. A class that no frame's truth has is null, and is left out of the means."""
        scores = {}
        if self._truth:
            precision = self._average_precision()
            scores["boxes"] = {
                "frames": self._box_frames,
                "mAP": _mean(precision.ravel()),
                "mAP50": _mean(precision[0]),
                "AP50": dict(zip(self._labels, map(number, precision[0]), strict=True)),
            }
        if (pixels := self._pixels) is not None:
            true, shared = pixels.sum(1), pixels.diagonal()
            overlap = 100 * ratio(shared, (true + pixels.sum(0) - shared) * (true > 0))[1:]
            scores["masks"] = {
                "frames": self._mask_frames,
                "mIoU": _mean(overlap),
                "IoU": dict(zip(self.procedure.regions[1:], map(number, overlap), strict=True)),
            }
        return scores

    def _entry(self, box: Box | Detection) -> Json:
        return {"image_id": self._box_frames, "label": box.label, "bbox": [box.x, box.y, box.w, box.h]}

    @property
    def _labels(self) -> list[str]:
        met = {each["label"] for each in (*self._truth, *self._found)}
        return [
            name for name in dict.fromkeys(self.procedure.instruments + self.procedure.regions) if name in met
        ]

    def _average_precision(self) -> Floats:
        """(IoU thresholds from 0.5, classes)"""
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval

        ids = {name: index for index, name in enumerate(self._labels)}

        def indexed(boxes: list[Json]) -> COCO:
            coco = COCO()
            coco.dataset = {
                "images": [{"id": frame + 1} for frame in range(self._box_frames)],
                "categories": [{"id": index} for index in ids.values()],
                # To pycocotools, an id of 0 means that there is no match.
                "annotations": [
                    each | {"id": index, "category_id": ids[each["label"]], "area": 1, "iscrowd": 0}
                    for index, each in enumerate(boxes, 1)
                ],
            }
            coco.createIndex()
            return coco

        with redirect_stdout(io.StringIO()):
            evaluation = COCOeval(indexed(self._truth), indexed(self._found), "bbox")
            evaluation.params.areaRng, evaluation.params.maxDets = [[0, np.inf]], [_MOST_BOXES]
            evaluation.evaluate()
            evaluation.accumulate()
        precision = evaluation.eval["precision"][..., 0, 0].mean(1)
        return np.where(precision < 0, np.nan, 100 * precision)


def _mean(values: Floats) -> float | None:
    return number(float(mean_of_defined(values)))
