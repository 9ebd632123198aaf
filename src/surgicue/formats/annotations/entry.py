"""A case's `boxes` or `masks`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class AnnotationEntry:
    path: Path
    only: str | None = None
    """A pattern for the names of the pictures that belong to the case."""
    subset: str | None = None
    """Of a CVAT project."""
    classes: Mapping[int, str] | None = None
    """The name of each of YOLO's class numbers, or of each pixel value in PNG masks."""
    number_by: Literal["name", "id"] = "name"
    keep_empty: bool | None = None
    """Whether a frame on which nothing is drawn counts as annotated. By default it does for boxes alone."""
    clip: bool = False
    """Cut shapes off at the picture's edge, however far they reach past it."""
