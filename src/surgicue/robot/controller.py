"""The handover controller: a state machine with no I/O, for one arm that serves several stations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.nurse import HandoverRecord
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import station_track
from surgicue.robot.link import LOST_S, Link, Settled
from surgicue.robot.messages import Command, Order, Status, Taken
from surgicue.robot.orders import held_by, is_astray, next_order
from surgicue.robot.planner import Planner, Policy, Want
from surgicue.robot.trips import Trips

STUCK_S = 30.0
_PAUSE_AFTER_FAILURE_S = 1.0


@dataclass(frozen=True, slots=True)
class Notice:
    text: str


Event = Command | Settled | HandoverRecord | Notice


class Controller:
    """Tell it what happens, and then call `step`. `now_s` is any clock that never goes back."""

    def __init__(
        self, procedure: Procedure, stations: Sequence[str], session: str, policy: Policy | None = None
    ) -> None:
        """`session` must differ from run to run, since ids are made from it."""
        self.stations = {name: procedure.stations[name] for name in stations}
        self._procedure, self._session, self._policy = procedure, session, policy or Policy()
        self.link = Link(session)
        self.planner = Planner(self.stations, procedure.rate_hz, self._policy)
        self._trips = Trips()
        self._events: list[Event] = []
        self.case_id = ""
        self.in_case = self.replayed = self.armed = self.stopped = False
        self._disarmings = 0
        self._may_resume = False
        # After disarming it still puts back what it fetched, but never moves an arm that it did not start.
        self._in_charge = False
        self._paused_until_s = self._changed_s = 0.0
        self._agreed: str | None = None
        self._is_left_over = False

    @property
    def arm_code(self) -> str:
        return f"{self._session[:6]}-{self._disarmings}"

    @property
    def at_rest(self) -> bool:
        """Nothing that it set going is still under way."""
        return not (self._in_charge or self.link.waiting)

    def begin_case(self, case_id: str, replayed: bool) -> None:
        self.end_case()
        self.case_id, self.replayed, self.in_case = case_id, replayed, True

    def end_case(self) -> None:
        self.disarm()
        cancelled = self._trips.close(self.planner.case_s(), "cancelled")
        self._events += cancelled
        self._is_left_over |= bool(cancelled)
        self.in_case = False
        self.planner = Planner(self.stations, self._procedure.rate_hz, self._policy)

    def take(self, cue: Cue, now_s: float, age_s: float = 0.0) -> None:
        """`age_s` is that of the cue's frame."""
        if self.in_case:
            self.planner.take(cue, now_s, age_s)

    def arm(self, now_s: float, despite_replay: bool = False, code: str | None = None) -> None:
        if code not in (None, self.arm_code):
            raise SurgicueError("The robot has been stopped or disarmed since; check it, and arm it again.")
        if not self.in_case:
            raise SurgicueError("No case is under way; start one, and then arm the robot.")
        if self.replayed and not despite_replay:
            raise SurgicueError("This is a replay, not a live case; confirm that the robot should follow it.")
        if not (self.link.status and self.link.listening(now_s)):
            raise SurgicueError("No robot is listening; start it, and then arm it.")
        self.armed, self._in_charge, self.stopped, self._is_left_over = True, True, False, False
        self._may_resume = self.link.status.state == "stopped"
        self._changed_s = now_s

    def disarm(self) -> None:
        self.armed = self._may_resume = False
        self._disarmings += 1
        self.planner.forget_asks()

    def stop(self) -> None:
        self.disarm()
        self.stopped, self._in_charge = True, False

    def ask(self, station: str, instrument: str, now_s: float) -> None:
        if station not in self.stations:
            raise SurgicueError(f"There is no station {station!r}; name one of: {', '.join(self.stations)}.")
        instrument = self._procedure.resolve(station_track(station), instrument)
        if not self.link.listening(now_s):
            raise SurgicueError(f"No robot is listening; take the {instrument} by hand.")
        if not self.armed:
            raise SurgicueError("The robot is not armed; arm it, and then ask again.")
        if instrument not in self.available(now_s)[station]:
            raise SurgicueError(f"The {instrument} is not on the tray; put it there, and ask again.")
        self.planner.ask(station, instrument, now_s)

    def hear(self, status: Status, now_s: float) -> None:
        before = self.link.status
        if self.link.is_rival(status, now_s):
            self._events.append(
                Notice("Another robot is reporting, and is ignored while the first is heard.")
            )
            return
        if self.link.accept(status, now_s):
            answered = self.link.settle(status)
            for settled in answered:
                self._settle(settled, now_s)
            self._check_grip(status, [each.command.order for each in answered if each.result == "accepted"])
            if before and before.robot == status.robot:
                self._learn(before, status, now_s)
            elif before:
                self._events += self._trips.close(self.planner.case_s(now_s), "failed")
                self._events.append(Notice("The robot has restarted, and is disarmed."))
                self.disarm()
                self._in_charge = False
        if not self.link.listening(now_s):
            self._events.append(
                Notice("The robot's seq or clock_s does not rise; restart it under a new name.")
            )

    def step(self, now_s: float) -> list[Event]:
        """What to send, to record and to tell."""
        for settled in self.link.overdue(now_s):
            self._settle(settled, now_s)
        for instrument in self.planner.lapsed_asks(now_s):
            self._events.append(Notice(f"Nobody took the {instrument} in time, so the request has lapsed."))
        if self.link.status and self.link.listening(now_s):
            self._watch(self.link.status, now_s)
            order = self._order(self.link.status, now_s)
            if order and (command := self.link.send(order, self.case_id, now_s)):
                self._trips.sent(order)
                self._events.append(command)
        elif self._in_charge and self.link.is_lost(now_s):
            self._halt(f"The robot has been silent for {LOST_S:g} s")
        events, self._events = self._events, []
        return events

    def available(self, now_s: float) -> dict[str, tuple[str, ...]]:
        status = self.link.status if self.link.listening(now_s) else None
        at_hand = (*status.tray, status.instrument) if status else ()
        return {name: tuple(each for each in held if each in at_hand) for name, held in self.stations.items()}

    def want(self, now_s: float) -> Want | None:
        """Armed or not. Without a robot, it is what would be wanted from a full tray."""
        if self.link.status and self.link.listening(now_s):
            return self.planner.want(self.link.status.tray, held_by(self.link.status), now_s)
        return self.planner.want(self._procedure.instruments, None, now_s)

    def _check_grip(self, status: Status, accepted: Sequence[Order]) -> None:
        """An arm may find that it has the wrong instrument only once it has gripped it."""
        self._agreed = next((each.instrument for each in accepted if each.action == "stage"), self._agreed)
        is_other = self._agreed is not None and status.instrument not in (None, self._agreed)
        if is_other or any(is_astray(status, each) for each in accepted):
            self._halt("The robot has another instrument or station than it was told")
        if is_other or status.instrument is None:
            self._agreed = None

    def _wanted_order(self, status: Status, now_s: float) -> Order | None:
        return next_order(status, self.want(now_s) if self.armed else None)

    def _order(self, status: Status, now_s: float) -> Order | None:
        if status.state == "stopped":
            return Order("resume") if self._may_resume else None
        if self.stopped:
            return Order("stop")
        if not self._in_charge or now_s < self._paused_until_s:
            return None
        return self._wanted_order(status, now_s)

    def _settle(self, settled: Settled, now_s: float) -> None:
        self._events.append(settled)
        self._trips.settled(settled)
        if settled.command.order.action == "resume":
            # One try for each arming, or the arm would start by itself as soon as its fault was cleared.
            self._may_resume = False
        elif settled.result == "refused":
            self._paused_until_s = now_s + _PAUSE_AFTER_FAILURE_S

    def _learn(self, before: Status, status: Status, now_s: float) -> None:
        if status.state != before.state:
            self._changed_s = now_s
        if status.taken and status.taken != before.taken:
            self._hand_over(status.taken, now_s)
        if status.tray != before.tray:
            put_back = [before.instrument] if before.instrument else []
            self.planner.came_back(Counter(status.tray) - Counter([*before.tray, *put_back]))

    def _hand_over(self, taken: Taken, now_s: float) -> None:
        if taken.station not in self.stations or taken.instrument not in self._procedure.instruments:
            unknown = f"{taken.instrument!a} at {taken.station!a}"
            self._events.append(Notice(f"Ignored a handover that the procedure lacks: {unknown}."))
        elif self._is_left_over or not self.in_case:
            # The next patient's record must not get it.
            self._events.append(Notice(f"The {taken.instrument} was taken after its case had ended."))
        else:
            self.planner.handed_over(taken.station, taken.instrument, now_s)
            self._events.append(self._trips.taken(taken, self.planner.case_s(now_s)))

    def _watch(self, status: Status, now_s: float) -> None:
        if status.state != "stopped":
            self._may_resume = False
        if status.instrument is None and not self.link.waiting:
            for trip in self._trips.close(self.planner.case_s(now_s)):
                self._events.append(trip)
                if trip.outcome == "failed":
                    self._paused_until_s = now_s + _PAUSE_AFTER_FAILURE_S
            self._in_charge, self._is_left_over = self.armed, False
        if not self._in_charge:
            return
        # An offer may last as long as it is wanted. Only its withdrawal is timed.
        if status.state == "offering" and self._wanted_order(status, now_s) is None:
            self._changed_s = now_s
        if status.state == "stopped" and not self._may_resume:
            self._halt("The robot has halted by itself")
        elif status.state in ("picking", "offering", "returning") and now_s - self._changed_s > STUCK_S:
            self._halt(f"One move has taken {STUCK_S:g} s")

    def _halt(self, cause: str) -> None:
        self._events.append(Notice(f"{cause}, so it is stopped; check it, and arm it again."))
        self.stop()
