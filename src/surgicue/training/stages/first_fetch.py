"""What a rule for fetching is worth. Only the first fetch before each change counts."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from surgicue.domain.handover import Window
from surgicue.training.targets import Targets

# Against a missed fetch's zero. An early one ties up the arm, and a wrong one must be put back while the
# surgeon waits.
_ON_TIME, _EARLY, _WRONG = 1.0, 0.0, -0.2
# The share of its worth that an on-time fetch loses by the end of the window.
_LATENESS = 0.15


class FirstFetch:
    """Tensors are (steps, stations), for cases of the given lengths laid end to end."""

    def __init__(self, targets: Targets, lengths: Sequence[int], named: Tensor) -> None:
        wanted, at_hand = targets.next_instrument, targets.window == Window.PREDICTION
        self._scored = at_hand | (targets.window == Window.RESTING)
        right = torch.where(at_hand, _ON_TIME - _LATENESS * targets.window_share, _EARLY)
        self._worth = torch.where(named == wanted, right, _WRONG)
        # Two changes in a row never bring the same instrument, so a run of one instrument is one change.
        self._opens = functional.pad(wanted.diff(dim=0) != 0, (0, 0, 1, 0), value=True)
        self._opens[torch.tensor(lengths).cumsum(0)[:-1]] = True

    def worth(self, fetch: Tensor) -> Tensor:
        """The sum, over changes, of the worth of each one's first fetch."""
        fetches = fetch & self._scored
        earlier = fetches.cumsum(0) - fetches.long()
        before_this_change = (earlier * self._opens).cummax(0).values
        return self._worth[fetches & (earlier == before_this_change)].sum()

    def best_threshold(self, score: Tensor) -> tuple[float, float]:
        """The most worth, and its threshold. Few changes make worth ragged, so it is smoothed."""
        thresholds = torch.linspace(0.01, 0.99, 99)
        worth = torch.stack([self.worth(score > each) for each in thresholds])
        smooth = functional.avg_pool1d(worth[None], 7, stride=1, padding=3, count_include_pad=False)[0]
        return float(smooth.max()), round(float(thresholds[smooth >= smooth.max() - 1e-3].median()), 2)
