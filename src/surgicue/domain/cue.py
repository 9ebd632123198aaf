"""What the tracker says at one step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

View = Literal["ok", "dark", "frozen", "foreign"]


@dataclass(frozen=True, slots=True)
class NextInstrument:
    instrument: str
    """The likeliest next instrument, whether or not it is time to fetch it."""
    confidence: float
    """The chance that `instrument` is the next one."""
    fetch: bool
    """The robot should move now."""
    due: float | None = None
    """The chance that the change is at hand, whichever instrument it brings."""


@dataclass(frozen=True, slots=True)
class Cue:
    """A field is None when the model was not trained for it."""

    time_s: float
    phase: str | None
    """None until the view has first been ok."""
    phase_confidence: float | None
    instruments: Mapping[str, float] | None = None
    actions: Mapping[str, float] | None = None
    next: Mapping[str, NextInstrument] | None = None
    seconds_until: Mapping[str, float] | None = None
    remaining_s: float | None = None
    held: bool = False
    """No new frame had come, so this step reused the one before."""
    view: View | None = None
    """While it is not ok, the phase is held and nothing is fetched."""

    def to_dict(self) -> dict[str, Any]:
        """The cue as plain JSON values, without what the model was not trained for."""
        fields: dict[str, Any] = {name: getattr(self, name) for name in ("time_s", "view", *self.__slots__)}
        if self.next is not None:
            fields["next"] = {station: _set_fields(each) for station, each in self.next.items()}
        fields["held"] = self.held or None
        return {
            name: value for name, value in fields.items() if value is not None or name.startswith("phase")
        }


def _set_fields(each: NextInstrument) -> dict[str, Any]:
    return {name: value for name in each.__slots__ if (value := getattr(each, name)) is not None}
