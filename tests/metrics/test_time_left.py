from scoring_cases import scores, timeline

from surgicue.domain.cue import Cue


def cues(*remaining_s):
    return [Cue(step, "a", 1, remaining_s=each) for step, each in enumerate(remaining_s)]


def test_the_error_is_averaged_in_each_case_and_then_over_cases():
    result = scores((timeline("a"), cues(181)), (timeline("aaa"), cues(63, 122, 1)))
    assert [case["time_left_MAE"] for case in result["cases"].values()] == [3, 1]
    assert result["time_left"]["MAE"] == 2


def test_no_answer_is_no_time_left():
    assert scores((timeline("aaaa"), cues(None, None, 2, 6)))["time_left"]["MAE"] == 0.05


def test_it_needs_a_phase_track():
    assert "time_left" not in scores((timeline(instruments=["HH"]), cues(2, 1)))
