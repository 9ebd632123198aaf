"""Training perception so that some of its outputs are honest: made on cases that it had not seen."""

import copy
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from surgicue.domain.scene import SceneClasses
from surgicue.runtime.sessions import open_session
from surgicue.runtime.view import ViewCheck
from surgicue.training.budget import Budget
from surgicue.training.export import blank_input, export_perception
from surgicue.training.int8.cost import MAX_COST_POINTS, SCENE_FRAMES, int8_cost, scene_cost
from surgicue.training.int8.quantise import CALIBRATION_FRAMES, quantise
from surgicue.training.layout import annotated_classes
from surgicue.training.loop import Loop
from surgicue.training.networks.encoders import FeatureEncoder
from surgicue.training.networks.network import Network
from surgicue.training.observing import observe
from surgicue.training.recordings import Annotated, Recording, Store
from surgicue.training.stages.distillation import Distillation
from surgicue.training.stages.end_to_end import fit_end_to_end
from surgicue.training.stages.framewise import fit_framewise
from surgicue.training.stages.retention import Retention
from surgicue.training.stages.view import VIEW_FRAMES, fit_view

_FOLDS = 3
_FIRST_PART = 0.4
_TEACHER_TIME = 0.3
_CHECKED_FRAMES = 2000

Observed = list[tuple[Recording, Tensor]]


@dataclass
class PerceptionResult:
    graph: bytes
    observed: Observed
    """What the core learns from: honest observations for `memory`, every case's for `ltcontext`."""
    int8: bool = False
    int8_cost: float | None = None
    view: ViewCheck | None = None


@dataclass(frozen=True)
class PerceptionPlan:
    network: Network
    store: Store
    train: Sequence[Recording]
    val: Sequence[Recording]
    loop: Loop
    retention: Retention
    distillation: Distillation | None = None

    def carry_out(self, budget: Budget) -> PerceptionResult | None:
        """Only the team's leader gets the result."""
        if self.retention.shares and not (self.val or self._new()):
            self.loop.progress.note(
                "With no new or val recording, the temporal model stays as it was, but for any new output."
            )
        elif not (self.val or self._folds() or (self.retention.complete and self._new())):
            cause = "no new recording" if self.retention.inherited and not self._new() else "one recording"
            self.loop.progress.note(
                f"With {cause} of phases, nothing can be validated: the model may be overconfident."
            )
        encoder = self.network.perception.encoder
        return (
            self._features(encoder, budget) if isinstance(encoder, FeatureEncoder) else self._pixels(budget)
        )

    def _fit(
        self, name: str, network: Network, on: Sequence[Recording], share: float, budget: Budget
    ) -> None:
        if network.recipe.core == "window":
            fit_end_to_end(name, network, self.store, on, share, self.loop, budget)
        else:
            resting = {each.case.id for each in self._without(on)}
            annotated = [each for each in self._annotated("train") if each.case.id not in resting]
            # A head that had not learned a class would teach the temporal model that it never shows.
            if self._classes(annotated) != self._classes(self._annotated("train")):
                annotated = self._annotated("train")
            cases = (self.store, on, annotated, share, self.loop)
            if self.distillation:
                teacher, teacher_name = self.distillation.teacher, name.replace("Encoder", "Teacher")
                fit_framewise(teacher_name, teacher, *cases, budget.share(_TEACHER_TIME), self.retention)
            fit_framewise(name, network, *cases, budget, self.retention, self.distillation)

    def _classes(self, annotated: Sequence[Annotated]) -> SceneClasses:
        return annotated_classes(
            self.network.layout.procedure, (frame for each in annotated for frame in each.frames)
        )

    def _annotated(self, split: str) -> list[Annotated]:
        return [each for each in self.store.annotated.values() if each.case.split == split]

    def _observe(self, network: Network, recordings: Sequence[Recording]) -> Observed:
        return [(each, observe(network, self.store, each.rows)) for each in recordings]

    def _for_core(self, honest: Observed) -> Observed:
        match self.network.recipe.core:
            case "memory":
                return honest + self._observe(self.network, self.val) or self._observe(
                    self.network, self.train
                )
            case "ltcontext":
                return self._observe(self.network, [*self.train, *self.val])
        return []

    def _new(self) -> list[Recording]:
        """The train recordings with phases that no earlier model has learned."""
        return [
            each for each in self.train if len(each.phase_rows) and each.case.id not in self.retention.seen
        ]

    def _folds(self) -> list[list[Recording]]:
        """Each fold gets long and short recordings alike. One without phases always trains."""
        with_phases = [each for each in self.train if len(each.phase_rows)]
        by_length = sorted(self._new(), key=lambda each: -len(each.rows))
        folds = [by_length[start::_FOLDS] for start in range(_FOLDS)]
        return [fold for fold in folds if 0 < len(fold) < len(with_phases)]

    def _without(self, fold: Sequence[Recording]) -> list[Recording]:
        return [each for each in self.train if all(each is not other for other in fold)]

    def _features(self, encoder: FeatureEncoder, budget: Budget) -> PerceptionResult | None:
        """A head on features is cheap, so each fold gets its own and every case has honest observations."""
        rows = np.concatenate([each.rows for each in self.train])
        if not self.retention.inherited:
            encoder.measure(torch.from_numpy(self.store.inputs[rows[:: 1 + len(rows) // 50_000]]))
        folds = self._folds() if self.network.recipe.core == "memory" else []
        honest = self._observe(
            self.network, self._first_sight(busy=[each for fold in folds for each in fold])
        )
        for index, fold in enumerate(folds):
            blind = copy.deepcopy(self.network)
            part = budget.share(1 / (len(folds) + 1 - index))
            self._fit(f"Perception, fold {index + 1}", blind, self._without(fold), 1, part)
            honest += self._observe(blind, fold)
        self._fit("Perception", self.network, self.train, 1, budget)
        if not self.loop.team.leads:
            return None
        return PerceptionResult(export_perception(self.network), self._for_core(honest))

    def _first_sight(self, busy: Sequence[Recording]) -> list[Recording]:
        """The new recordings whose honest observations can only be the earlier model's, before it trains."""
        wanted = self.retention.complete and self.network.recipe.core == "memory" and not self.val
        return [each for each in self._new() if wanted and all(each is not other for other in busy)]

    def _pixels(self, budget: Budget) -> PerceptionResult | None:
        """Without validation cases, a third of the cases sit out the first part of training and stand in."""
        network, recipe = self.network, self.network.recipe
        folds = [] if self.val else self._folds()
        # Not the first, which has the longest recording.
        spare = folds[1:] or folds
        aside = spare[self.loop.seed % len(spare)] if spare else []
        honest = self._observe(network, self._first_sight(busy=aside))
        held_out = self.val or aside or [each for each, _ in honest]
        export_s, frame_s = self._rehearse()
        checked = min(_frames(held_out), _CHECKED_FRAMES) + bool(network.perception.scene) * 3 * SCENE_FRAMES
        check_s = (8 * export_s + frame_s * (24 * CALIBRATION_FRAMES + 2 * checked)) * (2 if aside else 1)
        try_int8 = self.loop.team.agreed(recipe.int8 and bool(held_out) and check_s < budget.left_s / 4)
        observed = _frames([*self.train, *self.val] if recipe.core == "ltcontext" else held_out)
        viewed = int(np.clip(budget.left_s / 20 / frame_s, 200, VIEW_FRAMES))
        viewed = min(viewed, len(self.store.inputs))
        fitting = budget.keeping(
            export_s + check_s * try_int8 + frame_s * (viewed + 2 * observed * (recipe.core != "window"))
        )

        costs = []
        if aside and (try_int8 or recipe.core == "memory"):
            name = f"Encoder, without {len(aside)} of {len(self.train)} cases"
            self._fit(name, network, self._without(aside), _FIRST_PART, fitting.share(_FIRST_PART))
            pause_started_s = time.monotonic()
            honest += self._observe(network, aside) if recipe.core == "memory" else []
            if try_int8 and self.loop.team.leads:
                costs.append(self._try_int8(export_perception(network), aside)[1])
            # That work had its own reserve.
            fitting = Budget(fitting.left_s + time.monotonic() - pause_started_s)
            self._fit("Encoder", network, self.train, 1 - _FIRST_PART, fitting)
        else:
            self._fit("Encoder", network, self.train, 1, fitting)
        if not self.loop.team.leads:
            return None

        result = PerceptionResult(export_perception(network), self._for_core(honest))
        if try_int8:
            graph, cost = self._try_int8(result.graph, held_out)
            cost = max([*costs, cost])
            result.int8, result.int8_cost = (
                cost < MAX_COST_POINTS,
                round(cost, 2) if math.isfinite(cost) else None,
            )
            result.graph = graph if result.int8 else result.graph
            self.loop.progress.note(
                f"int8 costs {cost:.1f} points, so it is {'' if result.int8 else 'not '}kept."
            )
        elif recipe.int8 and held_out:
            self.loop.progress.note("There was no time to validate int8, so the encoder stays in fp32.")
        with self.loop.progress.task("Learning the view"):
            self.loop.reseed("view")
            result.view = fit_view(result.graph, self.store, [*self.train, *self.val], viewed)
        return result

    def _rehearse(self) -> tuple[float, float]:
        """The seconds for an export and for a frame. An encoder that cannot be exported fails here, early."""
        started_s = time.monotonic()
        session = open_session(export_perception(self.network), torch.get_num_threads())
        times_s = [time.monotonic()]
        for _ in range(4):
            session.run(None, {"input": blank_input(self.network).numpy()})
            times_s.append(time.monotonic())
        return times_s[0] - started_s, max(float(np.median(np.diff(times_s))), 1e-6)

    def _try_int8(self, exact: bytes, recordings: Sequence[Recording]) -> tuple[bytes, float]:
        with self.loop.progress.task("Trying int8"):
            rows = np.concatenate([each.rows for each in self.train])
            int8 = quantise(exact, self.store.inputs[rows[:: 1 + len(rows) // CALIBRATION_FRAMES]])
            cost = int8_cost(self.network, exact, int8, self.store, recordings, _CHECKED_FRAMES)
            if self.network.perception.scene:
                unseen = {each.case.id for each in recordings}
                annotated = self._annotated("val")
                annotated += [each for each in self._annotated("train") if each.case.id in unseen]
                # Where boxes or masks are never held out, training frames still show what int8 loses.
                held, wanted = self._classes(annotated), self.network.layout.scene
                lacking = (wanted.boxes and not held.boxes) or (wanted.regions and not held.regions)
                checked = list(self.store.annotated.values()) if lacking else annotated
                cost = max(cost, scene_cost(self.network.layout, exact, int8, self.store, checked))
            return int8, cost


def _frames(recordings: Sequence[Recording]) -> int:
    return sum(len(each.rows) for each in recordings)
