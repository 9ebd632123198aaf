"""The Cholec80 literature's tolerance at phase boundaries, faults and all, for comparison only."""

from itertools import pairwise

import numpy as np

from surgicue.metrics.figures import Ints, Mask

_TOLERANCE_S = 10


def accepted_steps(true: Ints, given: Ints, rate_hz: float) -> Mask:
    """The steps that the script takes as right. A negative class is unlabelled or unanswered."""
    comparable = (true >= 0) & (given >= 0)
    offset = np.where(comparable, given - true, np.nan)
    edges = [0, *(np.flatnonzero(np.diff(true)) + 1), len(true)] if len(true) else []
    for start, end in pairwise(edges):
        phase = true[start]
        steps = min(round(_TOLERANCE_S * rate_hz), end - start)
        first, last = offset[start : start + steps], offset[end - steps : end]
        first[np.isin(first, (-1, -2) if phase in (5, 6) else -1)] = 0
        # The script's fault: it finds early changes in the last steps, and forgives the first ones.
        first[np.isin(last, (1, 2) if phase >= 3 else 1)] = 0
    return comparable & (offset == 0)
