import json
import logging
import math
import sqlite3
from contextlib import closing
from dataclasses import fields
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st
from robot_parts import PROCEDURE, STATIONS, cue, fetch, status_text, until
from rosbags.highlevel import AnyReader

import surgicue
from surgicue.domain.errors import SurgicueError
from surgicue.jobs.demo import MODEL_PATH
from surgicue.jobs.robot import open_nurse
from surgicue.robot import announcer, link
from surgicue.robot import bag as bag_module
from surgicue.robot.controller import Controller
from surgicue.robot.messages import (
    COMMAND,
    CUE,
    HEARTBEAT,
    REQUEST,
    STATUS,
    Request,
    read_request,
    read_status,
)
from surgicue.robot.nurse import RobotNurse
from surgicue.simulator.operation import SimulatedOperation


class Relay:
    def __init__(self, nurse):
        self.messages = []
        self.detach = nurse.attach(lambda topic, text: self.messages.append((topic, json.loads(text))))

    def on(self, topic):
        return [message for each, message in self.messages if each == topic]


@pytest.fixture
def nurse(monkeypatch):
    """With no thread, and a robot that stays listening however slow the machine is."""
    monkeypatch.setattr(link, "SILENT_S", math.inf)
    nurse = RobotNurse(PROCEDURE, STATIONS)
    nurse.relay = Relay(nurse)
    nurse.begin_case("case", False, lambda trip: None)
    nurse.receive(STATUS, status_text())
    return nurse


def request(nurse, action, **more):
    nurse.receive(REQUEST, json.dumps({"action": action, **more}))


MALFORMED = [
    *(
        (STATUS, text)
        for text in ("", "idle", "[]", "null", "{}", "[" * 50_000, " " * 70_000, "\ud800", "\x1b[2J")
    ),
    (STATUS, status_text(2, state="dancing")),
    (STATUS, status_text(2, state="staged")),
    (STATUS, status_text(2, instrument="Hook")),
    (STATUS, status_text(2, tray="Hook")),
    (STATUS, status_text(2, robot="")),
    (STATUS, status_text(2, acks={"\x1b[2J": "maybe"})),
    (STATUS, status_text(2, taken={"instrument": "Hook"})),
    *((STATUS, status_text(2, clock_s=value)) for value in (math.nan, math.inf, -1, "2", 1e300)),
    (REQUEST, '{"action": "dance"}'),
    (REQUEST, '{"action": "ask"}'),
    (REQUEST, '{"action": "ask", "station": "\\u001b[2J", "instrument": "Hook"}'),
    (REQUEST, '{"action": "ask", "station": "left", "instrument": "Hook"}'),
    (REQUEST, '{"action": "ask", "station": "left", "instrument": "\\u001b[2J\\nArmed"}'),
    (COMMAND, '{"action": "stop"}'),
    ("/other\x1b[2J", "{}"),
]


@pytest.mark.parametrize(("topic", "text"), MALFORMED, ids=range(len(MALFORMED)))
def test_a_malformed_or_unknown_message_is_logged_once_and_changes_nothing(nurse, caplog, topic, text):
    nurse.arm()
    before = nurse.panel()
    for _ in range(3):
        nurse.receive(topic, text)
    [told] = [each.message for each in caplog.records if each.levelno == logging.WARNING]
    assert told.startswith("Ignored a message on") and told.isprintable() and len(told) < 400
    nurse.ask("right", "Hook")
    assert nurse.panel() == before
    assert [each["expires_s"] for each in nurse.relay.on(COMMAND)] == [1 + link.LIFETIME_S]


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=3
)


@given(st.sampled_from([*json.loads(status_text()), "action"]), JSON)
def test_any_value_in_any_field_is_read_or_refused(field, value):
    for read in (read_status, read_request):
        try:
            assert read(json.dumps(json.loads(status_text(action="stop")) | {field: value}))
        except SurgicueError as error:
            assert str(error).isprintable()


def test_a_person_arms_asks_and_stops_by_topic_and_an_old_request_arms_nothing(nurse, caplog):
    caplog.set_level(logging.INFO)
    request(nurse, "disarm")
    code = nurse.relay.on(HEARTBEAT)[-1]["arm_code"]
    assert f'{{"action": "arm", "arm_code": "{code}"}} on /surgicue/request' in caplog.text
    request(nurse, "arm")
    assert not nurse.panel().armed
    request(nurse, "arm", arm_code=code)
    request(nurse, "ask", station="right", instrument="clip applier")
    request(nurse, "stop")
    request(nurse, "arm", arm_code=code)
    stage, stop = nurse.relay.on(COMMAND)[0], nurse.relay.on(COMMAND)[-1]
    assert stage | {"id": ""} == {
        **{"id": "", "case_id": "case", "robot": "r", "expires_s": 3.0},
        **{"action": "stage", "instrument": "Clipper", "station": "right", "asked": True},
    }
    assert (stop["action"], nurse.panel().armed, nurse.relay.on(HEARTBEAT)[-1]["stopped"]) == (
        "stop",
        False,
        True,
    )


@given(
    st.sampled_from(["stop", "disarm"]), st.sampled_from([each.name for each in fields(Request)][1:]), JSON
)
def test_no_other_field_spoils_a_stop(action, field, value):
    assert read_request(json.dumps({"action": action, field: value})) == Request(action)


def test_a_slow_disk_delays_no_stop_and_the_case_ends_with_its_trips_recorded(nurse):
    writing, written, trips = Event(), Event(), []

    def record(trip):
        writing.set()
        trips.append((trip.instrument, written.wait(60)))

    nurse.begin_case("case", False, record)
    nurse.receive(STATUS, status_text(2, taken={"number": 1, "instrument": "Hook", "station": "right"}))
    until(writing.is_set)
    nurse.stop()
    assert nurse.relay.on(COMMAND)[-1]["action"] == "stop"
    written.set()
    nurse.end_case()
    assert trips == [("Hook", True)]


def test_an_error_of_its_own_stops_the_robot_and_ends_no_thread(nurse, monkeypatch, caplog):
    nurse.arm()
    with nurse.running():
        with monkeypatch.context() as broken:
            broken.setattr(Controller, "step", lambda *_: 1 / 0)
            until(lambda: nurse.relay.on(HEARTBEAT)[-1]["stopped"])
            nurse.take(cue(right=fetch("Hook")))
            assert not nurse.panel().armed and "ZeroDivisionError" in nurse.panel().doing
        stop = until(lambda: nurse.relay.on(COMMAND))[0]
        nurse.receive(STATUS, status_text(2, state="stopped", acks={stop["id"]: "accepted"}))
    assert stop["action"] == "stop" and "ZeroDivisionError" in caplog.text


def test_a_chatty_node_floods_no_log_and_hides_no_warning(nurse, caplog, monkeypatch):
    monkeypatch.setattr(announcer, "_QUIET_S", 1e9)
    caplog.set_level(logging.INFO)
    for number in range(200):
        nurse.receive(f"/topic{number}", "{}")
        request(nurse, "disarm")
    nurse.arm()
    nurse.receive(STATUS, status_text(2, state="stopped"))
    assert len(caplog.records) < 50 and "halted by itself" in caplog.text


def test_a_broken_relay_keeps_nothing_from_the_others(nurse, caplog):
    nurse.relay.detach()
    nurse.attach(lambda topic, text: 1 / 0)
    relay = Relay(nurse)
    nurse.stop()
    assert [each["action"] for each in relay.on(COMMAND)] == ["stop"]
    assert nurse.relay.on(COMMAND) == [] and "Could not publish" in caplog.text


def test_with_no_robot_it_says_so_and_cues_and_heartbeats_go_on(caplog):
    with open_nurse(PROCEDURE, STATIONS, ros=False) as nurse:
        relay = Relay(nurse)
        nurse.begin_case("case", False, print)
        nurse.take(cue(7.0, right=fetch("Hook")))
        until(lambda: "No robot is listening" in caplog.text and len(relay.on(HEARTBEAT)) > 2)
        assert not nurse.panel().listening and nurse.panel().doing.startswith("No robot is listening.")
    assert [(each["case_id"], each["time_s"]) for each in relay.on(CUE)] == [("case", 7.0)]
    assert relay.on(COMMAND) == []


def test_closing_over_a_robot_that_does_not_answer_stops_it():
    with open_nurse(PROCEDURE, STATIONS, ros=False) as nurse:
        relay = Relay(nurse)
        nurse.begin_case("case", False, print)
        nurse.receive(STATUS, status_text())
        nurse.arm()
        nurse.ask("right", "Hook")
    assert (relay.on(HEARTBEAT)[-1]["stopped"], relay.on(HEARTBEAT)[-1]["case_id"]) == (True, None)


@pytest.mark.parametrize("speed", [300, math.inf])
def test_the_simulated_robot_serves_a_simulated_case_at_any_speed(speed):
    model, operation, trips = surgicue.load(MODEL_PATH), SimulatedOperation(1, (192, 144)), []
    with open_nurse(
        model.procedure, model.manifest.stations, ros=False, simulated=True, speed=speed
    ) as nurse:
        nurse.begin_case("case", True, trips.append)
        nurse.arm(despite_replay=True)
        for each in model.tracker().follow(operation.frames(1)):
            nurse.take(each)
        assert nurse.panel().simulated and nurse.panel().armed
    tracks = operation.script.timeline.tracks
    handed = [each for each in trips if each.outcome == "handed_over"]
    assert len(handed) >= 6
    for trip in handed:
        stays = tracks[f"station:{trip.station}"].intervals
        assert any(stay.label == trip.instrument and abs(stay.start_s - trip.time_s) < 4 for stay in stays)


def test_a_carried_on_case_times_a_handover_before_its_first_cue(nurse):
    trips = []
    nurse.begin_case("case", False, trips.append, elapsed_s=1800)
    nurse.receive(
        STATUS, status_text(seq=2, clock_s=2, taken={"number": 1, "station": "right", "instrument": "Hook"})
    )
    nurse.end_case()
    assert [(each.instrument, each.time_s >= 1800) for each in trips] == [("Hook", True)]


def test_it_notices_by_itself_that_cues_have_stopped():
    with open_nurse(PROCEDURE, STATIONS, ros=False, simulated=True, speed=100) as nurse:
        nurse.begin_case("case", False, print)
        nurse.arm()
        nurse.take(cue())
        assert until(lambda: nurse.panel().doing == "Waiting: the cues are stale.")


def test_a_bag_holds_what_passed_and_is_on_disk_before_it_closes(tmp_path):
    def rows():
        with closing(sqlite3.connect(tmp_path / "my bag/my bag.db3")) as database:
            return database.execute("select count(*) from messages").fetchone()[0]

    with open_nurse(PROCEDURE, STATIONS, ros=False, simulated=True, bag=tmp_path / "my bag") as nurse:
        relay = Relay(nurse)
        nurse.begin_case("case", False, print)
        nurse.arm()
        nurse.take(cue(right=fetch("Hook")))
        nurse.receive(REQUEST, "nonsense")
        request(nurse, "stop")
        until(rows)
    with AnyReader([tmp_path / "my bag"]) as bag:
        kept = [
            (at.topic, json.loads(bag.deserialize(data, at.msgtype).data)) for at, _, data in bag.messages()
        ]
    assert kept == [each for each in relay.messages if each[0] != HEARTBEAT]
    assert [(topic, each.get("action")) for topic, each in kept] == [
        (CUE, None),
        (COMMAND, "stage"),
        (COMMAND, "stop"),
    ]


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "exists"), ("no/bag", "does not exist"), ("a#b", "cannot have")]
)
def test_a_bag_that_cannot_be_written_is_refused_at_the_start(tmp_path, name, cause):
    with (
        pytest.raises(SurgicueError, match=cause),
        open_nurse(PROCEDURE, STATIONS, ros=False, bag=tmp_path / name),
    ):
        pass


def test_a_stalled_disk_makes_the_bag_drop_messages_and_say_so(tmp_path, monkeypatch, caplog):
    freed, written = Event(), []
    monkeypatch.setattr(bag_module, "_MOST_WAITING", 5)
    monkeypatch.setattr(bag_module._Bag, "write", lambda *_: written.append(freed.wait(60)))
    with bag_module.recording(tmp_path / "bag") as record:
        for _ in range(50):
            record(STATUS, "{}")
        freed.set()
    assert len(written) == 5 and caplog.text.count("will be incomplete") == 1


def test_a_mistake_at_the_start_leaves_no_bag_in_the_way(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "999")
    opening = open_nurse(PROCEDURE, STATIONS, ros=True, bag=tmp_path / "bag")
    with pytest.raises(SurgicueError, match="ROS_DOMAIN_ID"), opening:
        pass
    assert list(tmp_path.iterdir()) == []
