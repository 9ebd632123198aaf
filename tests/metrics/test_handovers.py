from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scoring_cases import PROCEDURE, next_cues, picked, scores, timeline

from surgicue.domain.cue import Cue, NextInstrument

OUTCOMES = ("on_time", "early", "wrong", "missed")
FIGURES = ("precision", "recall", "accuracy", "f1")
# Resting for three steps, predicting for eight and disregarded for two.
ONE_CHANGE = "HHHHHHHHH....CCC"


def handovers(*pairs, **options):
    return scores(*((timeline(right=true), next_cues(given)) for true, given in pairs), **options)[
        "handovers"
    ]


@pytest.mark.parametrize(
    ("given", "outcome", "named"),
    [
        ("cccCcccccccccccc", "on_time", 100),
        ("ccccccccccCccccc", "on_time", 100),
        ("ccCCCCCCCCCccccc", "early", 100),
        ("ScccCCCCCCCccccc", "wrong", 100),
        ("cccccccccSsccccc", "wrong", 0),
        ("cccccccccccCCccc", "missed", 100),
        ("sssssssssscsssss", "missed", 100),
        ("cccCccccccsccccc", "on_time", 0),
        ("ccccc???????cccc", "missed", 0),
    ],
)
def test_the_first_fetch_decides_and_the_last_cue_names(given, outcome, named):
    section = handovers((ONE_CHANGE, given))
    assert picked(section, "count", outcome, "named") == (1, 100, named)


def test_a_change_without_a_frame_in_its_prediction_window_is_not_scored():
    pairs = (ONE_CHANGE, "ccc????????ccccc"), (ONE_CHANGE, "cccC????????cccc")
    section = handovers(*pairs, frames_missing=True)
    assert picked(section, "count", "unscored_changes", "on_time", "named") == (1, 1, 100, 100)


def test_fetches_after_the_last_change():
    section = handovers(("HH.CCCCCCCC", "CCChHHhHSss"))
    assert picked(section, "fetches_after_last_change", "fetching_after_last_change") == (3, 50)


def test_a_case_with_no_change():
    section = handovers((".HHH", "ccCc"))
    assert picked(section, "count", "named", "fetches_after_last_change") == (0, None, 1)


def test_shares_are_pooled_and_the_published_figures_averaged_over_cases():
    section = handovers(("HCHCS", "CHHsh"), (ONE_CHANGE, "Cccccccccccccccc"))
    assert picked(section, "count", *OUTCOMES) == (5, 40, 20, 20, 20)
    assert section["confusion"] == {
        "labels": ["Hook", "Clipper", "Scissors"],
        "sequence": [[1, 0, 0, 0], [1, 2, 0, 0], [0, 0, 0, 1]],
        "resting": [[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]],
    }
    # In the first case: Hook 50, 100, 75, 66.7; Clipper 100, 50, 75, 66.7; Scissors undefined, 0, 75, 0.
    assert picked(section["macro"], *FIGURES) == approx((87.5, 75, 87.5, 72.22), abs=0.01)
    assert picked(section["weighted"], *FIGURES) == approx((91.67, 75, 87.5, 75), abs=0.01)
    assert picked(section["per_instrument"]["Clipper"], *FIGURES) == approx((100, 75, 87.5, 83.33), abs=0.01)


def test_each_station_and_all_together():
    procedure = replace(PROCEDURE, stations={"left": ("Grasper", "Scissors"), "right": ("Hook", "Clipper")})
    upcoming = {"left": NextInstrument("Scissors", 1, False), "right": NextInstrument("Clipper", 1, True)}
    cues = [Cue(step, "a", 1, next=upcoming) for step in range(4)]
    section = scores((timeline(instruments=["GGSS"], right="HCHH"), cues), procedure=procedure)["handovers"]
    assert picked(section["stations"]["left"], "count", "missed", "inferred") == (1, 100, True)
    assert picked(section["stations"]["right"], "count", "on_time", "inferred") == (2, 50, False)
    assert picked(section, "count", "named", "inferred") == (3, 66.6667, True)


def test_calibration_of_which_and_of_when():
    cues = next_cues("c" * 16, confidence=0.75, due=0.5)
    calibration = scores((timeline(right=ONE_CHANGE), cues))["handovers"]["calibration"]
    assert calibration["confidence"]["bins"] == [{"steps": 11, "stated": 0.75, "observed": 1}]
    assert calibration["due"]["bins"] == [{"steps": 14, "stated": 0.5, "observed": 0.5714}]


@given(st.text("HHCS.?", min_size=30, max_size=30), st.text("hcshcsHCS?", min_size=28, max_size=31))
def test_every_change_has_one_outcome(true, given):
    section = handovers(("HC" + true, "h" + given))
    assert sum(picked(section, *OUTCOMES)) == approx(100, abs=1e-3)
    assert sum(map(sum, section["confusion"]["sequence"])) == section["count"]
