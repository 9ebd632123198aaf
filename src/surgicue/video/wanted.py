"""Choosing which of a source's frames to read."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from surgicue.domain.grid import steps_served

Wanted = Callable[[float, float], bool]
"""Whether to read the frame that lasts from one time until another."""


def serving_steps(rate_hz: float) -> Wanted:
    return lambda time_s, until_s: bool(steps_served(time_s, until_s, rate_hz))


def showing_at(times_s: Sequence[float]) -> Wanted:
    """`times_s` ascend."""
    return lambda time_s, until_s: bisect_left(times_s, time_s) < bisect_left(times_s, until_s)
