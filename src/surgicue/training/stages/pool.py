"""The sequences that the default recipe's temporal model learns from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from surgicue.datasets.dataset import Case
from surgicue.domain.grid import step_times
from surgicue.domain.timeline import UNLABELLED
from surgicue.training.layout import Layout
from surgicue.training.networks.committee import MEMBERS
from surgicue.training.recordings import Recording
from surgicue.training.stages.replay import Replay
from surgicue.training.stages.variations import rearranged, stretched, without_future
from surgicue.training.targets import Targets, sample_targets
from surgicue.training.teaching import has_phases

_MOST_VARIATIONS = 30
# So many labelled cases show a procedure's order. Fewer leave doubt, and then the frames must count for more.
_ORDER_CASES = 20
_REARRANGED_SHARE, _REARRANGED_IN_DOUBT = 0.15, 0.6
# The fewer the donors, the likelier that a new case is unlike them all. Among few donors, odd
# cases weigh as this many more.
_ODD_CASES, _FEW_DONORS = 2, 10
_DISGUISED_SHARE = 0.7
# A difficult operation looks odd and takes long, so neither the frames nor the clock tell its phase.
_PACES, _ODD_PACES = 0.2, 0.6
# Late starts for each whole sequence, and their length as a share of one. Longer ones would undo what
# a whole case's history teaches, such as that clipping is still to come while no clipper has been seen.
_LATE_STARTS, _LATE_LENGTH = 1 / 3, 0.15
# Each whole sequence also has one this brief, so that in the first steps the clock is no clue to the phase.
_GLIMPSE_LENGTH = 0.03
_STEPS_AT_ONCE = 150_000

Played = tuple[Tensor, Tensor, Targets]
"""A sequence's scores, which of its steps had a new frame, and its targets."""


@dataclass(frozen=True)
class Pool:
    """Sequences end to end. A case's plain one is as it happened, with its real observations if any."""

    scores: Tensor
    fresh: Tensor
    targets: Targets
    fold: Tensor
    lengths: list[int]
    plain: int
    """How many sequences are plain. They come first."""
    doubt: float
    """Of the order of phases, from 0 to 1."""
    whole: int
    """How many sequences are whole cases. The rest start late, as when a camera is connected midway."""

    @property
    def plain_rows(self) -> slice:
        return slice(sum(self.lengths[: self.plain]))

    @property
    def usual_steps(self) -> float:
        return float(np.median(self.lengths[: self.whole]))

    def plain_part(self) -> "Pool":
        return self.first(self.plain)

    def first(self, sequences: int) -> "Pool":
        rows = slice(sum(self.lengths[:sequences]))
        return Pool(
            self.scores[rows],
            self.fresh[rows],
            self.targets[rows],
            self.fold[rows],
            self.lengths[:sequences],
            self.plain,
            self.doubt,
            min(self.whole, sequences),
        )

    def through(self, run: Callable[..., Sequence[Tensor]], *inputs: Tensor) -> list[Tensor]:
        """Apply a causal function of (cases, steps, ...) to each sequence, and lay the results end to end."""
        starts = np.cumsum([0, *self.lengths])
        waiting = sorted(range(len(self.lengths)), key=lambda index: -self.lengths[index])
        results: list[Tensor] = []
        while waiting:
            count = max(_STEPS_AT_ONCE // self.lengths[waiting[0]], 1)
            spans, waiting = (
                [slice(starts[index], starts[index + 1]) for index in waiting[:count]],
                waiting[count:],
            )
            with torch.no_grad():
                outputs = run(
                    *(pad_sequence([each[span] for span in spans], batch_first=True) for each in inputs)
                )
            results = results or [each.new_empty(starts[-1], *each.shape[2:]) for each in outputs]
            for result, output in zip(results, outputs, strict=True):
                for span, values in zip(spans, output, strict=True):
                    result[span] = values[: span.stop - span.start]
        return results


def build_pool(
    layout: Layout, cases: Sequence[Case], honest: Sequence[tuple[Recording, Tensor]], most_steps: float
) -> Pool:
    """`honest` holds the scores of frames that perception had not been trained on."""
    rate_hz = layout.procedure.rate_hz
    holds = np.concatenate([np.bincount(each.step_frames) for each, _ in honest])
    donors = [
        (scores, sample_targets(each.case.timeline, layout, each.frame_times_s)) for each, scores in honest
    ]
    replay = Replay(layout, donors, hold_steps=int(np.median(holds)))
    real = {each.case.id: (each, scores) for each, scores in honest}
    cases = [case for case in cases if has_phases(case)]
    doubt = max(1 - len(cases) / _ORDER_CASES, 0.0)
    # Donors are dealt first, so that every fold has some.
    dealt = sorted(
        (cases[index] for index in torch.randperm(len(cases))), key=lambda case: case.id not in real
    )
    folds = {case.id: place % MEMBERS for place, case in enumerate(dealt)}
    donor_folds = torch.tensor([folds.get(each.case.id, -1) for each, _ in honest])
    ordinary: list[tuple[Case, Played]] = []

    def replayed(case: Case, varied: bool) -> Played:
        odd = len(honest) < _FEW_DONORS and bool(torch.rand(()) < min(_ODD_CASES / len(honest), 0.5))
        timeline = (
            stretched(case.timeline, rate_hz, _ODD_PACES if odd else _PACES) if varied else case.timeline
        )
        targets = sample_targets(timeline, layout, step_times(timeline.end_s, rate_hz))
        targets = targets[targets.phase != UNLABELLED]
        if varied and torch.rand(()) < _REARRANGED_SHARE + doubt * _REARRANGED_IN_DOUBT:
            targets = rearranged(targets)
        elif varied and odd:
            targets = without_future(targets)
        if not len(targets):
            return torch.empty(0, layout.width), torch.empty(0, dtype=torch.bool), targets
        # A donor of another fold would show its errors to the member that is meant to be blind to it.
        liking = 1 + torch.rand(len(honest)) + (donor_folds == folds[case.id])
        slow = not varied or bool(torch.rand(()) < 0.6)
        if odd and torch.rand(()) < (1 - doubt) * _DISGUISED_SHARE:
            return *replay.observations(replay.disguised(targets), slow, liking), targets
        played = *replay.observations(targets, slow, liking, odd), targets
        ordinary.extend([] if odd else [(case, played)])
        return played

    def plain(case: Case) -> Played:
        recording, scores = real.get(case.id, (None, None))
        if (
            recording is None
            or scores is None
            or len(recording.step_times_s) < 0.9 * case.timeline.end_s * rate_hz
        ):
            return replayed(case, varied=False)
        fresh = torch.from_numpy(np.diff(recording.step_frames, prepend=-1) > 0)
        return (
            scores[recording.step_frames],
            fresh,
            sample_targets(case.timeline, layout, recording.step_times_s),
        )

    sequences = [(case, made) for case in cases if len((made := plain(case))[0])]
    plain_count = len(sequences)
    variations = min(int(most_steps / sum(len(made[0]) for _, made in sequences)) - 1, _MOST_VARIATIONS)
    sequences += [
        (case, made) for _ in range(variations) for case in cases if len((made := replayed(case, True))[0])
    ]
    whole = len(sequences)
    for index in torch.randperm(len(ordinary))[: int(_LATE_STARTS * whole)]:
        sequences.append((ordinary[index][0], _joined_late(ordinary[index][1], _LATE_LENGTH)))
    for index in torch.randint(len(ordinary), (whole,)) if ordinary else ():
        sequences.append((ordinary[index][0], _joined_late(ordinary[index][1], _GLIMPSE_LENGTH)))
    scores, fresh, targets = zip(*(made for _, made in sequences), strict=True)
    lengths = [len(each) for each in scores]
    fold = torch.tensor([folds[case.id] for case, _ in sequences]).repeat_interleave(torch.tensor(lengths))
    return Pool(
        torch.cat(scores), torch.cat(fresh), Targets.joined(targets), fold, lengths, plain_count, doubt, whole
    )


def _joined_late(played: Played, share: float) -> Played:
    scores, fresh, targets = played
    start = int(torch.randint(len(scores), ()))
    steps = slice(start, start + math.ceil(share * len(scores)))
    return scores[steps], fresh[steps], without_future(targets[steps])
