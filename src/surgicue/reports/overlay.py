"""Drawing a scene on its frame, and a cue in a band below."""

import colorsys
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from surgicue.domain.annotations import Size
from surgicue.domain.cue import Cue
from surgicue.domain.scene import Detection, Scene, SceneClasses
from surgicue.video.crop import Pixels

Colour = tuple[int, int, int]

_LEAST_SIDE, _MOST_SIDE = 640, 1280
_MASK_OPACITY = 90
_MOST_LINES = 8
_BAND, _PLAIN, _FETCH, _WARNING = (24, 24, 24), (235, 235, 235), (80, 230, 255), (255, 190, 60)


def _colour(index: int) -> Colour:
    """From green round to purple, since tissue is red and yellow. Neighbours differ by the golden ratio."""
    red, green, blue = colorsys.hsv_to_rgb(0.22 + 0.66 * (index * 0.618 % 1), 0.65 - 0.2 * (index % 2), 1)
    return round(255 * red), round(255 * green), round(255 * blue)


class Overlay:
    def __init__(self, frame_size: Size, classes: SceneClasses, stations: int) -> None:
        scale = min(max(max(frame_size), _LEAST_SIDE), _MOST_SIDE) / max(frame_size)
        # H.264 wants even sides.
        width, height = (max(2 * round(side * scale / 2), 2) for side in frame_size)
        self.picture_size = (width, height)
        self._line = 2 * max(width // 64, 7)
        self._font = ImageFont.load_default(0.75 * self._line)
        self._classes = classes
        self._band_size = (width, self._line * min(1 + stations, _MOST_LINES) + 8)
        self.size = (width, height + self._band_size[1])
        self._palette = bytes(4) + b"".join(
            bytes((*_colour(value), _MASK_OPACITY)) for value in range(1, len(classes.regions))
        )
        self._band: tuple[Cue | None, Image.Image] = (None, Image.new("RGB", self._band_size, _BAND))

    def picture(self, pixels: Pixels | None, scene: Scene | None) -> Image.Image:
        """`pixels` are at `picture_size`, and None gives a blank."""
        if pixels is None:
            return Image.new("RGB", self.picture_size)
        image = Image.fromarray(pixels)
        if scene and scene.mask is not None:
            tint = Image.fromarray(scene.mask)
            tint.putpalette(self._palette, "RGBA")
            layer = tint.convert("RGBA").resize(self.picture_size, Image.Resampling.NEAREST)
            image.paste(layer, mask=layer)
            self._name_regions(ImageDraw.Draw(image), scene.mask)
        if scene and scene.boxes:
            self._draw_boxes(ImageDraw.Draw(image), scene.boxes)
        return image

    def with_cue(self, picture: Image.Image, cue: Cue | None) -> Pixels:
        if cue is not None and cue is not self._band[0]:
            band = Image.new("RGB", self._band_size, _BAND)
            for row, (text, colour) in enumerate(cue_lines(cue)):
                ImageDraw.Draw(band).text((8, 4 + row * self._line), text, colour, self._font)
            self._band = (cue, band)
        return np.concatenate([np.asarray(picture), np.asarray(self._band[1])])

    def _name_regions(self, draw: ImageDraw.ImageDraw, mask: Pixels) -> None:
        for row, value in enumerate(np.flatnonzero(np.bincount(mask.ravel())[1:]).tolist()):
            self._tag(draw, (4, 4 + row * self._line), self._classes.regions[value + 1], _colour(value + 1))

    def _draw_boxes(self, draw: ImageDraw.ImageDraw, boxes: Sequence[Detection]) -> None:
        width, height = self.picture_size
        for box in reversed(boxes):
            colour = _colour(self._classes.boxes.index(box.label))
            left, top = box.x * width, box.y * height
            draw.rectangle((left, top, left + box.w * width, top + box.h * height), outline=colour, width=2)
            self._tag(draw, (left, max(top - self._line, 0)), f"{box.label} {box.confidence:.0%}", colour)

    def _tag(self, draw: ImageDraw.ImageDraw, corner: tuple[float, float], text: str, colour: Colour) -> None:
        width = self._font.getlength(text) + 6
        left, top = max(min(corner[0], self.picture_size[0] - width), 0), corner[1]
        draw.rectangle((left, top, left + width, top + self._line - 1), colour)
        draw.text((left + 3, top), text, (0, 0, 0), self._font)


def cue_lines(cue: Cue) -> Iterator[tuple[str, Colour]]:
    minutes, seconds = divmod(int(cue.time_s), 60)
    phase = f"{cue.phase} {cue.phase_confidence:.0%}" if cue.phase else "No phase yet"
    if cue.view in (None, "ok"):
        yield f"{minutes}:{seconds:02}   {phase}", _PLAIN
    else:
        yield f"{minutes}:{seconds:02}   The view is {cue.view}   {phase}", _WARNING
    for station, each in (cue.next or {}).items():
        upcoming = f"{each.instrument} {each.confidence:.0%}" if each.instrument else "not known yet"
        yield f"Next, {station}: {upcoming}{'   FETCH' * each.fetch}", _FETCH if each.fetch else _PLAIN
