"""Random views of training frames. They sample the nearest pixel, as the tracker does."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from surgicue.training import hardware
from surgicue.training.recipes import Recipe


def augment(frames: NDArray[np.uint8], recipe: Recipe, mirror: bool, views: Tensor | None = None) -> Tensor:
    """Frames as floats from 0 to 255 on the device. Frames with the same number in `views` change alike."""
    count, side = frames.shape[:2]
    shared = torch.arange(count) if views is None else views

    def uniform(low: float, high: float, *shape: int) -> Tensor:
        drawn = torch.rand(int(shared.max()) + 1, *(shape or (1, 1)))[shared]
        return (low + (high - low) * drawn).to(hardware.device())

    across = uniform(-1, 1).sign() if mirror else 1.0
    if recipe.augmentation == "published":
        zoom = recipe.size / side
        wide, high, angle = zoom * across, zoom * uniform(-1, 1).sign(), uniform(0, 0)
        reach: Tensor | float = 1 - zoom
    else:
        zooms, stretch = uniform(0.7, 1.1), uniform(-0.2, 0.2).exp()
        wide, high, angle = zooms * stretch * across, zooms / stretch, uniform(-0.3, 0.3)
        reach = (1 - zooms).abs() + 0.05

    size = recipe.train_size or recipe.size
    centres = (2 * torch.arange(size, device=hardware.device()) + 1) / size - 1
    x, y = wide * centres, high * centres[:, None]

    def pixel(along_x: Tensor, along_y: Tensor) -> Tensor:
        moved = along_x + (along_y + reach * uniform(-1, 1) + 1)
        return moved.mul_(side / 2).int().clamp_(0, side - 1)

    columns, rows = pixel(x * angle.cos(), -y * angle.sin()), pixel(x * angle.sin(), y * angle.cos())
    first_rows = side * torch.arange(count, dtype=torch.int32, device=hardware.device())[:, None, None]
    places = rows.add_(first_rows).mul_(side).add_(columns).view(-1)
    if places.is_cuda:
        pixels = torch.from_numpy(frames).to(places.device).view(-1, 3)[places]
    else:
        pixels = torch.from_numpy(frames.reshape(-1, 3).take(places.numpy(), axis=0))

    strength = 0.4 if recipe.augmentation == "published" else 0.8
    saturation = 1 + strength * uniform(-0.5, 0.4)
    colour = saturation * torch.eye(3, device=hardware.device()) + (1 - saturation) / 3
    colour = colour * (strength * (uniform(-0.12, 0.12, 1, 3) + uniform(-0.35, 0.35))).exp()
    colour = colour + strength * uniform(-0.04, 0.04, 3, 3)
    recoloured = torch.baddbmm(strength * uniform(-15, 15), pixels.view(count, -1, 3).float(), colour)
    return recoloured.clamp_(0, 255).view(count, size, size, 3)
