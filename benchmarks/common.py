"""What the accuracy benchmarks share: where the data is, a train-and-test trial, and a row of figures."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import surgicue
from surgicue.cli.progress import ConsoleProgress
from surgicue.datasets.dataset import Dataset
from surgicue.datasets.dataset_file import load_dataset
from surgicue.jobs.evaluate import evaluate
from surgicue.jobs.train import budget_of, train
from surgicue.training.recipes import choose_recipe
from surgicue.training.request import Request

Scores = Mapping[str, Any]

OUTPUT = Path("build/benchmarks")
HANDOVERS = tuple(f"handovers.{name}" for name in ("named", "on_time", "early", "wrong", "missed"))
# For scrubnurse: a tenth of the published epochs at ten times the rate.
SHORT_SCHEDULE = {"workflow_epochs": 55, "workflow_learning_rate": 5e-4}


def data_folder() -> Path:
    if "SURGICUE_DATA" not in os.environ:
        sys.exit("Set SURGICUE_DATA to the folder that holds cholec80/.")
    return Path(os.environ["SURGICUE_DATA"])


def cholec80(name: str) -> Dataset:
    return load_dataset(data_folder() / "cholec80" / f"{name}.toml")


def trial(
    name: str,
    dataset: Dataset,
    recipe: str = "default",
    *,
    seed: int = 0,
    minutes: float | None = None,
    timed: Sequence[str] | None = None,
    yolo: Sequence[Path] = (),
    **settings: Any,
) -> Scores:
    """Train on the dataset and score its test split. The model and the scores stay in OUTPUT."""
    request = Request(choose_recipe(recipe, settings), seed, yolo=tuple(yolo))
    manifest = train(dataset, request, model_path(name), budget_of(minutes), ConsoleProgress())
    scores = evaluate(surgicue.load(model_path(name)), dataset, timed_instruments=timed)
    return kept(name, scores | {"training": manifest.training})


def model_path(name: str) -> Path:
    return OUTPUT / f"{name}.surgicue"


def kept(name: str, scores: Scores) -> Scores:
    (OUTPUT / f"{name}.json").write_text(json.dumps(scores, indent=1), encoding="utf-8")
    return scores


def print_row(title: str, trials: Sequence[Scores], *figures: str) -> None:
    """Each figure is a dotted path into the scores. Several trials give a mean and a range."""
    cells = []
    for figure in figures:
        values: list[Any] = list(trials)
        for key in figure.split("."):
            values = [each[key] for each in values]
        spread = f" ({min(values):.3g} to {max(values):.3g})" if len(values) > 1 else ""
        cells.append(f"{figure} {mean(values):.2f}{spread}")
    print(f"{title}: {', '.join(cells)}", flush=True)


def run_chosen(description: str | None, *benchmarks: Callable[[], None]) -> None:
    by_name = {each.__name__: each for each in benchmarks}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="+", choices=by_name)
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for name in parser.parse_args().names:
        by_name[name]()
