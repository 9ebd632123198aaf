"""Nothing leaves the machine, and nothing is left on it but what was asked for."""

import re
import shutil
import sys

import pytest
from command_line import finished, fresh_environment, program
from tiny_training import SMALL_ENCODER, set_options

from surgicue.datasets.dataset_file import load_dataset


@pytest.fixture
def observe(tmp_path):
    """Runs a command in an empty home. Returns its uses of an internet socket, and the files it left."""
    home, log = tmp_path / "home", tmp_path / "calls.log"
    home.mkdir()
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-o", str(log)]
    if not shutil.which("strace") or finished([*strace, "true"]).returncode:
        pytest.skip("strace is missing, or may not trace here")

    def observed(command):
        result = finished([*strace, *command], env=fresh_environment(home), cwd=home)
        assert result.returncode == 0, result.stderr
        calls = re.findall(r".*AF_INET.*", log.read_text(encoding="utf-8"))
        return calls, [str(each.relative_to(home)) for each in home.rglob("*") if each.is_file()]

    return observed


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
