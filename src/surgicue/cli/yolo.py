"""`surgicue yolo`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from surgicue.cli import options
from surgicue.cli.console import results
from surgicue.domain.errors import SurgicueError


def yolo(
    dataset: options.DatasetPath,
    output: Annotated[Path, Option("--output", "-o", help="A folder for the ONNX files.")] = Path("yolo"),
    weights: Annotated[Path | None, Option(help="A pretrained YOLOv8n, such as yolov8n-seg.pt.")] = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Start from random weights.")] = False,
    size: Annotated[int, Option(help="The longer side of the picture that YOLO sees.")] = 224,
    epochs: Annotated[int, Option(help="For each network.")] = 100,
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
) -> None:
    """Train YOLOv8n on the boxes and the masks, for `train --yolo`. Ultralytics is under the AGPL."""
    from surgicue.cli.progress import ConsoleProgress
    from surgicue.datasets.dataset_file import load_dataset
    from surgicue.jobs.train import budget_of
    from surgicue.jobs.yolo import YoloRequest, train_yolo

    if from_scratch == bool(weights):
        raise SurgicueError(
            "Give either --weights yolov8n-seg.pt, which Ultralytics publishes, or --from-scratch."
        )
    budget, request = budget_of(minutes), YoloRequest(weights, size, epochs, seed)
    for path in train_yolo(load_dataset(dataset), request, output, budget, ConsoleProgress()):
        results.print(f"Wrote {path}", soft_wrap=True)
