"""ONNX Runtime, set up for one frame at a time."""

from onnxruntime import InferenceSession as Session
from onnxruntime import SessionOptions

__all__ = ["Session", "open_session"]


def open_session(graph: bytes, threads: int = 1) -> Session:
    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Threads that spin between steps take the cores from the decoder.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return Session(graph, options, providers=["CPUExecutionProvider"])
