"""Other courses that a labelled case could have taken."""

from dataclasses import replace

import numpy as np
import torch

from surgicue.domain.handover import Window
from surgicue.domain.timeline import MAX_CASE_S, PHASE, UNLABELLED, Interval, Timeline, Track
from surgicue.training.targets import Targets


def stretched(timeline: Timeline) -> Timeline:
    """The same events, with each phase a little quicker or slower."""
    edges_s = np.unique([0.0, *(each.end_s for each in timeline.tracks[PHASE].intervals), timeline.end_s])
    paces = (0.2 * torch.randn(len(edges_s) - 1) + 0.1 * torch.randn(1)).exp().numpy()
    moved_s = np.concatenate([[0.0], np.cumsum(np.diff(edges_s) * paces)])
    moved_s *= min(1.0, 0.999 * MAX_CASE_S / moved_s[-1])

    def move(track: Track) -> Track:
        spans = np.interp([(each.start_s, each.end_s) for each in track.intervals], edges_s, moved_s).tolist()
        intervals = (Interval(each.label, *span) for each, span in zip(track.intervals, spans, strict=True))
        labelled = track.labelled and tuple(map(tuple, np.interp(track.labelled, edges_s, moved_s).tolist()))
        return Track(tuple(intervals), labelled)

    return Timeline({name: move(track) for name, track in timeline.tracks.items()})


def rearranged(targets: Targets) -> Targets:
    """The steps with one phase skipped or returned to, so that the model believes its eyes when that happens."""
    _, lengths = targets.phase.unique_consecutive(return_counts=True)
    if len(lengths) < 3:
        return targets
    phases = list(torch.arange(len(targets)).split(lengths.tolist()))
    chosen = int(torch.randint(len(phases) - 1, ()))
    if torch.rand(()) < 0.5:
        del phases[chosen]
    else:
        phases.insert(int(torch.randint(chosen + 2, min(chosen + 4, len(phases) + 1), ())), phases[chosen])
    moved = targets[torch.cat(phases)]
    # What comes next in such a case is made up, so it teaches nothing about anticipation.
    return replace(
        moved,
        window=torch.full_like(moved.window, Window.NONE),
        next_instrument=torch.full_like(moved.next_instrument, UNLABELLED),
        seconds_until=torch.full_like(moved.seconds_until, torch.nan),
        remaining_s=torch.full_like(moved.remaining_s, torch.nan),
    )
