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


def fit_phases(
    head: PhaseHead, fitter: CommitteeFitter, seen: Tensor, remembered: Tensor, budget: Budget
) -> Tensor:
    """Returns the belief at each row of the pool."""
    pool, phase = fitter.pool, fitter.pool.targets.phase
    plain, rows = pool.plain_part(), pool.plain_rows
    head.filter.measure(plain.targets.phase.split(plain.lengths))
    head.usual_chance.copy_(seen[rows, : head.phases].mean(0) + 1e-3)

    def read(seen: Tensor, remembered: Tensor) -> list[Tensor]:
        return [head.read(head.likelihood(seen), remembered, head.initial_state(len(seen)))[0]]

    def believe(logits: Tensor, seen: Tensor) -> list[Tensor]:
        return [_beliefs(head, logits, seen, head.powers[None])[:, :, 0]]

    [features] = pool.through(read, seen, remembered)
    # Short phases count for more than their length, or the long ones swallow them.
    lengths = phase[phase >= 0].bincount(minlength=head.phases).clamp(min=1)
    weights = (phase >= 0) * lengths[phase] ** -0.25
    fitter.fit(
        "Phases",
        head.committee,
        features,
        lambda logits, rows: class_loss(logits, phase[rows]),
        weights,
        budget,
    )
    logits = fitter.honest(head.committee, features, pool.fold)
    _tune(head, plain, logits[rows], seen[rows])
    return pool.through(believe, logits, seen)[0]


def _beliefs(head: PhaseHead, logits: Tensor, seen: Tensor, powers: Tensor) -> Tensor:
    evidence = head.evidence(logits, head.likelihood(seen), powers)
    return head.filter.believe(evidence, head.initial_state(len(seen))["ahead"])[0]


def _tune(head: PhaseHead, pool: Pool, logits: Tensor, seen: Tensor) -> None:
    """Choose the powers and margin that are most accurate for the least flicker."""

    def choices(logits: Tensor, seen: Tensor) -> list[Tensor]:
        belief = _beliefs(head, logits, seen, _POWERS)[:, :, :, None]
        return [head.filter.choose(belief, torch.zeros(1), _MARGINS[:, None])[0].flatten(2)]

    merit = torch.zeros(len(_POWERS) * len(_MARGINS))
    [every_choice] = pool.through(choices, logits, seen)
    for chosen, truth in zip(
        every_choice.split(pool.lengths), pool.targets.phase.split(pool.lengths), strict=True
    ):
        right = (chosen == truth[:, None]).sum(0) / (truth >= 0).sum().clamp(min=1)
        needless = chosen.diff(dim=0).count_nonzero(0) - truth[truth >= 0].diff().count_nonzero()
        merit += right - _CHANGE_COST * needless.clamp(min=0)
    powers, margin = divmod(int(merit.argmax()), len(_MARGINS))
    head.powers.copy_(_POWERS[powers])
    head.margin.copy_(_MARGINS[margin])
