"""Blanking the frames round a foreign one too, since the view check misses some and one can show a face."""

import math
from collections import deque
from collections.abc import Iterator

MARGIN_S = 0.5


class Curtain[T]:
    """Holds each frame back until it is known whether a foreign one follows within the margin."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[float, T]] = deque()
        self._foreign_s = -math.inf

    def add(self, time_s: float, frame: T, foreign: bool) -> list[tuple[T, bool]]:
        """Returns the frames that are now settled, and whether each may be shown."""
        settled = list(self.settle(time_s - MARGIN_S))
        if foreign:
            self._foreign_s = time_s
        self._waiting.append((time_s, frame))
        return settled

    def settle(self, before_s: float = math.inf) -> Iterator[tuple[T, bool]]:
        while self._waiting and self._waiting[0][0] < before_s:
            time_s, frame = self._waiting.popleft()
            yield frame, time_s > self._foreign_s + MARGIN_S
