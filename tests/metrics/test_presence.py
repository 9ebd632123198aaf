import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scoring_cases import scores, timeline
from sklearn.metrics import average_precision_score

from surgicue.domain.cue import Cue
from surgicue.domain.timeline import Interval, Timeline, Track
from surgicue.metrics.presence import average_precision


def hook_cues(chances, held=()):
    return [Cue(step, "a", 1, {"Hook": chance}, held=step in held) for step, chance in enumerate(chances)]


def test_by_hand_with_an_instrument_that_is_never_predicted():
    section = scores((timeline(instruments=["H.HC"]), hook_cues([0.9, 0.8, 0.7, 0.1])))["instruments"]
    assert section["AP"] == {"Hook": 83.3333, "Clipper": 25, "Scissors": None, "Grasper": None}
    assert section["mAP"] == 54.1667
    assert section["baseline"] == {"name": "prevalence", "mAP": 37.5}


def test_held_and_unlabelled_steps_are_left_out():
    section = scores((timeline(instruments=["H.?."]), hook_cues([0.5, 0.9, 0.9, 0.1], held={1})))[
        "instruments"
    ]
    assert (section["frames"], section["mAP"]) == (2, 100)


def test_the_frames_of_all_cases_are_ranked_together():
    truth = timeline(instruments=["H."])
    result = scores((truth, hook_cues([0.9, 0.6])), (truth, hook_cues([0.5, 0.1])))
    assert result["instruments"]["mAP"] == 83.3333
    assert result["instruments"]["intervals"] == {"mAP": [83.3333, 100]}
    assert [case["instrument_mAP"] for case in result["cases"].values()] == [100, 100]


def test_actions_are_scored_too():
    truth = Timeline({"action": Track((Interval("cut", 1, 2),))})
    cues = [Cue(step, "a", 1, actions={"cut": chance}) for step, chance in enumerate([0.9, 0.2])]
    assert scores((truth, cues))["actions"]["AP"] == {"cut": 50, "clip": None}


def test_nothing_present_gives_no_section():
    assert "instruments" not in scores((timeline(instruments=[".."]), hook_cues([0.5, 0.5])))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), max_size=40))
def test_ties_are_handled_as_scikit_learn_does(frames):
    present, chances = map(np.array, zip(*frames, (True, 2), strict=True))
    assert average_precision(present, chances / 4) == approx(average_precision_score(present, chances / 4))


def test_the_banded_interval_is_close_to_resampling_every_frame():
    random = np.random.default_rng(1)
    present = random.random((6, 300)) < 0.3
    chances = (random.random((6, 300)) + present * np.linspace(0.2, 0.8, 6)[:, None]) / 2
    truths = [timeline(instruments=[[".H"[int(each)] for each in row]]) for row in present]
    section = scores(*zip(truths, map(hook_cues, chances), strict=True))["instruments"]
    draws = random.integers(0, 6, (1000, 6))
    exact = [100 * average_precision(present[draw].ravel(), chances[draw].ravel()) for draw in draws]
    assert section["mAP"] == approx(100 * average_precision_score(present.ravel(), chances.ravel()), abs=1e-3)
    assert section["intervals"]["mAP"] == approx(np.percentile(exact, (2.5, 97.5)), abs=1.5)
