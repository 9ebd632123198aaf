"""Fitting perception on single frames."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from surgicue.training import hardware
from surgicue.training.augmentation import augment
from surgicue.training.budget import Budget
from surgicue.training.loader import Loader
from surgicue.training.loop import Loop
from surgicue.training.losses import class_loss, presence_loss
from surgicue.training.networks.encoders import PictureEncoder
from surgicue.training.networks.network import Network
from surgicue.training.recordings import Annotated, Recording, Rows, Store
from surgicue.training.sampling import sampler
from surgicue.training.stages.distillation import DEEPEST, Distillation
from surgicue.training.stages.retention import Retention
from surgicue.training.stages.scene_lessons import Lesson, SceneLessons
from surgicue.training.stages.transplants import transplant
from surgicue.training.targets import Targets, sample_targets
from surgicue.training.team import Part

_HEAD_RATE_FACTOR = 5
_FEATURE_BATCH = 256
_MANY_ANNOTATED = 0.25
# A frame that an earlier model has not learned is drawn this many times as often as one that it has.
_NEW_FRAME_EMPHASIS = 4
# However many the rows, a head on features needs no more.
_MOST_FEATURE_STEPS_AN_EPOCH = 50


def may_mirror(network: Network) -> bool:
    """A horizontal flip would swap the left and right stations."""
    return len(network.layout.stations) < 2


def fit_framewise(
    name: str,
    network: Network,
    store: Store,
    recordings: Sequence[Recording],
    annotated: Sequence[Annotated],
    share: float,
    loop: Loop,
    budget: Budget,
    retention: Retention,
    distillation: Distillation | None = None,
) -> None:
    """Run `share` of the recipe's epochs."""
    recipe, perception, phases = network.recipe, network.perception, network.layout.phases
    assert perception.head is not None
    rows = np.concatenate([each.rows for each in recordings])
    targets = Targets.joined(
        [sample_targets(each.case.timeline, network.layout, each.frame_times_s) for each in recordings]
    )
    pictures = isinstance(perception.encoder, PictureEncoder)
    emphasis = [1 / _NEW_FRAME_EMPHASIS if each.case.id in retention.seen else 1.0 for each in recordings]
    emphases = torch.from_numpy(np.repeat(emphasis, [len(each.rows) for each in recordings]))
    draw = sampler(_sampling_weights(targets, balanced=pictures) * emphases)
    batch = recipe.batch if pictures else _FEATURE_BATCH
    lessons = (
        SceneLessons(store, annotated, network.layout, batch) if perception.scene and annotated else None
    )
    steps_an_epoch = np.clip(
        max(len(rows), len(lessons)) / (batch // 2) if lessons else len(rows) / batch,
        recipe.least_epoch_steps,
        math.inf if pictures else max(_MOST_FEATURE_STEPS_AN_EPOCH, recipe.least_epoch_steps),
    )

    def frame_loss(scores: Tensor, wanted: Targets) -> Tensor:
        # One frame says less about the phase than about the instruments, and its label is easier to memorise.
        phase = 0.5 * class_loss(scores[:, :phases], wanted.phase, smoothing=0.1 * pictures)
        return phase + presence_loss(scores[:, phases : network.layout.width], wanted.channels).sum(-1)

    def draw_batch() -> tuple[Tensor, Lesson | None, Part, Rows]:
        picked, lesson = draw(batch // 2 if lessons else batch), lessons.draw() if lessons else None
        wanted = np.concatenate([rows[picked.numpy()], lesson.rows]) if lesson else rows[picked.numpy()]
        part = loop.team.part_of(len(wanted))
        return picked, lesson, part, wanted[part.own]

    def losses() -> Iterator[Tensor]:
        picked, lesson, part, own_rows = draw_batch()
        frames, wanted = loader.read(own_rows), targets[picked]
        if pictures:
            inputs, warp = augment(frames, recipe, may_mirror(network), torch.arange(part.count), part.own)
            if lesson and recipe.augmentation == "heavy":
                views, wanted = transplant(part.joined(inputs), warp, wanted, lesson, network.layout)
                inputs = views[part.own]
        else:
            inputs = torch.from_numpy(frames).to(hardware.device())
        total, weights = torch.zeros(()), torch.ones(part.count)
        with hardware.mixed_precision() if pictures else nullcontext():
            scores, maps = said = part.perceive(perception, inputs, [DEEPEST] if distillation else ())
            if reminder := retention.reminder:
                total = total + reminder.loss(perception, said, reminder.ask(part, inputs))
            if distillation:
                total = total + distillation.loss(perception, said, part, inputs)
            if lessons and lesson and perception.scene:
                last = slice(len(picked), None)
                lesson_maps = {key: each[last] for key, each in maps.items()}
                total = total + lesson.loss(perception.scene, lesson_maps, warp[last])
                wanted = Targets.joined([wanted, lesson.targets])
                # A few annotated frames come round so often that their labels would swamp the rest.
                weights[last] = min(len(lessons) / len(rows) / _MANY_ANNOTATED, 1)
        yield total.cpu() + frame_loss(scores.cpu(), wanted) @ weights / weights.sum()

    perception.train()
    if isinstance(perception.encoder, PictureEncoder):
        for norm in perception.encoder.freeze_first_stages(recipe.frozen_stages):
            norm.eval()
    projection = distillation.projection if distillation else None
    heads = [head for head in (perception.head, perception.scene, projection) if head is not None]
    trained = nn.ModuleList([perception, projection]) if projection else perception
    teachers = [distillation.teacher.perception] if distillation else []
    teachers += [retention.reminder.teacher] if retention.reminder else []
    with hardware.training_on_device(nn.ModuleList([trained, *teachers])), Loader(store) as loader:
        groups: list[dict[str, Any]] = [
            {"params": [each for each in perception.encoder.parameters() if each.requires_grad]},
            {
                "params": [each for head in heads for each in head.parameters()],
                "lr": _HEAD_RATE_FACTOR * recipe.learning_rate,
            },
        ]
        optimiser = torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=0.05, fused=True)
        steps = share * recipe.epochs * steps_an_epoch
        loop.fit(
            name,
            trained,
            optimiser,
            losses,
            steps,
            budget,
            prepare=lambda: loader.expect(draw_batch()[-1]),
        )
    perception.eval()


def _sampling_weights(targets: Targets, balanced: bool) -> Tensor:
    """Rare combinations of labels are drawn more often, and frames with no label never."""
    labelled = (targets.phase >= 0) | targets.channels.isfinite().any(-1)
    if not balanced:
        return labelled.double()
    labels = torch.cat([targets.phase[:, None], targets.channels.nan_to_num()], -1)
    _, kind, counts = labels.unique(dim=0, return_inverse=True, return_counts=True)
    return labelled * (counts[kind].double() + 20).rsqrt()
