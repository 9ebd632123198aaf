"""Cutting the operative view out of a larger picture."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError

Crop = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the upright picture."""
Pixels = NDArray[np.uint8]


def check_crop(crop: Crop, path: Path) -> None:
    x, y, width, height = crop
    if min(x, y) < 0 or min(width, height) < 1:
        raise SurgicueError(
            f"{path}: the crop {list(crop)} is not a rectangle in the picture; give [x, y, width, height] "
            "in pixels, with x and y from 0 and a size of at least 1."
        )


def cropped(pixels: Pixels, crop: Crop | None, path: Path, time_s: float) -> Pixels:
    """The crop, or the whole picture, as a C-contiguous array."""
    if crop is not None:
        x, y, width, height = crop
        full_height, full_width = pixels.shape[:2]
        if x + width > full_width or y + height > full_height:
            raise SurgicueError(
                f"{path}: the crop {list(crop)} reaches outside the {full_width}×{full_height} picture at "
                f"{time_s:g} s; give [x, y, width, height] within it."
            )
        pixels = pixels[y : y + height, x : x + width]
    return np.ascontiguousarray(pixels)
