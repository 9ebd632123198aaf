"""The topics, and the JSON that each carries as the text of a `std_msgs/String`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.formats.cue_lines import cue_line

CUE, COMMAND, HEARTBEAT = OUTGOING = "/surgicue/cue", "/surgicue/command", "/surgicue/heartbeat"
STATUS, REQUEST = INCOMING = "/surgicue/status", "/surgicue/request"

MAX_CHARACTERS = 65_536

Action = Literal["stage", "offer", "withdraw", "put_back", "cancel", "stop", "resume"]
State = Literal["idle", "picking", "staged", "offering", "returning", "stopped"]
Answer = Literal["accepted", "refused"]
Name = Annotated[str, Field(min_length=1, max_length=200)]


@dataclass(frozen=True, slots=True)
class Order:
    action: Action
    instrument: str | None = None
    station: str | None = None
    asked: bool = False
    """The surgeon asked for it, rather than the model."""


@dataclass(frozen=True, slots=True)
class Command:
    id: str
    case_id: str
    robot: str
    expires_s: float
    """On the clock of that robot, so that no two clocks need agree."""
    order: Order


@dataclass(frozen=True, slots=True)
class Heartbeat:
    case_id: str | None
    armed: bool
    stopped: bool
    replayed: bool
    listening: bool
    arm_code: str
    """A request to arm must quote it. It changes at each disarming, so that an old request arms nothing."""
    doing: str
    stations: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Taken:
    """The latest handover."""

    number: int
    instrument: Name
    station: Name


@dataclass(frozen=True, slots=True)
class Status:
    """Each tells everything, so that any number of them may be lost."""

    robot: Name
    """Made anew each time that the robot starts."""
    seq: int
    clock_s: Annotated[float, Field(ge=0, lt=1e11)]
    state: State
    instrument: Name | None
    """In the gripper, or being picked up."""
    station: Name | None
    tray: tuple[Name, ...]
    acks: Mapping[str, Answer]
    taken: Taken | None


@dataclass(frozen=True, slots=True)
class Request:
    """From a person."""

    action: Literal["arm", "disarm", "stop", "ask"]
    station: Name | None = None
    instrument: Name | None = None
    arm_code: Name | None = None
    despite_replay: bool = False


@dataclass(frozen=True, slots=True)
class _Gist:
    action: str


_STATUS, _REQUEST, _GIST = TypeAdapter(Status), TypeAdapter(Request), TypeAdapter(_Gist)


def cue_text(cue: Cue, case_id: str) -> str:
    return f'{{"case_id": {json.dumps(case_id)}, {cue_line(cue)[1:]}'


def text_of(message: Command | Heartbeat | Status) -> str:
    fields = asdict(message)
    order = fields.pop("order", {})
    return json.dumps(fields | order, allow_nan=False)


def read_status(text: str) -> Status:
    status = _read(_STATUS, text)
    if status.state != "stopped" and (status.state == "idle") != (status.instrument is None):
        raise SurgicueError("instrument must be null while the arm is idle, and named while it is busy")
    return status


def read_request(text: str) -> Request:
    """No other field can spoil a request that makes the arm safe."""
    match _read(_GIST, text).action:
        case "stop" | "disarm" as action:
            return Request(action)
    return _read(_REQUEST, text)


def _read[Message](parser: TypeAdapter[Message], text: str) -> Message:
    if len(text) > MAX_CHARACTERS:
        raise SurgicueError(f"it has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    try:
        return parser.validate_json(text, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "the message"
        raise SurgicueError(f"{field[:80]!a}: {fault['msg']}") from None
