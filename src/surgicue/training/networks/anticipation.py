"""The default recipe's heads for what comes next, and when."""

import torch
from torch import Tensor, nn

from surgicue.training.layout import Layout
from surgicue.training.networks.committee import Committee
from surgicue.training.networks.core import Outputs
from surgicue.training.recipes import Recipe

_IMPOSSIBLE = -1e4


def station_bias(layout: Layout) -> Tensor:
    """(stations, instruments): added to logits, it rules out what a station may not hold."""
    procedure = layout.procedure
    allowed = [
        [name in procedure.stations[each] for name in procedure.instruments] for each in layout.stations
    ]
    return torch.where(torch.tensor(allowed), 0.0, _IMPOSSIBLE)


class Handover(nn.Module):
    """Which instrument comes next, as a correction to a counted table, and whether the change is at hand."""

    table: Tensor
    """(phases, stations, held, next)"""
    bias: Tensor
    sharpness: Tensor
    due_line: Tensor
    """The slope and offset that calibrate the logit of `due`."""
    patience: Tensor
    """The power to which `due` is raised while a later step could still be on time."""

    def __init__(self, layout: Layout, inputs: int, recipe: Recipe) -> None:
        super().__init__()
        self.shape = stations, instruments = len(layout.stations), len(layout.procedure.instruments)
        self.which = Committee(inputs, recipe.hidden, stations * instruments, recipe.dropout)
        self.when = Committee(inputs, recipe.hidden, stations, recipe.dropout / 4)
        self.register_buffer("table", torch.zeros(layout.phases, stations, instruments, instruments))
        self.register_buffer("bias", station_bias(layout), persistent=False)
        self.register_buffer("sharpness", torch.tensor(1.0))
        self.register_buffer("due_line", torch.tensor([1.0, 0.0]))
        self.register_buffer("patience", torch.tensor(4.0))

    def prior(self, belief: Tensor, held: Tensor) -> Tensor:
        """The table's logits for (..., phases) and (..., stations, instruments)."""
        by_held = (belief @ self.table.flatten(1)).reshape(*map(int, held.shape), -1)
        return ((by_held * held[..., None]).sum(-2) + 1e-3).log()

    def next_logits(self, correction: Tensor, prior: Tensor) -> Tensor:
        return (
            self.sharpness * (correction.reshape(*map(int, correction.shape[:-1]), *self.shape) + prior)
            + self.bias
        )

    def decide(self, next_logits: Tensor, due_logits: Tensor, last_call: Tensor) -> Outputs:
        """At the last call the score is the chance of being on time. Before it, doubt is cause to wait."""
        chances = next_logits.softmax(-1)
        due = (due_logits * self.due_line[0] + self.due_line[1]).sigmoid()
        urgency = due ** (last_call + (1 - last_call) * self.patience)
        return {"next": chances, "due": due, "fetch_score": urgency * chances.amax(-1)}

    def forward(self, context: Tensor, belief: Tensor, held: Tensor, last_call: Tensor) -> Outputs:
        next_logits = self.next_logits(self.which(context), self.prior(belief, held))
        return self.decide(next_logits, self.when(context), last_call)
