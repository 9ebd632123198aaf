"""The shape measures of a mask's regions, as scikit-image defines them."""

import math

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.scene import Shape

Mask = NDArray[np.uint8]
Ints = NDArray[np.intp]

# The outline's length through a border pixel, by how many of its side and corner neighbours are border too.
_OUTLINE = np.zeros((5, 5))
_OUTLINE[2:4, :3] = 1
_OUTLINE[(0, 1), (2, 3)] = math.sqrt(2)
_OUTLINE[1, 1:3] = (1 + math.sqrt(2)) / 2
_ROUNDING = 1e-9


def measure_shapes(mask: Mask, regions: int) -> list[Shape]:
    """For each value from 1 to `regions` - 1 in a square mask."""
    side = len(mask)
    # With a rim of background, a neighbour is at a fixed offset and no run of pixels spans two rows.
    width = side + 2
    pixels = np.pad(mask, 1).ravel()
    edges = np.flatnonzero(pixels[1:] != pixels[:-1]) + 1
    within = pixels[edges[:-1]] > 0
    starts, ends = edges[:-1][within], edges[1:][within]
    values, (rows, firsts) = pixels[starts], np.divmod(starts - width - 1, width)
    counts = np.bincount(values[_first_runs_of_pieces(starts, ends, values, width)], minlength=regions)
    outlines = _outlines(pixels, width, regions)
    shapes = []
    for value in range(1, regions):
        own = values == value
        if counts[value]:
            runs = rows[own], firsts[own], (ends - starts)[own]
            shapes.append(_shape(*runs, int(counts[value]), outlines[value], side))
        else:
            shapes.append(Shape())
    return shapes


def _first_runs_of_pieces(starts: Ints, ends: Ints, values: Mask, width: int) -> NDArray[np.bool_]:
    """Runs are of one piece if they touch, even at a corner."""
    lowest, beyond = np.searchsorted(ends, starts - width), np.searchsorted(starts, ends - width, "right")
    below = np.arange(len(starts)).repeat(beyond - lowest)
    above = np.arange(len(below)) - ((beyond - lowest).cumsum() - beyond)[below]
    pairs = np.stack([above, below])[:, values[above] == values[below]]
    first = np.arange(len(starts))
    while (pairs := first[pairs][:, first[pairs[0]] != first[pairs[1]]]).size:
        first[pairs.max(0)] = pairs.min(0)
        while ((further := first[first]) != first).any():
            first = further
    return first == np.arange(len(starts))


def _outlines(pixels: Mask, width: int, regions: int) -> list[float]:
    sides, corners = (
        np.array([-1, 1, -width, width]),
        np.array([-1, 1, -1, 1]) + width * np.array([1, 1, -1, -1]),
    )
    inner, border = pixels[width:-width], pixels.copy()
    enclosed = [inner == pixels[width + offset :][: len(inner)] for offset in sides]
    border[width:-width][np.all(enclosed, 0)] = 0
    places = np.flatnonzero(border)
    neighbours = [(border[places + each[:, None]] == border[places]).sum(0) for each in (sides, corners)]
    return np.bincount(border[places], _OUTLINE[*neighbours], regions).tolist()


def _shape(rows: Ints, firsts: Ints, lengths: Ints, count: int, outline: float, side: int) -> Shape:
    """From a region's runs of pixels, in reading order."""
    lasts, middles = firsts + lengths - 1, firsts + (lengths - 1) / 2
    area, row_sum, column_sum = float(lengths.sum()), float(lengths @ rows), float(lengths @ middles)
    # Each is a variance times the area squared, which keeps it exact.
    down = area * float(lengths @ rows**2) - row_sum**2
    across = area * float((lengths * middles**2 + (lengths**3 - lengths) / 12).sum()) - column_sum**2
    both = area * float(lengths @ (rows * middles)) - row_sum * column_sum
    gap = math.hypot(down - across, 2 * both)
    box_area = (rows[-1] - rows[0] + 1) * (lasts.max() - firsts.min() + 1)
    hull_area = (1 - _hull_edge(rows, firsts) - _hull_edge(rows, -lasts)).sum()
    return Shape(
        count=count,
        share=area / side**2,
        x=(column_sum / area + 0.5) / side,
        y=(row_sum / area + 0.5) / side,
        eccentricity=math.sqrt(2 * gap / (down + across + gap)) if gap else 0.0,
        extent=area / int(box_area),
        orientation=math.atan2(2 * both, down - across) / 2 if gap else -math.pi / 4,
        perimeter=outline / side,
        solidity=area / float(hull_area),
    )


def _hull_edge(rows: Ints, columns: Ints) -> NDArray[np.floating]:
    """For each row from the first to the last, the first column within the convex hull."""
    new_rows = np.flatnonzero(np.diff(rows, prepend=-1))
    hull: list[tuple[int, int]] = []
    for row, column in zip(
        rows[new_rows].tolist(), np.minimum.reduceat(columns, new_rows).tolist(), strict=True
    ):
        while len(hull) > 1:
            (row_a, column_a), (row_b, column_b) = hull[-2:]
            if (column_b - column_a) * (row - row_a) < (column - column_a) * (row_b - row_a):
                break
            hull.pop()
        hull.append((row, column))
    # The hull is round the middles of the pixels' sides, half a pixel from their centres.
    halves = np.interp(
        np.arange(rows[0] - 0.5, rows[-1] + 1, 0.5), [row for row, _ in hull], [column for _, column in hull]
    )
    return np.ceil(np.minimum(halves[1::2] - 0.5, np.minimum(halves[:-1:2], halves[2::2])) - _ROUNDING)
