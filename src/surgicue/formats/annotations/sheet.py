"""What a file says about one picture, still in the file's own names and units."""

from dataclasses import dataclass, field
from pathlib import Path

from surgicue.domain.annotations import Size
from surgicue.formats.annotations.geometry import Polygon, Rectangle, Runs
from surgicue.formats.text import quoted

MAX_FILE_MB = 128
MAX_FRAME_FILE_MB = 8
MAX_SHEETS = 1_000_000


@dataclass(frozen=True, slots=True)
class DrawnBox:
    label: str
    rectangle: Rectangle
    may_overhang: bool = False
    """A turned shape can lie well within the picture but for a corner."""


@dataclass(frozen=True, slots=True)
class DrawnArea:
    label: str
    outline: Polygon | Runs
    may_overhang: bool = False


@dataclass(slots=True)
class Sheet:
    path: Path
    name: str
    """Of the picture. A format with a file for each picture gives that file's name."""
    size: Size | None = None
    in_shares: bool = False
    """Its coordinates run from 0 to 1, and are not pixels."""
    id: int | None = None
    subset: str | None = None
    boxes: list[DrawnBox] = field(default_factory=list)
    areas: list[DrawnArea] = field(default_factory=list)
    """From the back to the front."""
    unread: list[str] = field(default_factory=list)
    """The kind of each shape that is neither a box nor an area."""
    is_bitmap: bool = False
    """The file is itself the mask."""

    @property
    def where(self) -> str:
        return str(self.path) if self.name == self.path.name else f"{self.path}, {quoted(self.name)}"
