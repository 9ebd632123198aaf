from dataclasses import replace

import numpy as np
import pytest
import videos
from hypothesis import given
from hypothesis import strategies as st
from tiny_training import FEATURE_WIDTH

import surgicue
from surgicue import SurgicueError
from surgicue.domain.grid import Frame
from surgicue.runtime.model import Model
from surgicue.runtime.sessions import Session
from surgicue.video.source import open_source

ROWS = np.random.default_rng(0).uniform(0, 1, (40, FEATURE_WIDTH)).astype(np.float32)


@pytest.fixture(scope="module")
def model(feature_model):
    return surgicue.load(feature_model)


@pytest.fixture(scope="module")
def seeing(pixel_model):
    """Without the view check, to which random pixels are all foreign."""
    model = surgicue.load(pixel_model)
    return Model(replace(model.manifest, view=None), model.graphs)


@pytest.fixture(scope="module")
def at_rate(model):
    def changed(rate_hz):
        return Model(
            replace(model.manifest, procedure=replace(model.procedure, rate_hz=rate_hz)), model.graphs
        )

    return {rate_hz: changed(rate_hz) for rate_hz in (0.125, 0.5, 1, 2, 4)}


def stepped(model, times_s, frames=ROWS):
    tracker = model.tracker()
    return [tracker.step(frame, time_s) for frame, time_s in zip(frames, times_s, strict=False)]


def test_a_call_between_grid_points_returns_the_latest_cue(model):
    first, between, later, second = stepped(model, [0, 0.4, 0.9, 1])
    assert first == between == later
    assert second == stepped(model, [0, 1], ROWS[[0, 3]])[1]


def test_a_step_takes_the_newest_frame_that_is_not_after_it(model):
    assert stepped(model, [0, 0.4, 0.9, 1.2])[-1] == stepped(model, [0, 1], ROWS[[0, 2]])[1]


def test_the_grid_starts_at_the_first_frame(model):
    late = stepped(model, [12.25, 13, 13.25])
    assert [cue.time_s for cue in late] == [12.25, 12.25, 13.25]
    assert replace(late[2], time_s=1) == stepped(model, [0, 0.75, 1])[2]


def test_a_slow_frame_is_held_for_five_seconds(model):
    held = stepped(model, [0, 5.5])[-1]
    assert held == replace(stepped(model, range(6), ROWS[[0] * 6])[-1], held=True)


def test_a_longer_gap_holds_the_state(model):
    _, in_gap, after = stepped(model, [0, 3600.5, 3601])
    assert in_gap.time_s == 5
    assert after == replace(stepped(model, [0, 6], ROWS[[0, 2]])[-1], time_s=3601)


@pytest.mark.parametrize(
    ("frame", "time_s", "cause"),
    [
        (ROWS[1], 0.5, "Time went backwards, from 0.600 s to 0.500 s"),
        (ROWS[1], np.nan, "time_s is nan"),
        (ROWS[1], np.inf, "time_s is inf"),
        (ROWS[1, :3], 1, f"rows of {FEATURE_WIDTH} features"),
        (ROWS[1] * np.nan, 1, "NaN"),
        (np.zeros((8, 8, 3), np.uint8), 1, "features"),
    ],
)
def test_a_refused_call_changes_nothing(model, frame, time_s, cause):
    tracker = model.tracker()
    tracker.step(ROWS[0], 0)
    tracker.step(ROWS[1], 0.6)
    with pytest.raises(SurgicueError, match=cause):
        tracker.step(frame, time_s)
    assert tracker.step(ROWS[2], 2) == stepped(model, [0, 0.6, 2])[-1]


def test_features_that_overflow_the_network_are_refused(model):
    with pytest.raises(SurgicueError, match="The input at 1 s"):
        stepped(model, [0, 1], [ROWS[0], np.full(FEATURE_WIDTH, 3e38)])


@given(
    rate_hz=st.sampled_from([0.125, 0.5, 1, 2, 4]),
    gaps=st.lists(st.integers(1, 12) | st.integers(36, 90), max_size=12),
    start_s=st.sampled_from([0, 12.5, 1.7e9]),
)
def test_any_timing_gives_the_cues_of_the_frames_that_the_grid_picks(at_rate, rate_hz, gaps, start_s):
    model, times_s = at_rate[rate_hz], np.cumsum([0, *gaps]) / 8
    grid_s = np.arange(int(times_s[-1] * rate_hz) + 1) / rate_hz
    newest = times_s.searchsorted(grid_s, "right") - 1
    alive = grid_s - times_s[newest] <= 5
    grid_s, newest = grid_s[alive], newest[alive]
    regular = stepped(model, np.arange(len(newest)) / rate_hz, ROWS[newest])
    expected = [
        replace(cue, time_s=time_s, held=bool(repeat))
        for cue, time_s, repeat in zip(regular, grid_s, np.diff(newest, prepend=-1) == 0, strict=True)
    ]

    latest = [expected[each] for each in grid_s.searchsorted(times_s, "right") - 1]
    assert stepped(model, start_s + times_s) == [replace(cue, time_s=start_s + cue.time_s) for cue in latest]
    frames = map(Frame, times_s, [*times_s[1:], times_s[-1] + 1 / 16], ROWS)
    assert list(model.tracker().follow(frames)) == expected


@pytest.mark.parametrize("fps", [25, 29.97, 0.4])
def test_stepping_through_every_frame_equals_run(seeing, tmp_path, fps):
    path = videos.write(tmp_path / "case.mp4", 100 if fps > 1 else 5, fps=fps)
    frames = list(open_source(path).frames(120))
    said = stepped(seeing, [frame.time_s for frame in frames], [frame.data for frame in frames])
    cues = list(seeing.run(path))
    assert len(set(map(repr, said))) >= 4
    assert said == [cues[int(frame.time_s + 0.001)] for frame in frames]


@given(tall=st.integers(1, 9), wide=st.integers(1, 9))
def test_a_frame_of_any_size_is_squashed(seeing, tall, wide):
    small = videos.numbered_frame(5, 32, 32)
    large = small.repeat(tall, 0).repeat(wide, 1)
    assert stepped(seeing, [0], [large]) == stepped(seeing, [0], [small]) != stepped(seeing, [0], [~small])


def test_sizes_and_memory_layouts_may_change_midway(seeing):
    frame = videos.numbered_frame(5, 81, 47)
    frames = [frame[:1, :1], frame[:, :, ::-1], np.asfortranarray(frame), frame[::2, ::-3]]
    assert stepped(seeing, range(4), frames) == stepped(seeing, range(4), [each.copy() for each in frames])


@pytest.mark.parametrize(
    "frame",
    [np.zeros((8, 8, 3)), *(np.zeros(shape, np.uint8) for shape in ((8, 8), (8, 8, 4), (0, 8, 3))), None],
)
def test_what_is_not_an_rgb_frame_is_refused(seeing, frame):
    with pytest.raises(SurgicueError, match="RGB uint8"):
        seeing.tracker().step(frame, 0)


def test_the_caller_may_reuse_its_buffer(seeing):
    frames = [videos.numbered_frame(number, 32, 32) for number in (0, 100, 1000)]
    tracker, buffer = seeing.tracker(), frames[0].copy()
    for frame, time_s in zip(frames, (0, 0.5, 1.5), strict=True):
        buffer[:] = frame
        cue = tracker.step(buffer, time_s)
    assert cue == stepped(seeing, [0, 0.5, 1.5], frames)[-1]


def test_only_frames_that_serve_a_step_are_encoded_and_only_once(model, monkeypatch):
    encoded, run = [], Session.run

    def counting(session, outputs, feed):
        encoded.extend(feed.get("input", ()))
        return run(session, outputs, feed)

    monkeypatch.setattr(Session, "run", counting)
    stepped(model, [0, 0.2, 0.4, 0.9, 4.5, 4.6])
    assert np.array_equal(encoded, ROWS[[0, 3]])


@pytest.mark.parametrize("recipe", ["default", "scrubnurse"])
def test_trackers_of_one_model_share_no_state(trained, model, recipe):
    model = model if recipe == "default" else surgicue.load(trained(recipe, "features"))
    one, other = model.tracker(), model.tracker(threads=2)
    cues = [(one.step(row, time_s), other.step(1 - row, time_s))[0] for time_s, row in enumerate(ROWS)]
    assert cues == stepped(model, range(len(ROWS)))


def test_the_fetch_threshold_changes_only_fetch(model):
    eager, never = (model.tracker(fetch_threshold=each).step(ROWS[0], 0) for each in (0, 1))
    assert [each.fetch for each in eager.next.values()] == [True, True]
    assert never == replace(
        eager, next={name: replace(each, fetch=False) for name, each in eager.next.items()}
    )
