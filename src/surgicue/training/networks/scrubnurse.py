"""The published scrub nurse's temporal model: stages of LTContext, then the informed model."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from surgicue.domain.timeline import ACTION, INSTRUMENT
from surgicue.training.layout import Layout
from surgicue.training.networks.anticipation import station_bias
from surgicue.training.networks.core import Core, Outputs, State
from surgicue.training.networks.ltcontext import SPAN, Stage
from surgicue.training.networks.perception import chances
from surgicue.training.recipes import Recipe


class StageLogits(NamedTuple):
    phase: Tensor
    next: Tensor
    """(..., stations, idle and then each instrument)"""
    next_phase: Tensor


def inform(instruments: Tensor, phases: Tensor, compatible: Tensor) -> Tensor:
    """Blend uncertain chances (..., classes) with those that suit the anticipated phases (..., phases)."""
    weighed = instruments[..., None] * compatible
    by_phase = weighed / (weighed.sum(-2, keepdim=True) + 1e-12)
    suited = (by_phase * phases[..., None, :]).sum(-1)
    certainty = instruments.amax(-1, keepdim=True)
    return certainty * instruments + (1 - certainty) * suited


class ScrubNurseCore(Core):
    """Its input is perception's class probabilities joined to whatever else the observation holds."""

    lanes = SPAN
    compatible: Tensor
    """(idle and then each instrument, phases): 1 where the two go together."""
    bias: Tensor

    def __init__(self, layout: Layout, recipe: Recipe, width: int) -> None:
        super().__init__()
        self.layout, self.informed = layout, recipe.informed
        self.classes = 1 + len(layout.procedure.instruments)
        outputs = layout.phases + len(layout.stations) * (self.classes + layout.phases)
        self.stages = [
            Stage(index, outputs if index else width, recipe.hidden, outputs, recipe.layers, recipe.dropout)
            for index in range(recipe.stages)
        ]
        self.layers = nn.ModuleList(self.stages)
        self.register_buffer("compatible", torch.ones(self.classes, layout.phases))
        self.register_buffer("bias", nn.functional.pad(station_bias(layout), (1, 0)), persistent=False)

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        blocks = [block for stage in self.stages for block in stage.blocks]
        return {name: value for block in blocks for name, value in block.initial_state(cases).items()}

    def run_stages(self, observations: Tensor, state: State) -> tuple[list[StageLogits], State]:
        scores, phases = self.layout.width, self.layout.phases
        inputs = torch.cat([chances(observations[..., :scores], phases), observations[..., scores:]], -1)
        results = []
        updated: dict[str, Tensor] = {}
        for stage in self.stages:
            raw, stage_state = stage(inputs, state)
            updated |= stage_state
            by_station = raw[..., phases:].reshape(*map(int, raw.shape[:2]), len(self.layout.stations), -1)
            logits = StageLogits(
                raw[..., :phases],
                by_station[..., : self.classes] + self.bias,
                by_station[..., self.classes :],
            )
            results.append(logits)
            inputs = torch.cat([part.softmax(-1).flatten(2) for part in logits], -1)
        return results, updated

    def forward(self, observations: Tensor, state: State) -> tuple[Outputs, State]:
        stages, state = self.run_stages(observations, state)
        phases, choices, next_phases = (part.softmax(-1) for part in stages[-1])
        if self.informed:
            choices = inform(choices, next_phases, self.compatible)
        # The floor leaves an instrument that the station may hold even when idle is certain.
        idle, instruments = choices[..., 0], choices[..., 1:] + 1e-20 * (self.bias[:, 1:] == 0)
        best = instruments.amax(-1)
        outputs = {
            "phases": phases,
            "phase": phases.argmax(-1),
            "next": instruments / instruments.sum(-1, keepdim=True),
            "due": 1 - idle,
            # Above one half exactly when the likeliest class is not idle, which is the published rule.
            "fetch_score": best / (best + idle),
        }
        for name, track in (("instruments", INSTRUMENT), ("actions", ACTION)):
            if columns := self.layout.columns(track):
                outputs[name] = observations[..., columns[0] : columns[-1] + 1].sigmoid()
        return outputs, state
