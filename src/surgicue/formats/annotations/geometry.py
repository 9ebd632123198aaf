"""Rectangles, polygons and run-length masks. Pixel (x, y) is the square from (x, y) to (x + 1, y + 1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.annotations import Size
from surgicue.domain.errors import SurgicueError
from surgicue.formats.text import quoted

MAX_SIDE = 8192
MAX_CORNERS = 50_000
_MAX_COORDINATE = 1e9
_EDGES_AT_ONCE = 256

Points = NDArray[np.float64]
"""(count, 2), as x and y."""


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Points) -> Self:
        return cls(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


@dataclass(frozen=True, slots=True, eq=False)
class Polygon:
    points: Points

    @classmethod
    def through(cls, coordinates: Sequence[float]) -> Self:
        """From x, y, x, y and so on."""
        if len(coordinates) % 2 or not 3 <= len(coordinates) // 2 <= MAX_CORNERS:
            raise SurgicueError(
                f"A polygon has {len(coordinates)} coordinates; give an x and a y for each of 3 to "
                f"{MAX_CORNERS} corners."
            )
        return cls(np.array(coordinates, np.float64).reshape(-1, 2))

    def bounds(self) -> Rectangle:
        return Rectangle.around(self.points)

    def paint(self, canvas: NDArray[np.uint8], value: int) -> None:
        """Set the pixels whose centres lie inside, by the even-odd rule."""
        bounds = self.bounds()
        left, top = max(math.floor(bounds.left), 0), max(math.floor(bounds.top), 0)
        patch = canvas[top : max(math.ceil(bounds.bottom), 0), left : max(math.ceil(bounds.right), 0)]
        height, width = patch.shape
        starts = self.points - (left + 0.5, top + 0.5)
        edges = np.hstack([starts, np.roll(starts, -1, axis=0)])
        rows = np.arange(height)[:, None]
        flips = np.zeros((height, width + 1), np.uint8)
        for first in range(0, len(edges), _EDGES_AT_ONCE):
            some = edges[first : first + _EDGES_AT_ONCE]
            row, edge = np.nonzero((some[:, 1] <= rows) != (some[:, 3] <= rows))
            x0, y0, x1, y1 = some[edge].T
            column = np.ceil(x0 + (row - y0) / (y1 - y0) * (x1 - x0)).clip(0, width).astype(np.intp)
            np.bitwise_xor.at(flips, (row, column), 1)
        patch[np.bitwise_xor.accumulate(flips, axis=1)[:, :width].view(np.bool_)] = value


@dataclass(frozen=True, slots=True, eq=False)
class Runs:
    """The lengths of runs of pixels in a patch of the picture, by turns outside and inside the mask."""

    lengths: NDArray[np.int64]
    size: Size
    corner: tuple[int, int] = (0, 0)
    down_columns: bool = False

    def __post_init__(self) -> None:
        width, height = checked_size(*self.size)
        if ((self.lengths < 0) | (self.lengths > width * height)).any():
            raise SurgicueError("A mask has a run of impossible length; export the file again.")
        if (total := int(self.lengths.sum())) != width * height:
            raise SurgicueError(
                f"The runs of a mask add up to {total} pixels, and not to its {width}×{height}; "
                "export the file again."
            )

    def bounds(self) -> Rectangle:
        """Of the whole patch."""
        (left, top), (width, height) = self.corner, self.size
        return Rectangle(left, top, left + width, top + height)

    def inside(self) -> NDArray[np.bool_]:
        flat = np.repeat(np.arange(len(self.lengths)) % 2 == 1, self.lengths)
        return flat.reshape(self.size[::-1], order="F" if self.down_columns else "C")

    def paint(self, canvas: NDArray[np.uint8], value: int) -> None:
        (left, top), (width, height) = self.corner, self.size
        patch = canvas[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        inside = self.inside()[max(-top, 0) :, max(-left, 0) :]
        patch[inside[: patch.shape[0], : patch.shape[1]]] = value


def checked_size(width: int, height: int) -> Size:
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
        raise SurgicueError(f"The size is {width}×{height}; give sides from 1 to the limit of {MAX_SIDE}.")
    return width, height


def number(text: str | None, name: str) -> float:
    if text is None:
        raise SurgicueError(f"{name} is missing; add it.")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= _MAX_COORDINATE:
        raise SurgicueError(f"{name} is {quoted(text)}; give a number such as 12.5, up to a billion.")
    return value


def whole_number(text: str | None, name: str) -> int:
    if not (value := number(text, name)).is_integer():
        raise SurgicueError(f"{name} is {value:g}; give a whole number.")
    return int(value)
