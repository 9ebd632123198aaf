"""Encoders: a frame, or a row of features, to one vector."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import timm
import torch
import torchvision
from safetensors.torch import load_file
from timm.layers import BatchNormAct2d
from torch import Tensor, nn

from surgicue.domain.errors import SurgicueError
from surgicue.training.recipes import Recipe

Weights = Path | Literal["hub"] | None
"""Where an encoder's pretrained weights come from. None is for a network whose weights are loaded later."""

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class PictureEncoder(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, recipe: Recipe, weights: Weights) -> None:
        super().__init__()
        self.size = recipe.size
        self.pooling = recipe.pooling
        self.backbone = _backbone(recipe, weights)
        statistics = getattr(self.backbone, "pretrained_cfg", _IMAGENET)
        self.register_buffer("mean", 255 * torch.tensor(statistics["mean"]))
        self.register_buffer("std", 255 * torch.tensor(statistics["std"]))
        self.width = self._drop_unused_layers(recipe)

    def forward(self, frames: Tensor) -> Tensor:
        """(frames, side, side, 3), from 0 to 255. A margin beyond the encoder's size is cropped away."""
        if (margin := (int(frames.shape[1]) - self.size) // 2) > 0:
            frames = frames[:, margin:-margin, margin:-margin]
        # Row by row, since broadcasting over three channels takes ONNX Runtime as long as a small encoder.
        side = int(frames.shape[2])
        rows = frames.reshape(-1, side, 3 * side).float()
        standard = (rows - self.mean.repeat(side)) * (1 / self.std).repeat(side)
        pictures = standard.reshape(-1, side, side, 3).permute(0, 3, 1, 2)
        if isinstance(self.backbone, nn.Sequential):
            return self.backbone(pictures).flatten(1).float()
        maps = self.backbone.forward_features(pictures)
        if maps.ndim != 4 or int(maps.shape[1]) != self.backbone.num_features:
            # Transformers give tokens, which they pool in their own way.
            return self.backbone.forward_head(maps, pre_logits=True).float()
        pooled = nn.functional.adaptive_avg_pool2d(maps, 1)
        if self.pooling != "mean":
            # An instrument's tip fills few cells, and the mean alone drowns it.
            pooled = (pooled + nn.functional.max_pool2d(maps, [int(side) for side in maps.shape[2:]])) / 2
        vectors = pooled.flatten(1).float()
        # Some encoders, such as ConvNeXt, leave their last norm to the classifier.
        return (
            nn.functional.layer_norm(vectors, [int(vectors.shape[1])])
            if self.pooling == "normed"
            else vectors
        )

    def freeze_first_stages(self, stages: int) -> list[nn.Module]:
        """Stop training what is slow to train and matters least. Returns the layers to keep in eval mode."""
        if not stages or not hasattr(self.backbone, "group_matcher"):
            return []
        groups = timm.models.group_parameters(self.backbone, self.backbone.group_matcher(coarse=True))
        names = {
            name for group in list(groups.values())[: min(stages + 1, len(groups) - 1)] for name in group
        }
        for name, parameter in self.backbone.named_parameters():
            wide_depthwise = parameter.ndim == 4 and parameter.shape[1] == 1 and parameter.shape[2] > 3
            parameter.requires_grad_(name not in names and not wide_depthwise)
        norms = [
            each for each in self.backbone.modules() if isinstance(each, nn.BatchNorm2d | BatchNormAct2d)
        ]
        return [norm for norm in norms if not norm.weight.requires_grad]

    def _drop_unused_layers(self, recipe: Recipe) -> int:
        """Remove a classifier's leftovers, so that a model file holds only what runs. Returns the width."""
        ran = set()
        hooks = [
            each.register_forward_hook(lambda layer, *_: ran.add(layer)) for each in self.backbone.modules()
        ]
        try:
            with torch.no_grad():
                width = self.eval()(torch.zeros(1, self.size, self.size, 3)).shape[1]
        except (RuntimeError, AssertionError) as error:
            raise SurgicueError(
                f"{recipe.encoder} cannot take {self.size} px ({error}); set size."
            ) from error
        for hook in hooks:
            hook.remove()
        for name, child in list(self.backbone.named_children()):
            if ran.isdisjoint(child.modules()):
                setattr(self.backbone, name, nn.Identity())
        return width


class FeatureEncoder(nn.Module):
    """Standardises features that some other encoder or sensor made."""

    mean: Tensor
    std: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("std", torch.ones(width))

    def measure(self, rows: Tensor) -> None:
        std = rows.std(0, correction=0)
        self.mean.copy_(rows.mean(0))
        self.std.copy_(torch.where(std > 1e-6 * rows.abs().amax(0), std, 1.0))

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.std


def suited_to_encoder(recipe: Recipe) -> Recipe:
    """An encoder whose layers depend on the picture's size must train at the size that it runs at."""
    fixed = recipe.encoder == "alexnet" or _has_fixed_size(recipe.encoder)
    return recipe.model_copy(update={"train_size": None}) if fixed else recipe


def _has_fixed_size(encoder: str) -> bool:
    config = timm.get_pretrained_cfg(encoder.partition(".")[0])
    return bool(config and config.fixed_input_size)


def _backbone(recipe: Recipe, weights: Weights) -> Any:
    name = recipe.encoder
    if isinstance(weights, Path) and not weights.is_file():
        raise SurgicueError(f"There is no weights file {weights}; check the path.")
    if name != "alexnet" and not timm.is_model(name):
        raise SurgicueError(f"timm has no encoder {name!r}; timm.list_pretrained() gives the names.")
    try:
        return _alexnet(weights) if name == "alexnet" else _from_timm(recipe, weights)
    except Exception as error:  # The hub, pickle and safetensors each have their own kinds.
        cause = str(error).strip().partition("\n")[0][:200]
        if isinstance(weights, Path):
            raise SurgicueError(
                f"{weights} does not hold weights for {name} ({cause}); give its own."
            ) from error
        raise SurgicueError(
            f"Could not download the weights of {name} ({cause}). "
            "Fetch them on a machine with a network, and pass the file with --weights or --teacher-weights."
        ) from error


def _from_timm(recipe: Recipe, weights: Weights) -> nn.Module:
    options: dict[str, object] = {"img_size": recipe.size} if _has_fixed_size(recipe.encoder) else {}
    if isinstance(weights, Path):
        options["pretrained_cfg_overlay"] = {"file": str(weights), "custom_load": False}

    def create(pretrained: bool) -> nn.Module:
        model = partial(timm.create_model, recipe.encoder, pretrained=pretrained, num_classes=0, **options)
        try:
            return model(drop_path_rate=recipe.drop_path or None)
        except TypeError:  # timm has no way to ask which architectures take the argument.
            return model()

    return _wholly_loaded(create) if isinstance(weights, Path) else create(weights is not None)


def _wholly_loaded(create: Callable[[bool], nn.Module]) -> nn.Module:
    """timm leaves random whatever a file lacks. Such layers equal those of a twin from the same seed."""
    with torch.random.fork_rng(devices=[]):
        random_start = create(False).state_dict()
    logging.disable(logging.WARNING)
    try:
        backbone = create(True)
    finally:
        logging.disable(logging.NOTSET)
    for name, values in backbone.named_parameters():
        if values.min() < values.max() and values.equal(random_start[name]):
            raise ValueError(f"it lacks {name}")
    return backbone


def _alexnet(weights: Weights) -> nn.Module:
    """AlexNet's convolutions, which timm lacks."""
    source = torchvision.models.AlexNet_Weights.DEFAULT
    with torch.device("meta"):
        layers = torchvision.models.alexnet().features
    layers.to_empty(device="cpu")
    if weights is None:
        for layer in layers:
            if isinstance(layer, nn.Conv2d):
                layer.reset_parameters()
        return layers
    if weights == "hub":
        state = source.get_state_dict(progress=False, check_hash=True)
    else:
        state = load_file(weights) if weights.suffix == ".safetensors" else torch.load(weights, "cpu")
    layers.load_state_dict({key: state[f"features.{key}"] for key in layers.state_dict()})
    return layers
