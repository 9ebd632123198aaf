"""The programs, as a user starts them."""

import ast
import json
import signal
import socket
import ssl
from contextlib import suppress
from threading import Thread

import pytest
import videos
from command_line import finished, output_of, program
from live_server import Client, serving_program
from robot_parts import until
from ros_peers import EXAMPLES, ROOT, python_of
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from surgicue.formats.handover_log import read_handovers
from surgicue.jobs.demo import MODEL_PATH, TRAINING_SIZE
from surgicue.live.server.credentials import secure_access
from surgicue.robot.messages import HEARTBEAT
from surgicue.simulator.operation import SimulatedOperation

CONSOLE = ROOT / "tests/robot/peers/console.py"
ROBOT = (EXAMPLES / "robot_node.py", "Scalpel", "Forceps", "Scissors", "Clamp", "Syringe", "--take=0.2")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    frames = [frame.data for frame in SimulatedOperation(1, TRAINING_SIZE).frames(2)]
    return videos.write(tmp_path_factory.mktemp("video") / "Jane Doe.mp4", frames, fps=2)


def test_run_with_no_robot_says_so_and_tracks_to_the_end(loopback_domain, video, tmp_path):
    options = ["--ros", "--speed", 200, "--cases", tmp_path, "-o", tmp_path / "cues.jsonl"]
    result = finished(program("run", MODEL_PATH, video, *options))
    assert result.returncode == 0 and "No robot" in result.stderr
    assert json.loads((tmp_path / "cues.jsonl").read_text().splitlines()[-1])["time_s"] > 100


def test_run_drives_a_robot_that_is_armed_by_topic(node, started, video, tmp_path):
    robot, console = node(*ROBOT, "--pick=0.2", "--put-back=0.2"), node(CONSOLE)
    run = started(*program("run", MODEL_PATH, video, "--ros", "--speed", 6, "--cases", tmp_path / "cases"))
    until(lambda: "The robot is armed" in run.text)
    until(lambda: any("handed_over" in each.read_text() for each in tmp_path.rglob("*.handovers")))
    run.send_signal(signal.SIGINT)
    run.wait()
    assert "To arm it, publish" in run.text and "Traceback" not in run.text
    assert '"phase"' in console.text and "Jane" not in console.text
    [log] = tmp_path.rglob("*.handovers")
    assert (
        0 < sum(each.outcome == "handed_over" for each in read_handovers(log)) <= robot.text.count(" offer ")
    )


@pytest.mark.parametrize("name", ["ros_bridge.py", "robot_node.py"])
def test_the_rclpy_examples_stand_alone_on_python_3_10(name):
    tree = ast.parse((EXAMPLES / name).read_text(encoding="utf-8"), feature_version=(3, 10))
    assert not any(
        "surgicue" in ast.unparse(each) for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)
    )


def test_the_bridge_verifies_the_server_relays_both_ways_and_keeps_a_stop_over_a_restart(
    node, video, tmp_path, monkeypatch
):
    pem = secure_access("127.0.0.1", "127.0.0.1", None).certificate
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("SURGICUE_TOKEN", token := "a-token-for-this-test-only")
    url, options = (
        f"https://127.0.0.1:{port}",
        ["--port", port, "--certificate", pem, "--cases", tmp_path / "cases"],
    )
    server = (MODEL_PATH, video, "--ros-bridge", *options)
    robot = node(*ROBOT, "--pick=0.2", "--put-back=0.2")
    bridge = node(EXAMPLES / "ros_bridge.py", url, "--trust", pem)
    untrusting = node(EXAMPLES / "ros_bridge.py", url)
    client = Client(
        url, verify=ssl.create_default_context(cafile=pem), headers={"Authorization": f"Bearer {token}"}
    )

    with client.http:
        with serving_program(tmp_path / "first.log", *server):
            until(lambda: client.status()["robot"]["listening"])
            until(lambda: client.http.post("/api/robot/arm", json={"despite_replay": True}).is_success)
            client.post("/api/robot/ask", station="right", instrument="Scissors")
            until(lambda: "offer Scissors" in robot.text)
            until(lambda: "CERTIFICATE_VERIFY_FAILED" in untrusting.text)
            untrusting.kill()
        until(lambda: "No connection" in bridge.text.rpartition("Connected")[2])
        assert node(ROOT / "tests/robot/peers/say.py", '{"action": "stop"}').wait() == 0
        with serving_program(tmp_path / "second.log", *server):
            until(lambda: client.status()["robot"]["stopped"] and client.status()["robot"]["listening"])
    assert token not in bridge.text


def test_the_bridge_repeats_a_stop_that_a_dying_connection_swallowed(node):
    heard = []

    def swallow(connection):
        beat = json.dumps({"topic": HEARTBEAT, "data": json.dumps({"armed": True, "stopped": False})})
        with suppress(ConnectionClosed):
            while True:
                connection.send(beat)
                with suppress(TimeoutError):
                    return heard.append(json.loads(json.loads(connection.recv(0.25))["data"]))

    with serve(swallow, "127.0.0.1", 0) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        bridge = node(EXAMPLES / "ros_bridge.py", f"http://127.0.0.1:{server.socket.getsockname()[1]}")
        until(lambda: "Connected" in bridge.text)
        assert node(ROOT / "tests/robot/peers/say.py", '{"action": "stop"}').wait() == 0
        until(lambda: len(heard) > 1)
        bridge.kill()
    assert heard[:2] == [{"action": "stop"}] * 2


def test_the_bridge_refuses_an_address_that_it_cannot_use(node):
    bridge = node(EXAMPLES / "ros_bridge.py", "ftp://127.0.0.1:1")
    assert bridge.wait() == 2 and "give an https:// address" in bridge.text


@pytest.fixture
def holoscan(loopback_domain):
    """Runs a script with Holoscan, on the oldest Python that Surgicue supports."""
    python = python_of("holoscan")
    [libraries] = python.parents[1].glob("lib/*/site-packages/nvidia/cuda_runtime/lib")
    shell = ["sh", "-c", 'ulimit -s 32768 && exec env "$@"', "sh", f"LD_LIBRARY_PATH={libraries}", python]

    def run(*command):
        result = finished([*map(str, (*shell, *command))])
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_the_holoscan_application_gives_the_cues_of_run_and_publishes_them(holoscan, node, video):
    console = node(CONSOLE)
    until(lambda: "ready" in console.text)
    printed = holoscan(EXAMPLES / "holoscan_app.py", MODEL_PATH, video, "--speed", 100)
    assert printed == output_of("run", MODEL_PATH, video) and len(printed.splitlines()) > 100
    until(lambda: printed.splitlines()[-1][1:] in console.text)


def test_the_holoscan_operator_takes_tensors_from_other_operators(holoscan, video):
    printed = holoscan(ROOT / "tests/robot/peers/tensors.py", MODEL_PATH, video)
    assert printed == output_of("run", MODEL_PATH, video)
