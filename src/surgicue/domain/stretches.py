"""The stretches of a case about which a track can speak."""

import math
from collections.abc import Iterable

from surgicue.domain.timeline import Span, Track

TOUCH_S = 1e-6
"""Edges that are this close are the same edge."""

# The label files of one case often end a frame or a row apart.
_END_SLACK_S = 2.0


def merged(spans: Iterable[Span]) -> list[Span]:
    """Spans in order, with those that touch or overlap joined."""
    result: list[Span] = []
    for start_s, end_s in sorted(spans):
        if result and start_s <= result[-1][1] + TOUCH_S:
            result[-1] = (result[-1][0], max(result[-1][1], end_s))
        else:
            result.append((start_s, end_s))
    return result


def labelled_stretches(track: Track, case_end_s: float = math.inf) -> list[Span]:
    """Where a gap means "absent". A stretch that reaches the end of the case is endless: nothing follows."""
    if track.labelled is None:
        return [(0.0, math.inf)]
    stretches = merged(track.labelled)
    if stretches and stretches[-1][1] >= case_end_s - _END_SLACK_S:
        stretches[-1] = (stretches[-1][0], math.inf)
    return stretches
