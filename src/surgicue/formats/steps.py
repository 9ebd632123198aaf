"""From a row for each step to intervals. A step that has no row stays unlabelled."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.timeline import Interval, Span, Times, Track

Marks = NDArray[np.bool_]


@dataclass(frozen=True)
class Steps:
    """When each row starts and ends, in order."""

    starts_s: Times
    ends_s: Times

    def track(self, marked: Mapping[str, Marks], labelled: Marks | None = None) -> Track:
        """A track from the rows that carry each label, and the rows that speak of the track at all."""
        intervals = (Interval(label, *span) for label, rows in marked.items() for span in self._spans(rows))
        return Track(tuple(intervals), None if labelled is None else tuple(self._spans(labelled)))

    def _spans(self, rows: Marks) -> list[Span]:
        starts_s, ends_s = self.starts_s[rows], self.ends_s[rows]
        if not len(starts_s):
            return []
        breaks = starts_s[1:] > ends_s[:-1]
        firsts, lasts = starts_s[np.append(True, breaks)], ends_s[np.append(breaks, True)]
        # Frames that share a timestamp last no time.
        return [span for span in zip(firsts.tolist(), lasts.tolist(), strict=True) if span[0] < span[1]]
