"""Drawing rows by weight, from any number of them."""

from collections.abc import Callable

import torch
from torch import Tensor


def sampler(weights: Tensor) -> Callable[[int], Tensor]:
    totals = weights.double().cumsum(0)

    def draw(count: int) -> Tensor:
        rows = torch.searchsorted(totals, totals[-1] * torch.rand(count, dtype=totals.dtype), right=True)
        return rows.clamp(max=len(totals) - 1)

    return draw
