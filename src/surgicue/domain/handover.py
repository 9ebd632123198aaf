"""The changes of instrument at a station, and the windows in which a fetch is early or on time."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.procedure import HandoverWindows
from surgicue.domain.stretches import TOUCH_S, labelled_stretches, merged
from surgicue.domain.timeline import Interval, Times, Track, steps_within


@dataclass(frozen=True, slots=True)
class Change:
    outgoing: str
    incoming: str
    arrived_s: float
    """When the outgoing instrument first arrived."""
    left_s: float
    """When it left for the last time."""
    next_arrives_s: float


class Window(IntEnum):
    NONE = 0
    """Outside every change: before the first instrument, after the last change, or unlabelled."""
    RESTING = 1
    PREDICTION = 2
    DISREGARD = 3


def changes(track: Track) -> list[Change]:
    """Each time that a different instrument follows, with nothing unlabelled in between."""
    return [
        Change(before.label, after.label, before.start_s, before.end_s, after.start_s)
        for stays in _stays_by_stretch(track)
        for before, after in pairwise(stays)
    ]


def sample_windows(
    changes: Sequence[Change], windows: HandoverWindows, times_s: Times
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """At ascending times: the index of the change that each step leads up to, or -1, and its `Window`.

    A change owns the steps from its outgoing instrument's arrival until the next one's, so no two overlap.
    """
    change_index = np.full(len(times_s), -1, np.int64)
    window = np.full(len(times_s), Window.NONE, np.int64)
    for index, change in enumerate(changes):
        steps = steps_within(times_s, change.arrived_s, change.next_arrives_s)
        from_centre_s = times_s[steps] - (change.left_s - windows.delta_s)
        resting = from_centre_s < -windows.tau_s - TOUCH_S
        over = from_centre_s > windows.tau_s + windows.sigma_s + TOUCH_S
        change_index[steps] = index
        window[steps] = np.select([resting, over], [Window.RESTING, Window.DISREGARD], Window.PREDICTION)
    return change_index, window


def after_last_change(track: Track, times_s: Times, case_end_s: float) -> NDArray[np.bool_]:
    """The steps, at ascending times, from which the labels show that no change is to come.

    They start when the last instrument arrives. There are none if the labels stop short of the case's end.
    """
    result = np.zeros(len(times_s), np.bool_)
    stretches = labelled_stretches(track, case_end_s)
    if stretches and stretches[-1][1] == np.inf:
        last_stay = [stays[-1] for stays in _stays_by_stretch(track)][-1:]
        from_s = max([stretches[-1][0], *(stay.start_s for stay in last_stay)])
        result[steps_within(times_s, from_s, np.inf)] = True
    return result


def _stays_by_stretch(track: Track) -> list[list[Interval]]:
    """The instruments held in each stretch of unbroken knowledge. One that is put back has never left."""
    known = merged([*labelled_stretches(track), *((each.start_s, each.end_s) for each in track.intervals)])
    known_starts_s = np.array([start_s for start_s, _ in known])
    groups: dict[int, list[Interval]] = {}
    for each in track.intervals:
        stays = groups.setdefault(int(known_starts_s.searchsorted(each.start_s, side="right")), [])
        if stays and stays[-1].label == each.label:
            stays[-1] = Interval(each.label, stays[-1].start_s, max(stays[-1].end_s, each.end_s))
        else:
            stays.append(each)
    return list(groups.values())
