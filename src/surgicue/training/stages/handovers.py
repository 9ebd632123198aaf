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
from surgicue.training.stages.pool import VALIDATION, Pool

# The worth of a first fetch, against a missed one's zero. An early one ties up the arm for a while; a wrong
# one must be put back while the surgeon waits.
_ON_TIME, _EARLY, _WRONG = 1.0, 0.0, -0.4
# How many changes' worth of the coarser count each row of the table starts from.
_PRIOR_CHANGES = 2.0


def fit_handover(
    handover: Handover, fitter: CommitteeFitter, context: Context, belief: Tensor, budget: Budget
) -> float:
    """Returns the fetch threshold."""
    pool, targets, features = fitter.pool, fitter.pool.targets, context.features
    plain = pool.plain_rows
    at_hand = targets.window == Window.PREDICTION

    # A case's prior is counted without its own fold, as a new case's will be.
    prior = torch.empty_like(context.held)
    for fold in (*range(MEMBERS), VALIDATION):
        counted = at_hand[plain] & ((pool.fold[plain] != fold) & (pool.fold[plain] != VALIDATION))[:, None]
        handover.table.copy_(
            _table(handover, belief[plain], context.held[plain], targets.next_instrument[plain], counted)
        )
        rows = pool.fold == fold
        if rows.any():
            prior[rows] = handover.prior(belief[rows], context.held[rows])

    # Long stays would otherwise drown the moments at which the answer is used.
    emphasis = (targets.next_instrument >= 0) * torch.where(at_hand, 1.0, 0.02)

    def which_loss(correction: Tensor, rows: Tensor) -> Tensor:
        loss = class_loss(handover.next_logits(correction, prior[rows]), targets.next_instrument[rows])
        return (loss * functional.normalize(emphasis[rows], p=1, dim=-1)).sum(-1)

    fitter.fit("Next instrument", handover.which, features, which_loss, emphasis.sum(-1), budget.share(0.5))

    due = at_hand.float().where(at_hand | (targets.window == Window.RESTING), torch.nan)
    fitter.fit(
        "Moment of the change",
        handover.when,
        features,
        lambda logits, rows: presence_loss(logits, due[rows]).sum(-1),
        due.isfinite().any(-1),
        budget,
    )

    correction, due_logits = (
        fitter.honest(each, features[plain], pool.fold[plain]) for each in (handover.which, handover.when)
    )
    wanted = targets.next_instrument[plain].where(at_hand[plain], -1)
    _calibrate(handover.sharpness, lambda: class_loss(handover.next_logits(correction, prior[plain]), wanted))
    _calibrate(
        handover.due_line,
        lambda: presence_loss(due_logits * handover.due_line[0] + handover.due_line[1], due[plain]),
    )
    outputs = handover.decide(handover.next_logits(correction, prior[plain]), due_logits)
    return _best_threshold(pool.plain_part(), outputs["next"].argmax(-1), outputs["fetch_score"])


def _table(handover: Handover, belief: Tensor, held: Tensor, following: Tensor, counted: Tensor) -> Tensor:
    """The chance of each next instrument given the phase and the one held, backed off to coarser counts."""
    stations, instruments = handover.shape
    rows = counted.any(-1)
    incoming = functional.one_hot(following[rows].clamp(min=0), instruments) * counted[rows, :, None]
    opened = counted[1:] & ~counted[:-1]
    steps_a_change = counted.sum().clamp(min=1) / opened.sum().clamp(min=1)
    counts = (
        torch.stack(
            [
                torch.einsum("rp,rh,rn->phn", belief[rows], held[rows, each], incoming[:, each].float())
                for each in range(stations)
            ],
            1,
        )
        / steps_a_change
    )
    possible = (handover.bias == 0)[:, None] * (1 - torch.eye(instruments))
    table = functional.normalize(possible, p=1, dim=-1)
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


def _best_threshold(pool: Pool, named: Tensor, fetch_score: Tensor) -> float:
    """The threshold whose first fetches are worth most, smoothed over its neighbours."""
    thresholds = torch.linspace(0.02, 0.98, 49)
    worth = torch.zeros_like(thresholds)
    targets = pool.targets
    for station in range(named.shape[1]):
        window, wanted = targets.window[:, station], targets.next_instrument[:, station]
        scored = (window == Window.RESTING) | (window == Window.PREDICTION)
        outcome = torch.where(
            named[:, station] == wanted, torch.where(window == Window.PREDICTION, _ON_TIME, _EARLY), _WRONG
        )
        # Two changes in a row never bring the same instrument, so a run of one is one change.
        case = torch.arange(len(pool.lengths)).repeat_interleave(torch.tensor(pool.lengths))
        runs = (case * (wanted.max() + 2) + wanted + 1).unique_consecutive(return_counts=True)[1].tolist()
        for scores, outcomes in zip(
            (fetch_score[:, station] * scored).split(runs), outcome.split(runs), strict=True
        ):
            first = torch.searchsorted(scores.cummax(0).values, thresholds, right=True)
            worth += functional.pad(outcomes, (0, 1))[first]
    smooth = functional.avg_pool1d(worth[None], 7, stride=1, padding=3, count_include_pad=False)[0]
    return round(float(thresholds[smooth >= smooth.max() - 1e-6].median()), 2)
