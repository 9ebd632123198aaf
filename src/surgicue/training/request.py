"""What to train. Importing this needs no PyTorch."""

from dataclasses import dataclass, field
from pathlib import Path

from surgicue.training.reading import Reading
from surgicue.training.recipes import Recipe


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    seed: int = 0
    weights: Path | None = None
    """A file of the encoder's pretrained weights. Without it they come from the hub."""
    yolo: tuple[Path, ...] = ()
    """A YOLOv8 detector, a segmenter or both, in ONNX form. They stand in for the encoder's own heads."""
    earlier: Path | None = None
    """A model to start from, in place of pretrained weights."""
    reading: Reading = field(default_factory=Reading)
    teacher_weights: Path | None = None
    """As `weights`, for the recipe's teacher."""


def checkpoint_folder(model: Path) -> Path:
    return model.with_name(f"{model.name}.checkpoint")
