"""The true time until each instrument is used, and until the case ends."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.stretches import TOUCH_S, labelled_stretches, merged
from surgicue.domain.timeline import INSTRUMENT, PHASE, Timeline, Times, steps_within


def seconds_until(
    timeline: Timeline, instruments: Sequence[str], times_s: Times, horizon_s: float
) -> NDArray[np.float32]:
    """(times, instruments) at ascending times: 0 while in view, and at most `horizon_s`.

    NaN where an unlabelled stretch comes before both the instrument and the horizon. The end of the case
    counts as never.
    """
    result = np.full((len(times_s), len(instruments)), np.nan, np.float32)
    if (track := timeline.tracks.get(INSTRUMENT)) is None:
        return result
    labelled_for_s = np.full(len(times_s), -np.inf)
    for start_s, end_s in labelled_stretches(track, timeline.end_s):
        steps = steps_within(times_s, start_s, end_s)
        labelled_for_s[steps] = end_s - times_s[steps]
    for column, name in enumerate(instruments):
        uses = merged((each.start_s, each.end_s) for each in track.intervals if each.label == name)
        starts_s, ends_s = np.array([*uses, (np.inf, np.inf)]).T
        wait_s = starts_s[ends_s.searchsorted(times_s + TOUCH_S, side="right")] - times_s
        wait_s = np.where(wait_s <= TOUCH_S, 0, np.minimum(wait_s, horizon_s))
        known = (wait_s == 0) | (wait_s <= labelled_for_s + TOUCH_S)
        result[known, column] = wait_s[known]
    return result


def seconds_left(timeline: Timeline, times_s: Times) -> NDArray[np.float32]:
    """The time to the end of the phase track, at ascending times. NaN from there on, or without one."""
    result = np.full(len(times_s), np.nan, np.float32)
    if (track := timeline.tracks.get(PHASE)) is not None:
        steps = steps_within(times_s, 0, track.end_s)
        result[steps] = track.end_s - times_s[steps]
    return result
