"""The convolutions of a float graph, with weights that can be changed in place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import Tensor

from surgicue.runtime.sessions import open_session


@dataclass(frozen=True)
class Convolution:
    node: onnx.NodeProto
    kernel: Tensor
    bias: Tensor

    def by_group(self) -> Tensor:
        """A view of the kernel as (groups, outputs of a group, inputs of a group, taps)."""
        groups = next((each.i for each in self.node.attribute if each.name == "group"), 1)
        return self.kernel.view(groups, -1, self.kernel.shape[1], self.kernel[0, 0].numel())


def in_scene_heads(node: onnx.NodeProto) -> bool:
    """The exporter names a node after the modules that it is in."""
    return node.name.startswith("/scene/")


@contextmanager
def edited_convolutions(model: onnx.ModelProto) -> Iterator[list[Convolution]]:
    """Those whose kernel and bias are constants of their own. The changes reach the model at the end."""
    uses = Counter(name for node in model.graph.node for name in node.input)
    own = {each.name: each for each in model.graph.initializer if uses[each.name] == 1}
    found = [
        Convolution(node, *(torch.tensor(numpy_helper.to_array(own[name])) for name in node.input[1:]))
        for node in model.graph.node
        if node.op_type == "Conv" and len(node.input) == 3 and own.keys() >= set(node.input[1:])
    ]
    yield found
    for each in found:
        for name, values in zip(each.node.input[1:], (each.kernel, each.bias), strict=True):
            own[name].CopyFrom(numpy_helper.from_array(values.numpy(), name))


def inputs_seen(
    model: onnx.ModelProto, convolutions: Sequence[Convolution], frames: NDArray[np.uint8]
) -> Iterator[list[Tensor]]:
    """For each frame, what each convolution takes, as (channels, height, width)."""
    names = [each.node.input[0] for each in convolutions]
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in set(names))
    session = open_session(probed.SerializeToString(), torch.get_num_threads())
    distinct = sorted(set(names))
    for frame in frames if names else ():
        values = dict(zip(distinct, session.run(distinct, {"input": frame[None]}), strict=True))
        yield [torch.from_numpy(values[name][0]) for name in names]
