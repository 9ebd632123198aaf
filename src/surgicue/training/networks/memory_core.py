"""The default recipe's temporal model. Its state has a fixed size, so every step costs the same."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from surgicue.domain.timeline import ACTION, INSTRUMENT
from surgicue.training.layout import Layout
from surgicue.training.networks.anticipation import Handover
from surgicue.training.networks.committee import Committee
from surgicue.training.networks.core import Core, Outputs, State
from surgicue.training.networks.memory import CaseMemory, StationMemory, last, scan
from surgicue.training.networks.perception import chances
from surgicue.training.networks.phase_head import PhaseHead
from surgicue.training.recipes import Recipe
from surgicue.training.targets import HORIZON_S


class Context(NamedTuple):
    """What the heads after the phase filter work from."""

    features: Tensor
    held: Tensor
    absence: Tensor
    """This and `held` are as StationMemory gives them, and mean nothing without stations."""


class MemoryCore(Core):
    usual_s: Tensor

    def __init__(self, layout: Layout, recipe: Recipe) -> None:
        super().__init__()
        self.layout = layout
        self.instruments, self.actions = len(layout.columns(INSTRUMENT)), len(layout.columns(ACTION))
        self.memory = CaseMemory(layout)
        self.phase = PhaseHead(layout.phases, self.memory.width, recipe)
        self.stations = StationMemory(layout) if layout.stations else None
        width = self.memory.width + 2 * layout.phases + layout.scene_width
        width += self.stations.width if self.stations else 0

        def head(outputs: int) -> Committee | None:
            return Committee(width, recipe.hidden, outputs, recipe.dropout) if outputs else None

        self.presence = head(self.instruments + self.actions)
        self.until = head(self.instruments)
        self.remaining = head(1)
        self.handover = Handover(layout, width, recipe) if layout.stations else None
        self.register_buffer("usual_s", torch.tensor(1.0))

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        state = {"spent": torch.zeros(cases, 1, self.layout.phases)}
        for part in (self.memory, self.phase, self.stations):
            state |= part.initial_state(cases) if part else {}
        return state

    def seen(self, observations: Tensor) -> Tensor:
        """The chance of each phase and channel."""
        scores = observations[..., : self.layout.width] if self.layout.scene else observations
        return chances(scores, self.layout.phases)

    def context(
        self, observations: Tensor, seen: Tensor, remembered: Tensor, belief: Tensor, state: State
    ) -> tuple[Context, State]:
        spent = scan(torch.ones(1), belief, state["spent"])
        # The phase head goes without the scene: with few recordings, it would learn each patient's anatomy.
        scene = [observations[..., self.layout.width :]] if self.layout.scene else []
        features = torch.cat([remembered, belief, (spent + 1).log(), *scene], -1)
        updated = {"spent": last(spent)}
        if self.stations is None:
            return Context(features, belief, belief), updated
        at_stations, held, absence, station_state = self.stations(seen, state)
        return Context(torch.cat([features, at_stations], -1), held, absence), {**updated, **station_state}

    def frame_logits(self, observations: Tensor) -> Tensor:
        """Perception's own view of instruments and actions, which the case's history then corrects."""
        return observations[..., self.layout.phases : self.layout.phases + self.instruments + self.actions]

    def seconds_until(self, raw: Tensor) -> Tensor:
        # It overshoots both ends, so that a clamp can reach exactly 0 and the horizon.
        return (1.1 * raw.sigmoid() - 0.05) * HORIZON_S

    def remaining_s(self, raw: Tensor) -> Tensor:
        return functional.softplus(raw[..., 0]) * self.usual_s

    def forward(self, observations: Tensor, state: State) -> tuple[Outputs, State]:
        seen = self.seen(observations)
        remembered, memory_state = self.memory(seen, state)
        belief, phase, phase_state = self.phase(seen, remembered, state)
        context, context_state = self.context(observations, seen, remembered, belief, state)
        outputs = {"phases": belief, "phase": phase}
        if self.presence:
            present = (self.frame_logits(observations) + self.presence(context.features)).sigmoid()
            if self.instruments:
                outputs["instruments"] = present[..., : self.instruments]
            if self.actions:
                outputs["actions"] = present[..., self.instruments :]
        if self.until:
            wait_s = self.seconds_until(self.until(context.features)).clamp(0, HORIZON_S)
            outputs["seconds_until"] = wait_s * (outputs["instruments"] < 0.5)
        if self.remaining:
            outputs["remaining_s"] = self.remaining_s(self.remaining(context.features))
        if self.handover:
            outputs |= self.handover(context.features, belief, context.held, context.absence[..., 1])
        return outputs, {**memory_state, **phase_state, **context_state}
