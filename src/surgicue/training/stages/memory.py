"""Fitting the default recipe's temporal model, one head after another."""

import copy
import dataclasses
from collections.abc import Sequence

import torch
from torch import Tensor

from surgicue.datasets.dataset import Case
from surgicue.training.budget import Budget
from surgicue.training.loop import Loop
from surgicue.training.losses import absolute_error, presence_loss
from surgicue.training.networks.memory_core import Context, MemoryCore
from surgicue.training.recipes import Recipe
from surgicue.training.recordings import Recording
from surgicue.training.stages.committees import CommitteeFitter
from surgicue.training.stages.handovers import fit_handover
from surgicue.training.stages.phases import fit_phases
from surgicue.training.stages.pool import build_pool
from surgicue.training.stages.retention import Retention
from surgicue.training.targets import HORIZON_S, Targets

_POOL_STEPS = 600_000
_POOL_SCENE_VALUES = 100_000_000
# About what one slow core prepares in a third of a second.
_POOL_STEPS_A_SECOND = 10_000
# Being caught unready costs more than expecting an instrument that does not come.
_SOON_EMPHASIS = 1.3


def fit_memory(
    core: MemoryCore,
    recipe: Recipe,
    cases: Sequence[Case],
    honest: Sequence[tuple[Recording, Tensor]],
    loop: Loop,
    budget: Budget,
    retention: Retention,
) -> float:
    """Returns the fetch threshold."""
    layout, earlier = core.layout, copy.deepcopy(core)
    # These loops take seconds, and starting one again is simpler than resuming it.
    loop = dataclasses.replace(loop, checkpoints=None)
    with loop.progress.task("Replaying the labelled cases"):
        loop.reseed("pool")
        steps = min(
            _POOL_STEPS, _POOL_SCENE_VALUES / max(layout.scene_width, 1), budget.left_s * _POOL_STEPS_A_SECOND
        )
        pool = build_pool(layout, cases, honest, steps)
        if not retention.warm_core:
            core.memory.measure(pool.usual_steps)
            core.usual_s.fill_(pool.usual_steps / layout.procedure.rate_hz)
        seen = core.seen(pool.scores)
        [remembered] = pool.through(
            lambda chunk: core.memory(chunk, core.initial_state(len(chunk)))[:1], seen
        )

    fitter = CommitteeFitter(pool, recipe, loop, retention.warm_core)
    belief = fit_phases(core.phase, fitter, seen, remembered, budget.share(0.25))

    def in_context(scores: Tensor, seen: Tensor, remembered: Tensor, belief: Tensor) -> Context:
        return core.context(scores, seen, remembered, belief, core.initial_state(len(seen)))[0]

    context = Context(*pool.through(in_context, pool.scores, seen, remembered, belief))
    del remembered
    _fit_presence(core, fitter, context.features, budget.share(0.15))
    _fit_timing(core, fitter, context.features, budget.share(0.4))
    threshold = 0.5
    if core.handover:
        threshold = fit_handover(core.handover, fitter, context, belief, budget.share(0.7))
    return _tempered(core, earlier, threshold, retention, pool.targets) if retention.warm_core else threshold


def _tempered(
    core: MemoryCore, earlier: MemoryCore, threshold: float, retention: Retention, taught: Targets
) -> float:
    """Move each head back towards the earlier one, and wholly if nothing taught it. Returns the threshold."""
    labelled = {
        "phase": taught.phase >= 0,
        "presence": taught.channels[:, : core.instruments + core.actions].isfinite(),
        "until": taught.seconds_until.isfinite(),
        "remaining": taught.remaining_s.isfinite(),
        "handover": taught.next_instrument >= 0,
    }
    for name, known in labelled.items():
        if (head := getattr(core, name)) is None:
            continue
        share = retention.shares.get(name, 1.0) * bool(known.any())
        before, after = getattr(earlier, name).state_dict(), head.state_dict()
        head.load_state_dict({key: before[key].lerp(after[key], share) for key in after})
        if name == "handover":
            threshold = share * threshold + (1 - share) * retention.fetch_threshold
    return threshold


def _fit_presence(core: MemoryCore, fitter: CommitteeFitter, features: Tensor, budget: Budget) -> None:
    if core.presence is None:
        return
    logits = core.frame_logits(fitter.pool.scores)
    present = fitter.pool.targets.channels[:, : logits.shape[1]]

    def loss(correction: Tensor, rows: Tensor) -> Tensor:
        return presence_loss(logits[rows] + correction, present[rows]).sum(-1)

    fitter.fit(
        "Presence", core.presence, features, loss, fitter.pool.fresh & present.isfinite().any(-1), budget
    )


def _fit_timing(core: MemoryCore, fitter: CommitteeFitter, features: Tensor, budget: Budget) -> None:
    pool, targets = fitter.pool, fitter.pool.targets
    if core.until:
        until_s = targets.seconds_until
        # For each instrument, the waits within the horizon are weighed against all those beyond it.
        soon, later = (until_s > 0) & (until_s < HORIZON_S), until_s == HORIZON_S
        weights = len(until_s) * (
            _SOON_EMPHASIS * soon / soon.sum(0).clamp(min=1) + later / later.sum(0).clamp(min=soon.sum(0) + 1)
        )

        def until_loss(raw: Tensor, rows: Tensor) -> Tensor:
            return (absolute_error(core.seconds_until(raw), until_s[rows]) * weights[rows]).mean(
                -1
            ) / HORIZON_S

        fitter.fit(
            "Time to use", core.until, features, until_loss, until_s.isfinite().any(-1), budget.share(0.6)
        )
    if core.remaining:
        lengths = torch.tensor(pool.lengths)

        def remaining_loss(raw: Tensor, rows: Tensor) -> Tensor:
            return absolute_error(core.remaining_s(raw), targets.remaining_s[rows]) / core.usual_s

        case_by_case = targets.remaining_s.isfinite() / lengths.repeat_interleave(lengths)
        fitter.fit("Time left", core.remaining, features, remaining_loss, case_by_case, budget)
