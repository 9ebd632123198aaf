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
from surgicue.training.recordings import Recording, Rows, Store
from surgicue.training.sampling import sampler
from surgicue.training.targets import Targets, sample_targets

_HEAD_RATE_FACTOR = 5
_FEATURE_BATCH = 256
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
    steps_an_epoch = np.clip(
        len(rows) / batch, _LEAST_STEPS_AN_EPOCH, math.inf if pictures else _MOST_FEATURE_STEPS_AN_EPOCH
    )

    def losses() -> Iterator[Tensor]:
        picked = draw(batch)
        inputs = store.inputs[rows[picked.numpy()]]
        if pictures:
            with torch.no_grad():
                views = augment(inputs, recipe, may_mirror(network))
            with hardware.mixed_precision():
                scores = perception(views).cpu()
        else:
            scores = perception(torch.from_numpy(inputs).to(hardware.device())).cpu()
        # One frame says less about the phase than about the instruments, and its label is easier to memorise.
        phase = 0.5 * class_loss(scores[:, :phases], targets.phase[picked], smoothing=0.1 * pictures)
        channels = presence_loss(scores[:, phases : network.layout.width], targets.channels[picked])
        yield (phase + channels.sum(-1)).mean()

    perception.train()
    if isinstance(perception.encoder, PictureEncoder):
        for norm in perception.encoder.freeze_first_stages(recipe.frozen_stages):
            norm.eval()
    with hardware.training_on_device(perception):
        groups: list[dict[str, Any]] = [
            {"params": [each for each in perception.encoder.parameters() if each.requires_grad]},
            {"params": list(perception.head.parameters()), "lr": _HEAD_RATE_FACTOR * recipe.learning_rate},
        ]
        optimiser = torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=0.05, fused=True)
        loop.fit(name, perception, optimiser, losses, share * recipe.epochs * steps_an_epoch, budget)
    perception.eval()


def observe(network: Network, store: Store, rows: Rows) -> Tensor:
    """Perception's observation of each stored frame."""
    batch = 16 if network.input_kind == "pixels" and hardware.device().type == "cpu" else 256
    with hardware.training_on_device(network.perception.eval()), torch.no_grad():
        parts = (
            torch.from_numpy(store.inputs[rows[start : start + batch]])
            for start in range(0, len(rows), batch)
        )
        return torch.cat([network.perception(part.to(hardware.device())).cpu() for part in parts])


def _sampling_weights(targets: Targets, balanced: bool) -> Tensor:
    """Rare combinations of labels are drawn more often, and frames with no label never."""
    labelled = (targets.phase >= 0) | targets.channels.isfinite().any(-1)
    if not balanced:
        return labelled.double()
    labels = torch.cat([targets.phase[:, None], targets.channels.nan_to_num()], -1)
    _, kind, counts = labels.unique(dim=0, return_inverse=True, return_counts=True)
    return labelled * (counts[kind].double() + 20).rsqrt()
