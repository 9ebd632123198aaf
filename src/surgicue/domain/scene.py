"""What a model finds in one frame: boxes round instruments, and a mask of regions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `import surgicue` and `surgicue --help` do not wait for NumPy.
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Detection:
    """x and y are its top left corner. They, w and h are shares of the frame."""

    label: str
    confidence: float
    x: float
    y: float
    w: float
    h: float


@dataclass(frozen=True, slots=True)
class Shape:
    """All of one region's pixels, in the frame squashed to a square. Without any, the rest is None."""

    count: int = 0
    """Of its separate pieces."""
    share: float = 0.0
    x: float | None = None
    y: float | None = None
    eccentricity: float | None = None
    extent: float | None = None
    orientation: float | None = None
    perimeter: float | None = None
    """In sides of the square."""
    solidity: float | None = None


@dataclass(frozen=True, slots=True)
class Scene:
    """Each is None if the model does not give it."""

    boxes: tuple[Detection, ...] | None = None
    """The most confident first."""
    mask: "NDArray[np.uint8] | None" = None
    """Indices into the model's regions. It covers the whole frame, at a size of its own."""


@dataclass(frozen=True)
class SceneClasses:
    boxes: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    """The background first."""

    def __bool__(self) -> bool:
        return bool(self.boxes or self.regions)
