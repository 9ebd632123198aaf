"""The draped phantom, and the marks that the operation leaves on it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from surgicue.domain.timeline import Span
from surgicue.simulator.camera import View
from surgicue.simulator.chance import random_for
from surgicue.simulator.motion import carried_to
from surgicue.simulator.paint import Field, Placement, Sprite, mix, mottle, ramp, shade, to_image
from surgicue.simulator.regions import TUMOUR, WOUND
from surgicue.simulator.script import Script
from surgicue.simulator.site import Site

Points = NDArray[np.complex64]

_SKIN_TONES = np.array([(240, 200, 176), (218, 166, 128), (172, 118, 84), (116, 76, 56)], np.float32)
_DRAPES = ((28, 104, 112), (34, 84, 138), (36, 108, 92))
_MARKS_REACH = 0.29
_FADE = 0.04


@dataclass(frozen=True)
class _Mark:
    """Something that spreads over the skin during a span."""

    colours: Image.Image
    opacity: Field
    order: Field
    """The share of the span after which each pixel shows."""
    span: Span
    region: int | None = None

    def cover(self, time_s: float) -> Image.Image:
        done = ramp(time_s, *self.span)
        if done == 1:
            return self._whole
        return to_image(self.opacity * 255 * ((done * (1 + _FADE) - self.order) / _FADE).clip(0, 1))

    @cached_property
    def _whole(self) -> Image.Image:
        return to_image(self.opacity * 255)


class Phantom:
    def __init__(self, script: Script, site: Site, reach: complex, density: float) -> None:
        self._script, self._site, self._density = script, site, density
        self._random = random_for(script.seed, "phantom")
        tone = self._random.uniform(0, len(_SKIN_TONES) - 1)
        self._skin = np.array([np.interp(tone, range(len(_SKIN_TONES)), each) for each in _SKIN_TONES.T])
        self._backdrop = self._paint_backdrop(self._grid(reach))
        near = self._grid(_MARKS_REACH * (1 + 1j))
        self._marks_corner = (
            (self._backdrop.width - near.shape[1]) // 2,
            (self._backdrop.height - near.shape[0]) // 2,
        )
        self._marks = self._paint_marks(near)
        self._tumour = self._paint_lump(0.05)
        self._remnant = self._paint_lump(0.022)

    def draw(self, time_s: float, view: View) -> Image.Image:
        whole = self._backdrop.copy()
        for mark in self._marks:
            if time_s > mark.span[0]:
                whole.paste(mark.colours, self._marks_corner, mark.cover(time_s))
        frame = whole.resize(view.size, Image.Resampling.BILINEAR, self._window(view))
        for sprite, placement in self._lumps(time_s, view):
            sprite.draw(frame, placement, view.axis_px * (0.004 + 0.008j))
        return frame

    def label(self, time_s: float, view: View) -> Image.Image:
        whole = Image.new("L", self._backdrop.size)
        for mark in self._marks:
            if mark.region is not None and time_s > mark.span[0]:
                whole.paste(
                    mark.region, self._marks_corner, mark.cover(time_s).point(lambda v: 255 * (v > 127))
                )
        mask = whole.resize(view.size, Image.Resampling.NEAREST, self._window(view))
        for sprite, placement in self._lumps(time_s, view):
            sprite.label(mask, placement)
        return mask

    def _lumps(self, time_s: float, view: View) -> list[tuple[Sprite, Placement]]:
        """The tumour, and under it any remnant that the operator will go back for."""
        axis_px = view.axis_px * self._site.turn
        lifted = ramp(time_s, *self._script.spans("lift")[0])
        lumps = [(self._tumour, Placement(view.to_frame(carried_to(self._site, lifted)), axis_px))]
        for span in self._script.spans("dissect")[1:]:
            if lifted > 0 and (left := 1 - ramp(time_s, *span)) > 0.2:
                lumps.insert(0, (self._remnant, Placement(view.origin_px, axis_px * left)))
        return lumps

    def _window(self, view: View) -> tuple[float, float, float, float]:
        scale = self._density / view.axis_px
        start = complex(*self._backdrop.size) / 2 - view.origin_px * scale
        end = start + complex(*view.size) * scale
        return start.real, start.imag, end.real, end.imag

    def _grid(self, reach: complex) -> Points:
        """The point under each pixel of an image centred on the tumour."""
        across, down = (math.ceil(each * self._density) + 1 for each in (reach.real, reach.imag))
        points = np.arange(-across, across) + 0.5 + 1j * (np.arange(-down, down)[:, None] + 0.5)
        return (points / self._density).astype(np.complex64)

    def _paint_backdrop(self, points: Points) -> Image.Image:
        random, density, shape = self._random, self._density, points.shape
        relief = (
            -0.3 * abs(points) ** 2
            + 0.0012 * mottle(random, shape, 14)
            + 0.00022 * mottle(random, shape, 150)
        )
        skin = mix(self._skin, self._skin * (0.96, 0.84, 0.82), 0.3 + 0.2 * mottle(random, shape, 18))
        skin = shade(skin, relief, density, 0.1)

        turned = points * np.complex64(np.exp(1j * random.uniform(-0.08, 0.08)))
        outside = _beyond_rounded_box(turned + 0.03j, complex(random.uniform(0.36, 0.41), 0.27), 0.13)
        skin *= 1 - 0.45 * np.exp(outside.clip(None, 0) / 0.018)[..., None]
        folds = 0.016 * mottle(random, shape, 4, 9) + 0.007 * mottle(random, shape, 13, 4)
        hem = 0.005 * np.exp(-(((outside - 0.014) / 0.012) ** 2))
        cloth = 1.4 * folds * np.tanh(outside / 0.1) + hem + 0.00025 * mottle(random, shape, 190)
        drape = shade(_DRAPES[random.integers(len(_DRAPES))], cloth, density, 0.03)
        scene = mix(skin, drape, outside * density + 0.5)

        beyond_pad = _beyond_rounded_box(
            (points - self._site.pad) * self._site.turn**0.5, 0.105 + 0.07j, 0.015
        )
        scene *= 1 - 0.4 * np.exp(-beyond_pad.clip(0) / 0.008)[..., None]
        weave = 0.0005 * (np.sin(points.real * 420) + np.sin(points.imag * 420)) + folds / 3
        scene = mix(scene, shade((226, 226, 218), weave, density, 0), 0.5 - beyond_pad * density)

        lamp = complex(*random.uniform(-0.15, 0.15, 2))
        return to_image(scene * (0.5 + 0.55 * np.exp(-1.7 * abs(points - lamp) ** 2))[..., None])

    def _paint_marks(self, points: Points) -> list[_Mark]:
        random, density, shape, site = self._random, self._density, points.shape, self._site
        aligned = points / site.turn
        circular = aligned.real / site.half_length + 1j * aligned.imag / site.half_width
        radius = abs(circular)
        lap = np.angle(-circular) / (2 * np.pi) % 1
        from_margin = abs(radius - 1) * abs(points) / radius
        blotches = mottle(random, shape, 12)

        def flat(colour: tuple[int, int, int]) -> Image.Image:
            return Image.new("RGB", shape[::-1], colour)

        def line(half_width: Field | float) -> Field:
            return ((half_width - from_margin) * density + 0.5).clip(0, 1)

        spread = abs(points.real + 1.25j * (points.imag + 0.02)) / 0.27 + 0.025 * blotches
        stain = ((1 - spread) * 9).clip(0, 1) * (0.3 + 0.025 * blotches)
        swelling = np.exp(-((from_margin / 0.042) ** 2)) * (0.8 - 0.2 * np.cos(10 * np.pi * lap))
        blanched = to_image(shade(0.55 * self._skin + (112, 100, 94), 0.016 * swelling, density, 0.14))
        dashes = line(0.0065) * (3 * np.sin(36 * np.pi * lap) + 1.8).clip(0, 1)
        fat = mottle(random, shape, 30)
        flesh = mix(
            (150, 22, 28), (226, 150, 72), (0.3 + 0.35 * fat) * np.exp(-(((radius - 0.75) / 0.25) ** 2))
        )
        flesh *= 1 - 0.5 * np.exp(-from_margin / 0.012)[..., None]
        flesh = shade(flesh, 0.035 * radius.clip(0, 1) ** 3 + 0.0022 * fat, density, 0.4)
        opened = ((1 - radius) * site.half_width * density).clip(0, 1)

        spans = self._script.spans
        dissection = spans("dissect")[0][0], spans("lift")[0][0]
        return [
            _Mark(flat((176, 88, 16)), stain, spread.clip(0, 1), spans("swab")[0]),
            *(_Mark(blanched, (0.95 * swelling), lap, span) for span in spans("inject")),
            _Mark(flat((58, 22, 120)), 0.9 * dashes, lap, spans("mark")[0]),
            _Mark(flat((158, 12, 22)), line(0.008 + 0.0018 * blotches), lap, spans("cut")[0], WOUND),
            _Mark(to_image(flesh), opened, (1.3 * (1 - radius) + 0.04 * fat).clip(0, 1), dissection, WOUND),
        ]

    def _paint_lump(self, radius: float) -> Sprite:
        sprite = Sprite(-2 * radius * (1 + 1j), 4 * radius * (1 + 1j), self._density)
        lobes = [
            [(0j, 0.8 * radius), (radius * 0.55 * complex(np.exp(1j * angle)), radius * size)]
            for angle, size in zip(
                np.arange(7) * 0.9, self._random.uniform(0.4, 0.65, 7).tolist(), strict=True
            )
        ]
        sprite.add(lobes, (92, 44, 52), TUMOUR, 0.4)
        return sprite.finish()


def _beyond_rounded_box(points: Points, half_size: complex, rounding: float) -> Field:
    """The distance outside a box, negative within it."""
    x, y = abs(points.real) - half_size.real + rounding, abs(points.imag) - half_size.imag + rounding
    return np.hypot(x.clip(0), y.clip(0)) + np.maximum(x, y).clip(None, 0) - rounding
