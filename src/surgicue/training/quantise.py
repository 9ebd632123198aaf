"""An int8 encoder, and what it costs."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime import quantization

from surgicue.domain.timeline import INSTRUMENT
from surgicue.metrics.presence import average_precision
from surgicue.runtime.sessions import open_session
from surgicue.training.networks.network import Network
from surgicue.training.networks.window import WindowCore
from surgicue.training.recordings import Recording, Store
from surgicue.training.targets import Targets, sample_targets

CALIBRATION_FRAMES = 96
MAX_COST_POINTS = 1.0


class _Frames(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, frames: NDArray[np.uint8]) -> None:
        self._feeds = ({"input": frame[None]} for frame in frames)

    def get_next(self) -> dict[str, NDArray[np.uint8]] | None:
        return next(self._feeds, None)


def quantise(perception: bytes, frames: NDArray[np.uint8]) -> bytes:
    """The backbone in int8, with ranges measured on `frames`. Normalisation and the head stay in float."""
    with tempfile.TemporaryDirectory() as folder:
        folded, result = Path(folder, "folded.onnx"), Path(folder, "int8.onnx")
        quantization.quant_pre_process(onnx.load_from_string(perception), folded, skip_symbolic_shape=True)
        nodes = onnx.load(folded).graph.node
        products = [index for index, node in enumerate(nodes) if node.op_type in ("Conv", "MatMul")]
        # An activation that follows the last convolution is fused into it.
        backbone = nodes[products[0] : products[-1] + 2]
        # The quantiser gives advice through the root logger.
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                folded,
                result,
                _Frames(frames),
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                nodes_to_quantize=[node.name for node in backbone],
                # The mean of each frame's extremes ignores the rare outlier that would coarsen every value.
                extra_options={"CalibMovingAverage": True},
            )
        finally:
            logging.disable(logging.NOTSET)
        return result.read_bytes()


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
