"""`surgicue train`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from surgicue.cli import options
from surgicue.cli.console import results


def train(
    dataset: options.DatasetPath,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")] = Path(
        "model.surgicue"
    ),
    recipe: options.RecipeName = "default",
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
    encoder: options.Encoder = None,
    weights: options.WeightsFile = None,
    settings: options.Settings = None,
    yolo: Annotated[
        list[Path] | None,
        Option(metavar="FILE.onnx", help="A YOLOv8 detector or segmenter to find the scene. Repeatable."),
    ] = None,
) -> None:
    """Train a model. After an interruption, the same command carries on."""
    from surgicue.cli.progress import ConsoleProgress
    from surgicue.datasets.dataset_file import load_dataset
    from surgicue.jobs import train as job

    budget = job.budget_of(minutes)
    request = options.training_request(recipe, seed, encoder, weights, settings, yolo)
    try:
        job.train(load_dataset(dataset), request, output, budget, ConsoleProgress())
    except KeyboardInterrupt as interruption:
        interruption.add_note("Run the same command again to carry on.")
        raise
    results.print(f"Wrote {output}", soft_wrap=True)
