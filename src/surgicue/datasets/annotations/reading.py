"""One `boxes` or `masks` entry, as values on the frames of its case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from surgicue.datasets.annotations.classes import Classes
from surgicue.datasets.annotations.framing import Framing
from surgicue.datasets.annotations.masks import PaintedMask, StoredMask
from surgicue.datasets.annotations.timing import numbered, timed
from surgicue.domain.annotations import Box, Mask
from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.formats.annotations.entry import AnnotationEntry
from surgicue.formats.annotations.files import SheetReader
from surgicue.formats.annotations.findings import Findings
from surgicue.formats.annotations.geometry import Rectangle
from surgicue.formats.annotations.png_masks import find_colours
from surgicue.formats.annotations.sheet import DrawnArea, DrawnBox, Sheet
from surgicue.formats.frame_clock import FrameClock
from surgicue.formats.text import quoted
from surgicue.video.source import PixelSource

_MOSTLY = 0.5


@dataclass
class EntryReading:
    entry: AnnotationEntry
    source: PixelSource
    clock: FrameClock
    procedure: Procedure
    reader: SheetReader
    faults: Findings = field(default_factory=Findings)
    doubts: Findings = field(default_factory=Findings)

    def boxes(self) -> dict[float, tuple[Box, ...]]:
        names = (*self.procedure.regions, *self.procedure.instruments)
        classes = Classes(self.procedure, names, "instruments and regions", self.faults)
        sheets = self.reader.read(self.entry, self.faults, with_png=False)
        if any(sheet.areas for sheet in sheets) and not any(sheet.boxes for sheet in sheets):
            raise SurgicueError(f"{self.entry.path} has areas and no box; did you mean masks = ...?")
        self._review(sheets, [sheet.boxes for sheet in sheets], classes)
        if self.entry.keep_empty is False:
            sheets = [sheet for sheet in sheets if sheet.boxes]
        elif self.entry.keep_empty is None:
            self._doubt_emptiness(sheets)
        return {
            time_s: tuple(self._boxes_on(sheet, framing, classes))
            for time_s, sheet, framing in self._framed(sheets, is_mask=False)
        }

    def masks(self) -> dict[float, Mask]:
        classes = Classes(self.procedure, self.procedure.regions, "regions", self.faults)
        among_pictures = self.entry.path.resolve() == self.source.paths[0].resolve()
        sheets = self.reader.read(self.entry, self.faults, with_png=not among_pictures)
        if sheets and sheets[0].is_bitmap:
            colours = {} if self.entry.classes else find_colours(sheets[0].path.parent)
            key = classes.pixel_key(self.entry.classes, colours, self.entry.path)
            framed = self._framed(sheets, is_mask=True)
            return {time_s: StoredMask(framing, sheet.path, key) for time_s, sheet, framing in framed}
        if any(sheet.boxes for sheet in sheets) and not any(sheet.areas for sheet in sheets):
            raise SurgicueError(f"{self.entry.path} has boxes and no area; did you mean boxes = ...?")
        self._review(sheets, [sheet.areas for sheet in sheets], classes)
        drawn = [sheet for sheet in sheets if sheet.areas or self.entry.keep_empty]
        return {
            time_s: self._painted(sheet, framing, classes)
            for time_s, sheet, framing in self._framed(drawn, is_mask=True)
        }

    def _review(
        self, sheets: Sequence[Sheet], shapes: Sequence[Sequence[DrawnBox | DrawnArea]], classes: Classes
    ) -> None:
        """Classes are judged before frames are found, so that a wrong fps does not hide a wrong name."""
        unread = Counter(kind for sheet in sheets for kind in sheet.unread)
        for sheet, own in zip(sheets, shapes, strict=True):
            for shape in own:
                classes.name(shape.label, sheet.where)
                if not shape.label:
                    unread["no class"] += 1
        if unread:
            counts = ", ".join(f"{count} of {quoted(kind)}" for kind, count in unread.most_common(8))
            self.doubts.add("unread shapes", f"{self.entry.path} has shapes that are not used: {counts}.")

    def _doubt_emptiness(self, sheets: Sequence[Sheet]) -> None:
        if (empty := sum(not sheet.boxes for sheet in sheets)) > _MOSTLY * len(sheets):
            self.doubts.add(
                "empty frames",
                f"{empty} of the {len(sheets)} frames in {self.entry.path} have no box, and are read as "
                'having nothing to find. If nobody looked at them, give { path = "...", keep_empty = false }'
                ", and otherwise true.",
            )

    def _framed(self, sheets: Sequence[Sheet], *, is_mask: bool) -> Iterator[tuple[float, Sheet, Framing]]:
        if not (by_number := numbered(sheets, self.entry, self.faults)):
            return
        for time_s, sheet in timed(by_number, self.source, self.clock, self.faults, self.doubts).items():
            framing = None
            with self.faults.catching("frames of the wrong size"):
                whole = self.source.picture_size(time_s)
                framing = Framing.of(sheet, whole, self.source.crop, is_mask=is_mask)
            if framing is not None:
                yield time_s, sheet, framing

    def _boxes_on(self, sheet: Sheet, framing: Framing, classes: Classes) -> Iterator[Box]:
        for drawn in sheet.boxes:
            if (name := classes.name(drawn.label, sheet.path)) is None:
                continue
            left, top, right, bottom = bounds = drawn.rectangle
            if right <= left or bottom <= top:
                fix = "has no area; put its top left corner first, or remove it."
                self.faults.add("boxes with no area", f"{_shape_at(sheet, 'box', drawn, bounds)} {fix}")
            elif problem := framing.misplaced(bounds, drawn.may_overhang or self.entry.clip):
                self.faults.add("boxes outside", f"{_shape_at(sheet, 'box', drawn, bounds)} {problem}")
            elif box := framing.box(name, bounds):
                yield box

    def _painted(self, sheet: Sheet, framing: Framing, classes: Classes) -> PaintedMask:
        for area in sheet.areas:
            bounds = area.outline.bounds()
            if problem := framing.misplaced(bounds, area.may_overhang or self.entry.clip):
                self.faults.add("areas outside", f"{_shape_at(sheet, 'area', area, bounds)} {problem}")
        layers = tuple((area.outline, classes.value(area.label, sheet.path)) for area in sheet.areas)
        return PaintedMask(framing, layers)


def _shape_at(sheet: Sheet, kind: str, shape: DrawnBox | DrawnArea, bounds: Rectangle) -> str:
    left, top, right, bottom = bounds
    return (
        f"{sheet.where}: The {quoted(shape.label)} {kind} from ({left:g}, {top:g}) to ({right:g}, {bottom:g})"
    )
