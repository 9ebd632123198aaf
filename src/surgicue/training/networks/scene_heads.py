"""Boxes and a mask from the encoder's feature maps, through a small pyramid that both share."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import Conv2dNormActivation

from surgicue.domain.timeline import INSTRUMENT
from surgicue.runtime.scene.features import MASK_SIDE
from surgicue.training.layout import Layout

REDUCTIONS = (4, 8, 16, 32)
_DEEP, _WIDE, _FINE = 96, 64, 32
# A start that expects nothing, and boxes that reach two cells each way.
_RARE_LOGIT, _USUAL_REACH = -4.0, 2.0


def cell_centres(side: int) -> Tensor:
    """(2, cells): x and y in shares of the frame, in reading order."""
    steps = (torch.arange(side) + 0.5) / side
    return torch.stack([steps.repeat(side), steps.repeat_interleave(side)])


def _resized(maps: Tensor, side: int) -> Tensor:
    return functional.interpolate(maps, size=(int(side), int(side)), mode="bilinear")


def _vouchers(layout: Layout) -> Tensor:
    """(scores, classes of box): the power to which a score's chance scales a box's."""
    powers = torch.zeros(layout.width, len(layout.scene.boxes))
    for index, label in enumerate(layout.scene.boxes):
        if (INSTRUMENT, label) in layout.channels:
            powers[layout.phases + layout.channels.index((INSTRUMENT, label)), index] = 0.5
    return powers


class SceneHeads(nn.Module):
    vouchers: Tensor

    def __init__(self, channels: Mapping[int, int], layout: Layout) -> None:
        super().__init__()
        self.classes = classes = layout.scene
        self.register_buffer("vouchers", _vouchers(layout), persistent=False)
        self.coarsest = Conv2dNormActivation(channels[32], _DEEP, 1)
        self.coarse = Conv2dNormActivation(channels[16], _DEEP, 1)
        self.coarse_mix = Conv2dNormActivation(_DEEP, _WIDE)
        self.middle = Conv2dNormActivation(channels[8], _WIDE, 1)
        self.middle_mix = Conv2dNormActivation(_WIDE, _WIDE)
        if classes.boxes:
            self.box_mix = Conv2dNormActivation(_WIDE, _WIDE)
            self.box_out = nn.Conv2d(_WIDE, 4 + len(classes.boxes), 1)
            # The deepest map tells instruments apart best, and the frame's labels train it too.
            self.box_kind = nn.Conv2d(channels[32], len(classes.boxes), 1)
            for layer, start in ((self.box_out, 0.0), (self.box_kind, _RARE_LOGIT)):
                assert layer.bias is not None
                nn.init.normal_(layer.weight, std=0.01)
                nn.init.constant_(layer.bias, start)
        if classes.regions:
            self.mask_context = Conv2dNormActivation(_WIDE, _FINE, 1)
            self.mask_detail = Conv2dNormActivation(channels[4], _FINE, 1)
            self.mask_out = nn.Conv2d(_FINE, len(classes.regions), 3, padding=1)

    def pyramid(self, maps: Mapping[int, Tensor]) -> Tensor:
        """At an eighth of the picture."""
        coarse = self.coarse(maps[16]) + _resized(self.coarsest(maps[32]), maps[16].shape[2])
        return self.middle_mix(self.middle(maps[8]) + _resized(self.coarse_mix(coarse), maps[8].shape[2]))

    def boxes(self, pyramid: Tensor, deepest: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's box as (frames, 4, cells) corners, and its logits as (frames, classes, cells)."""
        side = int(pyramid.shape[2])
        raw = self.box_out(self.box_mix(pyramid)).flatten(2).float()
        logits = raw[:, 4:] + _resized(self.box_kind(deepest), side).flatten(2)
        # Reach is learned in cells, so that it holds at another size of picture than that of training.
        reach = _USUAL_REACH / side * raw[:, :4].clamp(max=4).exp()
        centres = cell_centres(side).to(raw.device)
        return torch.cat([centres - reach[:, :2], centres + reach[:, 2:]], 1), logits

    def mask_logits(self, pyramid: Tensor, finest: Tensor) -> Tensor:
        """At a quarter of the picture."""
        context = _resized(self.mask_context(pyramid), finest.shape[2])
        return self.mask_out(context + self.mask_detail(finest)).float()

    def forward(self, maps: Mapping[int, Tensor], observation: Tensor) -> dict[str, Tensor]:
        """As `runtime.scene.heads` reads them."""
        pyramid, outputs = self.pyramid(maps), {}
        if self.classes.boxes:
            corners, logits = self.boxes(pyramid, maps[32])
            first, last = corners[:, :2], corners[:, 2:]
            # Few frames have boxes, and they are chosen for showing instruments. Presence knows the rest too.
            in_view = observation[:, : len(self.vouchers)].sigmoid() + 1e-20
            chances = logits.sigmoid() * (in_view.log() @ self.vouchers).exp()[..., None]
            outputs["boxes"] = torch.cat([(first + last) / 2, last - first, chances], 1)
        if self.classes.regions:
            outputs["mask"] = _resized(self.mask_logits(pyramid, maps[4]), MASK_SIDE).argmax(1)
        return outputs
