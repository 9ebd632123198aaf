"""Train YOLOv8n on a dataset's boxes and masks, through Ultralytics."""

import math
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from surgicue.datasets.annotations.frames import annotations_by_case
from surgicue.datasets.checks import require_sound
from surgicue.datasets.dataset import Dataset
from surgicue.domain.errors import SurgicueError
from surgicue.domain.progress import QUIET, Progress
from surgicue.formats.atomic import atomic_path, check_writable
from surgicue.jobs.extras import require_extra
from surgicue.training.budget import Budget
from surgicue.training.layout import annotated_classes
from surgicue.training.teaching import marks_of
from surgicue.training.yolo.worker import STRIDE, Job, run_job

FILE_NAMES = {"detect": "detector.onnx", "segment": "segmenter.onnx"}
_LEAST_SIZE, _MOST_SIZE = 64, 1280


@dataclass(frozen=True)
class YoloRequest:
    weights: Path | None
    """A pretrained YOLOv8n to start from. None is a random start."""
    size: int = 224
    epochs: int = 100
    seed: int = 0


def train_yolo(
    dataset: Dataset,
    request: YoloRequest,
    folder: Path,
    budget: Budget | None = None,
    progress: Progress = QUIET,
) -> list[Path]:
    """Write a detector if the train cases have boxes, and a segmenter if they have masks."""
    budget, procedure = budget or Budget(), dataset.procedure
    _check(request)
    require_extra("yolo")
    from surgicue.training.yolo.folders import class_names, write_folders
    from surgicue.training.yolo.onnx_files import shareable

    require_sound([case for case in dataset.split("train") if case.is_annotated], procedure)
    annotations = annotations_by_case(dataset.split("train"), procedure)
    classes = annotated_classes(procedure, (frame for frames in annotations.values() for frame in frames))
    if not classes:
        raise SurgicueError(f"{dataset.path} has no train case with boxes or masks; add some.")
    folder.mkdir(parents=True, exist_ok=True)
    outputs = {task: folder / FILE_NAMES[task] for task in class_names(classes)}
    for path in outputs.values():
        check_writable(path)
    cases = [dataset.case(each) for each in annotations]
    with tempfile.TemporaryDirectory(prefix="surgicue-yolo-") as name:
        scratch = Path(name)
        with progress.task("Reading the cases") as advance:
            write_folders(scratch, cases, annotations, classes, request.size, budget.guarding(advance))
        for done, (task, path) in enumerate(outputs.items()):
            left_s = budget.left_s / (len(outputs) - done)
            job = Job(
                task,
                request.size,
                request.epochs,
                request.seed,
                weights=str(request.weights.resolve()) if request.weights else None,
                mirror=len(procedure.stations) < 2,
                deadline=time.time() + left_s if math.isfinite(left_s) else None,
            )
            trained = run_job(job, scratch / task, progress)
            with atomic_path(path) as draft:
                draft.write_bytes(shareable(trained, marks_of(cases)))
    return list(outputs.values())


def _check(request: YoloRequest) -> None:
    if request.size % STRIDE or not _LEAST_SIZE <= request.size <= _MOST_SIZE:
        raise SurgicueError(
            f"The size is {request.size}; give a multiple of {STRIDE} from {_LEAST_SIZE} to {_MOST_SIZE}."
        )
    if request.epochs < 1 or not 0 <= request.seed < 2**31:
        raise SurgicueError("Give 1 or more epochs, and a seed from 0 to 2,147,483,647.")
    if request.weights and not (request.weights.is_file() and request.weights.suffix == ".pt"):
        raise SurgicueError(f"There is no .pt file {request.weights}; give yolov8n-seg.pt or yolov8n.pt.")
