"""Where a live case meets a robotic scrub nurse. Neither side imports the other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from surgicue.domain.cue import Cue

Outcome = Literal["handed_over", "put_back", "cancelled", "expired", "failed"]
Send = Callable[[str, str], None]
"""Takes a topic's name and a message's text. It must not block."""


@dataclass(frozen=True, slots=True)
class HandoverRecord:
    """How one trip of the arm ended."""

    time_s: float
    """On the case's clock."""
    station: str
    instrument: str
    outcome: Outcome
    asked: bool = False
    """The surgeon asked for it, rather than the model."""


@dataclass(frozen=True, slots=True)
class NursePanel:
    """What a person should know about the robot now."""

    listening: bool
    """A robot has been heard from lately."""
    armed: bool
    stopped: bool
    simulated: bool
    doing: str
    """A short sentence: what the arm does, what it would do if it were armed, or why it waits."""
    holding: str | None = None
    station: str | None = None
    """The station that the present trip is for."""
    available: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What may be asked for at each station now."""
    arm_code: str = ""
    """It changes at each disarming."""


class Nurse(Protocol):
    """Any thread may call it. Only a case's start and end may wait. A refusal is a SurgicueError."""

    def begin_case(
        self, case_id: str, replayed: bool, record: Callable[[HandoverRecord], None], elapsed_s: float = 0.0
    ) -> None:
        """Also for a case that is carried on, which began `elapsed_s` ago. It disarms."""

    def end_case(self) -> None:
        """It disarms, and `record` is not called again."""

    def take(self, cue: Cue, age_s: float = 0.0) -> None:
        """`age_s` is that of the cue's frame."""

    def arm(self, despite_replay: bool = False, code: str | None = None) -> None:
        """With the `arm_code` that the person saw, a late request undoes no stop."""

    def disarm(self) -> None: ...

    def stop(self) -> None: ...

    def ask(self, station: str, instrument: str) -> None: ...

    def panel(self) -> NursePanel: ...

    def attach(self, send: Send) -> Callable[[], None]:
        """Copy every outgoing message to a relay, until the returned function is called."""

    def receive(self, topic: str, text: str) -> None:
        """A message from a relay. One that is malformed or unknown is logged and changes nothing."""
