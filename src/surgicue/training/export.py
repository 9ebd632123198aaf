"""From PyTorch to the two ONNX graphs."""

import io
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from surgicue.domain.errors import SurgicueError
from surgicue.runtime.manifest import UPDATED_PREFIX
from surgicue.runtime.scene.heads import head_outputs
from surgicue.training.networks.core import Core
from surgicue.training.networks.look import WithLook
from surgicue.training.networks.network import Network

_OPSET = 17


def export_graph(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    growing: Mapping[str, Mapping[int, str]] | None = None,
) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        # The tracer warns of every shape that it fixes, and fixed shapes are what these graphs want.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=growing,
            opset_version=_OPSET,
            dynamo=False,
        )
    return graph.getvalue()


def blank_input(network: Network, count: int = 1) -> Tensor:
    size = network.input_size
    if network.input_kind == "features":
        return torch.zeros(count, size)
    return torch.zeros(count, size, size, 3, dtype=torch.uint8)


def export_perception(network: Network) -> bytes:
    inputs = {"input": blank_input(network)}
    if network.input_kind == "features":
        return export_graph(network.perception, inputs, ["observation"])
    heads = head_outputs(network.layout.scene) if network.perception.scene else []
    try:
        return export_graph(WithLook(network.perception), inputs, ["observation", "look", *heads])
    except torch.onnx.OnnxExporterError as error:
        raise SurgicueError(
            f"{network.recipe.encoder} cannot be exported ({error}); choose another."
        ) from error


def export_workflow(network: Network) -> bytes:
    core = network.core.eval()
    observation, state = torch.zeros(1, 1, network.observation_width), core.initial_state(1)
    growing: dict[str, Mapping[int, str]] = {}
    for name, value in state.items():
        if 0 in value.shape:
            axis = value.shape.index(0)
            growing |= {name: {axis: "earlier"}, UPDATED_PREFIX + name: {axis: "so_far"}}
            # Traced empty, the state would be folded away.
            state[name] = torch.zeros([size or 2 for size in value.shape])
    names = [*network.output_names(), *(UPDATED_PREFIX + name for name in state)]
    return export_graph(_OneStep(core), {"observation": observation, **state}, names, growing)


class _OneStep(nn.Module):
    """A core with its state and outputs laid out flat, as ONNX wants them."""

    def __init__(self, core: Core) -> None:
        super().__init__()
        self.core = core
        self.names = list(core.initial_state(1))

    def forward(self, observation: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        outputs, updated = self.core(observation, dict(zip(self.names, state, strict=True)))
        return (*outputs.values(), *(updated[name] for name in self.names))
