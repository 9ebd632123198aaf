"""The starter model, and the cross-validation of its recipe."""

from dataclasses import replace
from pathlib import Path

from common import kept, model_path, print_row, run_chosen
from left_out import late_start
from phases import FIGURES, cross_validated, with_other_seeds
from scene_data import scene_dataset

import surgicue
from surgicue.cli.progress import ConsoleProgress
from surgicue.datasets.dataset import Dataset
from surgicue.jobs.evaluate import evaluate
from surgicue.jobs.train import train
from surgicue.training.recipes import choose_recipe
from surgicue.training.request import Request

MODELS = Path(__file__).resolve().parents[1] / "models"
VIEWS = {"train_size": 176, "augmentation": "heavy"}
# Only the encoder and its heads go on from the first stage.
FIRST_STAGE = VIEWS | {"size": 224, "epochs": 30, "int8": False, "workflow_epochs": 0.1}
SECOND_STAGE = VIEWS | {"size": 208, "epochs": 2, "learning_rate": 5e-4}


def model() -> None:
    """Its masks are scored on Endoscapes' test split, which is all that it leaves out."""
    dataset, path = every_case(), MODELS / "cholecystectomy.surgicue"
    train(dataset, second_stage(), path, progress=ConsoleProgress())
    scores = kept("starter-masks", evaluate(surgicue.load(path), dataset))
    print_row("Endoscapes", [scores], "masks.mIoU", "masks.IoU.Instrument", "masks.IoU.Gallbladder")


def folds() -> None:
    """Each of the five whole operations is left out in turn."""
    scores = cross_validated("starter", teaching_cases(), 5, second_stage())
    print_row("Five operations", [scores], *FIGURES, "instruments.mAP")


def seeds() -> None:
    """Of the second stage."""
    with_other_seeds("starter", teaching_cases(), second_stage())


def late() -> None:
    """After `folds`."""
    late_start("starter")


def teaching_cases() -> Dataset:
    dataset = every_case()
    return replace(dataset, cases=tuple(case for case in dataset.cases if case.split != "test"))


def every_case() -> Dataset:
    return scene_dataset({}, "starter", actions=None, guide=MODELS / "cholecystectomy-guide.toml")


def second_stage() -> Request:
    """The first stage sees only the folders of frames, and so every fold can start from it."""
    dataset, first = every_case(), model_path("starter-stills")
    if not first.exists():
        stills = tuple(case for case in dataset.cases if case.source and case.source.paths[0].is_dir())
        request = Request(choose_recipe("default", FIRST_STAGE))
        train(replace(dataset, cases=stills), request, first, progress=ConsoleProgress())
    return Request(choose_recipe("default", SECOND_STAGE), earlier=first)


if __name__ == "__main__":
    run_chosen(__doc__, model, folds, seeds, late)
