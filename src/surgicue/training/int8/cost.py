"""What int8 loses on validation cases."""

from collections.abc import Sequence

import numpy as np
import torch

from surgicue.domain.timeline import INSTRUMENT
from surgicue.metrics.presence import average_precision
from surgicue.runtime.sessions import open_session
from surgicue.training.networks.network import Network
from surgicue.training.networks.window import WindowCore
from surgicue.training.recordings import Recording, Store
from surgicue.training.targets import Targets, sample_targets

MAX_COST_POINTS = 1.0


def int8_cost(
    network: Network,
    exact: bytes,
    int8: bytes,
    store: Store,
    recordings: Sequence[Recording],
    most_frames: int,
) -> float:
    """What int8 loses before smoothing, in points of phase accuracy or instrument mAP, whichever is more."""
    stride = -(-sum(len(each.rows) for each in recordings) // most_frames)
    targets = Targets.joined(
        [
            sample_targets(each.case.timeline, network.layout, each.frame_times_s[::stride])
            for each in recordings
        ]
    )
    figures = []
    for graph in (exact, int8):
        session = open_session(graph, torch.get_num_threads())
        scores = []
        for each in recordings:
            observed = [
                session.run(None, {"input": store.inputs[row][None]})[0] for row in each.rows[::stride]
            ]
            observations = torch.from_numpy(np.concatenate(observed))
            if isinstance(network.core, WindowCore):
                with torch.no_grad():
                    observations = network.core(observations[None], network.core.initial_state(1))[0][
                        "phases"
                    ][0]
            scores.append(observations[:, : network.layout.width])
        figures.append(_figures(network, torch.cat(scores), targets))
    return 100 * max((before - after for before, after in zip(*figures, strict=True)), default=np.inf)


def _figures(network: Network, scores: torch.Tensor, targets: Targets) -> list[float]:
    layout = network.layout
    right = (scores[:, : layout.phases].argmax(-1) == targets.phase)[targets.phase >= 0]
    precisions = []
    for column in layout.columns(INSTRUMENT):
        truth = targets.channels[:, column - layout.phases]
        if (truth == 1).any():
            known = truth.isfinite()
            precisions.append(average_precision(truth[known].numpy() > 0, scores[known, column].numpy()))
    return [float(np.mean(each)) for each in (right.numpy(), precisions) if len(each)]
