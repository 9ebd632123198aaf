"""The default recipe's phase: a first reading of the frames, a committee's second opinion, and a choice."""

import torch
from torch import Tensor, nn

from surgicue.training.networks.committee import Committee
from surgicue.training.networks.core import State
from surgicue.training.networks.memory import last, scan
from surgicue.training.networks.phase_filter import PhaseFilter
from surgicue.training.recipes import Recipe

# The first reading is made twice: by a filter that is slow to believe the frames, and by a quick one.
_READING_POWERS = (0.1, 0.6)
_LEAST_CHANCE = 1e-4


class PhaseHead(nn.Module):
    usual_chance: Tensor
    """What perception gives each phase on average. Dividing by it turns a chance into a likelihood."""
    powers: Tensor
    """For the committee's evidence and the frame's. Steps are far from independent, so both are small."""
    margin: Tensor
    """The lead in probability by which another phase displaces the chosen one."""
    reading_powers: Tensor

    def __init__(self, phases: int, remembered: int, recipe: Recipe) -> None:
        super().__init__()
        self.phases = phases
        self.filter = PhaseFilter(phases)
        width = remembered + 3 * len(_READING_POWERS) * phases
        self.committee = Committee(width, recipe.hidden, phases, recipe.dropout)
        self.register_buffer("usual_chance", torch.ones(phases))
        self.register_buffer("powers", torch.tensor([0.3, 0.1]))
        self.register_buffer("margin", torch.tensor(0.2))
        self.register_buffer("reading_powers", torch.tensor(_READING_POWERS)[:, None])

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        readings, stages = len(_READING_POWERS), len(self.filter.opening)
        return {
            "read_ahead": torch.zeros(cases, readings, stages),
            "read_so_far": torch.zeros(cases, 1, readings * self.phases),
            "ahead": torch.zeros(cases, 1, stages),
            "chosen": torch.zeros(cases, 1, self.phases),
        }

    def likelihood(self, seen: Tensor) -> Tensor:
        """Its logarithm, as (cases, steps, 1, phases)."""
        return ((seen[:, :, None, : self.phases] + _LEAST_CHANCE) / self.usual_chance).log()

    def read(self, likelihood: Tensor, remembered: Tensor, state: State) -> tuple[Tensor, State]:
        """What the committee works from."""
        beliefs, ahead = self.filter.believe(self.reading_powers * likelihood, state["read_ahead"])
        beliefs = beliefs.flatten(2)
        so_far = scan(torch.ones(1), beliefs, state["read_so_far"])
        logarithms = torch.cat([beliefs + 1e-3, so_far + 1], -1).log()
        return torch.cat([remembered, beliefs, logarithms], -1), {
            "read_ahead": ahead,
            "read_so_far": last(so_far),
        }

    def evidence(self, logits: Tensor, likelihood: Tensor, powers: Tensor) -> Tensor:
        """(cases, steps, settings, phases), for `powers` of (settings, 2)."""
        opinion = (logits.softmax(-1) + _LEAST_CHANCE).log()[:, :, None]
        return powers[:, :1] * opinion + powers[:, 1:] * likelihood

    def forward(self, seen: Tensor, remembered: Tensor, state: State) -> tuple[Tensor, Tensor, State]:
        """The belief in each phase, the chosen phase, and the state."""
        likelihood = self.likelihood(seen)
        features, reading_state = self.read(likelihood, remembered, state)
        evidence = self.evidence(self.committee(features), likelihood, self.powers[None])
        belief, ahead = self.filter.believe(evidence, state["ahead"])
        phase, chosen = self.filter.choose(belief, state["chosen"], self.margin)
        return belief.flatten(2), phase.flatten(1), {**reading_state, "ahead": ahead, "chosen": chosen}
