import json

import numpy as np
import pytest
import videos
from command_line import TRAINING_MODULES, finished, invoke, output_of, program, refusal, without
from other_footage import colour_bars, text_screen

import surgicue
from surgicue.jobs.demo import MODEL_PATH
from surgicue.simulator.operation import SimulatedOperation


def frames_of(seed):
    return [frame.data for frame in SimulatedOperation(seed, (192, 144)).frames(1)]


def other_camera(seed):
    """Red and blue are swapped, and the picture is upside down."""
    return [np.ascontiguousarray(frame[::-1, :, ::-1]) for frame in frames_of(seed)]


def share_ok(model, frames):
    tracker = model.tracker()
    return np.mean([tracker.step(frame, time_s).view == "ok" for time_s, frame in enumerate(frames)])


def test_unlabelled_video_lets_another_camera_in_and_nothing_else(tmp_path):
    video = videos.write(tmp_path / "Jane Doe.mp4", other_camera(29_002), fps=1)
    output = tmp_path / "new.surgicue"
    result = finished(
        program("recalibrate", MODEL_PATH, video, "-o", output, before=without(TRAINING_MODULES))
    )
    assert result.returncode == 0 and "of this footage, against 0%" in result.stdout
    before, after = surgicue.load(MODEL_PATH), surgicue.load(output)
    unseen, rng = other_camera(29_003), np.random.default_rng(0)
    assert share_ok(before, unseen) == 0 and share_ok(after, unseen) > 0.95
    assert share_ok(after, [each(rng) for each in (colour_bars, text_screen) for _ in range(10)]) == 0
    own = videos.write(tmp_path / "own.mp4", frames_of(29_004), fps=1)
    assert list(after.run(own)) == list(before.run(own))
    assert b"Jane" not in output.read_bytes()
    assert "recalibrations: 1" in output_of("info", output)


def test_a_still_scene_that_repeats_exactly_can_be_allowed_in_place(tmp_path):
    repeating = [frame for frame in frames_of(29_002)[:8] for _ in range(6)]
    video = videos.write(tmp_path / "still.mkv", repeating, fps=1, codec="ffv1")
    (model := tmp_path / "model.surgicue").write_bytes(MODEL_PATH.read_bytes())

    def views():
        return {json.loads(line)["view"] for line in output_of("run", model, video).splitlines()}

    assert views() == {"ok", "frozen"}
    output_of("recalibrate", model, video, "-o", model)
    assert views() == {"ok"}


@pytest.mark.parametrize(
    "level, count, expected", [(0, 60, "gives 0 frames that are not"), (99, 9, "30 are needed")]
)
def test_too_little_footage_is_refused(tmp_path, level, count, expected):
    video = videos.write(tmp_path / "short.mp4", [np.full((48, 64, 3), level, np.uint8)] * count, fps=1)
    result = invoke("recalibrate", MODEL_PATH, video, "-o", tmp_path / "new.surgicue")
    assert result.exit_code == 2 and expected in result.stderr
    assert not (tmp_path / "new.surgicue").exists()


def test_features_and_an_output_that_is_no_model_are_refused(tmp_path, feature_model):
    video, output = videos.write(tmp_path / "case.mp4"), tmp_path / "new.surgicue"
    np.save(rows := tmp_path / "rows.npy", np.zeros((50, 3)))
    assert "no view check" in refusal("recalibrate", feature_model, video, "-o", output)
    assert "holds features" in refusal("recalibrate", MODEL_PATH, rows, "-o", output)
    assert "is not a model" in refusal("recalibrate", MODEL_PATH, video, "-o", video)
