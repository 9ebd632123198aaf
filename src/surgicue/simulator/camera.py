"""A head-mounted camera: its drift, the light and the sensor's noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from surgicue.domain.errors import SurgicueError
from surgicue.simulator.chance import Drift, random_for

MIN_SIDE_PX, MAX_SIDE_PX = 64, 1920
_OFF_CENTRE, _WANDER = 0.025, 0.04
_ZOOM, _BREATHING = (0.97, 1.1), 0.035
_NOISE_PEAK = 8


def check_size(size: tuple[int, int]) -> None:
    width, height = size
    if not (MIN_SIDE_PX <= height <= width <= min(2 * height, MAX_SIDE_PX)):
        raise SurgicueError(
            f"Cannot simulate frames of {width}×{height}; give sides of {MIN_SIDE_PX} to {MAX_SIDE_PX} "
            "pixels, with a width of one to two times the height."
        )


@dataclass(frozen=True, slots=True)
class View:
    """How the phantom lies in one frame."""

    size: tuple[int, int]
    unit_px: float
    origin_px: complex
    axis_px: float

    def to_frame(self, point: complex) -> complex:
        return self.origin_px + self.axis_px * point


class Camera:
    def __init__(self, seed: int, size: tuple[int, int]) -> None:
        check_size(size)
        random = random_for(seed, "camera")
        self._size = width, height = size
        self.unit_px = min(height, 0.75 * width)
        margin = (_OFF_CENTRE + _WANDER) * (1 + 1j)
        self.reach = complex(width, height) / 2 / self.unit_px / (_ZOOM[0] - _BREATHING) + margin
        """The farthest corner of the phantom that can come into view."""
        self._aim = complex(*random.uniform(-_OFF_CENTRE, _OFF_CENTRE, 2))
        self._zoom = random.uniform(*_ZOOM)
        self._head = Drift(random, 3, (4, 25))
        self._lamp = Drift(random, 1, (6, 40))
        warmth = random.uniform(-0.06, 0.06)
        self._gains = random.uniform(0.85, 1.1) * np.array([[1 + warmth], [1], [1 - warmth]])
        self._response = (255 - 2 * _NOISE_PEAK) * np.linspace(0, 1, 256) ** random.uniform(0.92, 1.15)
        # Each frame adds a different stretch of one long run of noise, which is far cheaper than drawing it.
        noise = random.standard_normal(2 * width * height * 3, np.float32) * random.uniform(1.2, 2.8)
        self._noise = (noise + _NOISE_PEAK).round().clip(0, 2 * _NOISE_PEAK).astype(np.uint8)

    def view(self, time_s: float) -> View:
        x, y, nearness = self._head.at(time_s)
        axis_px = self.unit_px * (self._zoom + _BREATHING * nearness)
        origin_px = complex(*self._size) / 2 - (self._aim + _WANDER * complex(x, y)) * axis_px
        return View(self._size, self.unit_px, origin_px, axis_px)

    def expose(self, scene: Image.Image, time_s: float) -> NDArray[np.uint8]:
        levels = self._response * self._gains * (1 + 0.1 * self._lamp.at(time_s)[0])
        pixels = np.asarray(scene.point(levels.clip(0, 255 - 2 * _NOISE_PEAK).astype(int).ravel().tolist()))
        start = round(time_s * 1000) * 104_729 % pixels.size
        return pixels + self._noise[start : start + pixels.size].reshape(pixels.shape)
