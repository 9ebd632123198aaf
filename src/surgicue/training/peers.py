"""The graphs that the benchmark measures Surgicue against. Each does the same job the plain way."""

from dataclasses import replace

import onnx
import torch
from torch import Tensor, nn

from surgicue.runtime.model import Model
from surgicue.training.export import export_graph, export_workflow
from surgicue.training.layout import Layout
from surgicue.training.networks.core import Core, Outputs, State
from surgicue.training.networks.encoders import PictureEncoder
from surgicue.training.networks.network import Network
from surgicue.training.networks.window import WindowCore
from surgicue.training.recipes import Recipe

_TIMINGS = ("seconds_until", "remaining_s")


def published_graph(network: Network) -> bytes:
    """A window recipe as published: a whole window of normalised, channels-first frames to phase logits."""
    recipe = network.recipe
    window = torch.zeros(recipe.window, 3, recipe.size, recipe.size)
    return export_graph(_WholeWindow(network), {"input": window}, ["output"])


def normalisation(network: Network) -> tuple[list[float], list[float]]:
    """The mean and deviation of red, green and blue, from 0 to 255, that `published_graph` expects."""
    encoder = network.perception.encoder
    return encoder.mean.tolist(), encoder.std.tolist()


def history_graph(network: Network, steps: int) -> bytes:
    """The core with no cache: a case's observations so far, to the last step's outputs."""
    observations = torch.zeros(1, steps, network.observation_width)
    return export_graph(_WholeHistory(network.core), {"observations": observations}, network.output_names())


def without_anticipation(model: Model) -> Model:
    """The same perception, and an untrained core that has no stations and gives no timings."""
    manifest = replace(model.manifest, stations=())
    layout = Layout.of(manifest)
    network = Network(Recipe(**manifest.recipe), layout, None, weights=None)

    def drop_timings(_: nn.Module, __: object, result: tuple[Outputs, State]) -> tuple[Outputs, State]:
        return {name: value for name, value in result[0].items() if name not in _TIMINGS}, result[1]

    # Export leaves out whatever no output needs.
    network.core.register_forward_hook(drop_timings)
    return Model(manifest, replace(model.graphs, workflow=export_workflow(network)))


def without_view(model: Model) -> Model:
    graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(model.graphs.perception))
    outputs = [each.name for each in graph.graph.output if each.name != "look"]
    perception = onnx.utils.Extractor(graph).extract_model(["input"], outputs).SerializeToString()
    return Model(replace(model.manifest, view=None), replace(model.graphs, perception=perception))


class _WholeWindow(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        encoder, core = network.perception.encoder, network.core
        assert isinstance(encoder, PictureEncoder) and isinstance(core, WindowCore)
        self.backbone, self.core = encoder.backbone, core

    def forward(self, window: Tensor) -> Tensor:
        vectors = nn.functional.adaptive_avg_pool2d(self.backbone.forward_features(window), 1).flatten(1)
        return self.core.classify(vectors[None])


class _WholeHistory(nn.Module):
    def __init__(self, core: Core) -> None:
        super().__init__()
        self.core = core

    def forward(self, observations: Tensor) -> tuple[Tensor, ...]:
        outputs, _ = self.core(observations, self.core.initial_state(1))
        return tuple(value[:, -1] for value in outputs.values())
