"""What the workflow would be given for stored frames."""

import numpy as np
import torch
from torch import Tensor

from surgicue.runtime.scene.features import describe
from surgicue.runtime.scene.heads import read_heads
from surgicue.training import hardware
from surgicue.training.networks.network import Network
from surgicue.training.recordings import Rows, Store


def observe(network: Network, store: Store, rows: Rows) -> Tensor:
    """Perception's observation of each frame, and then its scene features."""
    batch = 16 if network.input_kind == "pixels" and hardware.device().type == "cpu" else 256
    with hardware.training_on_device(network.perception.eval()), torch.no_grad():
        starts = range(0, len(rows), batch)
        return torch.cat([_observed(network, store, rows[start : start + batch]) for start in starts])


def _observed(network: Network, store: Store, rows: Rows) -> Tensor:
    inputs, classes = torch.from_numpy(store.inputs[rows]), network.layout.scene
    observations, heads = network.perception.with_scene(inputs.to(hardware.device()))
    if heads:
        outputs = {name: values.cpu().numpy() for name, values in heads.items()}
        each_frame = ({name: values[[at]] for name, values in outputs.items()} for at in range(len(rows)))
        features = np.stack([describe(read_heads(each, classes), classes).features for each in each_frame])
    elif classes:
        features = store.scene_features[rows]
    else:
        return observations.cpu()
    return torch.cat([observations.cpu(), torch.from_numpy(features)], -1)
