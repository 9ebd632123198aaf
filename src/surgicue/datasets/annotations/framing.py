"""From a sheet's coordinates to the picture as the case crops it."""

import math
from dataclasses import dataclass
from typing import Self

from surgicue.domain.annotations import Box, Size
from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.geometry import Rectangle
from surgicue.formats.annotations.sheet import Sheet
from surgicue.video.crop import Crop

OVERHANG = 0.02
"""The share of a side by which a shape may pass the edge. Public data sets overshoot by over 1 %."""
_SAME_PROPORTIONS = 0.01


@dataclass(frozen=True, slots=True)
class Framing:
    extent: Size
    """Of the picture, in the sheet's units."""
    size: Size
    """Of the picture that was drawn on, in the recording's pixels."""
    window: Crop
    """The part of that picture that the case keeps."""

    @classmethod
    def of(cls, sheet: Sheet, whole: Size, crop: Crop | None, *, is_mask: bool) -> Self:
        window = crop or (0, 0, *whole)
        if sheet.size in (None, whole):
            return cls((1, 1) if sheet.in_shares else whole, whole, window)
        assert sheet.size is not None
        if sheet.size == window[2:]:
            return cls(sheet.size, sheet.size, (0, 0, *sheet.size))
        width, height = sheet.size
        if not is_mask and math.isclose(width / height, whole[0] / whole[1], rel_tol=_SAME_PROPORTIONS):
            return cls(sheet.size, whole, window)
        sizes = f"{whole[0]}×{whole[1]}" + (f", or {crop[2]}×{crop[3]} once cropped" if crop else "")
        what = "The mask is" if is_mask else "The boxes are for a picture of"
        raise SurgicueError(
            f"{sheet.where}: {what} {width}×{height}, but the frame is {sizes}. Give the case the pictures "
            "that were annotated, or export the annotations at this size."
        )

    def misplaced(self, bounds: Rectangle, may_overhang: bool) -> str | None:
        """What is wrong with where a shape lies, and the fix."""
        (left, top, right, bottom), (width, height) = bounds, self.extent
        overhang = max(-left / width, -top / height, right / width - 1, bottom / height - 1)
        if right <= 0 or bottom <= 0 or left >= width or top >= height:
            how, fix = "lies", "correct or remove it"
        elif may_overhang or overhang <= OVERHANG:
            return None
        else:
            how, fix = "reaches", 'correct it, or cut it off with { path = "...", clip = true }'
        picture = "picture, which runs from 0 to 1" if self.extent == (1, 1) else f"{width}×{height} picture"
        return f"{how} outside the {picture}; {fix}."

    def box(self, label: str, rectangle: Rectangle) -> Box | None:
        """None if the crop leaves none of it."""
        x, y, width, height = self.window
        scale_x, scale_y = self.size[0] / self.extent[0], self.size[1] / self.extent[1]
        left, right = max(rectangle.left * scale_x - x, 0), min(rectangle.right * scale_x - x, width)
        top, bottom = max(rectangle.top * scale_y - y, 0), min(rectangle.bottom * scale_y - y, height)
        if right <= left or bottom <= top:
            return None
        return Box(label, left / width, top / height, (right - left) / width, (bottom - top) / height)
