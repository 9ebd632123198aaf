"""Fitting the default recipe's phase committee and filter."""

import torch
from torch import Tensor

from surgicue.training.budget import Budget
from surgicue.training.losses import class_loss
from surgicue.training.networks.memory_core import MemoryCore
from surgicue.training.networks.phase_filter import PhaseFilter
from surgicue.training.stages.committees import CommitteeFitter
from surgicue.training.stages.pool import Pool

_POWERS = (0.05, 0.1, 0.2, 0.4, 1.0)
_MARGINS = (0.0, 0.2, 0.4, 0.6, 0.8)
# One needless change of phase in a case costs as much as this share of its steps being wrong.
_CHANGE_COST = 0.002


def fit_phases(core: MemoryCore, fitter: CommitteeFitter, remembered: Tensor, budget: Budget) -> Tensor:
    """Returns the filter's belief at each row of the pool."""
    pool, phase = fitter.pool, fitter.pool.targets.phase
    plain = pool.plain_part()
    core.filter.measure(plain.targets.phase.split(plain.lengths))
    # Short phases count for more than their length, or the long ones swallow them.
    weights = (phase >= 0) * phase[phase >= 0].bincount(minlength=core.layout.phases).clamp(min=1)[
        phase
    ] ** -0.25
    fitter.fit(
        "Phases",
        core.phase,
        remembered,
        lambda logits, rows: class_loss(logits, phase[rows]),
        weights,
        budget,
    )
    chances = fitter.honest(core.phase, remembered, pool.fold).softmax(-1)
    _tune(core.filter, plain, chances[pool.plain_rows])
    return pool.through(
        lambda chunk: core.filter.believe(chunk, _start(core.filter, chunk), core.filter.power)[:1], chances
    )[0]


def _start(phase_filter: PhaseFilter, chunk: Tensor) -> Tensor:
    return phase_filter.initial_state(len(chunk))["ahead"]


def _tune(phase_filter: PhaseFilter, pool: Pool, chances: Tensor) -> None:
    """Choose the power and margin that are most accurate for the least flicker."""
    powers, margins = torch.tensor(_POWERS), torch.tensor(_MARGINS)

    def choices(chunk: Tensor) -> list[Tensor]:
        belief, _ = phase_filter.believe(chunk, _start(phase_filter, chunk), powers.view(-1, 1, 1, 1))
        chosen, _ = phase_filter.choose(belief, torch.zeros(1), margins.view(-1, 1, 1, 1))
        return [chosen.flatten(0, 1).permute(1, 2, 0)]

    merit = torch.zeros(len(margins) * len(powers))
    cases = zip(
        pool.through(choices, chances)[0].split(pool.lengths),
        pool.targets.phase.split(pool.lengths),
        strict=True,
    )
    for chosen, truth in cases:
        right = (chosen == truth[:, None]).sum(0) / (truth >= 0).sum().clamp(min=1)
        needless = chosen.diff(dim=0).count_nonzero(0) - truth.diff().count_nonzero()
        merit += right - _CHANGE_COST * needless.clamp(min=0)
    margin, power = divmod(int(merit.argmax()), len(powers))
    phase_filter.power.copy_(powers[power])
    phase_filter.margin.copy_(margins[margin])
