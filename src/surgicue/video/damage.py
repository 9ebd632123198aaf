"""The fault that ends the reading of a video file."""

from dataclasses import dataclass

CUT_SHORT = "the file is cut short"
GARBLED = "the data there is garbled"


@dataclass
class Damage(Exception):
    """Each stage of reading passes on the good frames that it holds before it lets this through."""

    cause: str
    time_s: float = 0.0
    """Filled in by the stage that keeps the clock."""
