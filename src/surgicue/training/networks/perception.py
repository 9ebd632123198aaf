"""Perception: one encoder pass, and what can be told from one frame."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from surgicue.domain.errors import SurgicueError
from surgicue.training.layout import Layout
from surgicue.training.networks.encoders import FeatureEncoder, PictureEncoder
from surgicue.training.networks.scene_heads import REDUCTIONS, SceneHeads
from surgicue.training.networks.taps import tapped

_FEATURE_HEAD_WIDTH = 128


def chances(scores: Tensor, phases: int) -> Tensor:
    """From perception's scores to the chance of each phase and channel."""
    if int(scores.shape[-1]) == phases:
        return scores.softmax(-1)
    return torch.cat([scores[..., :phases].softmax(-1), scores[..., phases:].sigmoid()], -1)


class Perception(nn.Module):
    """An observation is the head's scores, then the encoder's vector; a core may want only one of them."""

    def __init__(
        self, encoder: PictureEncoder | FeatureEncoder, layout: Layout | None, with_vector: bool
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.with_vector = with_vector
        self.head = None if layout is None else _head(encoder, layout.width)
        self.width = (layout.width if layout else 0) + with_vector * encoder.width
        self.scene = None
        if layout and layout.scene and not layout.by_yolo:
            assert isinstance(encoder, PictureEncoder)
            self.scene = _scene_heads(encoder, layout)

    def forward(self, inputs: Tensor) -> Tensor:
        vector = self.encoder(inputs)
        if self.head is None:
            return vector
        with torch.autocast(vector.device.type, enabled=False):
            scores = self.head(vector)
        return torch.cat([scores, vector], -1) if self.with_vector else scores

    def with_maps(self, inputs: Tensor, also: Sequence[int] = ()) -> tuple[Tensor, dict[int, Tensor]]:
        """The observation, and the feature maps that any scene heads take or that are `also` wanted."""
        if not (reductions := (*also, *(REDUCTIONS if self.scene else ()))):
            return self(inputs), {}
        with tapped(self.encoder.get_submodule("backbone"), reductions) as maps:
            return self(inputs), maps

    def with_scene(self, inputs: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        observation, maps = self.with_maps(inputs)
        return observation, self.scene(maps, observation) if self.scene else {}


def map_channels(encoder: PictureEncoder) -> dict[int, int]:
    """The depth of each feature map that the encoder has, by its fraction of the picture."""
    with tapped(encoder.backbone, REDUCTIONS) as maps, torch.no_grad():
        encoder.eval()(torch.zeros(1, encoder.size, encoder.size, 3))
    return {reduction: each.shape[1] for reduction, each in maps.items()}


def _scene_heads(encoder: PictureEncoder, layout: Layout) -> SceneHeads:
    channels = map_channels(encoder)
    if len(channels) < len(REDUCTIONS):
        raise SurgicueError(
            "Boxes and masks need an encoder with feature maps from a quarter to a 32nd of the picture, as "
            "convolutional ones have; choose another, or add --set scene=false."
        )
    return SceneHeads(channels, layout)


def _head(encoder: PictureEncoder | FeatureEncoder, width: int) -> nn.Module:
    if isinstance(encoder, FeatureEncoder):
        # Features cannot be fine-tuned, so the head needs depth of its own.
        hidden: list[nn.Module] = [nn.Linear(encoder.width, _FEATURE_HEAD_WIDTH), nn.ReLU()]
        return nn.Sequential(*hidden, nn.Dropout(0.2), nn.Linear(_FEATURE_HEAD_WIDTH, width))
    last = nn.Linear(encoder.width, width)
    # A head that starts near zero sends no noise back into the pretrained weights.
    last.weight.data *= 0.01
    return nn.Sequential(nn.Dropout(0.2), last)
