import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scoring_cases import PROCEDURE, next_cues, phase_cues, phase_scores, scores, timeline

from surgicue.domain.errors import SurgicueError
from surgicue.metrics.summary import SECTIONS, ScoredCase, score_cases


def full_cues(row):
    extras = {
        "instruments": {"Hook": 0.5},
        "actions": {"cut": 0.1},
        "seconds_until": {"Hook": 3},
        "remaining_s": 9,
    }
    return [replace(cue, **extras) for cue in next_cues(row, due=0.2)]


def sections(result):
    return [name for name in SECTIONS if name in result]


def test_a_section_needs_both_cues_and_labels():
    labels = timeline("aabb", ["HH.C"])
    assert sections(scores((labels, phase_cues("aabb")))) == ["phase"]
    assert sections(scores((timeline("aabb"), full_cues("cccc")))) == ["phase", "time_left"]
    assert sections(scores((labels, full_cues("cccc")))) == [name for name in SECTIONS if name != "actions"]


def test_the_protocol_is_named():
    assert phase_scores(("a", "a"))["protocol"]["name"] == "strict, per case"
    assert phase_scores(("a", "a"), relaxed=True, pooled=True)["protocol"]["name"] == "relaxed, pooled"


def test_figures_for_each_case_with_an_interval_and_a_baseline():
    result = phase_scores(("aabb", "aabb"), ("abbb", "aaab"))
    assert {name: case["accuracy"] for name, case in result["cases"].items()} == {"case1": 100, "case2": 50}
    assert result["phase"]["intervals"]["accuracy"] == [50, 100]
    assert result["phase"]["baseline"]["accuracy"] == 75


@pytest.mark.parametrize(("count", "message"), [(0, "no case to score"), (2, "'same' is given 2 times")])
def test_no_case_or_one_twice(count, message):
    with pytest.raises(SurgicueError, match=message):
        score_cases([ScoredCase("same", timeline("a"), [])] * count, PROCEDURE)


ragged_cases = st.tuples(
    st.text("ab?", max_size=9), st.text("HCS.?", max_size=9), st.text("hcHC?", max_size=9)
)


@pytest.mark.filterwarnings("error")
@given(st.lists(ragged_cases, min_size=1, max_size=3), st.booleans(), st.booleans(), st.booleans())
def test_any_ragged_labels_and_cues_give_plain_json(cases, relaxed, pooled, frames_missing):
    pairs = [(timeline(phase, [tools] if tools else ()), full_cues(given)) for phase, tools, given in cases]
    result = scores(*pairs, relaxed=relaxed, pooled=pooled, frames_missing=frames_missing)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
