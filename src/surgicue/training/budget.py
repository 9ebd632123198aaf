"""The time that a training run may still take."""

import math
import time


class Budget:
    def __init__(self, seconds: float = math.inf) -> None:
        self._deadline = time.monotonic() + seconds

    @property
    def left_s(self) -> float:
        return max(self._deadline - time.monotonic(), 0.0)

    def share(self, fraction: float) -> "Budget":
        """A part of what is left, starting now."""
        return Budget(self.left_s * fraction)

    def keeping(self, seconds: float) -> "Budget":
        """All but `seconds` of what is left, and never less than a fifth of it."""
        return Budget(max(self.left_s - seconds, self.left_s / 5))
