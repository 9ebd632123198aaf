"""A page of frames with their labels, on which a wrong rate or offset shows at once."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import numpy as np
from jinja2 import Environment
from PIL import Image

from surgicue.datasets.dataset import Case, Dataset
from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import Frame
from surgicue.domain.progress import Progress
from surgicue.domain.timeline import INSTRUMENT, PHASE, Interval, Timeline, Track, station_of
from surgicue.formats.atomic import atomic_path
from surgicue.formats.text import clock_text
from surgicue.video.source import PixelSource

MAX_SHEET_CASES = 200

_MOST_PHASES, _MOST_CHANGES = 10, 4
_ASIDE_S = 2.0
_THUMBNAIL = (256, 192)


@dataclass(frozen=True)
class Tile:
    time_s: float
    picture: str | None
    """A JPEG in base 64. None where the recording has ended or cannot be read."""
    phase: str | None
    others: Sequence[str]


@dataclass(frozen=True)
class CaseSheet:
    case: Case
    recording_s: float
    length_s: float
    """Of the recording or of the labels, whichever is longer."""
    ribbon: Sequence[Interval]
    phases: Sequence[Tile]
    changes: Sequence[tuple[str, Tile, Tile]]


def write_sheet(dataset: Dataset, path: Path, ids: Sequence[str], progress: Progress) -> None:
    """Of the cases with these ids, or of all that have pixels."""
    chosen = [dataset.case(id) for id in ids] or dataset.cases
    cases = [(case, case.source) for case in chosen if isinstance(case.source, PixelSource)]
    if not 0 < len(cases) <= MAX_SHEET_CASES:
        raise SurgicueError(
            f"A contact sheet shows 1 to {MAX_SHEET_CASES} cases with a video or frames, and there are "
            f"{len(cases)} that can be read; choose some with --case."
        )
    sheets = []
    with progress.task("Drawing the contact sheet") as advance:
        for done, (case, source) in enumerate(cases, 1):
            sheets.append(case_sheet(case, source))
            advance(done / len(cases))
    template = files(__package__).joinpath("check_sheet.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(template)
    with atomic_path(path) as draft:
        text = page.render(procedure=dataset.procedure, sheets=sheets, clock=clock_text)
        draft.write_text(text, encoding="utf-8")


def case_sheet(case: Case, source: PixelSource) -> CaseSheet:
    timeline = case.timeline
    recording_s = source.expected_s() or 0.0
    frames_s = np.zeros(0)
    with suppress(SurgicueError):
        recording_s, frames_s = source.duration_s(), source.frame_times()

    def sides(at_s: float) -> tuple[float, float]:
        # Where frames are sparse, the one that shows just after a change was taken before it.
        following_s = frames_s[frames_s.searchsorted(at_s) :][:1]
        return at_s - _ASIDE_S, float(following_s.max(initial=at_s + _ASIDE_S))

    ribbon = timeline.tracks.get(PHASE, Track()).intervals
    middles_s = [(each.start_s + each.end_s) / 2 for each in _spread(ribbon, _MOST_PHASES)]
    middles_s = middles_s or np.linspace(0, recording_s, _MOST_PHASES, endpoint=False).tolist()
    changes = [(what, *sides(at_s)) for what, at_s in _spread(list(_changes(timeline)), _MOST_CHANGES)]
    wanted_s = sorted({*middles_s, *(time_s for _, *both in changes for time_s in both)})
    tiles = {time_s: _tile(timeline, time_s, None) for time_s in wanted_s}
    # Damage is reported as a fault, and the frames before it are still worth seeing.
    with suppress(SurgicueError):
        for frame in source.frames_at(wanted_s):
            # A sparse folder's nearest picture may be far off, so a tile has the labels of its own moment.
            tile = _tile(timeline, frame.time_s, frame)
            tiles |= {time_s: tile for time_s in wanted_s if frame.time_s <= time_s < frame.until_s}
    return CaseSheet(
        case,
        recording_s,
        max(recording_s, timeline.end_s) or 1.0,
        ribbon,
        [tiles[time_s] for time_s in middles_s],
        [(what, tiles[before_s], tiles[after_s]) for what, before_s, after_s in changes],
    )


def _changes(timeline: Timeline) -> Iterator[tuple[str, float]]:
    """An instrument's arrival can be seen to the second, and so is preferred to the start of a phase."""
    arrivals: dict[float, str] = {}
    for name, track in timeline.tracks.items():
        if name == INSTRUMENT or (station_of(name) and INSTRUMENT not in timeline.tracks):
            left_s: dict[str, float] = {}
            for each in track.intervals:
                if min(each.start_s - left_s.get(each.label, 0), each.end_s - each.start_s) > 2 * _ASIDE_S:
                    arrivals[each.start_s] = f"{each.label} arrives"
                left_s[each.label] = each.end_s
    phases = timeline.tracks.get(PHASE, Track()).intervals
    starts = {
        each.start_s: f"{each.label} begins" for _, each in pairwise(phases) if each.start_s >= _ASIDE_S
    }
    return ((f"{what} at {clock_text(at_s)}", at_s) for at_s, what in sorted((arrivals or starts).items()))


def _spread[T](items: Sequence[T], most: int) -> list[T]:
    """The first and the last among them, since a wrong rate is worst at the end."""
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, min(most, len(items)))]


def _tile(timeline: Timeline, time_s: float, frame: Frame | None) -> Tile:
    def labels(track: Track) -> list[str]:
        return [each.label for each in track.intervals if each.start_s <= time_s < each.end_s]

    others = [
        f"{station_of(name) or name}: {', '.join(labels(track)) or 'none'}"
        for name, track in timeline.tracks.items()
        if name != PHASE
        and not track.inferred
        and (labels(track) or track.is_labelled(np.array([time_s]))[0])
    ]
    phase = next(iter(labels(timeline.tracks.get(PHASE, Track()))), None)
    return Tile(time_s, None if frame is None else _jpeg(frame), phase, others)


def _jpeg(frame: Frame) -> str:
    image, encoded = Image.fromarray(frame.data), io.BytesIO()
    image.thumbnail(_THUMBNAIL)
    image.save(encoded, "JPEG", quality=80)
    return base64.b64encode(encoded.getvalue()).decode()
