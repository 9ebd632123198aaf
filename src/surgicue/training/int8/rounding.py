"""Rounding weights so that the errors cancel on real frames, after Frantar et al.'s GPTQ."""

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor

from surgicue.training.int8.convolutions import Convolution, edited_convolutions, in_scene_heads, inputs_seen

# On each side of zero, as ONNX Runtime's reduced range has it.
_LEVELS = 64
_PATCHES_A_FRAME = 128
_DAMPING = 0.03
# The work grows with the cube of a kernel's inputs, and so many errors cancel by chance.
_MOST_INPUTS = 1024


def round_weights(model: onnx.ModelProto, frames: NDArray[np.uint8]) -> None:
    with edited_convolutions(model) as convolutions:
        backbone = [each for each in convolutions if not in_scene_heads(each.node)]
        chosen = [each for each in backbone if each.kernel[0].numel() <= _MOST_INPUTS]
        patches = [
            [_patches(each, maps) for each, maps in zip(chosen, inputs, strict=True)]
            for inputs in inputs_seen(model, chosen, frames)
        ]
        for index, each in enumerate(chosen):
            _round(each, torch.cat([frame[index] for frame in patches], -1))


def _patches(convolution: Convolution, maps: Tensor) -> Tensor:
    """Some of what the kernel is multiplied by, as (groups, inputs of a group × taps, places)."""
    high, wide = convolution.kernel.shape[2:]
    padded = torch.nn.functional.pad(maps, (wide // 2, wide // 2, high // 2, high // 2))
    windows = padded.unfold(1, high, 1).unfold(2, wide, 1)
    count = min(convolution.kernel[0].numel(), _PATCHES_A_FRAME)
    places = torch.randperm(windows.shape[1] * windows.shape[2])[:count]
    picked = windows[:, places // windows.shape[2], places % windows.shape[2]]
    return picked.permute(0, 2, 3, 1).reshape(len(convolution.by_group()), -1, len(places))


def _round(convolution: Convolution, patches: Tensor) -> None:
    """Round a column at a time. Those still in float make up for its error, and the bias for what is left."""
    kernel, mean = convolution.by_group().flatten(2), patches.mean(-1, keepdim=True)
    exact = kernel.clone()
    spread = ((patches - mean) @ (patches - mean).mT).double()
    diagonal = spread.diagonal(dim1=1, dim2=2)
    diagonal += _DAMPING * diagonal.mean(-1, keepdim=True) + 1e-6
    passed_on = torch.linalg.cholesky(spread.inverse(), upper=True).float()
    largest, where = exact.abs().max(-1)
    step = largest / _LEVELS + 1e-30
    for column in range(kernel.shape[-1]):
        rounded = (kernel[..., column] / step).round().clamp(-_LEVELS, _LEVELS) * step
        # The quantiser finds the step again from the largest weight, so that one must not move.
        rounded = torch.where(where == column, exact[..., column], rounded)
        error = (kernel[..., column] - rounded) / passed_on[:, column, column, None]
        kernel[..., column:] -= error[..., None] * passed_on[:, None, column, column:]
    convolution.bias.sub_(((kernel - exact) @ mean).flatten())
