"""The controller at work: on a real clock, between threads, and speaking in topics."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.nurse import HandoverRecord, NursePanel, Send
from surgicue.domain.procedure import Procedure
from surgicue.robot import messages
from surgicue.robot.announcer import Announcer
from surgicue.robot.controller import Controller, Event
from surgicue.robot.link import LIFETIME_S, Settled
from surgicue.robot.messages import Command, Heartbeat, Request
from surgicue.robot.panel import heartbeat_of, panel_of
from surgicue.robot.stand_in import StandIn

_TICK_S = 0.05
_HEARTBEAT_S = 0.25
_TIDY_S = 5.0


class RobotNurse:
    """A `Nurse`, while inside `running`. It calls every `send` with its lock held."""

    def __init__(
        self,
        procedure: Procedure,
        stations: Sequence[str],
        *,
        simulated: bool = False,
        speed: float = 1.0,
        overhear: Send | None = None,
    ) -> None:
        """`overhear` is given each incoming message that is well formed."""
        self._lock = threading.RLock()
        self._controller = Controller(procedure, stations, secrets.token_hex(6))
        self._announcer = Announcer(by_topic=not simulated)
        self._overhear = overhear
        self._relays: dict[object, Send] = {}
        self._record: Callable[[HandoverRecord], None] | None = None
        # A slow disk must never hold the lock that a stop needs.
        self._recorder = ThreadPoolExecutor(1, "surgicue-trips")
        self._beat: Heartbeat | None = None
        self._beat_s = 0.0
        self._stand_in: StandIn | None = None
        if simulated:
            name = f"simulated-{secrets.token_hex(4)}"
            self._stand_in = StandIn(self._controller, self._emit, name, 1 / procedure.rate_hz, speed)
        self._panel = panel_of(self._controller, self._now_s(), simulated)

    @contextmanager
    def running(self) -> Iterator[None]:
        """On leaving, the arm has a few seconds to put back what it holds. If it has not, it is stopped."""
        done = threading.Event()

        def tick() -> None:
            while not done.wait(_TICK_S):
                with self._turn():
                    pass

        ticker = threading.Thread(target=tick, name="surgicue-nurse", daemon=True)
        ticker.start()
        try:
            yield
        finally:
            try:
                self.end_case()
                self._wait_for_rest(_TIDY_S)
            finally:
                if not (self._stand_in or self._controller.at_rest):
                    self.stop()
                    self._wait_for_rest(LIFETIME_S)
                done.set()
                ticker.join()
                self._announcer.finish()

    def begin_case(
        self, case_id: str, replayed: bool, record: Callable[[HandoverRecord], None], elapsed_s: float = 0.0
    ) -> None:
        self.end_case()
        with self._turn():
            self._controller.begin_case(case_id, replayed)
            if elapsed_s:
                self._controller.planner.set_time(elapsed_s, self._now_s())
            self._record = record
            if self._stand_in:
                self._stand_in.new_case()

    def end_case(self) -> None:
        with self._lock:
            with self._turn():
                self._controller.end_case()
            self._record = None
        self._recorder.submit(lambda: None).result()

    def take(self, cue: Cue, age_s: float = 0.0) -> None:
        with self._turn():
            self._publish(messages.CUE, messages.cue_text(cue, self._controller.case_id))
            if self._stand_in:
                self._stand_in.take(cue, time.monotonic())
            self._controller.take(cue, self._now_s(), age_s)

    def arm(self, despite_replay: bool = False, code: str | None = None) -> None:
        with self._turn():
            self._controller.arm(self._now_s(), despite_replay, code)

    def disarm(self) -> None:
        with self._turn():
            self._controller.disarm()

    def stop(self) -> None:
        with self._turn():
            self._controller.stop()

    def ask(self, station: str, instrument: str) -> None:
        with self._turn():
            self._controller.ask(station, instrument, self._now_s())

    def panel(self) -> NursePanel:
        return self._panel

    def attach(self, send: Send) -> Callable[[], None]:
        # The table is replaced and never changed, so that a relay may detach while it is being sent to.
        key = object()
        with self._lock:
            self._relays = {**self._relays, key: send}

        def detach() -> None:
            with self._lock:
                self._relays = {other: each for other, each in self._relays.items() if other is not key}

        return detach

    def receive(self, topic: str, text: str) -> None:
        with self._turn():
            try:
                if topic == messages.REQUEST:
                    self._grant(messages.read_request(text))
                elif topic != messages.STATUS:
                    raise SurgicueError(f"the topics to publish on are {' and '.join(messages.INCOMING)}")
                elif self._stand_in:
                    raise SurgicueError("the robot is simulated")
                else:
                    self._controller.hear(messages.read_status(text), self._now_s())
            except SurgicueError as error:
                self._announcer.ignored(topic, error)
            else:
                if self._overhear:
                    self._overhear(topic, text)

    def _grant(self, request: Request) -> None:
        controller = self._controller
        if request.action == "stop":
            controller.stop()
        elif request.action == "disarm":
            controller.disarm()
        elif request.action == "ask":
            if request.station is None or request.instrument is None:
                raise SurgicueError("a request to ask needs a station and an instrument")
            controller.ask(request.station, request.instrument, self._now_s())
        elif request.arm_code is None:
            raise SurgicueError("a request to arm needs the arm_code of the latest heartbeat")
        elif not controller.armed:
            controller.arm(self._now_s(), request.despite_replay, request.arm_code)

    def _now_s(self) -> float:
        return self._stand_in.now_s if self._stand_in else time.monotonic()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Whatever the controller is told in here, it acts on at once."""
        with self._lock, self._failing_safe():
            if self._stand_in:
                self._stand_in.catch_up(time.monotonic())
            yield
            if self._stand_in:
                self._stand_in.exchange()
            events = [] if self._stand_in else self._controller.step(self._now_s())
            # First, so that a robot hears the end of a stop before the command to resume.
            self._send_heartbeat()
            for event in events:
                self._emit(event)
            self._panel = panel_of(self._controller, self._now_s(), self._stand_in is not None)

    @contextmanager
    def _failing_safe(self) -> Iterator[None]:
        """An error of our own must not end a thread, or the tracking, and leave the robot armed."""
        try:
            yield
        except SurgicueError:
            raise
        except Exception as error:
            self._controller.stop()
            doing = f"Stopped by an error in Surgicue: {error!r}."
            self._panel = replace(self._panel, armed=False, stopped=True, doing=doing)
            self._announcer.warn(doing)
            with self._survived("send a heartbeat"):
                self._send_heartbeat()

    def _send_heartbeat(self) -> None:
        beat, real_s = heartbeat_of(self._controller, self._now_s()), time.monotonic()
        if real_s - self._beat_s >= _HEARTBEAT_S or replace(beat, doing="") != self._beat:
            self._beat, self._beat_s = replace(beat, doing=""), real_s
            self._publish(messages.HEARTBEAT, messages.text_of(beat))
            self._announcer.changed(beat)

    def _emit(self, event: Event) -> None:
        if isinstance(event, Command):
            self._publish(messages.COMMAND, messages.text_of(event))
        elif isinstance(event, Settled):
            self._announcer.settled(event)
        elif not isinstance(event, HandoverRecord):
            self._announcer.warn(event.text)
        elif self._record:
            self._recorder.submit(self._survived("record a handover")(self._record), event)

    def _publish(self, topic: str, text: str) -> None:
        for send in self._relays.values():
            with self._survived(f"publish on {topic}"):
                send(topic, text)

    @contextmanager
    def _survived(self, doing: str) -> Iterator[None]:
        """A full disk or a dead relay must not keep a stop from the other relays."""
        try:
            yield
        except Exception as error:
            self._announcer.warn(f"Could not {doing}: {error}")

    def _wait_for_rest(self, seconds: float) -> None:
        until_s = time.monotonic() + (0 if self._stand_in else seconds)
        while self._panel.listening and not self._controller.at_rest and time.monotonic() < until_s:
            time.sleep(_TICK_S)
