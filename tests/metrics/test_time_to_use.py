import pytest
from pytest import approx
from scoring_cases import picked, scores, timeline

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError

ERRORS = ("inMAE", "outMAE", "eMAE", "wMAE")
# The wait for the hook falls from 200 s to 1 s.
TRUTH = timeline(instruments=["." * 200 + "H" * 10])


def time_to_use(seconds_until, truth=TRUTH, **options):
    cues = [Cue(step, "a", 1, seconds_until=seconds_until) for step in range(210)]
    return scores((truth, cues), **options)["time_to_use"]


def test_by_hand():
    hook = time_to_use({"Hook": 0})["2"]["per_instrument"]["Hook"]
    assert picked(hook, *ERRORS) == approx((1, 2, 0.1, 1.5))


def test_a_horizon_that_is_never_reached_leaves_its_errors_undefined():
    hook = time_to_use({"Hook": 0})["5"]["per_instrument"]["Hook"]
    assert picked(hook, *ERRORS) == (1.675, None, 0.25, None)


def test_predictions_are_capped_and_no_answer_means_not_soon():
    per_instrument = time_to_use({"Hook": 9000})["2"]["per_instrument"]
    assert picked(per_instrument["Hook"], *ERRORS) == approx((1, 0, 1.9, 0.5))
    assert picked(per_instrument["Clipper"], *ERRORS) == (None, 0, None, None)


def test_the_mean_is_over_the_chosen_instruments():
    assert time_to_use({"Hook": 0})["2"]["outMAE"] == 0.5
    chosen = time_to_use({"Hook": 0}, timed_instruments=["hook", "Clipper", "Hook"])["2"]
    assert picked(chosen, "outMAE", "averaged_over") == (1, ["Hook", "Clipper"])


def test_steps_whose_future_is_unlabelled_are_left_out():
    hook = time_to_use({"Hook": 0}, timeline(instruments=["." * 100 + "?" * 106 + "...H"]))["2"]
    assert picked(hook["per_instrument"]["Hook"], "inMAE", "outMAE") == (0.0333, None)


def test_an_unknown_instrument_to_time():
    with pytest.raises(SurgicueError, match=r"instruments to time.*Did you mean 'Clipper'"):
        time_to_use({"Hook": 0}, timed_instruments=["Cliper"])
