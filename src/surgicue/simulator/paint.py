"""Shaded shapes, painted once and then placed in each frame.

Points are complex numbers, x to the right and y downwards. A 4:3 frame is one unit high.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageFilter

Field = NDArray[np.floating[Any]]
Colour = tuple[int, int, int]
Stroke = Sequence[tuple[complex, float]]
"""Points along a rounded rod, each with its radius."""
Bounds = tuple[int, int, int, int]


def ramp(value: float, start: float, end: float) -> float:
    """How far a value is from `start` to `end`, held within [0, 1]."""
    return min(max((value - start) / (end - start), 0.0), 1.0)


def ease(share: float) -> float:
    return share * share * (3 - 2 * share)


def mottle(random: np.random.Generator, shape: tuple[int, ...], across: int, down: int = 0) -> Field:
    """Smooth noise of about unit size, with the same pattern at any resolution."""
    coarse = Image.fromarray(random.standard_normal((down or across, across), np.float32))
    return np.asarray(coarse.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))


def mix(under: ArrayLike, over: ArrayLike, share: Field) -> Field:
    start, end = np.asarray(under, np.float32), np.asarray(over, np.float32)
    return start + (end - start) * share.clip(0, 1)[..., None]


def shade(colour: ArrayLike, height: Field, density: float, gloss: float) -> Field:
    """A surface lit from the upper left. `density` is pixels to the unit."""
    down, across = np.gradient(height * density)
    length = np.sqrt(1 + across**2 + down**2)
    diffuse = ((0.3 * across + 0.5 * down + 0.81) / length).clip(0, 1)
    highlight = ((0.2 * across + 0.4 * down + 0.894) / length).clip(0, 1) ** 40
    lit = np.asarray(colour, np.float32) * (0.35 + 0.8 * diffuse)[..., None]
    return lit + (255 * gloss * highlight)[..., None]


def to_image(values: Field) -> Image.Image:
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


@dataclass(frozen=True, slots=True)
class Placement:
    origin_px: complex
    axis_px: complex
    """Where one unit along the sprite's x leads: its scale and its turn."""
    mirrored: bool = False

    def to_frame(self, point: complex) -> complex:
        return self.origin_px + self.axis_px * (point.conjugate() if self.mirrored else point)

    def to_sprite(self, pixel: complex) -> complex:
        point = (pixel - self.origin_px) / self.axis_px
        return point.conjugate() if self.mirrored else point


class Sprite:
    """A picture that carries a class for each pixel."""

    def __init__(self, corner: complex, extent: complex, density: float) -> None:
        self._corner, self._extent, self._density = corner, extent, density
        size = math.ceil(extent.real * density), math.ceil(extent.imag * density)
        self._colours = Image.new("RGBA", size)
        self._classes = Image.new("L", size)

    def add(
        self, strokes: Sequence[Stroke], colour: Colour, label: int, gloss: float = 0.3, relief: float = 1
    ) -> None:
        """Paint one solid, the union of some strokes, over what is there."""
        reach = [p + r * s for stroke in strokes for p, r in stroke for s in (1 + 1j, -1 - 1j)]
        left, top, right, bottom = _bounds([self._to_pixel(p) for p in reach], self._colours.size)
        x = (np.arange(left, right, dtype=np.float32) + 0.5) / self._density + self._corner.real
        y = (np.arange(top, bottom, dtype=np.float32)[:, None] + 0.5) / self._density + self._corner.imag
        inside = np.full((bottom - top, right - left), -1, np.float32)
        height = np.zeros_like(inside)
        for (start, start_radius), (end, end_radius) in (pair for s in strokes for pair in pairwise(s)):
            run, dx, dy = end - start, x - start.real, y - start.imag
            along = ((dx * run.real + dy * run.imag) / abs(run) ** 2).clip(0, 1)
            squared = (dx - along * run.real) ** 2 + (dy - along * run.imag) ** 2
            radius = start_radius + along * (end_radius - start_radius)
            inside = np.maximum(inside, radius - np.sqrt(squared))
            height = np.maximum(height, np.sqrt((radius**2 - squared).clip(0)))
        solid = to_image(shade(colour, height * relief, self._density, gloss))
        solid.putalpha(to_image(255 * (inside * self._density + 0.5)))
        self._colours.alpha_composite(solid, (left, top))
        self._classes.paste(label, (left, top), Image.fromarray(inside > 0))

    def finish(self) -> "Sprite":
        alpha = self._colours.getchannel("A")
        self._cover = alpha.point(lambda value: 255 * (value > 127))
        self._shadow = alpha.filter(ImageFilter.GaussianBlur(0.012 * self._density)).point(lambda v: v * 0.4)
        # Premultiplied now, or Pillow would convert to and fro in every frame.
        self._colours = self._colours.convert("RGBa")
        return self

    def draw(self, frame: Image.Image, at: Placement, shadow_px: complex) -> None:
        cast = Placement(at.origin_px + shadow_px, at.axis_px, at.mirrored)
        shadow, corner = self._warp(self._shadow, cast, frame.size)
        frame.paste((8, 8, 16), corner, shadow)
        colours, corner = self._warp(self._colours, at, frame.size, Image.Resampling.BILINEAR)
        frame.paste(colours, corner, colours)

    def label(self, mask: Image.Image, at: Placement) -> None:
        classes, corner = self._warp(self._classes, at, mask.size)
        mask.paste(classes, corner, self._warp(self._cover, at, mask.size)[0])

    def _to_pixel(self, point: complex) -> complex:
        return (point - self._corner) * self._density

    def _warp(
        self,
        image: Image.Image,
        at: Placement,
        size: tuple[int, int],
        resample: Image.Resampling = Image.Resampling.NEAREST,
    ) -> tuple[Image.Image, tuple[int, int]]:
        """The part of the frame that the sprite can cover, and its top left corner."""
        corners = (0, self._extent.real, self._extent.imag * 1j, self._extent)
        left, top, right, bottom = _bounds([at.to_frame(self._corner + each) for each in corners], size)
        start, across, down = (self._to_pixel(at.to_sprite(complex(left, top) + s)) for s in (0, 1, 1j))
        across, down = across - start, down - start
        matrix = across.real, down.real, start.real, across.imag, down.imag, start.imag
        warped = image.transform((right - left, bottom - top), Image.Transform.AFFINE, matrix, resample)
        return warped, (left, top)


def _bounds(pixels: Sequence[complex], size: tuple[int, int]) -> Bounds:
    xs, ys = [each.real for each in pixels], [each.imag for each in pixels]
    left, top = max(int(min(xs)) - 2, 0), max(int(min(ys)) - 2, 0)
    return left, top, min(int(max(xs)) + 3, size[0]), min(int(max(ys)) + 3, size[1])
