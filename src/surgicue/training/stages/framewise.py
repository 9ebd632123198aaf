"""Fitting perception on single frames."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from surgicue.training import hardware
from surgicue.training.augmentation import augment
from surgicue.training.budget import Budget
from surgicue.training.loop import Loop
from surgicue.training.losses import class_loss, presence_loss
from surgicue.training.networks.encoders import PictureEncoder
from surgicue.training.networks.network import Network
from surgicue.training.recordings import Annotated, Recording, Store
from surgicue.training.sampling import sampler
from surgicue.training.stages.scene_lessons import SceneLessons
from surgicue.training.targets import Targets, sample_targets

_HEAD_RATE_FACTOR = 5
_FEATURE_BATCH = 256
_MANY_ANNOTATED = 0.25
# However few the frames, a head needs this many steps an epoch; however many, features need no more.
_LEAST_STEPS_AN_EPOCH = 20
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
) -> None:
    """Run `share` of the recipe's epochs."""
    recipe, perception, phases = network.recipe, network.perception, network.layout.phases
    assert perception.head is not None
    rows = np.concatenate([each.rows for each in recordings])
    targets = Targets.joined(
        [sample_targets(each.case.timeline, network.layout, each.frame_times_s) for each in recordings]
    )
    pictures = isinstance(perception.encoder, PictureEncoder)
    draw = sampler(_sampling_weights(targets, balanced=pictures))
    batch = recipe.batch if pictures else _FEATURE_BATCH
    lessons = (
        SceneLessons(store, annotated, network.layout, batch) if perception.scene and annotated else None
    )
    steps_an_epoch = np.clip(
        max(len(rows), len(lessons)) / (batch // 2) if lessons else len(rows) / batch,
        _LEAST_STEPS_AN_EPOCH,
        math.inf if pictures else _MOST_FEATURE_STEPS_AN_EPOCH,
    )

    def frame_loss(scores: Tensor, wanted: Targets) -> Tensor:
        # One frame says less about the phase than about the instruments, and its label is easier to memorise.
        phase = 0.5 * class_loss(scores[:, :phases], wanted.phase, smoothing=0.1 * pictures)
        return phase + presence_loss(scores[:, phases : network.layout.width], wanted.channels).sum(-1)

    def losses() -> Iterator[Tensor]:
        picked = draw(batch)
        inputs = store.inputs[rows[picked.numpy()]]
        if pictures:
            views, _ = augment(inputs, recipe, may_mirror(network))
            with hardware.mixed_precision():
                scores = perception(views)
        else:
            scores = perception(torch.from_numpy(inputs).to(hardware.device()))
        yield frame_loss(scores.cpu(), targets[picked]).mean()

    def losses_with_scene() -> Iterator[Tensor]:
        assert lessons and perception.scene
        picked, lesson = draw(batch // 2), lessons.draw()
        inputs = store.inputs[np.concatenate([rows[picked.numpy()], lesson.rows])]
        views, warp = augment(inputs, recipe, may_mirror(network))
        own = slice(len(picked), None)
        with hardware.mixed_precision():
            scores, maps = perception.with_maps(views)
            scene = lesson.loss(perception.scene, {key: each[own] for key, each in maps.items()}, warp[own])
        # A few annotated frames come round so often that their phases and instruments would swamp the rest.
        weights = torch.ones(len(inputs))
        weights[own] = min(len(lessons) / len(rows) / _MANY_ANNOTATED, 1)
        each_frame = frame_loss(scores.cpu(), Targets.joined([targets[picked], lesson.targets]))
        yield scene + each_frame @ weights / weights.sum()

    perception.train()
    if isinstance(perception.encoder, PictureEncoder):
        for norm in perception.encoder.freeze_first_stages(recipe.frozen_stages):
            norm.eval()
    heads = [head for head in (perception.head, perception.scene) if head is not None]
    with hardware.training_on_device(perception):
        groups: list[dict[str, Any]] = [
            {"params": [each for each in perception.encoder.parameters() if each.requires_grad]},
            {
                "params": [each for head in heads for each in head.parameters()],
                "lr": _HEAD_RATE_FACTOR * recipe.learning_rate,
            },
        ]
        optimiser = torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=0.05, fused=True)
        steps = share * recipe.epochs * steps_an_epoch
        loop.fit(name, perception, optimiser, losses_with_scene if lessons else losses, steps, budget)
    perception.eval()


def _sampling_weights(targets: Targets, balanced: bool) -> Tensor:
    """Rare combinations of labels are drawn more often, and frames with no label never."""
    labelled = (targets.phase >= 0) | targets.channels.isfinite().any(-1)
    if not balanced:
        return labelled.double()
    labels = torch.cat([targets.phase[:, None], targets.channels.nan_to_num()], -1)
    _, kind, counts = labels.unique(dim=0, return_inverse=True, return_counts=True)
    return labelled * (counts[kind].double() + 20).rsqrt()
