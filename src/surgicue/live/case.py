"""One patient's case. All that is known about it is here, so none of it can reach the next."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.cue import Cue
from surgicue.domain.grid import last_step_by
from surgicue.domain.nurse import HandoverRecord
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import PHASE, Interval
from surgicue.formats.cue_lines import cue_line
from surgicue.formats.cue_timeline import CueRuns
from surgicue.formats.handover_log import handover_line
from surgicue.live.case_folder import CaseFolder
from surgicue.live.correction import Correction
from surgicue.live.feed import Arrival
from surgicue.live.pacing import Pacing
from surgicue.runtime.tracker import Tracker

_IN_VIEW_S = 4.0


class LiveCase:
    def __init__(self, folder: CaseFolder, tracker: Tracker, procedure: Procedure, speed: float) -> None:
        self.folder, self.id = folder, folder.id
        self._tracker, self._procedure, self._speed = tracker, procedure, speed
        self._runs = CueRuns(procedure.rate_hz)
        self._pacing: Pacing | None = None
        self._next_step, self._in_view_s = 0, 0.0
        self._models_phase: str | None = None
        self._correction: Correction | None = None
        self.latest: Cue | None = None
        self.stepped_at_s = time.monotonic()
        self._seen_at: tuple[float, float] | None = None
        """When the operation was last in view, by the monotonic clock and by the calendar."""
        if folder.facts.started_at:
            self._restore(folder.facts.started_at)

    @property
    def elapsed_s(self) -> float:
        return self._pacing.case_time_s(time.monotonic()) if self._pacing else 0.0

    @property
    def unseen_s(self) -> float:
        """Either clock can hide a gap: one stops while a laptop sleeps, and the other can be set back."""
        if self._seen_at is None:
            return 0
        return self._speed * max(time.monotonic() - self._seen_at[0], time.time() - self._seen_at[1])

    def mark_seen(self, ago_s: float = 0) -> None:
        self._seen_at = time.monotonic() - ago_s, time.time() - ago_s

    def plan(self, frame: Arrival) -> tuple[int, float]:
        if self._pacing is None:
            self._pacing = Pacing(frame.due_s, self._procedure.rate_hz, self._speed)
            self.folder.note(started_at=time.time())
        return self._pacing.plan(frame.due_s, self._next_step)

    def take(self, frame: Arrival, step: int) -> list[tuple[Cue, str]]:
        """Each cue up to that step, with its line. All but the last rest on an earlier frame."""
        said = []
        for cue in self._tracker.steps(frame.pixels(), step / self._procedure.rate_hz):
            self._models_phase = cue.phase
            if self._correction and not self._correction.stands(cue):
                self._correction = None
            self.latest = cue = self._correction.applied(cue) if self._correction else cue
            self._runs.add(replace(cue, instruments=None, actions=None))
            self.folder.cues.write(line := cue_line(cue))
            said.append((cue, line))
        self.stepped_at_s = time.monotonic()
        steps, self._next_step = len(said), step + 1
        if self._shows_operation(said[-1][0].view, steps) or (self._seen_at is None and self._in_view_s):
            self.mark_seen()
        return said

    def correct(self, phase: str | None) -> None:
        """None gives the phase back to the model."""
        phase = None if phase is None else self._procedure.resolve(PHASE, phase)
        self._correction = Correction(phase, self._models_phase) if phase else None

    def record(self, handover: HandoverRecord) -> None:
        self.folder.handovers.write(handover_line(handover))

    def phases(self) -> tuple[Interval, ...]:
        return self._runs.timeline().tracks[PHASE].intervals

    def snapshot(self) -> dict[str, NDArray[Any]]:
        return self._tracker.snapshot() | {"models_phase": np.array(self._models_phase or "")}

    def _shows_operation(self, view: str | None, steps: int = 1) -> bool:
        """Whether the view has lately been mostly good. Between patients, the odd frame passes by chance."""
        lasts_s = min(steps / self._procedure.rate_hz, _IN_VIEW_S / 2)
        change_s = lasts_s if view in (None, "ok") else -lasts_s
        self._in_view_s = min(max(self._in_view_s + change_s, 0), _IN_VIEW_S)
        return self._in_view_s == _IN_VIEW_S

    def _restore(self, started_at: float) -> None:
        rate_hz, seen_s = self._procedure.rate_hz, 0.0
        for line in self.folder.cue_lines():
            # After a power cut, the end of a file can hold anything.
            with suppress(ValueError, KeyError):
                fields = json.loads(line)
                cue = Cue(
                    fields["time_s"],
                    fields["phase"],
                    fields["phase_confidence"],
                    corrected=fields.get("corrected", False),
                )
                self._runs.add(cue)
                self.latest, self._next_step = cue, last_step_by(cue.time_s, rate_hz) + 1
                seen_s = cue.time_s if self._shows_operation(fields.get("view")) else seen_s
        elapsed_s = max(time.time() - started_at, self._next_step / rate_hz)
        self._pacing = Pacing(time.monotonic() - elapsed_s, rate_hz)
        self.mark_seen(ago_s=elapsed_s - seen_s)
        if state := self.folder.state():
            self._models_phase = state.pop("models_phase").item() or None
            sureness = self.latest.phase_confidence if self.latest and self._models_phase else None
            self._tracker.restore(state, self._models_phase, sureness)
        if self.latest and self.latest.corrected and self.latest.phase:
            self._correction = Correction(self.latest.phase, self._models_phase)
