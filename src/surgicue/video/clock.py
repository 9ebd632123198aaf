"""From a stream's timestamps to seconds."""

from fractions import Fraction

from surgicue.domain.timeline import MAX_CASE_S
from surgicue.video.damage import Damage

# A step back shorter than this is jitter. Taking each one for a restart would make the clock drift.
_JITTER_S = Fraction(1, 10)


class Clock:
    """Places frames, given in the order they are shown, on a time that never goes back."""

    def __init__(self, tick_s: Fraction, usual_ticks: int, start_s: float) -> None:
        self._tick_s = tick_s
        self._start_s = start_s
        self._gap = usual_ticks
        self._origin: int | None = None
        self._latest: int | None = None
        self._end = 0

    @property
    def end_s(self) -> float:
        """When the latest frame ends, if no other follows."""
        return self._seconds(self._end)

    def place(self, stamp: int | None, duration: int | None) -> float:
        ticks = self._end if stamp is None else self._ticks_of(stamp)
        if (time_s := self._seconds(ticks)) > MAX_CASE_S:
            raise Damage(f"the next timestamp lies past the limit of {MAX_CASE_S / 3600:g} hours")
        if self._latest is not None and ticks > self._latest:
            self._gap = ticks - self._latest
        self._latest = ticks
        self._end = ticks + (duration if duration and duration > 0 else self._gap)
        return time_s

    def _ticks_of(self, stamp: int) -> int:
        latest = self._latest or 0
        if self._origin is None or (latest - (stamp - self._origin)) * self._tick_s > _JITTER_S:
            self._origin = stamp - self._end
        return max(stamp - self._origin, latest)

    def _seconds(self, ticks: int) -> float:
        return self._start_s + ticks * self._tick_s.numerator / self._tick_s.denominator
