import numpy as np
import pytest
from scoring_cases import phase_scores, picked

from surgicue.metrics.relaxed import accepted_steps


def wrong_steps(true, given, rate_hz=1):
    true, given = (np.array([-1 if each == "?" else int(each) for each in row]) for row in (true, given))
    return np.flatnonzero(~accepted_steps(true, given, rate_hz)).tolist()


def test_a_late_change_is_forgiven_for_ten_seconds():
    true, given = "0" + "1" * 25, "0" * 13 + "1" * 13
    assert wrong_steps(true, given) == [11, 12]
    assert wrong_steps(true, given, rate_hz=2) == []


@pytest.mark.parametrize(("phase", "wrong"), [(4, [0]), (5, []), (6, [])])
def test_two_phases_behind_is_forgiven_only_in_the_last_two(phase, wrong):
    assert wrong_steps(f"{phase}" * 3, f"{phase - 2}{phase}{phase}") == wrong


@pytest.mark.parametrize(("phase", "wrong"), [(2, [2]), (3, [])])
def test_two_phases_ahead_is_forgiven_from_the_fourth_on(phase, wrong):
    assert wrong_steps(f"{phase}" * 3, f"{phase}{phase}{phase + 2}") == wrong


def test_an_early_change_forgives_the_wrong_end_of_a_long_phase():
    assert wrong_steps("0" * 20, "0" * 9 + "6" + "0" * 9 + "1") == [19]


def test_no_answer_is_never_forgiven():
    assert wrong_steps("0" * 20, "?" + "0" * 9 + "1" + "0" * 9) == [0, 10]


def test_forgiven_steps_cannot_lift_a_figure_above_100():
    phase = phase_scores(("aaabbb", "aaaaaa"), relaxed=True)["phase"]
    assert picked(phase, "accuracy", "precision", "recall", "jaccard") == (100, 100, 100, 100)


def test_pooling_joins_a_phase_across_two_cases():
    pairs = ("b" * 10, "b" * 10), ("b" * 10, "a" * 10)
    assert phase_scores(*pairs, relaxed=True)["phase"]["accuracy"] == 100
    assert phase_scores(*pairs, relaxed=True, pooled=True)["phase"]["accuracy"] == 50
