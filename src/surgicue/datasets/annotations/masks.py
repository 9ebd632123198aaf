"""Masks that are read or painted only when they are asked for."""

import hashlib
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from surgicue.datasets.annotations.framing import Framing
from surgicue.domain.annotations import Size
from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.geometry import Polygon, Runs
from surgicue.formats.annotations.png_masks import PixelKey, read_png_mask


@dataclass(frozen=True, slots=True)
class _FramedMask:
    framing: Framing

    @property
    def size(self) -> Size:
        return self.framing.window[2:]

    def fingerprint(self) -> bytes:
        return hashlib.sha256(pickle.dumps(self)).digest()

    def _cropped(self, whole: NDArray[np.uint8]) -> NDArray[np.uint8]:
        x, y, width, height = self.framing.window
        return np.ascontiguousarray(whole[y : y + height, x : x + width])


@dataclass(frozen=True, slots=True)
class StoredMask(_FramedMask):
    path: Path
    key: PixelKey

    def fingerprint(self) -> bytes:
        return hashlib.sha256(repr((self.framing, self.key)).encode() + self.path.read_bytes()).digest()

    def load(self) -> NDArray[np.uint8]:
        whole = read_png_mask(self.path, self.key)
        if whole.shape[::-1] != self.framing.size:
            raise SurgicueError(f"{self.path} has changed size since the dataset was read; start again.")
        return self._cropped(whole)


@dataclass(frozen=True, slots=True)
class PaintedMask(_FramedMask):
    layers: tuple[tuple[Polygon | Runs, int], ...]
    """Each outline with its value, from the back to the front."""

    def load(self) -> NDArray[np.uint8]:
        whole = np.zeros(self.framing.size[::-1], np.uint8)
        scale = np.divide(self.framing.size, self.framing.extent)
        for outline, value in self.layers:
            (Polygon(outline.points * scale) if isinstance(outline, Polygon) else outline).paint(whole, value)
        return self._cropped(whole)
