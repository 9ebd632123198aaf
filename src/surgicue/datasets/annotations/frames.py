"""A case's annotated frames, and their pictures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from surgicue.datasets.annotations.reading import EntryReading
from surgicue.datasets.dataset import Case
from surgicue.datasets.dataset_file import first_fault
from surgicue.domain.annotations import AnnotatedFrame
from surgicue.domain.procedure import Procedure
from surgicue.formats.annotations.entry import AnnotationEntry
from surgicue.formats.annotations.files import SheetReader
from surgicue.video.crop import Pixels
from surgicue.video.source import PixelSource

_ENOUGH_FRAMES = 2000


@dataclass(frozen=True)
class Annotations:
    frames: tuple[AnnotatedFrame, ...]
    """Those that could be read."""
    faults: Sequence[str]
    doubts: Sequence[str]


def annotated_frames(
    case: Case, procedure: Procedure, reader: SheetReader | None = None
) -> tuple[AnnotatedFrame, ...]:
    """In order of time. Share a `reader` among cases that share a file, to parse it once."""
    found = read_annotations(case, procedure, reader or SheetReader())
    if found.faults:
        raise first_fault(found.faults)
    return found.frames


def annotations_by_case(cases: Sequence[Case], procedure: Procedure) -> dict[str, tuple[AnnotatedFrame, ...]]:
    """By the id of each case that has any. Where tracks list every frame of a video, they are thinned."""
    reader = SheetReader()
    found = {case.id: annotated_frames(case, procedure, reader) for case in cases if case.is_annotated}
    return {case_id: _thinned(frames, procedure.rate_hz) for case_id, frames in found.items() if frames}


def _thinned(frames: tuple[AnnotatedFrame, ...], rate_hz: float) -> tuple[AnnotatedFrame, ...]:
    """Each set of frames with the same kinds of label goes by itself, so that a few masks are never lost."""
    kinds: dict[tuple[bool, bool], list[AnnotatedFrame]] = {}
    for frame in frames:
        kinds.setdefault((frame.boxes is None, frame.mask is None), []).append(frame)
    enough = max(_ENOUGH_FRAMES, round((frames[-1].time_s - frames[0].time_s) * rate_hz))
    kept = (frame for own in kinds.values() for frame in own[:: max(len(own) // enough, 1)])
    return tuple(sorted(kept, key=lambda frame: frame.time_s))


def with_pictures(case: Case, frames: Sequence[AnnotatedFrame]) -> Iterator[tuple[AnnotatedFrame, Pixels]]:
    """Any of the case's annotated frames in order of time, each with its cropped picture, in one pass."""
    if by_time := {frame.time_s: frame for frame in frames}:
        assert isinstance(case.source, PixelSource)
        for picture in case.source.frames_at(sorted(by_time)):
            yield by_time[picture.time_s], picture.data


def read_annotations(case: Case, procedure: Procedure, reader: SheetReader) -> Annotations:
    faults: list[str] = []
    doubts: list[str] = []

    def read[T](
        entry: AnnotationEntry | None, take: Callable[[EntryReading], dict[float, T]]
    ) -> dict[float, T]:
        if entry is None:
            return {}
        assert isinstance(case.source, PixelSource) and case.clock is not None
        reading, by_time = EntryReading(entry, case.source, case.clock, procedure, reader), {}
        with reading.faults.catching("faults"):
            by_time = take(reading)
        if not (by_time or reading.faults):
            reading.doubts.add(
                "blank files", f"Nothing is drawn in {entry.path}; check that it is the right one."
            )
        for told, found in ((faults, reading.faults), (doubts, reading.doubts)):
            # One file that serves as both boxes and masks would say much twice.
            told += [text for each in found.messages() if (text := f"Case {case.id!r}: {each}") not in told]
        return by_time

    boxes, masks = read(case.boxes, EntryReading.boxes), read(case.masks, EntryReading.masks)
    frames = (
        AnnotatedFrame(time_s, boxes.get(time_s), masks.get(time_s)) for time_s in sorted({*boxes, *masks})
    )
    return Annotations(tuple(frames), faults, doubts)
