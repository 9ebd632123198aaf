import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scoring_cases import phase_scores, picked
from sklearn.metrics import f1_score, jaccard_score, precision_score, recall_score

OVERLAPS = ("precision", "recall", "jaccard", "f1")


def test_one_case_by_hand():
    phase = phase_scores(("aaaabbbbbb", "aaaaaabbcb"))["phase"]
    assert phase["accuracy"] == 70
    assert picked(phase["per_phase"]["a"], *OVERLAPS) == approx((400 / 6, 100, 400 / 6, 80), abs=1e-3)
    assert picked(phase["per_phase"]["b"], *OVERLAPS) == approx((100, 50, 50, 200 / 3), abs=1e-3)
    assert picked(phase["per_phase"]["c"], *OVERLAPS) == (None,) * 4
    assert picked(phase, "recall", "changes", "true_changes", "delay_s") == (75, 3, 1, 2)
    assert phase["confusion"]["counts"][1] == [2, 3, 1, 0, 0, 0, 0, 0]


def test_cases_weigh_the_same_unless_pooled():
    pairs = ("aa", "aa"), ("aaaabbbb", "bbbbbbbb")
    assert picked(phase_scores(*pairs)["phase"], "accuracy", "recall", "precision") == (75, 75, 75)
    pooled = phase_scores(*pairs, pooled=True)["phase"]
    assert picked(pooled, "accuracy", "recall", "precision") == approx((60, 200 / 3, 75), abs=1e-3)


def test_unlabelled_steps_are_left_out():
    result = phase_scores(("aa??bb", "aaccbb"))
    assert (result["steps"], result["phase"]["accuracy"], result["phase"]["changes"]) == (4, 100, 1)


def test_a_change_that_is_never_seen_costs_its_whole_phase():
    phase = phase_scores(("aabbbbcc", "aaaaaccc"))["phase"]
    assert picked(phase, "delay_s", "unseen_changes") == (2, 1)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1, max_size=30))
def test_one_case_agrees_with_scikit_learn(steps):
    true, predicted = map(list, zip(*steps, strict=True))
    phase = phase_scores((true, predicted))["phase"]
    options = {"labels": sorted(set(true)), "average": "macro"}
    precision = precision_score(true, predicted, zero_division=np.nan, **options)
    assert phase["precision"] == (None if np.isnan(precision) else approx(100 * precision, abs=1e-3))
    for name, metric in (("recall", recall_score), ("jaccard", jaccard_score), ("f1", f1_score)):
        assert phase[name] == approx(100 * metric(true, predicted, **options), abs=1e-3)
