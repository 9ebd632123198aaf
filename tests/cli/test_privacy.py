"""Nothing leaves the machine, and nothing is left on it but what was asked for."""

import sys

import pytest
from command_line import program
from observer import can_trace, observed
from tiny_training import SMALL_ENCODER, set_options

from surgicue.datasets.dataset_file import load_dataset


@pytest.fixture
def observe(tmp_path):
    if not can_trace():
        pytest.skip("strace is missing, or may not trace here")
    return lambda command: observed(command, tmp_path)


def test_the_observer_sees_a_connection_and_a_file(observe):
    code = (
        "import socket; server = socket.create_server(('127.0.0.1', 0)); "
        "socket.create_connection(server.getsockname()); open('trace', 'w')"
    )
    calls, files = observe([sys.executable, "-c", code])
    assert (len(calls), files) == (1, ["trace"])


def test_run(observe, pixel_model, pixel_dataset):
    video = load_dataset(pixel_dataset).cases[-1].source.paths[0]
    assert observe(program("run", pixel_model, video, "-o", "case.jsonl")) == ([], ["case.jsonl"])


def test_train_with_local_weights(observe, pixel_dataset, weights_of):
    options = ["--encoder", SMALL_ENCODER, "--weights", weights_of(SMALL_ENCODER), *set_options(size=32)]
    assert observe(program("train", pixel_dataset, *options)) == ([], ["model.surgicue"])


@pytest.mark.usefixtures("observe")
def test_yolo(yolo_run):
    assert yolo_run[1] == ([], ["yolo/detector.onnx", "yolo/segmenter.onnx"])
