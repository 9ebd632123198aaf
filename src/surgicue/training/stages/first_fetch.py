"""What a rule for fetching is worth. Only the first fetch before each change counts."""

import torch
from torch import Tensor
from torch.nn import functional

from surgicue.domain.handover import Window
from surgicue.training.stages.pool import Pool

# Against a missed fetch's zero. An early one ties up the arm, and a wrong one must be put back while the
# surgeon waits.
_ON_TIME, _EARLY, _WRONG = 1.0, 0.0, -0.4
# The share of its worth that an on-time fetch loses by the end of the window.
_LATENESS = 0.15


class FirstFetch:
    """Tensors are (the pool's rows, stations)."""

    def __init__(self, pool: Pool, named: Tensor) -> None:
        targets = pool.targets
        wanted, at_hand = targets.next_instrument, targets.window == Window.PREDICTION
        self.scored = at_hand | (targets.window == Window.RESTING)
        right = torch.where(at_hand, _ON_TIME - _LATENESS * targets.window_share, _EARLY)
        self._worth = torch.where(named == wanted, right, _WRONG)
        # Two changes in a row never bring the same instrument, so a run of one instrument is one change.
        self._opens = functional.pad(wanted.diff(dim=0) != 0, (0, 0, 1, 0), value=True)
        self._opens[torch.tensor(pool.lengths).cumsum(0)[:-1]] = True
        self._change = self._opens.cumsum(0)

    def worth_from_here(self, fetch: Tensor) -> Tensor:
        """At each row, the worth of the first fetch from it on, or zero if the change has none left."""
        rows = len(fetch)
        fetched_at = torch.where(fetch & self.scored, torch.arange(rows)[:, None], rows)
        first = fetched_at.flip(0).cummin(0).values.flip(0)
        inside = first.clamp(max=rows - 1)
        return self._worth.gather(0, inside) * (
            (first < rows) & (self._change.gather(0, inside) == self._change)
        )

    def worth_of_waiting(self, fetch: Tensor) -> Tensor:
        return functional.pad((self.worth_from_here(fetch) * ~self._opens)[1:], (0, 0, 0, 1))

    def best_threshold(self, score: Tensor) -> float:
        """Worth is smoothed over neighbouring thresholds, since few changes make it ragged."""
        thresholds = torch.linspace(0.02, 0.98, 49)
        worth = torch.stack([self.worth_from_here(score > each)[self._opens].sum() for each in thresholds])
        smooth = functional.avg_pool1d(worth[None], 5, stride=1, padding=2, count_include_pad=False)[0]
        return round(float(thresholds[smooth >= smooth.max() - 1e-6].median()), 2)
