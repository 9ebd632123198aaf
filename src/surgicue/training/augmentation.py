"""Random views of training frames. They sample the nearest pixel, as the tracker does."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from surgicue.training import hardware
from surgicue.training.recipes import Recipe

# A box is learned if a view keeps this share of it.
_LEAST_KEPT = 0.3


@dataclass(frozen=True)
class Warp:
    """Where each view looks in its frame: scaled, turned and then shifted, on axes from -1 to 1.

    Every field is (frames, 1, 1).
    """

    wide: Tensor
    high: Tensor
    angle: Tensor
    right: Tensor
    down: Tensor

    def __getitem__(self, frames: slice) -> "Warp":
        return Warp(*(getattr(self, each.name)[frames] for each in fields(self)))

    def sample(self, frames: NDArray[np.uint8], size: int) -> Tensor:
        """From (frames, side, side, channels) to (frames, size, size, channels)."""
        count, side, _, channels = frames.shape
        centres = (2 * torch.arange(size, device=self.wide.device) + 1) / size - 1
        x, y, cos, sin = self.wide * centres, self.high * centres[:, None], self.angle.cos(), self.angle.sin()

        def pixel(along_x: Tensor, along_y: Tensor, shift: Tensor) -> Tensor:
            return (along_x + (along_y + shift + 1)).mul_(side / 2).int().clamp_(0, side - 1)

        columns, rows = pixel(x * cos, -y * sin, self.right), pixel(x * sin, y * cos, self.down)
        first_rows = side * torch.arange(count, dtype=torch.int32, device=rows.device)[:, None, None]
        places = rows.add_(first_rows).mul_(side).add_(columns).view(-1)
        if places.is_cuda:
            pixels = hardware.sent(torch.from_numpy(frames)).view(-1, channels)[places]
        else:
            pixels = torch.from_numpy(frames.reshape(-1, channels).take(places.numpy(), axis=0))
        return pixels.view(count, size, size, channels)

    def boxes(self, corners: Tensor) -> tuple[Tensor, Tensor]:
        """(frames, boxes, 4) in shares of the frame, to the same in the view, and which are still in it."""
        cos, sin = self.angle.cos(), self.angle.sin()
        x, y = (corners[..., :2] + corners[..., 2:] - 1).split(1, -1)
        x, y, scale = x - self.right, y - self.down, torch.cat([self.wide, self.high], -1)
        centre = (torch.cat([x * cos + y * sin, y * cos - x * sin], -1) / scale + 1) / 2
        # The bounds of the turned ellipse within the box, since those of its turned corners are far too wide.
        size = corners[..., 2:] - corners[..., :2]
        size = torch.hypot(size * cos, size.flip(-1) * sin) / scale.abs()
        moved = torch.cat([centre - size / 2, centre + size / 2], -1).clamp(0, 1)
        return moved, (moved[..., 2:] - moved[..., :2]).prod(-1) > _LEAST_KEPT * size.prod(-1)


def augment(
    frames: NDArray[np.uint8],
    recipe: Recipe,
    mirror: bool,
    views: Tensor | None = None,
    own: slice = slice(None),
) -> tuple[Tensor, Warp]:
    """Frames as floats from 0 to 255 on the device. Frames with the same number in `views` change alike.

    `frames` may be only the part `own` of the batch that `views` numbers. The warp is of the whole batch.
    """
    shared = torch.arange(len(frames)) if views is None else views
    count, side = len(shared), frames.shape[1]

    def uniform(low: float, high: float, *shape: int) -> Tensor:
        drawn = torch.rand(int(shared.max()) + 1, *(shape or (1, 1)))[shared]
        return hardware.sent(low + (high - low) * drawn)

    across = uniform(-1, 1).sign() if mirror else torch.ones(count, 1, 1, device=hardware.device())
    if recipe.augmentation == "published":
        zoom = recipe.size / side
        wide, high, angle = zoom * across, zoom * uniform(-1, 1).sign(), uniform(0, 0)
        reach: Tensor | float = 1 - zoom
    else:
        zooms, stretch = uniform(0.7, 1.1), uniform(-0.2, 0.2).exp()
        turn = 0.6 if recipe.augmentation == "heavy" else 0.3
        wide, high, angle = zooms * stretch * across, zooms / stretch, uniform(-turn, turn)
        reach = (1 - zooms).abs() + 0.05
    warp = Warp(wide, high, angle, reach * uniform(-1, 1), reach * uniform(-1, 1))
    pixels = warp[own].sample(frames, recipe.train_size or recipe.size)

    strength = 0.4 if recipe.augmentation == "published" else 0.8
    saturation = 1 + strength * uniform(-0.5, 0.4)
    colour = saturation * torch.eye(3, device=hardware.device()) + (1 - saturation) / 3
    colour = colour * (strength * (uniform(-0.12, 0.12, 1, 3) + uniform(-0.35, 0.35))).exp()
    colour = colour + strength * uniform(-0.04, 0.04, 3, 3)
    offset = strength * uniform(-15, 15)
    recoloured = torch.baddbmm(offset[own], pixels.view(len(frames), -1, 3).float(), colour[own])
    viewed = recoloured.clamp_(0, 255).view(pixels.shape)
    if recipe.augmentation == "heavy":
        softness, noise, gamma = (uniform(*span, 1, 1, 1)[own] for span in ((-0.6, 1), (-4, 5), (-0.3, 0.3)))
        grain = torch.randn(count, *viewed.shape[1:3], 1, device=viewed.device)[own] * noise.clamp(min=0)
        viewed = _as_another_camera(viewed, softness, grain, gamma.exp())
    return viewed, warp


def _as_another_camera(views: Tensor, softness: Tensor, grain: Tensor, gamma: Tensor) -> Tensor:
    """A negative softness sharpens."""
    blurred = functional.avg_pool2d(views.permute(0, 3, 1, 2), 3, 1, 1, count_include_pad=False)
    focused = views.lerp(blurred.permute(0, 2, 3, 1), softness) + grain
    return (255 * (focused.clamp_(0, 255) / 255) ** gamma).contiguous()
