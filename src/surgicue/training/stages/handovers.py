"""Fitting the default recipe's next instrument and its moment."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from surgicue.domain.handover import Window
from surgicue.training.budget import Budget
from surgicue.training.losses import class_loss, presence_loss
from surgicue.training.networks.anticipation import Handover
from surgicue.training.networks.committee import MEMBERS
from surgicue.training.networks.memory_core import Context
from surgicue.training.stages.committees import CommitteeFitter
from surgicue.training.stages.first_fetch import FirstFetch
from surgicue.training.stages.pool import Pool

# How many changes' worth of the coarser count each row of the table starts from.
_PRIOR_CHANGES = 2.0
# The steps just after an instrument leaves the view are few, and they are where most fetches are decided.
_ABSENCE_EMPHASIS = 30
_PATIENCES = (1.0, 2.0, 4.0, 8.0, 16.0)


def fit_handover(
    handover: Handover, fitter: CommitteeFitter, context: Context, belief: Tensor, budget: Budget
) -> float:
    """Returns the fetch threshold."""
    plain, last_call = fitter.pool.plain_rows, context.absence[..., 1]
    next_logits = _fit_which(handover, fitter, context, belief, budget.share(1 / 2))
    due_logits = _fit_when(handover, fitter, context, budget)
    cases = fitter.pool.plain_part()
    first_fetch = FirstFetch(cases.targets, cases.lengths, next_logits.argmax(-1))
    options = []
    for patience in _PATIENCES:
        handover.patience.fill_(patience)
        score = handover.decide(next_logits, due_logits, last_call[plain])["fetch_score"]
        options.append((*first_fetch.best_threshold(score), patience))
    _, threshold, patience = max(options)
    handover.patience.fill_(patience)
    return threshold


def _fit_when(handover: Handover, fitter: CommitteeFitter, context: Context, budget: Budget) -> Tensor:
    """Returns logits for the plain sequences, each from a model that was blind to its case."""
    pool, plain, window = fitter.pool, fitter.pool.plain_rows, fitter.pool.targets.window
    scored = (window == Window.RESTING) | (window == Window.PREDICTION)
    due = (window == Window.PREDICTION).float().where(scored, torch.nan)
    weights = (scored * (1 + _ABSENCE_EMPHASIS * context.absence[..., 0])).sum(-1)

    def loss(logits: Tensor, rows: Tensor) -> Tensor:
        return presence_loss(logits, due[rows]).sum(-1)

    fitter.fit("Moment of the change", handover.when, context.features, loss, weights, budget)
    logits, line = fitter.honest(handover.when, context.features[plain], pool.fold[plain]), handover.due_line
    _calibrate(line, lambda: presence_loss(logits * line[0] + line[1], due[plain]))
    return logits


def _fit_which(
    handover: Handover, fitter: CommitteeFitter, context: Context, belief: Tensor, budget: Budget
) -> Tensor:
    """Returns calibrated logits for the plain sequences, each from a model that was blind to its case."""
    pool, plain = fitter.pool, fitter.pool.plain_rows
    wanted, at_hand = pool.targets.next_instrument, pool.targets.window == Window.PREDICTION
    # A case's prior is counted without its own fold, as a new case's will be. The last count
    # leaves out no fold, and stays.
    prior = torch.empty_like(context.held)
    for fold in range(MEMBERS + 1):
        handover.table.copy_(_table(handover, pool.plain_part(), belief[plain], context.held[plain], fold))
        if (rows := pool.fold == fold).any():
            prior[rows] = handover.prior(belief[rows], context.held[rows])

    # Long stays would otherwise drown the moments at which the answer is used.
    emphasis = (wanted >= 0) * torch.where(at_hand, 1 + 3 * context.absence[..., 0], 0.02)

    def loss(correction: Tensor, rows: Tensor) -> Tensor:
        by_station = class_loss(handover.next_logits(correction, prior[rows]), wanted[rows])
        return (by_station * functional.normalize(emphasis[rows], p=1, dim=-1)).sum(-1)

    fitter.fit("Next instrument", handover.which, context.features, loss, emphasis.sum(-1), budget)
    correction = fitter.honest(handover.which, context.features[plain], pool.fold[plain])
    used = at_hand[plain].any(-1).nonzero()[:, 0]
    asked = wanted[used].where(at_hand[used], -1)
    _calibrate(
        handover.sharpness, lambda: class_loss(handover.next_logits(correction[used], prior[used]), asked)
    )
    return handover.next_logits(correction, prior[plain])


def _table(handover: Handover, pool: Pool, belief: Tensor, held: Tensor, without_fold: int) -> Tensor:
    """The chance of each next instrument given the phase and the one held, backed off to coarser counts."""
    stations, instruments = handover.shape
    counts = torch.zeros_like(handover.table)
    for station in range(stations):
        at_hand, wanted = (
            pool.targets.window[:, station] == Window.PREDICTION,
            pool.targets.next_instrument[:, station],
        )
        goes_on = functional.pad(at_hand[1:] & (wanted.diff() == 0), (0, 1))
        closes = at_hand & ~goes_on & (pool.fold != without_fold)
        incoming = functional.one_hot(wanted[closes], instruments).float()
        counts[:, station] = torch.einsum("cp,ch,cn->phn", belief[closes], held[closes, station], incoming)
    table = functional.normalize((handover.bias == 0)[:, None] * (1 - torch.eye(instruments)), p=1, dim=-1)
    for level in (counts.sum(0), counts):
        table = functional.normalize(level + _PRIOR_CHANGES * table, p=1, dim=-1)
    return table


def _calibrate(values: Tensor, losses: Callable[[], Tensor]) -> None:
    """Move a few numbers to where the loss is least. A weak pull holds them when the data are separable."""
    start = values.clone()
    optimiser = torch.optim.LBFGS([values.requires_grad_()], max_iter=15, line_search_fn="strong_wolfe")

    def total() -> Tensor:
        optimiser.zero_grad()
        loss = losses().sum() + (values - start).square().sum()
        loss.backward()
        return loss

    optimiser.step(total)
    values.requires_grad_(False).grad = None
