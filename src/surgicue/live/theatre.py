"""A day in one theatre: a camera, a model, and one case after another."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event, RLock
from time import monotonic
from typing import Any, Literal

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.nurse import Nurse
from surgicue.domain.timeline import MAX_CASE_S
from surgicue.live.case import LiveCase
from surgicue.live.case_folder import CaseFacts, CaseFolder
from surgicue.live.feed import Arrival, Feed
from surgicue.runtime.model import Model

State = Literal["waiting", "following", "asking"]

_LOOK_EVERY_S = 0.1
_LONGEST_CASE_S = MAX_CASE_S - 3600
_log = logging.getLogger("surgicue")


class WrongState(SurgicueError):
    """The request was made for a case, or a moment, that has passed."""


@dataclass(frozen=True)
class Said:
    case: str
    cue: Cue
    line: str
    frame_at_s: float | None
    """When its frame arrived, by the monotonic clock. None for a step that is only being caught up."""


@dataclass(frozen=True)
class Settings:
    cases: Path
    source_key: str
    """Tells one camera from another."""
    ask_after_s: float = 120.0
    can_ask: bool = True
    """If nobody can be asked, a long gap ends the case and starts another."""
    speed: float = 1.0
    threads: int = 1
    fetch_threshold: float | None = None


class Theatre:
    """`follow` runs on one thread. Everything else may be called from any other."""

    def __init__(self, model: Model, feed: Feed, settings: Settings, nurse: Nurse | None = None) -> None:
        self.model, self.feed, self.settings, self.nurse = model, feed, settings, nurse
        self.on_cue: list[Callable[[Said], None]] = []
        self.on_end: list[Callable[[CaseFolder], None]] = []
        self.state: State = "waiting"
        self.case: LiveCase | None = None
        self.ended: CaseFolder | None = None
        """The case before, until the next one starts."""
        self._lock, self._saving = RLock(), RLock()
        self._used = 0
        self._has_had_frames = self._has_said_trouble = False
        self._frame_trouble: str | None = None
        graphs = hashlib.sha256(model.graphs.perception + model.graphs.workflow).hexdigest()
        self._facts = CaseFacts(graphs, settings.source_key, feed.camera.replayed)

    def open(self) -> None:
        """Carry on with a case that was cut off, or start one."""
        with self._saving, self._lock:
            # A page that was waiting for the server may have started one already.
            if self.case is None:
                self._open()

    def _open(self) -> None:
        folder = (
            None if self._facts.replayed else CaseFolder.unfinished(self.settings.cases, self._facts.model)
        )
        if folder and folder.facts.source != self._facts.source and not self.settings.can_ask:
            # Its own server may be about to start again.
            folder.close()
            folder = None
        if folder is None:
            self.start_case()
            return
        self.case = self._case_in(folder)
        if folder.facts.source != self._facts.source or self.case.unseen_s > self.settings.ask_after_s:
            self._doubt()
        else:
            self._go_on(self.case)
        self.feed.start()

    def start_case(self, after: str | None = None) -> None:
        """`after` names the case that is asked about, if there is one. It ends."""
        with self._saving, self._lock:
            if self.state == "following":
                raise WrongState("A case is under way; end it first.")
            if self.case or after:
                self.end_case(after, shows_report=False)
            self.case, self.ended = self._case_in(CaseFolder.create(self.settings.cases, self._facts)), None
            self._go_on(self.case)
            self.feed.start()

    def carry_on(self, case_id: str | None = None) -> None:
        with self._lock:
            case = self.current(case_id)
            if self.state == "asking":
                case.folder.note(source=self._facts.source)
                case.mark_seen()
                self._go_on(case)

    def end_case(self, case_id: str | None = None, *, shows_report: bool = True) -> None:
        self.current(case_id)
        self._disarm()
        with self._saving, self._lock:
            folder = self.current(case_id).folder
            self._pause("waiting")
            folder.note(ended=True)
            folder.close()
            self.case, self.ended = None, folder if shows_report else None
            _log.info(f"The case has ended. It is in {folder.path}")
            for tell in self.on_end:
                tell(folder)

    def correct(self, phase: str | None, case_id: str | None = None) -> None:
        with self._lock:
            self.current(case_id).correct(phase)

    def current(self, case_id: str | None = None) -> LiveCase:
        if (case := self.case) is None or case_id not in (None, case.id):
            raise WrongState("That case has ended." if case_id else "No case is under way; start one.")
        return case

    def timeline(self) -> dict[str, Any]:
        with self._lock:
            phases = [asdict(each) for each in self.case.phases()] if self.case else []
            return {"case": self.case and self.case.id, "phases": phases}

    def status(self) -> dict[str, Any]:
        case, ended, camera = self.case, self.ended, self.feed.camera
        trouble = self.feed.trouble or self._frame_trouble
        return {
            "state": self.state,
            "case": case and case.id,
            "ended": ended and ended.id,
            "source": {"name": camera.name, "replayed": camera.replayed, "trouble": trouble},
            "storage_trouble": (folder := case.folder if case else ended) and folder.trouble,
            "robot": self.nurse and asdict(self.nurse.panel()),
        }

    def follow(self, stop: Event) -> None:
        """Until `stop` is set. The camera's failure is raised here."""
        frame: Arrival | None = None
        wait_s = 0.0
        while not stop.is_set():
            frame = self.feed.after(frame.number if frame else 0, wait_s) or frame
            if self.feed.failure:
                raise self.feed.failure
            wait_s = self._attend(frame)
            if self._is_over() or self._is_in_doubt():
                # Asked again, since a person may have acted first.
                with self._saving, self._lock:
                    if self._is_over():
                        self.end_case()
                    elif self._is_in_doubt():
                        self._doubt()

    def save(self) -> None:
        """What a restart needs. The disk can be slow, so this is not for the thread that follows."""
        with self._saving:
            if case := self.case:
                with self._lock:
                    state = case.snapshot()
                case.folder.save(state)
                if (trouble := case.folder.trouble) and not self._has_said_trouble:
                    _log.warning(trouble)
                self._has_said_trouble = bool(trouble)
            elif self.ended and self.ended.trouble:
                self.ended.save(None)

    def close(self) -> None:
        """A case on a camera stays open, so that a restarted server can carry on with it."""
        self._disarm()
        self.feed.close()
        with self._saving, self._lock:
            if self.case and (self._facts.replayed or not self.settings.can_ask):
                self.end_case()
            elif self.case:
                self._pause("asking")
                self.save()
                self.case.folder.close()

    def _attend(self, frame: Arrival | None) -> float:
        """Take the frame's step if it is due. Returns how long to wait for a newer frame."""
        with self._lock:
            case = self.case
            if frame is None or frame.number <= self._used or case is None or self.state != "following":
                return _LOOK_EVERY_S
            if self._is_in_doubt():
                return 0
            step, due_s = case.plan(frame)
            if (wait_s := due_s - monotonic()) > 0:
                return min(wait_s, _LOOK_EVERY_S)
            self._used = frame.number
            if not self._is_usable(frame):
                return _LOOK_EVERY_S
            for cue, line in (cues := case.take(frame, step)):
                is_present = cue is cues[-1][0]
                if self.nurse and is_present:
                    self.nurse.take(cue, monotonic() - frame.at_s)
                for tell in self.on_cue:
                    tell(Said(case.id, cue, line, frame.at_s if is_present else None))
            return _LOOK_EVERY_S

    def _is_usable(self, frame: Arrival) -> bool:
        """A bad first frame is a mistake in the command, such as a crop. A later one must end no case."""
        try:
            frame.pixels()
        except SurgicueError as error:
            if not self._has_had_frames:
                raise
            if self._frame_trouble is None:
                _log.warning(str(error))
            self._frame_trouble = str(error)
            return False
        self._has_had_frames, self._frame_trouble = True, None
        return True

    def _case_in(self, folder: CaseFolder) -> LiveCase:
        tracker = self.model.tracker(self.settings.threads, self.settings.fetch_threshold)
        return LiveCase(folder, tracker, self.model.procedure, self.settings.speed)

    def _go_on(self, case: LiveCase) -> None:
        # The frame that is waiting may be of the patient before.
        self._used = self.feed.newest.number if self.feed.newest else 0
        if self.nurse:
            self.nurse.begin_case(case.id, self._facts.replayed, case.record, case.elapsed_s)
        self.state = "following"
        _log.info(
            f"{'Carrying on with the' if case.latest else 'Following a new'} case in {case.folder.path}"
        )

    def _disarm(self) -> None:
        """Before any wait for the camera or the disk."""
        if self.nurse:
            self.nurse.disarm()

    def _pause(self, state: State) -> None:
        if self.nurse and self.state == "following":
            self.nurse.end_case()
        self.state = state

    def _is_over(self) -> bool:
        if (case := self.case) is None:
            return False
        if self.feed.has_ended and not self.feed.failure:
            return self.state != "following" or not self.feed.newest or self.feed.newest.number <= self._used
        return bool(case.latest and case.latest.time_s > _LONGEST_CASE_S)

    def _is_in_doubt(self) -> bool:
        case = self.case
        return case is not None and self.state == "following" and case.unseen_s > self.settings.ask_after_s

    def _doubt(self) -> None:
        self._pause("asking")
        if self.settings.can_ask:
            _log.warning("This may be another patient. No cues come until someone answers on the page.")
        else:
            self.start_case()
