import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgicue.domain.errors import SurgicueError
from surgicue.domain.timeline import ABSENT, UNLABELLED, Interval, Timeline, Track, steps_within

TIMES_S = np.arange(5.0)
STAY = (Interval("b", 1, 3),)


@pytest.mark.parametrize("span", [(-1, 1), (1, 1), (2, 1), (math.nan, 1), (0, math.inf), (0, 1e6)])
def test_an_impossible_interval_is_refused(span):
    with pytest.raises(SurgicueError, match="'a' runs from"):
        Interval("a", *span)


def test_a_gap_is_unlabelled_among_phases_and_absent_at_a_station():
    timeline = Timeline({"phase": Track(STAY), "station:x": Track(STAY, ((0, 4),))})
    assert list(timeline.classes("phase", "ab", TIMES_S)) == [UNLABELLED, 1, 1, UNLABELLED, UNLABELLED]
    assert list(timeline.classes("station:x", "ab", TIMES_S)) == [ABSENT, 1, 1, ABSENT, UNLABELLED]
    assert set(timeline.classes("station:y", "ab", TIMES_S)) == {UNLABELLED}


@pytest.mark.parametrize(
    ("labelled", "expected"), [(None, [0, 1, 1, 0, 0]), (((0, 4),), [0, 1, 1, 0, np.nan])]
)
def test_presence_is_nan_where_nobody_looked(labelled, expected):
    timeline = Timeline({"instrument": Track(STAY, labelled)})
    np.testing.assert_equal(timeline.presence("instrument", "ab", TIMES_S)[:, 1], expected)
    assert np.isnan(timeline.presence("action", "ab", TIMES_S)).all()


def test_a_track_is_in_order_and_ends_with_its_last_labelled_moment():
    track = Track((Interval("a", 5, 6), *STAY), ((0, 9),))
    assert [each.label for each in track.intervals] == ["b", "a"]
    assert (Timeline({"action": track}).end_s, Timeline().end_s) == (9, 0)


@given(st.integers(0, 999), st.integers(1, 999), st.sampled_from([0.25, 10, 29.97, 30]))
def test_rounding_never_moves_a_step_across_an_edge(first, count, rate_hz):
    start_s, end_s = first * (1 / rate_hz), (first + count) * (1 / rate_hz)
    assert steps_within(np.arange(2000) / rate_hz, start_s, end_s) == slice(first, first + count)
