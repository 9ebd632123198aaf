"""What is usual in a procedure, as far as a set of cases shows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from surgicue.domain.timeline import Timeline
from surgicue.reports.review.record import phases_of

FEWEST_CASES = 3


def usual_order(timelines: Sequence[Timeline], phases: Sequence[str]) -> tuple[str, ...]:
    """A phase comes before those that it precedes in most of the cases that have both."""
    places = {phase: place for place, phase in enumerate(phases)}
    precedes = np.zeros((len(phases), len(phases)), np.int64)
    for timeline in timelines:
        starts_s = np.full(len(phases), np.nan)
        # The longest stretch stands for a phase, so that a prediction's flicker has no vote.
        for each in sorted(phases_of(timeline), key=lambda each: each.end_s - each.start_s):
            starts_s[places[each.label]] = each.start_s
        precedes += starts_s[:, None] < starts_s
    lead = np.sign(precedes - precedes.T).sum(axis=1)
    return tuple(phases[place] for place in np.argsort(-lead, kind="stable").tolist())


def rare_phases(timelines: Sequence[Timeline], phases: Sequence[str]) -> list[str]:
    """Those that under half of the cases have."""
    labelled = [found for timeline in timelines if (found := {each.label for each in phases_of(timeline)})]
    having = Counter(phase for found in labelled for phase in found)
    return [phase for phase in phases if len(labelled) >= FEWEST_CASES and 2 * having[phase] < len(labelled)]
