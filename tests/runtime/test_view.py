import json
from dataclasses import replace

import numpy as np
import pytest
from other_footage import colour_bars, text_screen

import surgicue
from surgicue.formats.cue_lines import cue_line, read_cues
from surgicue.formats.cue_timeline import cues_to_timeline
from surgicue.jobs.demo import MODEL_PATH
from surgicue.metrics.summary import ScoredCase, score_cases
from surgicue.runtime.view import Stillness
from surgicue.simulator.operation import SimulatedOperation

SIZE = (192, 144)
RNG = np.random.default_rng(0)
BAD = {
    "dark": [RNG.integers(0, 12, (144, 192, 3), np.uint8) for _ in range(8)],
    "foreign": [
        each(np.random.default_rng(seed)) for each in (colour_bars, text_screen) for seed in range(4)
    ],
}


@pytest.fixture(scope="module")
def model():
    return surgicue.load(MODEL_PATH)


@pytest.fixture(scope="module")
def operation():
    return SimulatedOperation(29_001, SIZE)


@pytest.fixture(scope="module")
def frames(operation):
    return [frame.data for frame in operation.frames(1)]


def follow(model, frames):
    tracker = model.tracker()
    return [tracker.step(frame, time_s) for time_s, frame in enumerate(frames)]


@pytest.mark.parametrize("view", BAD)
def test_a_bad_stretch_holds_the_phase_fetches_nothing_and_leaves_no_trace(model, frames, view):
    plain = follow(model, frames)
    assert {cue.view for cue in plain} == {"ok"}
    cut = 1 + next(step for step, cue in enumerate(plain) if any(each.fetch for each in cue.next.values()))
    cues = follow(model, frames[:cut] + BAD[view] + frames[cut:])
    for cue in cues[cut : cut + 8]:
        assert (cue.view, cue.phase) == (view, plain[cut - 1].phase)
        assert not any(each.fetch for each in cue.next.values()) and not any(cue.instruments.values())
    assert [replace(cue, time_s=cue.time_s - 8) for cue in cues[cut + 8 :]] == plain[cut:]


def test_a_repeated_picture_freezes_after_two_seconds_and_thaws_at_once(model, frames):
    cues = follow(model, [frames[0], *[frames[1]] * 4, frames[2]])
    assert [cue.view for cue in cues] == ["ok", "ok", "ok", "frozen", "frozen", "ok"]


def test_a_slow_source_is_not_frozen(model, frames):
    tracker = model.tracker()
    assert {tracker.step(frames[second], second + 0.5 * (second > 0)).view for second in range(0, 40, 4)} == {
        "ok"
    }


def test_a_still_phantom_with_the_least_sensor_noise_is_not_frozen(model, frames):
    noisy = [frames[20] ^ (RNG.random(frames[20].shape) < 0.01) for _ in range(10)]
    assert {cue.view for cue in follow(model, noisy)} == {"ok"}


@pytest.mark.parametrize("level, repeats, expected_s", [(99, 1, 2), (99, 6, 10), (99, 500, 30), (0, 500, 2)])
def test_footage_that_repeats_pictures_is_allowed_twice_as_long(level, repeats, expected_s):
    stillness = Stillness()
    for second in range(500):
        stillness.seconds(np.full((4, 4, 3), level + second // repeats % 2, np.uint8), second)
    assert stillness.frozen_after_s == expected_s


def test_a_long_hold_is_reported_and_repeated(model, frames, caplog):
    follow(model, BAD["dark"][:1] * 29 + frames[:1] + BAD["foreign"] * 43)
    assert [each.levelname for each in caplog.records] == ["WARNING"] * 2
    assert "foreign, and has been no good for 30 s" in caplog.text and "for 330 s" in caplog.text
    assert "surgicue recalibrate" in caplog.text


def test_before_the_first_good_view_the_phase_is_null_and_scored_as_wrong(model, operation, frames, tmp_path):
    cues = follow(model, BAD["dark"] + frames[8:])
    unknown = {"instrument": None, "confidence": None, "fetch": False, "due": 0}
    assert json.loads(cue_line(cues[0])) == {
        "time_s": 0,
        "view": "dark",
        "phase": None,
        "phase_confidence": None,
        "instruments": dict.fromkeys(model.procedure.instruments, 0),
        "actions": dict.fromkeys(model.procedure.actions, 0),
        "next": dict.fromkeys(model.procedure.stations, unknown),
    }
    (tmp_path / "cues.jsonl").write_text("".join(f"{cue_line(cue)}\n" for cue in cues), encoding="utf-8")
    assert read_cues(tmp_path / "cues.jsonl")[:8] == cues[:8]
    timeline = cues_to_timeline(cues, 1)
    assert timeline.tracks["phase"].intervals[0].start_s == timeline.tracks["instrument"].labelled[0][0] == 8
    scores = score_cases([ScoredCase("case", operation.script.timeline, cues, True)], model.procedure)
    assert scores["unscored_steps"] == 0
    assert 80 < scores["phase"]["accuracy"] <= 100 * (1 - 8 / len(cues)) + 1e-3
