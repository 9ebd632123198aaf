"""Other courses that a labelled case could have taken."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from surgicue.domain.handover import Window
from surgicue.domain.timeline import MAX_CASE_S, PHASE, UNLABELLED, Interval, Span, Timeline, Track
from surgicue.training.targets import Targets


def stretched(timeline: Timeline, rate_hz: float, spread: float) -> Timeline:
    """The same events, with each phase quicker or slower. `spread` is that of the pace's logarithm."""
    edges_s = np.unique([0.0, *(each.end_s for each in timeline.tracks[PHASE].intervals), timeline.end_s])
    paces = (spread * torch.randn(len(edges_s) - 1) + 0.1 * torch.randn(1)).exp().numpy()
    moved_s = np.concatenate([[0.0], np.cumsum(np.diff(edges_s) * paces)])
    moved_s *= min(1.0, 0.999 * MAX_CASE_S / moved_s[-1])

    def moved(spans: Sequence[Span]) -> list[Span]:
        times_s = np.array(spans).reshape(-1, 2)
        # Whole steps only: where an edge falls within a step decides how many steps a window holds.
        shifts_s = np.round((np.interp(times_s, edges_s, moved_s) - times_s) * rate_hz) / rate_hz
        return [(start_s, end_s) for start_s, end_s in (times_s + shifts_s).clip(0).tolist()]

    def move(track: Track) -> Track:
        spans = zip(
            track.intervals, moved([(each.start_s, each.end_s) for each in track.intervals]), strict=True
        )
        intervals = (
            Interval(each.label, start_s, end_s) for each, (start_s, end_s) in spans if start_s < end_s
        )
        return Track(tuple(intervals), track.labelled and tuple(moved(track.labelled)))

    return Timeline({name: move(track) for name, track in timeline.tracks.items()})


def rearranged(targets: Targets) -> Targets:
    """The steps with one phase skipped or returned to, so that the model believes its eyes if it happens."""
    _, lengths = targets.phase.unique_consecutive(return_counts=True)
    if len(lengths) < 3:
        return targets
    phases = list(torch.arange(len(targets)).split(lengths.tolist()))
    chosen = int(torch.randint(len(phases) - 1, ()))
    if torch.rand(()) < 0.5:
        del phases[chosen]
    else:
        phases.insert(int(torch.randint(chosen + 2, min(chosen + 4, len(phases) + 1), ())), phases[chosen])
    return without_future(targets[torch.cat(phases)])


def without_future(moved: Targets) -> Targets:
    """For a case in which what comes next, or when, is made up. It teaches nothing about anticipation."""
    return replace(
        moved,
        window=torch.full_like(moved.window, Window.NONE),
        next_instrument=torch.full_like(moved.next_instrument, UNLABELLED),
        seconds_until=torch.full_like(moved.seconds_until, torch.nan),
        remaining_s=torch.full_like(moved.remaining_s, torch.nan),
    )
