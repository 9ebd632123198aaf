import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scoring_cases import track

from surgicue.domain.handover import Change, after_last_change, changes, sample_windows
from surgicue.domain.procedure import HandoverWindows
from surgicue.domain.timeline import Interval, Track


def drawn(row, **windows):
    """Each step's window (resting, Prediction, disregard), and the change that it belongs to."""
    index, window = sample_windows(
        changes(track(row)), HandoverWindows(**windows), np.arange(len(row), dtype=float)
    )
    return "".join("-rPd"[each] for each in window), "".join(str(each)[0] for each in index)


@pytest.mark.parametrize(
    ("row", "windows", "owners"),
    [
        pytest.param(
            "..HHHHHHHHH.....CC",
            "--rrrPPPPPPPPddd--",
            "--00000000000000--",
            id="from six seconds before leaving to one after",
        ),
        pytest.param("HH...CC", "PPPPd--", "00000--", id="a change in the first seconds"),
        pytest.param("HHHHHHHHCC", "rrPPPPPP--", "00000000--", id="the window ends when the next arrives"),
        pytest.param("HHHHHHH.CC...SS", "rPPPPPPPPPPPd--", "0000000011111--", id="two changes in one window"),
        pytest.param("HH....HH..CC", "rrPPPPPPPP--", "0000000000--", id="put back, then changed"),
        pytest.param("HHH..HHH", "--------", "--------", id="the same instrument put back"),
        pytest.param(".....", "-----", "-----", id="no instrument"),
        pytest.param("HH.?.CC.SS", "-----PPP--", "-----000--", id="no change across an unlabelled stretch"),
        pytest.param("HH??HH.CC", "----PPP--", "----000--", id="a stay starts anew after one"),
    ],
)
def test_window_edges(row, windows, owners):
    assert drawn(row) == (windows, owners)


def test_a_change_runs_from_the_first_arrival_to_the_last_leaving():
    assert changes(track(".HH.H..CC")) == [Change("Hook", "Clipper", 1, 5, 7)]


def test_delta_tau_and_sigma_move_the_window():
    assert drawn("HHHHHHHH..C", delta_s=4, tau_s=1, sigma_s=2)[0] == "rrrPPPPPdd-"


def test_edges_hold_at_a_rate_that_floats_cannot_write():
    station = Track((Interval("Hook", 0, 10.1), Interval("Clipper", 12.3, 13)))
    _, window = sample_windows(changes(station), HandoverWindows(), np.arange(130) / 10)
    assert np.bincount(window).tolist() == [7, 41, 71, 11]


def test_labelled_stretches_that_touch_are_one():
    assert len(changes(Track(track("HH..CC").intervals, labelled=((0, 3), (3, 6))))) == 1


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("HH.CC.C..", "---xxxxxx"),
        ("..HH.....", "--xxxxxxx"),
        (".........", "xxxxxxxxx"),
        ("HH.CC????", "---------"),
        ("H.C???...", "------xxx"),
        ("?????????", "---------"),
    ],
)
def test_steps_after_the_last_change(row, expected):
    after = after_last_change(track(row), np.arange(9.0), case_end_s=9)
    assert "".join("-x"[int(each)] for each in after) == expected


@given(st.text("HHHCS..?", min_size=1, max_size=40))
def test_every_change_has_its_windows_in_order_and_none_is_unlabelled(row):
    windows, owners = drawn(row)
    times_s = np.arange(len(row), dtype=float)
    index, window = sample_windows(changes(track(row)), HandoverWindows(), times_s)
    for each in range(len(changes(track(row)))):
        own = window[index == each]
        assert 1 <= (own == 2).sum() <= 8
        assert (np.diff(own) >= 0).all()
    assert all(windows[step] == owners[step] == "-" for step, letter in enumerate(row) if letter == "?")
    assert not (after_last_change(track(row), times_s, len(row)) & (index >= 0)).any()
