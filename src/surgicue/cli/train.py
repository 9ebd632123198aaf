"""`surgicue train`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from surgicue.cli import options
from surgicue.cli import parallel_options as parallel
from surgicue.cli.console import results


def train(
    dataset: options.DatasetPath,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")] = Path(
        "model.surgicue"
    ),
    recipe: options.RecipeName = None,
    earlier: options.EarlierModel = None,
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
    encoder: options.Encoder = None,
    weights: options.WeightsFile = None,
    teacher_weights: options.TeacherWeights = None,
    settings: options.Settings = None,
    yolo: Annotated[
        list[Path] | None,
        Option(metavar="FILE.onnx", help="A YOLOv8 detector or segmenter to find the scene. Repeatable."),
    ] = None,
    workers: parallel.Workers = None,
    scheduler: parallel.Scheduler = None,
    keep_frames: parallel.KeepFrames = False,
) -> None:
    """Train a model. After an interruption, the same command carries on."""
    from surgicue.cli.progress import ConsoleProgress, carrying_on_note
    from surgicue.datasets.dataset_file import load_dataset
    from surgicue.jobs import train as job
    from surgicue.training.launch import is_leader

    budget = job.budget_of(minutes)
    reading = parallel.reading(workers, scheduler, keep_frames)
    request = options.training_request(
        recipe,
        seed,
        encoder,
        weights,
        settings,
        yolo,
        earlier=earlier,
        reading=reading,
        teacher_weights=teacher_weights,
    )
    with carrying_on_note():
        job.train(load_dataset(dataset), request, output, budget, ConsoleProgress())
    if is_leader():
        results.print(f"Wrote {output}", soft_wrap=True)
