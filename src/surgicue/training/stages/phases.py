"""Fitting the default recipe's phase head."""

import torch
from torch import Tensor

from surgicue.training.budget import Budget
from surgicue.training.losses import class_loss
from surgicue.training.networks.phase_head import PhaseHead
from surgicue.training.stages.committees import CommitteeFitter
from surgicue.training.stages.pool import Pool

_POWERS = torch.tensor(
    [(power, power * share) for power in (0.05, 0.1, 0.2, 0.4, 0.8) for share in (0.2, 0.5)]
)
_MARGINS = torch.tensor([0.2, 0.5, 0.7, 0.9])
# One needless change of phase in a case costs as much as this share of its steps being wrong.
_CHANGE_COST = 0.003
# With the order in doubt, the frames may outweigh the committee, and a change may wait until it is sure.
_POWERS_IN_DOUBT = torch.tensor([(0.2, 0.4), (0.4, 0.4), (0.2, 0.8), (0.4, 0.8), (0.8, 0.8), (0.4, 1.6)])
_MARGINS_IN_DOUBT = torch.tensor([0.97])
# Naming a phase that a case left out, however briefly, hides the skipped step.
_PHANTOM_COST = 0.5
# A sequence's first steps are few, and only they teach a late start from a true one. The length is
# a share of a usual case.
_OPENING_EMPHASIS, _OPENING_LENGTH = 10, 1 / 60


def fit_phases(
    head: PhaseHead, fitter: CommitteeFitter, seen: Tensor, remembered: Tensor, budget: Budget
) -> Tensor:
    """Returns the belief at each row of the pool."""
    pool, phase = fitter.pool, fitter.pool.targets.phase
    plain, rows = pool.plain_part(), pool.plain_rows
    head.filter.measure(plain.targets.phase.split(plain.lengths), pool.doubt)
    head.usual_chance.copy_(seen[rows, : head.phases].mean(0) + 1e-3)

    def read(seen: Tensor, remembered: Tensor) -> list[Tensor]:
        return [head.read(head.likelihood(seen), remembered, head.initial_state(len(seen)))[0]]

    def believe(logits: Tensor, seen: Tensor) -> list[Tensor]:
        return [_beliefs(head, logits, seen, head.powers[None])[:, :, 0]]

    [features] = pool.through(read, seen, remembered)
    # Short phases count for more than their length, or the long ones swallow them.
    lengths = phase[phase >= 0].bincount(minlength=head.phases).clamp(min=1)
    weights = (phase >= 0) * lengths[phase] ** -0.25
    elapsed = torch.cat([torch.arange(length) for length in pool.lengths]) / pool.usual_steps
    weights *= 1 + _OPENING_EMPHASIS * (-elapsed / _OPENING_LENGTH).exp()
    fitter.fit(
        "Phases",
        head.committee,
        features,
        lambda logits, rows: class_loss(logits, phase[rows]),
        weights,
        budget,
    )
    logits = fitter.honest(head.committee, features, pool.fold)
    # A few cases as they happened may show no skipped step, so then their variations are judged too.
    judged = pool.first(pool.plain + round(pool.doubt * (pool.whole - pool.plain)))
    _tune(head, judged, logits[: len(judged.scores)], seen[: len(judged.scores)])
    return pool.through(believe, logits, seen)[0]


def _beliefs(head: PhaseHead, logits: Tensor, seen: Tensor, powers: Tensor) -> Tensor:
    evidence = head.evidence(logits, head.likelihood(seen), powers)
    return head.filter.believe(evidence, head.initial_state(len(seen))["ahead"])[0]


def _tune(head: PhaseHead, pool: Pool, logits: Tensor, seen: Tensor) -> None:
    """Choose the powers and margin that are most accurate for the least flicker."""
    powers = torch.cat([_POWERS, _POWERS_IN_DOUBT]) if pool.doubt else _POWERS
    margins = torch.cat([_MARGINS, _MARGINS_IN_DOUBT]) if pool.doubt else _MARGINS

    def choices(logits: Tensor, seen: Tensor) -> list[Tensor]:
        belief = _beliefs(head, logits, seen, powers)[:, :, :, None]
        return [head.filter.choose(belief, torch.zeros(1), margins[:, None])[0].flatten(2)]

    merit = torch.zeros(len(powers) * len(margins))
    [every_choice] = pool.through(choices, logits, seen)
    for chosen, truth in zip(
        every_choice.split(pool.lengths), pool.targets.phase.split(pool.lengths), strict=True
    ):
        right = (chosen == truth[:, None]).sum(0) / (truth >= 0).sum().clamp(min=1)
        needless = chosen.diff(dim=0).count_nonzero(0) - truth[truth >= 0].diff().count_nonzero()
        phantom = torch.isin(chosen, truth.unique(), invert=True).any(0)
        merit += right - _CHANGE_COST * needless.clamp(min=0) - _PHANTOM_COST * pool.doubt * phantom
    best_powers, best_margin = divmod(int(merit.argmax()), len(margins))
    head.powers.copy_(powers[best_powers])
    head.margin.copy_(margins[best_margin])
