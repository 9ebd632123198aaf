"""Rescaling channels so that a float graph computes the same thing, and loses less in int8.

One scale serves all the channels of an activation, so one loud channel coarsens the rest.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor

from surgicue.training.int8.convolutions import Convolution, edited_convolutions, inputs_seen

# A positive factor for each channel passes through these unchanged.
_TRANSPARENT = ("Relu", "Add")
# Channels quieter than this share of the loudest are all but dead, and are not amplified further.
_FLOOR = 0.01


def balance_channels(model: onnx.ModelProto, frames: NDArray[np.uint8]) -> None:
    with edited_convolutions(model) as convolutions:
        by_name = {each.node.name: each for each in convolutions}
        peaks: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
        for inputs in inputs_seen(model, convolutions, frames):
            for name, maps in zip(by_name, inputs, strict=True):
                peaks[name] = peaks[name].maximum(maps.abs().amax((1, 2)))
        for writers, readers in _bundles(model.graph):
            if not readers or not by_name.keys() >= {*writers, *readers}:
                continue
            peak = torch.stack([peaks[name] for name in readers]).amax(0)
            reach = torch.stack([_reach(by_name[name]) for name in readers]).amax(0)
            # What an activation sheds, its readers' weights take on, so the two meet halfway.
            factor = (_floored(peak) / _floored(reach)).sqrt()
            for kernel in (by_name[name].by_group() for name in readers):
                kernel.mul_(factor.view(len(kernel), 1, -1, 1))
            for name in writers:
                by_name[name].kernel.div_(factor.view(-1, 1, 1, 1))
                by_name[name].bias.div_(factor)


def _bundles(graph: onnx.GraphProto) -> Iterator[tuple[list[str], list[str]]]:
    """The nodes that write, and those that read, each set of activations that must share their factors."""
    writer = {name: node for node in graph.node for name in node.output}
    readers = defaultdict(list)
    # The view check is fitted to the finished graph, so the look may change its scale.
    for node in (each for each in graph.node if "look" not in each.output):
        for name in node.input:
            readers[name].append(node)
    placed = set()
    for start in (node.output[0] for node in graph.node if node.op_type == "Conv"):
        sides: tuple[list[str], list[str]] = ([], [])
        waiting = [start]
        while waiting:
            if (name := waiting.pop()) in placed:
                continue
            placed.add(name)
            # An input or a constant has no writer, and a nameless node stands for it.
            for nodes, side in zip(([writer.get(name, onnx.NodeProto())], readers[name]), sides, strict=True):
                for node in nodes:
                    if node.op_type in _TRANSPARENT:
                        waiting += [*node.input, *node.output]
                    else:
                        side.append(node.name)
        yield sides


def _reach(convolution: Convolution) -> Tensor:
    """For each input channel, the most that its weights use of any output's int8 range."""
    sizes = convolution.by_group().abs().amax(-1)
    return (sizes / (sizes.amax(-1, keepdim=True) + 1e-30)).amax(1).flatten()


def _floored(values: Tensor) -> Tensor:
    return (values / (values.max() + 1e-30)).clamp(min=_FLOOR)
