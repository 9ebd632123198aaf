"""Figures and names as a reader wants them."""

import math
import re

_NONE = "–"
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=_)")


def clock(seconds: float | None) -> str:
    """12:05, or 1:02:03."""
    if seconds is None:
        return _NONE
    hours, minutes, rest = _parts(seconds)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def spoken(seconds: float) -> str:
    """12 min 5 s."""
    named = [
        f"{value}\u00a0{unit}"
        for value, unit in zip(_parts(seconds), ("h", "min", "s"), strict=True)
        if value
    ]
    return " ".join(named) or "0\u00a0s"


def less(seconds: float, other_s: float) -> str:
    """The difference of two times as they are shown, so that a reader's own subtraction agrees."""
    difference = _whole(seconds) - _whole(other_s)
    return ("+" if difference > 0 else "−" if difference else "") + clock(abs(difference))


def figure(value: float | None, digits: int = 1) -> str:
    if value is None:
        return _NONE
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{digits}f}"


def sentence(key: str) -> str:
    return key.replace("_", " ").capitalize()


def kind_of(finding: str) -> str:
    return "Not seen" if finding == "unseen" else sentence(finding)


def pieces(name: str) -> list[str]:
    """A name such as CalotTriangleDissection, cut where a line may break."""
    return _WORD_BREAK.split(name)


def _parts(seconds: float) -> tuple[int, int, int]:
    minutes, rest = divmod(_whole(seconds), 60)
    return *divmod(minutes, 60), rest


def _whole(seconds: float) -> int:
    return math.floor(seconds + 0.5)
