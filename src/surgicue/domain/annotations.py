"""Boxes and masks, each on one frame of a case and within the case's crop."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

IGNORED = 255
"""The mask value of a pixel that is neither learned nor scored."""

Size = tuple[int, int]
"""Width and height in pixels."""


@dataclass(frozen=True, slots=True)
class Box:
    """x and y are its top left corner. All four are shares of the frame."""

    label: str
    x: float
    y: float
    w: float
    h: float


class Mask(Protocol):
    """Holds no pixels and no open file, so it is cheap to keep and to send to a worker."""

    @property
    def size(self) -> Size: ...

    def load(self) -> NDArray[np.uint8]:
        """(height, width) indices into the procedure's regions, or IGNORED."""

    def fingerprint(self) -> bytes:
        """A hash that changes with the mask, and is quicker to get than its pixels."""


@dataclass(frozen=True, slots=True)
class AnnotatedFrame:
    time_s: float
    """The time of the frame itself, which need not be that of a step."""
    boxes: tuple[Box, ...] | None = None
    """None is unlabelled. Empty says that there is nothing to find."""
    mask: Mask | None = None
