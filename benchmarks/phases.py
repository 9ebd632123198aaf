"""Phases and instruments on Cholec80."""

from dataclasses import replace

import numpy as np
from common import OUTPUT, cholec80, data_folder, kept, print_row, run_chosen, trial

from surgicue.cli.progress import ConsoleProgress
from surgicue.datasets.dataset import Case, Dataset
from surgicue.domain.grid import step_times
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import PHASE, Timeline
from surgicue.formats.labels import read_labels
from surgicue.jobs.crossval import crossval, plan_folds
from surgicue.training.recipes import choose_recipe
from surgicue.training.request import Request
from surgicue.video.source import open_source

FIGURES = ("phase.accuracy", "phase.jaccard", "phase.changes", "phase.delay_s")
SAME_MINUTES = 8


def pixels() -> None:
    """Each of the five whole operations is left out in turn."""
    scores = cross_validated("pixels", cholec80("pixels"), 5)
    print_row("Five operations", [scores], *FIGURES, "instruments.mAP")


def headset() -> None:
    """The same folds."""
    scores = cross_validated("headset", cholec80("pixels"), 5, Request(choose_recipe("headset")))
    print_row("Five operations", [scores], *FIGURES, "instruments.mAP")


def seeds() -> None:
    with_other_seeds("pixels", cholec80("pixels"), Request(choose_recipe("default")))


def same_time() -> None:
    for recipe in ("default", "surgeonassist"):
        scores = trial(f"same-time-{recipe}", cholec80("pixels"), recipe, minutes=SAME_MINUTES)
        print_row(f"{recipe}, video02", [scores], *FIGURES, "training.minutes")


def published() -> None:
    """The published one-frame predictions of operations 41 to 80 are the features."""
    dataset = _on_published_predictions()
    print_row("With the labels of 1 to 40", [cross_validated("published", dataset, 2)], *FIGURES)
    recorded = replace(dataset, cases=tuple(case for case in dataset.cases if case.source))
    print_row("Without them", [cross_validated("published-alone", recorded, 2)], *FIGURES)


def cross_validated(name: str, dataset: Dataset, folds: int, request: Request | None = None) -> dict:
    whole = [case.id for case in dataset.cases if case.source and case.source.paths[0].is_file()]
    request = request or Request(choose_recipe("default"))
    plan = plan_folds(dataset, folds, whole)
    return kept(name, crossval(dataset, request, plan, keep=OUTPUT / name, progress=ConsoleProgress()))


def with_other_seeds(name: str, dataset: Dataset, request: Request) -> None:
    """The fold of video03, the one unusual operation, whose accuracy depends most on the seed."""
    for seed in (1, 2):
        fold, seeded = [dataset.case("video03")], replace(request, seed=seed)
        scores = kept(f"{name}-seed-{seed}", crossval(dataset, seeded, [fold], progress=ConsoleProgress()))
        print_row(f"video03, seed {seed}", [scores], *FIGURES, "instruments.mAP")


def _on_published_predictions() -> Dataset:
    whole = cholec80("workflow-32-8-40")
    procedure = Procedure(whole.procedure.name, whole.procedure.phases)
    cases = []
    for case in whole.cases:
        source = None
        if case.split == "test":
            path = data_folder() / f"published-predictions/one-frame/{case.id}.csv"
            said = read_labels([path], procedure, clock=None)
            phases = said.classes(PHASE, procedure.phases, step_times(said.end_s, 1))
            np.save(OUTPUT / f"{case.id}.npy", np.eye(len(procedure.phases), dtype=np.float32)[phases])
            source = open_source(OUTPUT / f"{case.id}.npy", features_hz=1)
        cases.append(Case(case.id, "train", Timeline({PHASE: case.timeline.tracks[PHASE]}), source))
    return Dataset(whole.path, procedure, tuple(cases))


if __name__ == "__main__":
    run_chosen(__doc__, pixels, seeds, headset, same_time, published)
