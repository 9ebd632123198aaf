"""The next instrument and the timings: on Cholec80 with perfect perception, and on simulated pixels."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

from common import (
    HANDOVERS,
    OUTPUT,
    SHORT_SCHEDULE,
    Scores,
    cholec80,
    kept,
    model_path,
    print_row,
    run_chosen,
    trial,
)

import surgicue
from surgicue.datasets.dataset import Dataset
from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.handover import changes
from surgicue.domain.timeline import station_track
from surgicue.jobs.evaluate import evaluate, follow_test_cases
from surgicue.metrics.alignment import align
from surgicue.metrics.sequences import judge_sequences
from surgicue.runtime.model import Model
from surgicue.simulator.case_ids import script_of
from surgicue.simulator.dataset import write_dataset
from surgicue.training.export import export_workflow
from surgicue.training.networks.network import Network

TIMED = ("Bipolar", "Scissors", "Clipper", "Irrigator", "SpecimenBag")
# The first seconds of a simulated window show nothing, so `beta`, which favours them, only teaches guessing.
SIMULATED_SETTINGS = {
    "default": {"epochs": 3},
    "scrubnurse": SHORT_SCHEDULE
    | {"size": 96, "epochs": 1.5, "workflow_epochs": 25, "beta": 0, "int8": False},
}


def handovers() -> None:
    dataset = cholec80("workflow-32-8-40")
    trials = [trial(f"handovers-{seed}", dataset, seed=seed) for seed in range(5)]
    print_row("default", trials, *HANDOVERS, "time_left.MAE", "training.minutes")


def time_to_use() -> None:
    scores = trial("time-to-use", cholec80("workflow-60-20"), timed=TIMED)
    for horizon in (2, 3, 5):
        print_row(f"h = {horizon}", [scores["time_to_use"][str(horizon)]], "wMAE", "inMAE", "outMAE", "eMAE")


def scrubnurse() -> None:
    dataset = cholec80("workflow-32-8-40")
    for name, weight in {"weighted": {}, "unweighted": {"beta": 0, "mu": 1}}.items():
        name = f"scrubnurse-{name}"
        scores = trial(name, dataset, "scrubnurse", **SHORT_SCHEDULE, **weight)
        print_row(f"{name}, informed, validated threshold", [scores], *HANDOVERS)
        for title, model in {"informed": surgicue.load, "not informed": _uninformed}.items():
            scores = evaluate(model(model_path(name)), dataset, fetch_threshold=0.5)
            print_row(f"{name}, {title}, published rule", [scores], *HANDOVERS)


def _uninformed(path: Path) -> Model:
    """The informed model plays no part in training, so the same weights serve with it and without."""
    model, network = surgicue.load(path), Network.from_model(path)
    network.core.informed = False
    return Model(model.manifest, replace(model.graphs, workflow=export_workflow(network)))


def simulated() -> None:
    shutil.rmtree(OUTPUT / "phantom", ignore_errors=True)
    dataset = load_dataset(write_dataset(OUTPUT / "phantom", train=60, val=12, test=25, fps=1))
    for recipe, settings in SIMULATED_SETTINGS.items():
        name = f"simulated-{recipe}"
        scores = kept(
            name, {**trial(name, dataset, recipe, **settings), "determined": _determined(name, dataset)}
        )
        print_row(recipe, [scores], *HANDOVERS, "handovers.count", "determined.count", "determined.on_time")


def _determined(name: str, dataset: Dataset) -> Scores:
    """The changes whose next instrument the history determines, and the share of them that were on time."""
    cases = follow_test_cases(surgicue.load(model_path(name)), dataset)
    on_time: Counter[bool] = Counter()
    for case, aligned in zip(cases, align(cases, dataset.procedure), strict=True):
        script = script_of(case.id)
        for station in dataset.procedure.stations:
            judged = judge_sequences(aligned, station, aligned.answers.next[station])
            outcomes = (judged.fetched == judged.needed) & ~judged.in_resting
            for change, outcome in zip(
                changes(case.truth.tracks[station_track(station)]), outcomes, strict=True
            ):
                on_time[bool(outcome)] += script.determined(station, change.left_s)
    return {"count": on_time.total(), "on_time": 100 * on_time[True] / on_time.total()}


if __name__ == "__main__":
    run_chosen(__doc__, handovers, time_to_use, scrubnurse, simulated)
