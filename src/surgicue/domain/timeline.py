"""Named tracks of labelled, half-open intervals in seconds. Labels and predictions are both timelines."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError

PHASE = "phase"
INSTRUMENT = "instrument"
ACTION = "action"
_STATION_PREFIX = "station:"

UNLABELLED = -1
"""The class of a moment that nobody labelled."""
ABSENT = -2
"""The class of a labelled moment at which a station holds nothing."""

MAX_CASE_S = 48 * 3600.0
# Times such as 3 / 30 and 0.1 must fall on the same side of an interval's edge.
_EDGE_S = 1e-6

Span = tuple[float, float]
Times = NDArray[np.float64]


def station_track(station: str) -> str:
    return _STATION_PREFIX + station


def station_of(track: str) -> str | None:
    """The station that a track is about, if it is about one."""
    return track.removeprefix(_STATION_PREFIX) if track.startswith(_STATION_PREFIX) else None


def steps_within(times_s: Times, start_s: float, end_s: float) -> slice:
    """The part of ascending `times_s` that lies in [start_s, end_s)."""
    first, last = times_s.searchsorted((start_s - _EDGE_S, end_s - _EDGE_S))
    return slice(int(first), int(last))


@dataclass(frozen=True, slots=True)
class Interval:
    label: str
    start_s: float
    end_s: float

    def __post_init__(self) -> None:
        where = f"{self.label!r} runs from {self.start_s:g} s to {self.end_s:g} s"
        if not (math.isfinite(self.end_s) and 0 <= self.start_s < self.end_s):
            raise SurgicueError(f"{where}; it must start at 0 or later, and end after it starts.")
        if self.end_s > MAX_CASE_S:
            raise SurgicueError(f"{where}, past the limit of {MAX_CASE_S / 3600:g} hours; use seconds.")


@dataclass(frozen=True)
class Track:
    intervals: tuple[Interval, ...] = ()
    """Kept in order of their start."""
    labelled: tuple[Span, ...] | None = None
    """The stretches in which a gap means "absent". None is the whole case."""
    inferred: bool = False
    """Worked out from other tracks, and not labelled by anyone."""

    def __post_init__(self) -> None:
        ordered = sorted(self.intervals, key=lambda each: (each.start_s, each.end_s, each.label))
        object.__setattr__(self, "intervals", tuple(ordered))

    @property
    def end_s(self) -> float:
        ends = [each.end_s for each in self.intervals] + [end for _, end in self.labelled or ()]
        return max(ends, default=0.0)

    def is_labelled(self, times_s: Times) -> NDArray[np.bool_]:
        known = np.full(len(times_s), self.labelled is None)
        for start_s, end_s in self.labelled or ():
            known[steps_within(times_s, start_s, end_s)] = True
        return known


@dataclass(frozen=True)
class Timeline:
    tracks: Mapping[str, Track] = field(default_factory=dict)

    @property
    def end_s(self) -> float:
        return max((track.end_s for track in self.tracks.values()), default=0.0)

    def classes(self, name: str, labels: Sequence[str], times_s: Times) -> NDArray[np.int64]:
        """A one-at-a-time track at ascending times: an index into `labels`, UNLABELLED or ABSENT."""
        result = np.full(len(times_s), UNLABELLED, np.int64)
        if (track := self.tracks.get(name)) is None:
            return result
        if name != PHASE:
            result[track.is_labelled(times_s)] = ABSENT
        index = {label: position for position, label in enumerate(labels)}
        for each in track.intervals:
            result[steps_within(times_s, each.start_s, each.end_s)] = index[each.label]
        return result

    def presence(self, name: str, labels: Sequence[str], times_s: Times) -> NDArray[np.float32]:
        """A many-at-a-time track at ascending times, (times, labels): 1, 0, or NaN where unlabelled."""
        result = np.full((len(times_s), len(labels)), np.nan, np.float32)
        if (track := self.tracks.get(name)) is None:
            return result
        result[track.is_labelled(times_s)] = 0
        index = {label: position for position, label in enumerate(labels)}
        for each in track.intervals:
            result[steps_within(times_s, each.start_s, each.end_s), index[each.label]] = 1
        return result
