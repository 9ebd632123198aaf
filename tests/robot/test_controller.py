from dataclasses import replace

import pytest
from robot_parts import PROCEDURE, STATIONS, cue, fetch, likely

from surgicue.domain.errors import SurgicueError
from surgicue.domain.nurse import HandoverRecord
from surgicue.live.correction import Correction
from surgicue.robot import simulated
from surgicue.robot.controller import Controller, Notice
from surgicue.robot.link import Settled
from surgicue.robot.messages import Command, Taken
from surgicue.robot.panel import panel_of
from surgicue.robot.rehearsal import Rehearsal
from surgicue.robot.simulated import ArmTimes, SimulatedRobot


class Bench:
    def __init__(self, armed=True, replayed=False, times=None):
        self.controller, self.events = Controller(PROCEDURE, STATIONS, "session"), []
        self.rehearsal = Rehearsal(self.controller, self.events.append, times=times)
        self.robot = self.rehearsal.robot
        self.controller.begin_case("case", replayed)
        if armed:
            self.controller.arm(0)

    @property
    def now_s(self):
        return self.rehearsal.now_s

    def run(self, seconds, **said):
        """With the same cue each second, or with none."""
        for _ in range(seconds):
            if said:
                self.controller.take(cue(self.now_s, **said), self.now_s)
            self.rehearsal.exchange()
            self.rehearsal.advance(self.now_s + 1)
        self.rehearsal.exchange()

    def ask(self, station, instrument):
        self.controller.ask(station, instrument, self.now_s)

    def give(self, station, instrument, **said):
        self.ask(station, instrument)
        self.run(5, **said)
        self.rehearsal.hand_over()
        self.run(0)

    def of(self, kind):
        return [each for each in self.events if isinstance(each, kind)]

    @property
    def orders(self):
        return [f"{each.order.action} {each.order.instrument or ''}".strip() for each in self.of(Command)]

    @property
    def trips(self):
        return [(each.instrument, each.outcome) for each in self.of(HandoverRecord)]

    @property
    def doing(self):
        return panel_of(self.controller, self.now_s, True).doing


def test_it_stages_early_offers_on_fetch_and_records_the_handover():
    bench = Bench()
    bench.run(6, right=likely("Clipper"))
    assert (bench.orders, bench.doing) == (["stage Clipper"], "Holding the Clipper ready for right.")
    bench.run(1, right=fetch("Clipper"))
    bench.rehearsal.hand_over()
    bench.run(1)
    assert bench.orders == ["stage Clipper", "offer Clipper"]
    assert bench.of(HandoverRecord) == [HandoverRecord(6.0, "right", "Clipper", "handed_over")]
    assert [(each.id, each.case_id) for each in bench.of(Command)] == [
        ("session-1", "case"),
        ("session-2", "case"),
    ]


@pytest.mark.parametrize(
    "said",
    [
        {"right": likely("Clipper", confidence=0.4)},
        {"right": likely("Clipper", confidence=0.45, due=0.01)},
        {"right": likely("Clipper", due=0.001)},
        {"right": likely("Clipper", 0.7), "left": likely("Grasper", 0.7)},
        {"right": fetch("Clipper"), "view": "dark"},
        {"right": fetch("Clipper"), "view": "frozen"},
        {"right": fetch("Clipper"), "view": "foreign"},
        {"right": fetch("Clipper"), "held": True},
        {"right": fetch("Clipper"), "corrected": True},
        {"right": fetch("Clipper"), "seen": ["Clipper"]},
        {"right": fetch("Grasper")},
        {"elsewhere": fetch("Clipper")},
    ],
)
def test_nothing_is_fetched_on_a_poor_guess_a_bad_view_an_old_frame_or_for_what_is_in_use(said):
    bench = Bench()
    bench.run(6, **said)
    assert bench.orders == []


def test_disarmed_it_only_says_what_it_would_do():
    bench = Bench(armed=False)
    bench.run(6, right=fetch("Clipper"))
    assert (bench.orders, bench.doing) == ([], "Disarmed. It would offer the Clipper for right.")
    with pytest.raises(SurgicueError, match="not armed"):
        bench.ask("right", "Hook")


def test_a_replay_is_armed_only_on_purpose_and_a_new_case_disarms():
    bench = Bench(armed=False, replayed=True)
    with pytest.raises(SurgicueError, match="replay"):
        bench.controller.arm(0)
    bench.controller.arm(0, despite_replay=True)
    bench.run(5, right=likely("Hook"))
    bench.controller.begin_case("another", False)
    bench.run(9, right=fetch("Clipper"))
    assert (bench.orders, bench.trips) == (["stage Hook", "put_back Hook"], [("Hook", "cancelled")])
    bench.controller.end_case()
    with pytest.raises(SurgicueError, match="No case"):
        bench.controller.arm(bench.now_s)


def test_what_is_not_on_the_tray_is_never_asked_for():
    bench = Bench()
    bench.robot.missing.add("Clipper")
    bench.run(1)
    bench.run(3, right=fetch("Clipper"))
    assert (bench.orders, bench.doing) == ([], "Waiting: the Clipper is not on the tray.")
    with pytest.raises(SurgicueError, match="not on the tray"):
        bench.ask("right", "clip applier")


def test_a_near_tie_costs_no_trip_but_a_clear_change_of_mind_does():
    bench = Bench()
    bench.run(5, right=likely("Clipper"))
    bench.run(9, right=likely("Hook", 0.45))
    bench.run(1, right=likely("Clipper"))
    bench.run(1, right=likely("Hook"))
    assert bench.orders == ["stage Clipper"]
    bench.run(9, right=likely("Hook"))
    assert bench.orders == ["stage Clipper", "put_back Clipper", "stage Hook"]
    assert bench.trips == [("Clipper", "put_back")]


@pytest.mark.parametrize(
    "then", [{"right": likely("Clipper")}, {"right": fetch("Clipper"), "view": "dark"}, {}]
)
def test_an_offer_is_withdrawn_when_the_fetch_the_view_or_the_cues_go(then):
    bench = Bench()
    bench.run(5, right=fetch("Clipper"))
    bench.run(5, **then)
    assert bench.orders == ["stage Clipper", "offer Clipper", "withdraw Clipper"]


def test_a_correction_withdraws_an_offer_at_once_and_leaves_only_the_surgeons_requests():
    bench = Bench()
    bench.run(5, right=fetch("Clipper"))
    bench.controller.take(Correction("Other", "Only").applied(cue(right=fetch("Clipper"))), bench.now_s)
    bench.run(0)
    assert bench.orders == ["stage Clipper", "offer Clipper", "withdraw Clipper"]
    bench.ask("right", "Hook")
    bench.run(9, right=fetch("Clipper"), corrected=True)
    bench.rehearsal.hand_over()
    bench.run(1, left=fetch("Grasper"), corrected=True)
    assert bench.orders[3:] == ["put_back Clipper", "stage Hook", "offer Hook"]
    assert bench.doing == "Waiting: the phase is corrected by hand."


def test_a_cue_that_took_long_to_make_is_stale_when_it_comes():
    bench = Bench()
    bench.controller.take(cue(right=fetch("Clipper")), 0, age_s=3.1)
    bench.run(0)
    assert (bench.orders, bench.doing) == ([], "Waiting: the cues are stale.")


def test_a_request_outlasts_a_handover_that_crossed_it():
    bench = Bench()
    bench.run(5, right=fetch("Clipper"))
    bench.robot.hand_over()
    bench.ask("right", "Scissors")
    bench.run(6)
    assert (bench.robot.state, bench.robot.instrument) == ("offering", "Scissors")


def test_the_more_urgent_station_comes_first_and_keeps_the_arm():
    bench = Bench()
    bench.run(1, left=fetch("Grasper", due=0.5), right=fetch("Hook", due=0.9))
    bench.run(5, left=fetch("Grasper", due=1.0), right=fetch("Hook", due=0.6))
    bench.rehearsal.hand_over()
    bench.run(5, left=fetch("Grasper"), right=fetch("Hook"))
    assert bench.orders == ["stage Hook", "offer Hook", "stage Grasper", "offer Grasper"]


@pytest.mark.parametrize("view", ["ok", "dark"])
def test_the_surgeons_request_wins_over_the_model_and_the_view(view):
    bench = Bench()
    bench.run(1, right=fetch("Clipper"))
    bench.ask("right", "scissors")
    bench.run(7, right=fetch("Clipper"), view=view)
    assert bench.orders == ["stage Clipper", "cancel Clipper", "stage Scissors", "offer Scissors"]
    bench.rehearsal.hand_over()
    bench.run(9, right=fetch("Clipper"))
    # The model has not yet seen that the change is over.
    assert len(bench.orders) == 4
    assert [(each.outcome, each.asked) for each in bench.of(HandoverRecord)] == [
        ("cancelled", False),
        ("handed_over", True),
    ]
    bench.run(1, right=likely("Hook"), seen=["Scissors"])
    assert bench.orders[4:] == ["stage Hook"]


def test_a_request_that_nobody_takes_up_lapses():
    bench = Bench()
    bench.ask("left", "Grasper")
    bench.run(40)
    assert bench.orders == ["stage Grasper", "offer Grasper", "withdraw Grasper"]
    assert "lapsed" in bench.of(Notice)[0].text


def test_a_spare_of_what_the_station_was_given_is_not_fetched():
    bench = Bench()
    bench.run(5, right=fetch("Irrigator"))
    bench.rehearsal.hand_over()
    bench.run(40, right=fetch("Irrigator"))
    assert "Irrigator" in bench.robot.tray
    assert bench.orders == ["stage Irrigator", "offer Irrigator"]


def test_a_stop_holds_until_a_person_arms_again():
    bench = Bench()
    bench.run(1, right=fetch("Clipper"))
    bench.controller.stop()
    bench.run(9, right=fetch("Clipper"))
    assert (bench.orders, bench.robot.state) == (["stage Clipper", "stop"], "stopped")
    bench.controller.arm(bench.now_s)
    bench.run(1, right=fetch("Clipper"))
    assert bench.orders[2:] == ["resume", "offer Clipper"]


def test_a_robot_that_stops_itself_never_starts_again_by_itself():
    bench = Bench()
    bench.robot.halt()
    bench.robot.jammed = True
    bench.run(2, right=fetch("Clipper", confidence=0))
    assert (bench.controller.armed, bench.controller.stopped) == (False, True)
    bench.controller.arm(bench.now_s)
    bench.run(1)
    bench.robot.jammed = False
    bench.run(9, right=fetch("Clipper"))
    assert (bench.orders.count("resume"), bench.robot.state) == (1, "stopped")


def test_an_arm_that_never_arrives_is_stopped():
    bench = Bench(times=ArmTimes(pick_s=1000))
    bench.run(35, right=likely("Hook"))
    assert bench.orders == ["stage Hook", "stop"]


def test_a_stuck_arm_is_stopped_although_it_goes_on_refusing(monkeypatch):
    bench = Bench(times=ArmTimes(pick_s=1000))
    bench.run(1, right=likely("Hook"))
    monkeypatch.setitem(simulated._OBEYED_IN, "cancel", ())
    bench.controller.disarm()
    bench.run(35)
    assert (bench.orders[-2:], bench.robot.state) == (["cancel Hook", "stop"], "stopped")


def test_a_failed_pick_up_is_recorded_and_tried_again():
    bench = Bench()
    bench.run(2, right=likely("Hook"))
    bench.robot.lose_grip()
    bench.run(3, right=likely("Hook"))
    assert (bench.orders, bench.trips) == (["stage Hook", "stage Hook"], [("Hook", "failed")])


def test_the_record_is_of_what_was_really_taken():
    bench = Bench()
    bench.run(5, right=likely("Hook"))
    for taken in (Taken(1, "Scissors", "right"), Taken(2, "Spoon", "right")):
        bench.controller.hear(replace(bench.robot.status(), taken=taken), bench.now_s)
    bench.rehearsal.exchange()
    assert bench.trips == [("Scissors", "handed_over")]
    assert "'Spoon'" in bench.of(Notice)[0].text


def test_an_instrument_that_is_not_the_stations_own_is_recorded_too():
    bench = Bench()
    bench.run(1)
    bench.controller.hear(replace(bench.robot.status(), taken=Taken(1, "Grasper", "right")), bench.now_s)
    bench.run(0)
    assert bench.trips == [("Grasper", "handed_over")]


def test_an_arm_that_finds_another_instrument_in_its_grip_is_stopped():
    bench = Bench()
    bench.run(5, right=likely("Hook"))
    bench.robot.instrument = "Clipper"
    bench.run(20, right=likely("Hook"))
    assert bench.orders == ["stage Hook", "stop"]


def test_an_offer_lasts_while_it_is_wanted_but_an_arm_that_will_not_leave_it_is_stopped(monkeypatch):
    bench = Bench()
    bench.run(60, right=fetch("Hook"))
    assert bench.robot.state == "offering"
    monkeypatch.setitem(simulated._OBEYED_IN, "withdraw", ())
    bench.run(25, right=fetch("Hook"), view="dark")
    assert bench.robot.state == "offering"
    bench.run(10, right=fetch("Hook"), view="dark")
    assert bench.robot.state == "stopped"


def test_another_stations_instrument_in_view_does_not_end_the_pause_after_a_handover():
    bench = Bench()
    bench.give("right", "Irrigator", seen=["Irrigator"])
    bench.run(9, right=fetch("Clipper"), seen=["Irrigator"])
    assert bench.orders == ["stage Irrigator", "offer Irrigator"]


def test_one_stations_instrument_coming_back_leaves_the_others_in_use():
    bench = Bench()
    for station, instrument in (("left", "Irrigator"), ("right", "Irrigator"), ("right", "Hook")):
        bench.give(station, instrument)
    bench.run(40, left=fetch("Irrigator"))
    assert "Irrigator" in bench.robot.tray and bench.orders[-1] == "offer Hook"


def test_a_handover_while_the_camera_is_out_has_its_own_time():
    bench = Bench()
    bench.run(10, view="ok")
    bench.run(60)
    bench.give("right", "Hook")
    assert [each.time_s for each in bench.of(HandoverRecord)] == [75]


def test_a_handover_that_crosses_the_end_of_a_case_stays_out_of_the_next():
    bench = Bench()
    bench.run(5, right=fetch("Hook"))
    bench.controller.begin_case("next", False)
    bench.robot.hand_over()
    bench.run(1)
    assert bench.trips == [("Hook", "cancelled")]
    assert "after its case had ended" in bench.of(Notice)[0].text


@pytest.fixture
def sent():
    """A controller whose first command has gone out, to a robot whose clock is far from its own."""
    controller, robot = Controller(PROCEDURE, STATIONS, "s"), SimulatedRobot(STATIONS, ArmTimes(), "first")
    robot.advance(5000)
    controller.begin_case("case", False)
    with pytest.raises(SurgicueError, match="No robot"):
        controller.arm(0)
    controller.hear(robot.status(), 0)
    controller.arm(0)
    controller.take(cue(right=fetch("Hook")), 0)
    [command] = controller.step(0)
    return controller, robot, command


def test_a_command_is_repeated_until_the_robots_own_clock_shows_it_expired(sent):
    controller, robot, command = sent
    assert (command.robot, command.expires_s) == ("first", 5002)
    assert (controller.step(0.1), controller.step(0.3)) == ([], [command])
    robot.advance(5002.1)
    assert not robot.receive(command)
    controller.hear(robot.status(), 0.4)
    settled, trip, again = controller.step(0.4)
    assert (settled, trip.outcome) == (Settled(command, "expired"), "expired")
    assert (again.order, again.id) == (command.order, "s-2")


def test_a_silent_robot_is_sent_nothing_and_its_command_is_reported_once(sent):
    controller, _, command = sent
    events = []
    for now_s in range(2, 9):
        controller.take(cue(right=fetch("Hook")), now_s)
        events += controller.step(now_s)
    assert events == [Settled(command, "expired")]
    assert panel_of(controller, 8, False).doing == "No robot is listening. It would offer the Hook for right."


def test_a_robot_that_comes_back_after_a_long_silence_does_not_move(sent):
    controller, robot, _ = sent
    controller.step(11)
    assert controller.stopped
    robot.advance(5011)
    controller.hear(robot.status(), 11)
    controller.take(cue(right=fetch("Hook")), 11)
    assert [each.order.action for each in controller.step(11) if isinstance(each, Command)] == ["stop"]


@pytest.mark.parametrize("fault", [{"seq": 1}, {"clock_s": 0.0}, {"clock_s": 5000.0}])
def test_a_robot_whose_count_or_clock_does_not_rise_is_not_listening_and_the_cause_is_told(sent, fault):
    controller, robot, _ = sent
    for now_s in (1, 2):
        robot.advance(5000 + now_s)
        controller.hear(replace(robot.status(), **fault), now_s)
    [told] = controller.step(2)
    assert "does not rise" in told.text and not controller.link.listening(2)


@pytest.mark.parametrize("answer", ["accepted", "refused"])
def test_a_robot_that_answers_without_obeying_gets_four_commands_a_second(sent, answer):
    controller, robot, _ = sent
    controller.stop()
    ids = []
    for now_s in (step / 100 for step in range(100)):
        ids += [each.id for each in controller.step(now_s) if isinstance(each, Command)]
        controller.hear(replace(robot.status(), clock_s=5000 + now_s, acks={ids[-1]: answer}), now_s)
    assert len(set(ids)) == 4


@pytest.mark.parametrize("astray", [{"station": "left"}, {"station": None}, {"instrument": "Scissors"}])
def test_an_arm_that_does_other_than_it_accepted_is_stopped(sent, astray):
    controller, robot, stage = sent
    robot.receive(stage)
    robot.hear_heartbeat(False, 5004)
    robot.advance(5004)
    controller.hear(robot.status(), 1)
    robot.receive(controller.step(1)[-1])
    assert robot.state == "offering"
    controller.hear(replace(robot.status(), **astray), 1)
    assert controller.step(1)[-1].order.action == "stop"


def test_a_restarted_robot_takes_over_only_after_a_silence_and_is_disarmed(sent):
    controller, _, command = sent
    second = SimulatedRobot(STATIONS, ArmTimes(), "second")
    assert not second.receive(command)
    controller.hear(second.status(), 0.1)
    assert (controller.armed, controller.link.status.robot) == (True, "first")
    controller.hear(second.status(), 1.6)
    assert (controller.armed, controller.link.status.robot) == (False, "second")
    assert Settled(command, "expired") in controller.step(1.6)


def test_an_arm_that_it_did_not_start_is_left_alone_until_armed(sent):
    _, robot, command = sent
    robot.receive(command)
    restarted = Controller(PROCEDURE, STATIONS, "t")
    restarted.begin_case("case", False)
    restarted.hear(robot.status(), 0)
    assert restarted.step(0) == []
