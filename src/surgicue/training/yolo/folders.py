"""Annotated frames as the folders that Ultralytics trains on."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from surgicue.datasets.annotations.frames import with_pictures
from surgicue.datasets.dataset import Case
from surgicue.domain.annotations import AnnotatedFrame
from surgicue.domain.progress import Advance
from surgicue.domain.scene import SceneClasses

# Ultralytics insists on validating at the end, and nothing is chosen by it.
_VALIDATED_FRAMES = 4


def class_names(classes: SceneClasses) -> dict[str, tuple[str, ...]]:
    """For each of Ultralytics' tasks that there are labels for."""
    names = {"detect": classes.boxes, "segment": classes.regions[1:]}
    return {task: own for task, own in names.items() if own}


def write_folders(
    root: Path,
    cases: Sequence[Case],
    annotations: Mapping[str, Sequence[AnnotatedFrame]],
    classes: SceneClasses,
    size: int,
    advance: Advance,
) -> None:
    """A folder with a data.yaml for each task."""
    counts = dict.fromkeys(class_names(classes), 0)
    for task, names in class_names(classes).items():
        described = {"path": str(root / task), "train": "train/images", "val": "val/images", "names": names}
        for folder in ("train/images", "train/labels", "val/images", "val/labels"):
            (root / task / folder).mkdir(parents=True)
        (root / task / "data.yaml").write_text(json.dumps(described, ensure_ascii=False), encoding="utf-8")
    for done, case in enumerate(cases):
        for frame, picture in with_pictures(case, annotations[case.id]):
            scale = size / max(picture.shape[:2])
            sides = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
            encoded = cv2.imencode(".png", cv2.resize(picture, sides)[..., ::-1])[1].tobytes()
            for task, rows in _label_rows(frame, classes):
                text = "".join(" ".join(f"{value:.6g}" for value in row) + "\n" for row in rows)
                for split in ("train", "val")[: 1 + (counts[task] < _VALIDATED_FRAMES)]:
                    (root / task / split / f"images/{counts[task]}.png").write_bytes(encoded)
                    (root / task / split / f"labels/{counts[task]}.txt").write_text(text, encoding="utf-8")
                counts[task] += 1
            advance((done + frame.time_s / (annotations[case.id][-1].time_s + 1)) / len(cases))


def _label_rows(frame: AnnotatedFrame, classes: SceneClasses) -> Iterator[tuple[str, list[Sequence[float]]]]:
    if frame.boxes is not None and classes.boxes:
        yield (
            "detect",
            [
                (classes.boxes.index(box.label), box.x + box.w / 2, box.y + box.h / 2, box.w, box.h)
                for box in frame.boxes
            ],
        )
    if frame.mask is not None:
        yield "segment", list(_polygons(frame.mask.load(), len(classes.regions)))


def _polygons(mask: NDArray[np.uint8], regions: int) -> Iterator[Sequence[float]]:
    """Each piece of a region is an instance. The format has no holes and no way to ignore a pixel."""
    for value in range(1, regions):
        outlines, _ = cv2.findContours(
            (mask == value).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        for outline in (each for each in outlines if len(each) >= 3):
            yield [value - 1, *((outline[:, 0] + 0.5) / mask.shape[::-1]).ravel().tolist()]
