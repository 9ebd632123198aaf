"""From cues to intervals."""

from collections.abc import Iterable

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import first_step_from, last_step_by
from surgicue.domain.timeline import ACTION, INSTRUMENT, PHASE, Interval, Span, Timeline, Track
from surgicue.formats.timeline_csv import LABELLED

PRESENT_FROM = 0.5

Run = tuple[str, str, float, float]
"""A row of a timeline CSV."""


class CueRuns:
    """Joins cues, given in order, into runs. It keeps no cue."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._ended: list[Run] = []
        self._starts_s: dict[tuple[str, str], float] = {}
        self._latest: Span = (-1.0, -1.0)

    def add(self, cue: Cue) -> list[Run]:
        """Take the next cue, and return the runs that it ends."""
        start_s, end_s = self._span(cue.time_s)
        latest_start_s, latest_end_s = self._latest
        if start_s <= latest_start_s:
            raise SurgicueError(
                f"The cue at {cue.time_s:g} s follows that at {latest_start_s:g} s; sort them."
            )
        follows = start_s < latest_end_s + 0.5 / self._rate_hz
        said = _said(cue)
        ended = [
            (*key, self._starts_s.pop(key), start_s if follows else latest_end_s)
            for key in list(self._starts_s)
            if not (follows and key in said)
        ]
        self._starts_s = dict.fromkeys(said, start_s) | self._starts_s
        self._latest = start_s, end_s
        self._ended += ended
        return ended

    def ongoing(self) -> list[Run]:
        return [(*key, start_s, self._latest[1]) for key, start_s in self._starts_s.items()]

    def timeline(self) -> Timeline:
        intervals: dict[str, list[Interval]] = {PHASE: [], INSTRUMENT: [], ACTION: []}
        labelled: dict[str, list[Span]] = {}
        for track, label, start_s, end_s in self._ended + self.ongoing():
            if track == LABELLED:
                labelled.setdefault(label, []).append((start_s, end_s))
            else:
                intervals[track].append(Interval(label, start_s, end_s))
        presence = {name: Track(tuple(intervals[name]), tuple(spans)) for name, spans in labelled.items()}
        return Timeline({PHASE: Track(tuple(intervals[PHASE])), **presence})

    def _span(self, time_s: float) -> Span:
        # A time that was rounded for printing goes back onto its step.
        if (step := first_step_from(time_s, self._rate_hz)) == last_step_by(time_s, self._rate_hz):
            return step / self._rate_hz, (step + 1) / self._rate_hz
        return time_s, time_s + 1 / self._rate_hz


def _said(cue: Cue) -> list[tuple[str, str]]:
    said = [] if cue.phase is None else [(PHASE, cue.phase)]
    for track, chances in ((INSTRUMENT, cue.instruments), (ACTION, cue.actions)):
        if chances is not None and cue.view in (None, "ok"):
            said += [(track, label) for label, chance in chances.items() if chance >= PRESENT_FROM]
            said.append((LABELLED, track))
    return said


def cues_to_timeline(cues: Iterable[Cue], rate_hz: float) -> Timeline:
    """Phases, instruments and actions. Each cue lasts one step, and a gap between cues is unlabelled."""
    runs = CueRuns(rate_hz)
    for cue in cues:
        runs.add(cue)
    return runs.timeline()
