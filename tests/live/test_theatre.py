import json
import time
from dataclasses import replace
from itertools import pairwise
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_server import DARK, DirectedCamera, demo_model, eventually, frames_by_phase, running
from robot_parts import PROCEDURE, STATIONS

from surgicue.domain.errors import SurgicueError
from surgicue.formats.cues import read_cues
from surgicue.jobs.demo import MODEL_PATH
from surgicue.jobs.live_output import copying_cues
from surgicue.jobs.robot import open_nurse
from surgicue.live.append_log import AppendLog
from surgicue.live.pacing import Pacing
from surgicue.live.theatre import WrongState
from surgicue.runtime.model import Model
from surgicue.video.live.replay import Replay


class Witness:
    """In the place of a robot: what it was told."""

    def __init__(self):
        self.told, self.ages_s = [], []

    def begin_case(self, case_id, replayed, record, elapsed_s):
        self.told.append(case_id)
        self.elapsed_s = elapsed_s

    def disarm(self):
        pass

    def end_case(self):
        self.told.append(None)

    def take(self, cue, age_s):
        self.told.append(cue)
        self.ages_s.append(age_s)


@given(st.floats(0, 1000), st.sampled_from([0.25, 1, 30]), st.sampled_from([1, 20]), st.integers(0, 50))
def test_a_step_takes_no_frame_from_more_than_20_ms_after_it(arrived_s, rate_hz, speed, next_step):
    step, due_s = Pacing(100, rate_hz, speed).plan(100 + arrived_s, next_step)
    assert step >= next_step and due_s >= 100 + arrived_s
    assert arrived_s <= step / rate_hz / speed + 0.0211
    assert step == next_step or (step - 1) / rate_hz / speed < arrived_s


def test_a_camera_at_the_models_rate_loses_no_frame_to_jitter():
    pacing, jitter_s = Pacing(0, 30), np.random.default_rng(0).uniform(-0.015, 0.015, 300)
    for number, late_s in enumerate(jitter_s):
        assert pacing.plan(number / 30 + late_s, number) == (number, number / 30 + late_s)


@pytest.mark.parametrize(
    ("name", "kind"), [("default", "pixels"), ("surgeonassist", "features"), ("scrubnurse", "features")]
)
def test_a_restored_tracker_goes_on_as_the_first_would(trained, name, kind):
    model = Model.load(MODEL_PATH if kind == "pixels" else trained(name, kind))
    rows = np.random.default_rng(0).random((20, model.manifest.input_size))
    frames = frames_by_phase()["LocalAnaesthetic"][:20] if kind == "pixels" else rows
    first, second = model.tracker(), model.tracker()
    for time_s, frame in enumerate(frames[:13]):
        first.step(frame, time_s)
    snapshot = first.snapshot()
    expected = [first.step(frame, time_s) for time_s, frame in enumerate(frames[13:], 13)]
    second.restore(snapshot)
    assert [second.step(frame, time_s) for time_s, frame in enumerate(frames[13:], 13)] == expected


def test_each_cue_is_on_the_disk_before_anyone_hears_of_it(tmp_path):
    with running(tmp_path) as live:
        path, found = live.theatre.case.folder.cues_path, []
        live.theatre.on_cue.append(
            lambda said: found.append(
                path.read_text().endswith(said.line + "\n") or said.cue.held or not said.frame_at_s
            )
        )
        live.cues(10)
    assert found and all(found)
    assert [cue.time_s for cue in read_cues(path)] == [each.cue.time_s for each in live.said]


def test_a_slow_step_drops_frames_and_never_queues_them(tmp_path):
    def slowly():
        time.sleep(0.2)
        return frames_by_phase()["Preparation"][0]

    with running(tmp_path, camera=DirectedCamera(100)) as live:
        live.camera.show([slowly])
        live.cues(20)
        used_s = [each.frame_at_s for each in live.said if each.frame_at_s][-3:]
    assert all(later - earlier > 0.15 for earlier, later in pairwise(used_s))


def test_the_robot_is_told_how_long_a_cue_took(tmp_path):
    nurse = Witness()
    with running(tmp_path, nurse=nurse) as live:
        log = live.theatre.case.folder.cues
        write = log.write
        log.write = lambda line: (write(line), time.sleep(0.2 * (max(nurse.ages_s, default=0) < 0.2)))
        eventually(lambda: max(nurse.ages_s, default=0) >= 0.2)


def test_a_late_request_to_arm_undoes_no_stop(tmp_path):
    with (
        open_nurse(PROCEDURE, STATIONS, ros=False, simulated=True) as nurse,
        running(tmp_path, serve=True, nurse=nurse) as live,
    ):
        live.cues()
        code = live.client.status()["robot"]["arm_code"]
        live.client.post("/api/robot/stop")
        assert not live.client.http.post("/api/robot/arm", json={"arm_code": code}).is_success
        assert nurse.panel().stopped
        live.client.post("/api/robot/arm", arm_code=live.client.status()["robot"]["arm_code"])
        assert nurse.panel().armed


def test_one_cases_state_never_reaches_the_next(tmp_path):
    nurse = Witness()
    with running(tmp_path, nurse=nurse) as live:
        live.reach("LocalAnaesthetic")
        live.theatre.correct("Excision")
        first = live.theatre.case.id
        live.theatre.end_case(first)
        live.camera.show(frames_by_phase()["Preparation"][:1])
        seen = live.theatre.feed.newest.number
        eventually(lambda: live.theatre.feed.newest.number > seen + 1)
        live.theatre.start_case()
        second = eventually(lambda: [each for each in live.said if each.case != first])[0]
        for too_late in (
            live.theatre.end_case,
            live.theatre.carry_on,
            lambda case: live.theatre.correct(None, case),
        ):
            with pytest.raises(WrongState):
                too_late(first)
    assert second.cue == live.theatre.model.tracker().step(frames_by_phase()["Preparation"][0], 0)
    assert [each for each in nurse.told if not hasattr(each, "phase")] == [first, None, second.case, None]


@pytest.mark.parametrize(
    "gap",
    [[None], [DARK], [DARK, DARK, frames_by_phase()["Incision"][0]]],
    ids=["no video", "dark", "odd frames pass"],
)
def test_after_a_long_gap_it_asks(tmp_path, gap):
    nurse = Witness()
    with running(tmp_path, nurse=nurse) as live:
        theatre = live.theatre
        live.reach("LocalAnaesthetic")
        live.camera.show(gap)
        theatre.settings = replace(patient := theatre.settings, ask_after_s=10)
        eventually(lambda: theatre.state == "asking")
        theatre.settings, case, count = patient, theatre.case.id, len(live.said)
        live.camera.play("LocalAnaesthetic")
        seen = theatre.feed.newest.number
        eventually(lambda: theatre.feed.newest.number > seen + 5)
        assert len(live.said) == count and nurse.told[-1] is None
        assert nurse.elapsed_s == 0
        theatre.carry_on(case)
        assert nurse.elapsed_s >= live.said[count - 1].cue.time_s > 0
        assert live.cues(8)[-1].phase == "LocalAnaesthetic" and theatre.case.id == case


def test_a_laptop_that_slept_asks_too(tmp_path, monkeypatch):
    with running(tmp_path, camera=DirectedCamera(2), speed=1, ask_after_s=120) as live:
        live.cues()
        eventually(lambda: live.theatre.case.unseen_s)
        calendar = time.time
        monkeypatch.setattr(time, "time", lambda: calendar() + 3600)
        eventually(lambda: live.theatre.state == "asking")


def test_with_nobody_to_ask_a_long_gap_starts_a_new_case(tmp_path):
    with running(tmp_path, can_ask=False) as live:
        live.cues(2)
        first = live.theatre.case
        live.camera.unplug()
        live.theatre.settings = replace(live.theatre.settings, ask_after_s=10)
        eventually(lambda: live.theatre.case not in (first, None))
        assert live.theatre.state == "following" and first.folder.facts.ended
    assert [each.name for each in tmp_path.iterdir()] == [first.id]


class TestRestart:
    @pytest.fixture
    def cut_off(self, tmp_path):
        with running(tmp_path, model=demo_model(rate_hz=20), speed=1) as live:
            live.reach("LocalAnaesthetic")
            return live.theatre.case

    def again(self, tmp_path, **settings):
        (camera := DirectedCamera()).play("LocalAnaesthetic")
        return running(tmp_path, camera=camera, speed=1, **{"model": demo_model(rate_hz=20)} | settings)

    def test_carries_on_with_its_state_and_drops_a_cut_line(self, tmp_path, cut_off):
        before = read_cues(path := cut_off.folder.cues_path)
        with path.open("a") as file:
            file.write('{"time_s": 9')
        with self.again(tmp_path) as live:
            live.cues(3)
            steps = live.theatre.case.snapshot()["steps"]
            labels = [each["label"] for each in live.theatre.timeline()["phases"]]
        assert live.said[0].case == cut_off.id and steps > len(before)
        assert labels[0] == "Preparation" and labels[-1] == "LocalAnaesthetic"
        assert read_cues(path)[: len(before)] == before and len(read_cues(path)) == len(before) + len(
            live.said
        )

    def test_asks_after_a_long_gap_or_on_another_camera(self, tmp_path, cut_off):
        for change in ({"ask_after_s": 0.001}, {"source_key": "another"}):
            with self.again(tmp_path, **change) as live:
                assert (live.theatre.state, live.theatre.case.id, live.said) == ("asking", cut_off.id, [])

    def test_holds_its_phase_and_a_correction_through_a_bad_view(self, tmp_path, cut_off):
        with self.again(tmp_path) as live:
            live.cues()
            live.theatre.correct("Excision")
            live.cues(2)
        (camera := DirectedCamera()).show([DARK])
        with running(tmp_path, camera=camera, speed=1, model=demo_model(rate_hz=20)) as live:
            assert [(cue.view, cue.phase) for cue in live.cues(2)] == [("dark", "Excision")] * 2

    def test_with_nobody_to_ask_another_cameras_case_is_left_open(self, tmp_path, cut_off):
        with self.again(tmp_path, source_key="another", can_ask=False) as live:
            assert live.theatre.case.id != cut_off.id
        assert not json.loads((cut_off.folder.path / "case.json").read_text())["ended"]

    def test_the_output_file_waits_for_a_case_that_has_cues(self, tmp_path, cut_off):
        with (
            self.again(tmp_path, source_key="another") as live,
            copying_cues(live.theatre, tmp_path / "out.jsonl", Event()),
        ):
            live.theatre.start_case()
            live.cues(2)
        assert read_cues(tmp_path / "out.jsonl")[0].time_s == 0

    def test_never_takes_a_case_that_has_ended_or_that_another_server_holds(self, tmp_path, cut_off):
        with self.again(tmp_path) as first:
            with self.again(tmp_path) as second:
                assert second.theatre.case.id != first.theatre.case.id == cut_off.id
                second.theatre.end_case()
            first.theatre.end_case()
        with self.again(tmp_path) as third:
            assert third.theatre.case.id != cut_off.id


def test_a_correction_stands_until_the_model_changes_its_answer(tmp_path):
    with running(tmp_path) as live:
        live.cues(3)
        with pytest.raises(SurgicueError, match="Did you mean 'Excision'"):
            live.theatre.correct("Exision")
        live.theatre.correct("excision")
        cues = live.cues(30)
        assert {(cue.phase, cue.corrected) for cue in cues} == {("Excision", True)}
        assert not any(each.fetch or each.due for cue in cues for each in cue.next.values())
        live.reach("LocalAnaesthetic")
        assert not live.cues()[0].corrected
        live.theatre.correct("Incision")
        live.theatre.correct(None)
        assert live.cues()[0].phase == "LocalAnaesthetic"
        path = live.theatre.case.folder.cues_path
    assert any(cue.corrected for cue in read_cues(path))
    assert "corrected" not in json.loads(path.read_text().splitlines()[0])


def test_a_replay_that_cannot_keep_up_keeps_its_own_times(tmp_path):
    def shots():
        for time_s, frame in enumerate(frames_by_phase()["Preparation"][:8]):
            time.sleep(0.05)
            yield time_s, frame.view

    with running(tmp_path, camera=Replay("a", shots, 200), speed=200) as live:
        path = eventually(lambda: live.theatre.ended).cues_path
    assert [cue.time_s for cue in read_cues(path)] in [list(range(count)) for count in range(5, 9)]


def test_a_bad_frame_ends_no_case(tmp_path):
    def bad():
        raise SurgicueError("The picture is cut short.")

    with running(tmp_path) as live:
        live.cues()
        live.camera.show([bad])
        eventually(lambda: live.theatre.status()["source"]["trouble"] == "The picture is cut short.")
        live.reach("Preparation")
        assert live.theatre.status()["source"]["trouble"] is None


def test_a_full_disk_is_reported_and_loses_no_cue(tmp_path):
    with running(tmp_path) as live:
        live.cues(2)
        with live.theatre._lock:
            kept = (path := live.theatre.case.folder.cues_path).rename(tmp_path / "kept")
            path.symlink_to("/dev/full")
        live.cues(5)
        assert "No space left" in live.theatre.status()["storage_trouble"]
        kept.replace(path)
        eventually(lambda: not live.theatre.status()["storage_trouble"])
    assert len(read_cues(path)) == len(live.said)


@given(st.lists(st.text("ab", max_size=5)), st.integers(0, 30))
def test_a_log_that_was_cut_anywhere_keeps_its_whole_lines(tmp_path_factory, lines, cut):
    path, text = tmp_path_factory.mktemp("log") / "log", "".join(f"{line}\n" for line in lines)[:cut]
    path.write_text(text)
    AppendLog(path).write("next")
    assert path.read_text().splitlines() == [*lines[: text.count("\n")], "next"]
