"""LTContext, made fully causal. Keys and values are cached, so a step never runs the past again."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from surgicue.runtime.manifest import LANE_PREFIX
from surgicue.training.networks.core import State

SPAN = 64
"""The length of the local window, and the stride of the long-term attention."""

_CHANNEL_DROPOUT = 0.3
_MASKED = -1e4


def _whole_spans(steps: Tensor) -> Tensor:
    """(cases, steps, width) to (cases, spans, length, width), end-padded. A short chunk is one span."""
    cases, count, width = map(int, steps.shape)
    length = min(count, SPAN)
    padded = functional.pad(steps, (0, 0, 0, -count % length)) if count % length else steps
    return padded.reshape(cases, -1, length, width)


class Attention(nn.Module):
    """One head at half width."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.half_width = width // 2
        self.query = nn.Linear(width, self.half_width)
        self.key_value = nn.Linear(width, 2 * self.half_width)
        self.out = nn.Linear(self.half_width, width)

    def attend(self, steps: Tensor, keys_values: Tensor, bias: Tensor | None) -> Tensor:
        keys, values = (
            keys_values[..., : self.half_width],
            keys_values[..., self.half_width : 2 * self.half_width],
        )
        scores = (self.query(steps) * self.half_width**-0.5) @ keys.transpose(-1, -2)
        return self.out((scores if bias is None else scores + bias).softmax(-1) @ values)


class LocalAttention(Attention):
    """Over this step and the 63 before. The cache's last channel is 1 where it holds a real step."""

    def forward(self, steps: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        spans = _whole_spans(steps)
        cases, count, length, width = map(int, spans.shape)
        flat = spans.reshape(cases, -1, width)
        known = torch.cat(
            [cache, torch.cat([self.key_value(flat), torch.ones(cases, count * length, 1)], -1)], 1
        )
        reach = torch.arange(length + SPAN - 1)
        windows = known.index_select(1, (length * torch.arange(count)[:, None] + reach).flatten())
        windows = windows.reshape(cases, count, len(reach), -1)
        ahead = reach - torch.arange(length)[:, None]
        bias = _MASKED * (1 - windows[:, :, None, :, -1] * ((ahead >= 0) & (ahead < SPAN)))
        taken = int(steps.shape[1])
        attended = self.attend(spans, windows, bias).reshape(cases, -1, width)
        return attended[:, :taken], known[:, taken : taken + SPAN - 1]


class LongAttention(Attention):
    """Over the steps whose index is the same modulo 64: a lane.

    The cache is (cases, lanes of this chunk, earlier steps, width). So a chunk is a whole case from its
    start, or a single step with its own lane's cache.
    """

    def forward(self, steps: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        lanes = _whole_spans(steps).transpose(1, 2)
        cases, count, length, width = map(int, lanes.shape)
        known = torch.cat([cache.expand(-1, count, -1, -1) if count > 1 else cache, self.key_value(lanes)], 2)
        bias = torch.full((length, length), _MASKED).triu(1) if length > 1 else None
        attended = self.attend(lanes, known, bias).transpose(1, 2).reshape(cases, -1, width)
        return attended[:, : int(steps.shape[1])], known


class Block(nn.Module):
    def __init__(self, name: str, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.names = (f"conv_{name}", f"local_{name}", f"{LANE_PREFIX}{name}")
        self.width, self.dilation = width, dilation
        # A causal convolution of kernel 3, as one product over its three taps.
        self.convolution = nn.Linear(3 * width, width)
        self.local, self.long = LocalAttention(width), LongAttention(width)
        self.out = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        pair = 2 * (self.width // 2)
        shapes = ((2 * self.dilation, self.width), (SPAN - 1, pair + 1), (1, 0, pair))
        return {name: torch.zeros(cases, *shape) for name, shape in zip(self.names, shapes, strict=True)}

    def forward(self, steps: Tensor, state: State) -> tuple[Tensor, State]:
        earlier, local_cache, lane_cache = (state[name] for name in self.names)
        count = int(steps.shape[1])
        inputs = torch.cat([earlier, steps], 1)
        taps = [inputs[:, tap * self.dilation : tap * self.dilation + count] for tap in range(3)]
        mixed = functional.gelu(self.convolution(torch.cat(taps, -1)))
        near, local_cache = self.local(mixed, local_cache)
        mixed = mixed + near
        far, lane_cache = self.long(mixed, lane_cache)
        updated = dict(zip(self.names, (inputs[:, count:], local_cache, lane_cache), strict=True))
        return steps + self.out(mixed + far), updated


class Stage(nn.Module):
    def __init__(
        self, index: int, inputs: int, width: int, outputs: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, width)
        self.blocks = [Block(f"{index}_{layer}", width, 2**layer, dropout) for layer in range(layers)]
        self.layers = nn.ModuleList(self.blocks)
        self.head = nn.Linear(width, outputs)

    def forward(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        if self.training:
            inputs = inputs * functional.dropout(torch.ones_like(inputs[:, :1]), _CHANNEL_DROPOUT)
        steps = self.project(inputs)
        updated: dict[str, Tensor] = {}
        for block in self.blocks:
            steps, block_state = block(steps, state)
            updated |= block_state
        return self.head(steps), updated
