from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scoring_cases import timeline

from surgicue.domain.timing import seconds_left, seconds_until


def until_hook(row, phase=None, horizon_s=3):
    return seconds_until(timeline(phase, [row]), ["Hook"], np.arange(len(row), dtype=float), horizon_s)[:, 0]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("....HH.H..", [3, 3, 2, 1, 0, 0, 1, 0, 3, 3]),
        ("....??.H..", [3, 3, nan, nan, nan, nan, 1, 0, 3, 3]),
        ("CCC", [3, 3, 3]),
    ],
)
def test_seconds_until(row, expected):
    assert_array_equal(until_hook(row), expected)


def test_labels_that_end_a_step_before_the_case_still_say_never():
    assert_array_equal(until_hook("H...", phase="aaaaa"), [0, 3, 3, 3])


def test_labels_that_stop_early_cannot_tell():
    assert_array_equal(until_hook("H...", phase="a" * 60), [0, 3, nan, nan])


def test_times_between_seconds_and_several_instruments():
    result = seconds_until(timeline(instruments=[".HC"]), ["Clipper", "Hook"], np.array([0.25, 1.5]), 60)
    assert result.dtype == np.float32
    assert_allclose(result, [[1.75, 0.75], [0.5, 0]])


def test_nothing_is_known_without_the_track():
    assert np.isnan(seconds_until(timeline("aa"), ["Hook"], np.arange(2.0), 60)).all()
    assert np.isnan(seconds_left(timeline(instruments=["HH"]), np.arange(2.0))).all()


def test_seconds_left_count_down_to_the_end_of_the_phases():
    assert_array_equal(seconds_left(timeline("a?b"), np.arange(4.0)), [3, 2, 1, nan])


@given(st.text("H...?", max_size=30))
def test_seconds_until_equals_looking_ahead(start):
    row = start + "."
    for step, result in enumerate(until_hook(row, horizon_s=5)):
        ahead = row[step : step + 5].ljust(5, ".")
        quiet = len(ahead) - len(ahead.lstrip("."))
        assert_array_equal(result, nan if ahead[quiet:].startswith("?") else quiet)
