"""Ultralytics, in a process of its own: it reads its switches on import, and patches other libraries."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from surgicue.domain.errors import SurgicueError
from surgicue.domain.progress import QUIET, Progress

STRIDE = 32
"""The side of YOLO's picture is a multiple of this."""
_DONE = "surgicue-done "
_START = "start.pt"
_BATCH = 16
# For the last validation, the export and closing down.
_CLOSING_S = 12.0


@dataclass(frozen=True)
class Job:
    task: str
    size: int
    epochs: int = 0
    """With none, the network is exported as it starts, and needs no data."""
    seed: int = 0
    weights: str | None = None
    mirror: bool = True
    deadline: float | None = None
    """As `time.time` gives it."""


def run_job(job: Job, folder: Path, progress: Progress = QUIET) -> Path:
    """`folder` holds the data, and gets all that Ultralytics writes. Returns the ONNX file."""
    # It drops apostrophes from a path, misses the file, and then looks for it online.
    if "'" in str(folder.resolve()):
        raise SurgicueError(f"Ultralytics cannot work in {folder}; set TMPDIR to a path with no apostrophe.")
    settings = folder / "settings/Ultralytics"
    settings.mkdir(parents=True)
    if job.weights:
        shutil.copyfile(job.weights, folder / _START)
    # Even when offline it downloads a font for its plots, unless a file of that name is here.
    for font in ("Arial.ttf", "Arial.Unicode.ttf"):
        (settings / font).touch()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("ULTRALYTICS_")
    } | {
        "YOLO_OFFLINE": "1",
        "YOLO_AUTOINSTALL": "0",
        "YOLO_VERBOSE": "0",
        "YOLO_CONFIG_DIR": str(settings.parent),
        "MPLCONFIGDIR": str(settings.parent),
        "ULTRALYTICS_SAFE_LOAD": "1",
        "PYTHONIOENCODING": "utf-8",
    }
    command = [sys.executable, "-m", __name__, json.dumps(asdict(job))]
    pipe: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    said = "It gave no reason."
    epoch = 0
    with (
        progress.task(f"YOLOv8n, to {job.task}") as advance,
        subprocess.Popen(command, cwd=folder, env=environment, encoding="utf-8", **pipe) as worker,
    ):
        try:
            for line in filter(None, map(str.strip, worker.stdout or ())):
                if line.startswith(_DONE):
                    epoch, planned = map(int, line.removeprefix(_DONE).split())
                    advance(min(epoch / planned, 1))
                else:
                    said = line
        except BaseException:
            worker.kill()
            raise
    if worker.returncode:
        raise SurgicueError(f"Ultralytics failed at the task {job.task}. {said[:400]}")
    if epoch < job.epochs:
        progress.note(f"Time was up in epoch {epoch} of {job.epochs}.")
    return folder / "trained.onnx"


def _work(job: Job) -> None:
    from ultralytics import YOLO, settings

    # Its analytics, and every experiment tracker that happens to be installed.
    settings.update({name: False for name, value in settings.items() if value is True})
    model = YOLO("yolov8n-seg.yaml" if job.task == "segment" else "yolov8n.yaml")
    if job.weights:
        theirs, ours = YOLO(_START).model.state_dict(), model.model.state_dict()
        if sum(name in theirs and theirs[name].shape == ours[name].shape for name in ours) < 0.7 * len(ours):
            sys.exit(f"{job.weights} does not hold a YOLOv8n; give yolov8n-seg.pt or yolov8n.pt.")
        model.load(_START)
    if job.epochs:
        _train(model, job)
        model = YOLO(model.trainer.last)
    Path(model.export(format="onnx", imgsz=job.size, opset=17, simplify=False)).replace("trained.onnx")


def _train(model: Any, job: Job) -> None:
    def report(trainer: Any) -> None:
        print(f"{_DONE}{trainer.epoch + 1} {trainer.epochs}", flush=True)

    def fit_to_time(trainer: Any) -> None:
        """Its own `time` would lengthen the schedule too, and does not count the start-up."""
        assert job.deadline
        left_s = job.deadline - time.time() - _CLOSING_S
        trainer.args.time = max(left_s, 1) / 3600
        trainer.train_time_start = time.time()

    def stop_at_epochs(trainer: Any) -> None:
        trainer.stop |= trainer.epoch + 1 >= job.epochs
        trainer.epochs = trainer.args.epochs = min(trainer.epochs, job.epochs)

    model.add_callback("on_train_epoch_end", report)
    if job.deadline:
        model.add_callback("on_train_start", fit_to_time)
        model.add_callback("on_fit_epoch_end", stop_at_epochs)
    model.train(
        data=str(Path("data.yaml").resolve()),
        project=str(Path("runs").resolve()),
        imgsz=job.size,
        epochs=job.epochs,
        seed=job.seed,
        batch=_BATCH,
        # A step for each batch, since a lab's few frames make few batches.
        nbs=_BATCH,
        # Its own choice for long runs works in bfloat16, which takes seconds a step on many processors.
        optimizer="AdamW",
        lr0=1e-3,
        momentum=0.9,
        warmup_epochs=1,
        warmup_bias_lr=0,
        fliplr=0.5 * job.mirror,
        # Its check of mixed precision downloads a model.
        amp=False,
        plots=False,
        val=False,
        patience=0,
    )


if __name__ == "__main__":
    _work(Job(**json.loads(sys.argv[1])))
