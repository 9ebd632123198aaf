import json
from dataclasses import replace

import pytest
from scoring_cases import PROCEDURE, next_cues, phase_scores, scores, timeline

from surgicue.cli.console import results
from surgicue.cli.score_tables import print_scores
from surgicue.domain.cue import Cue
from surgicue.domain.timeline import Interval, Timeline, Track


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setattr(results, "_width", 80)

    def show(result, as_json=False):
        print_scores(result, as_json)
        return capsys.readouterr()

    return show


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_headlines_come_first_with_interval_and_baseline(printed):
    lines = words(printed(phase_scores(("aabb", "aabb"), ("abbb", "aaab"))).out)
    assert lines[0] == "2 cases, 8 steps at 1 Hz. Phase protocol: strict, per case."
    assert lines[4:6] == ["Phases clock", "Accuracy, % 75.0 50.0 to 100.0 75.0"]
    assert {"2 b 100.0 66.7 66.7 1 (40 %)", "case2 50.0 33.3 1.0"} <= set(lines)


def test_one_case_has_no_column_for_what_it_cannot_have(printed):
    out = printed(phase_scores(("ab", "ab"))).out
    assert "interval" not in out
    assert "Baseline" not in out


def test_every_section_fits_80_columns_and_says_what_it_rests_on(printed):
    extras = {"instruments": {"Hook": 0.5}, "seconds_until": {"Hook": 3}, "remaining_s": 9}
    case = timeline("a" * 12, ["HHHHHHHH..CC"]), [replace(cue, **extras) for cue in next_cues("C" * 12)]
    out = printed(scores(*[case] * 11)).out
    assert max(map(len, out.splitlines())) <= 80
    assert "…" not in out
    assert "2 Clipper 0 11 (11) 0 0" in words(out)
    for expected in (
        "mAP",
        "On time",
        "wMAE",
        "Time left",
        "Weakest cases",
        "was inferred",
        "read true labels",
    ):
        assert expected in out


def test_names_are_text_and_long_ones_leave_room_for_the_figures(printed):
    name = "[bold]:smile:\x1b[2J" + "x" * 120
    truth = Timeline({"phase": Track((Interval(name, 0, 1),))})
    out = printed(scores((truth, [Cue(0, name, 1)]), procedure=replace(PROCEDURE, phases=(name,)))).out
    assert r"[bold]:smile:\x1b[2J" in out
    assert "100.0 100.0 100.0" in " ".join(out.split())


def test_json_is_alone_on_standard_output(printed):
    result = phase_scores(("aaaa", "a??a")) | {"notes": ["A note " * 30]}
    out, err = printed(result, as_json=True)
    assert json.loads(out) == result
    assert words(err)[1] == "Counted as wrong, for want of a prediction: 2 labelled steps."


def test_scores_without_any_section(printed):
    assert printed(scores((timeline(instruments=["H"]), []))).out.startswith("1 case, 0 steps")
