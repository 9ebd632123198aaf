"""From the float perception graph to one in int8."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime import quantization

from surgicue.training.int8.balance import balance_channels
from surgicue.training.int8.convolutions import in_scene_heads
from surgicue.training.int8.rounding import round_weights

CALIBRATION_FRAMES = 96


class _Frames(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, frames: NDArray[np.uint8]) -> None:
        self._feeds = ({"input": frame[None]} for frame in frames)

    def get_next(self) -> dict[str, NDArray[np.uint8]] | None:
        return next(self._feeds, None)


def quantise(perception: bytes, frames: NDArray[np.uint8]) -> bytes:
    """The backbone in int8, with ranges measured on `frames`. Normalisation and the heads stay in float."""
    with tempfile.TemporaryDirectory() as folder:
        folded, result = Path(folder, "folded.onnx"), Path(folder, "int8.onnx")
        quantization.quant_pre_process(onnx.load_from_string(perception), folded, skip_symbolic_shape=True)
        model = onnx.load(folded)
        balance_channels(model, frames[::2])
        round_weights(model, frames[1::2] if len(frames) > 1 else frames)
        nodes = [node for node in model.graph.node if not in_scene_heads(node)]
        products = [index for index, node in enumerate(nodes) if node.op_type in ("Conv", "MatMul")]
        # An activation that follows the last convolution is fused into it.
        backbone = nodes[products[0] : products[-1] + 2]
        # The quantiser gives advice through the root logger.
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                model,
                result,
                _Frames(frames),
                per_channel=True,
                # Wider weights saturate sums on processors that lack VNNI, and answers would differ there.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                nodes_to_quantize=[node.name for node in backbone if "look" not in node.output],
            )
        finally:
            logging.disable(logging.NOTSET)
        return result.read_bytes()
