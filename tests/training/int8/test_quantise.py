import numpy as np
import onnx
import pytest
import torch
from torch import nn

from surgicue.runtime.sessions import open_session
from surgicue.training.export import export_graph
from surgicue.training.int8 import quantise as quantising
from surgicue.training.int8.balance import balance_channels
from surgicue.training.int8.rounding import round_weights


class Lopsided(nn.Module):
    """A residual network with depthwise and grouped layers, one of whose channels is far the loudest."""

    def __init__(self, activation):
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, stride=2, padding=1)
        self.block = nn.Sequential(
            nn.Conv2d(8, 8, 3, padding=1, groups=8),
            nn.Conv2d(8, 16, 1, groups=2),
            activation,
            nn.Conv2d(16, 8, 1),
        )
        self.last = nn.Conv2d(8, 12, 1)
        with torch.no_grad():
            self.stem.weight[0] *= 60
            self.block[0].weight[0] /= 60
            self.last.weight[:, 0] /= 60

    def forward(self, frames):
        maps = self.stem(frames.permute(0, 3, 1, 2).float() / 64 - 2)
        return self.last(maps + self.block(maps)).relu().flatten(1)


def graph_and_frames(seed, activation=None):
    torch.manual_seed(seed)
    coarse = np.random.default_rng(seed).integers(0, 256, (48, 4, 4, 3), np.uint8)
    frames = coarse.repeat(4, 1).repeat(4, 2)
    network = Lopsided(activation or nn.ReLU())
    return export_graph(network, {"input": torch.from_numpy(frames[:1])}, ["observation"]), frames


def outputs(graph, frames):
    session = open_session(graph)
    return np.concatenate([session.run(None, {"input": frame[None]})[0] for frame in frames])


def changed(graph, change, frames):
    change(model := onnx.load_from_string(graph), frames)
    return model.SerializeToString()


@pytest.mark.parametrize(
    "seed, activation", [(0, nn.ReLU()), (1, nn.ReLU6()), (2, nn.SiLU()), (3, nn.Identity())]
)
def test_balancing_changes_the_weights_and_not_the_function(seed, activation):
    graph, frames = graph_and_frames(seed, activation)
    balanced = changed(graph, balance_channels, frames[:32])
    assert balanced != graph
    np.testing.assert_allclose(outputs(balanced, frames[32:]), outputs(graph, frames[32:]), atol=1e-4)


def test_rounded_weights_lie_on_the_quantisers_own_levels():
    graph, frames = graph_and_frames(0)
    rounded = onnx.load_from_string(changed(graph, round_weights, frames))
    kernels = [onnx.numpy_helper.to_array(each) for each in rounded.graph.initializer if len(each.dims) == 4]
    assert len(kernels) == 5
    for kernel in kernels:
        levels = 64 * kernel / np.abs(kernel).max((1, 2, 3), keepdims=True)
        np.testing.assert_allclose(levels, levels.round(), atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_preparing_the_graph_cuts_the_error_of_int8(seed, monkeypatch):
    graph, frames = graph_and_frames(seed)

    def error():
        int8 = quantising.quantise(graph, frames[:32])
        return np.abs(outputs(int8, frames[32:]) - outputs(graph, frames[32:])).mean()

    prepared = error()
    for step in ("balance_channels", "round_weights"):
        monkeypatch.setattr(quantising, step, lambda *_: None)
    assert prepared < error() / 3


def test_no_pair_of_products_can_saturate_sixteen_bits():
    int8 = onnx.load_from_string(quantising.quantise(*graph_and_frames(0)))
    kernels = [onnx.numpy_helper.to_array(each) for each in int8.graph.initializer if len(each.dims) == 4]
    assert {each.dtype.name for each in kernels} == {"int8"}
    assert 2 * 255 * max(int(np.abs(each).max()) for each in kernels) < 2**15
