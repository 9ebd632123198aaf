"""Boxes, masks and actions on real frames, and the whole published pipeline on simulated cases."""

import shutil
from collections import Counter
from dataclasses import replace

from common import (
    HANDOVERS,
    OUTPUT,
    SHORT_SCHEDULE,
    data_folder,
    kept,
    model_path,
    print_row,
    run_chosen,
    trial,
)
from scene_data import scene_dataset

import surgicue
from surgicue.cli.progress import ConsoleProgress
from surgicue.datasets.dataset_file import load_dataset
from surgicue.jobs.evaluate_scene import tally_scenes
from surgicue.jobs.train import budget_of
from surgicue.jobs.yolo import YoloRequest, train_yolo
from surgicue.metrics.scene import SceneTally
from surgicue.runtime.scene.yolo import YoloScenes
from surgicue.simulator.dataset import write_dataset
from surgicue.training.yolo.onnx_files import read_yolo

SAME_MINUTES = 30
SCENE = ("boxes.mAP50", "boxes.mAP", "masks.mIoU")
REAL = (*SCENE, "masks.IoU.Instrument", "masks.IoU.Gallbladder")
SMALL_SCRUBNURSE = SHORT_SCHEDULE | {"size": 64, "epochs": 2, "workflow_epochs": 25, "int8": False}


def heads() -> None:
    scores = trial("scene-default", scene_dataset(), minutes=SAME_MINUTES, size=224, train_size=176)
    print_row("default", [scores], *REAL, "actions.mAP", "instruments.mAP", "training.minutes")


def yolo() -> None:
    """The detector and the segmenter share the time that the one encoder has."""
    dataset, request = scene_dataset(), YoloRequest(weights=None, epochs=1000)
    paths = train_yolo(dataset, request, OUTPUT / "yolo", budget_of(SAME_MINUTES), ConsoleProgress())
    networks, tally = read_yolo(paths, dataset.procedure), SceneTally(dataset.procedure)
    classes = networks.classes(dataset.procedure)
    tally_scenes(
        YoloScenes(networks.specs, networks.graphs, classes).read, classes, dataset.split("test"), tally
    )
    print_row("YOLOv8n", [kept("scene-yolo", tally.scores())], *REAL)


def real_clip() -> None:
    """That the published pipeline runs on real video, after `yolo`. It is trained too briefly for a score."""
    dataset = scene_dataset()
    dataset = replace(dataset, cases=tuple(map(dataset.case, ("video01", "video70", "video75"))))
    trial("scene-clip", dataset, "scrubnurse", yolo=sorted((OUTPUT / "yolo").iterdir()), **SMALL_SCRUBNURSE)
    for clip in sorted((data_folder() / "cholec80/clips").iterdir()):
        cues = list(surgicue.load(model_path("scene-clip")).run(clip))
        boxes = Counter(box.label for cue in cues for box in cue.boxes)
        print(f"{clip.stem}: views {dict(Counter(cue.view for cue in cues))}, boxes {dict(boxes)}")


def simulated() -> None:
    folder = OUTPUT / "phantom-scene"
    shutil.rmtree(folder, ignore_errors=True)
    dataset = load_dataset(write_dataset(folder, train=30, val=8, test=25, fps=1, scene_labels=True))
    request = YoloRequest(weights=None, size=128)
    paths = train_yolo(dataset, request, folder / "yolo", budget_of(minutes=10), ConsoleProgress())
    for name, files in {"V": (), "VDS": paths}.items():
        scores = trial(f"scene-{name}", dataset, "scrubnurse", yolo=files, beta=0, **SMALL_SCRUBNURSE)
        print_row(name, [scores], *HANDOVERS, "phase.accuracy", *SCENE * bool(files))


if __name__ == "__main__":
    run_chosen(__doc__, heads, yolo, real_clip, simulated)
