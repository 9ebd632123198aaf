"""What a case's labels say at each step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surgicue.domain import timing
from surgicue.domain.grid import step_times
from surgicue.domain.procedure import Procedure
from surgicue.domain.stations import infer_stations
from surgicue.domain.timeline import PHASE, Timeline, Times
from surgicue.metrics.figures import Floats, Ints, Mask

HORIZONS_MIN = (2, 3, 5)
LONGEST_HORIZON_S = 60 * max(HORIZONS_MIN)


@dataclass(frozen=True)
class Labels:
    timeline: Timeline
    procedure: Procedure
    times_s: Times

    @classmethod
    def of(cls, timeline: Timeline, procedure: Procedure) -> "Labels":
        times_s = step_times(timeline.end_s, procedure.rate_hz)
        return cls(infer_stations(timeline, procedure), procedure, times_s)

    @cached_property
    def phase(self) -> Ints:
        return self.timeline.classes(PHASE, self.procedure.phases, self.times_s)

    @cached_property
    def seconds_until(self) -> Floats:
        until = timing.seconds_until(
            self.timeline, self.procedure.instruments, self.times_s, LONGEST_HORIZON_S
        )
        return until.astype(np.float64)

    @cached_property
    def seconds_left(self) -> Floats:
        return timing.seconds_left(self.timeline, self.times_s).astype(np.float64)

    def presence(self, track: str) -> Floats:
        return self.timeline.presence(track, self.procedure.labels(track), self.times_s).astype(np.float64)

    def covers(self, track: str) -> Mask:
        """The steps at which a track is labelled."""
        if track not in self.timeline.tracks:
            return np.zeros(len(self.times_s), np.bool_)
        return self.phase >= 0 if track == PHASE else self.timeline.tracks[track].is_labelled(self.times_s)
