"""`surgicue run` on live sources, as a process of its own."""

import json
import signal
import subprocess

import pytest
import videos
from command_line import TRAINING_MODULES, finished, program, refusal, without
from live_server import demo_model, eventually, frames_by_phase, saved, serving_program
from observer import can_trace, observed
from rtsp_server import MEDIAMTX, PASSWORD, RtspServer

from surgicue.formats.cues import read_cues
from surgicue.jobs.demo import MODEL_PATH


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "Jane Doe.mp4"
    return videos.write(
        path, frames_by_phase()["Preparation"], fps=10, options={"bf": "0", "g": "5", "crf": "15"}
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(demo_model(rate_hz=10), tmp_path_factory.mktemp("model") / "model.surgicue")


@pytest.mark.skipif(not MEDIAMTX, reason="mediamtx is missing")
def test_a_case_outlasts_its_rtsp_server_and_a_kill_of_its_own(tmp_path, video, model):
    def cues_come(client):
        ends_s = [each["end_s"] for each in client.get("/api/timeline")["phases"]]
        eventually(
            lambda: (now := client.get("/api/timeline")["phases"]) and now[-1]["end_s"] > max([0, *ends_s])
        )
        eventually(lambda: client.status()["source"]["trouble"] is None)
        return client.status()["case"]

    logs = tmp_path / "first.log", tmp_path / "second.log"
    with RtspServer(tmp_path, video) as rtsp:
        with serving_program(logs[0], model, rtsp.url, cwd=tmp_path) as server:
            case = cues_come(client := server.client)
            for go, come_back in ((rtsp.kill, rtsp.start), (rtsp.freeze, rtsp.thaw)):
                go()
                assert "No video from rtsp://127.0.0.1" in eventually(
                    lambda: client.status()["source"]["trouble"]
                )
                come_back()
                assert cues_come(client) == case
            shown = client.http.get("/api/status").text + client.http.get("/api/setup").text
        before = read_cues(path := tmp_path / "cases" / case / f"{case}.jsonl")
        with serving_program(logs[1], model, rtsp.url, cwd=tmp_path) as server:
            eventually(lambda: server.client.status()["case"])
            assert cues_come(server.client) == case
            server.send_signal(signal.SIGINT)
            assert server.wait() == 0
    assert read_cues(path)[: len(before)] == before and len(read_cues(path)) > len(before)
    written = b"".join(each.read_bytes() for each in (*logs, *path.parent.iterdir())) + shown.encode()
    assert b"s3cr3t" not in written and b"Traceback" not in written


@pytest.mark.skipif(not MEDIAMTX, reason="mediamtx is missing")
def test_without_a_server_cues_are_printed_until_their_reader_goes(tmp_path, video, model):
    with RtspServer(tmp_path, video) as rtsp:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(program("run", model, rtsp.url), cwd=tmp_path, **pipes) as process:
            assert json.loads(process.stdout.readline())["time_s"] == 0
            process.stdout.close()
            assert b"Traceback" not in process.stderr.read()
        done = finished(program("run", model, rtsp.url.replace(PASSWORD, "Zq")), cwd=tmp_path)
    assert (done.returncode, "refuses the user name" in done.stderr, "Zq" in done.stderr) == (2, True, False)
    [case] = (tmp_path / "cases").iterdir()
    assert json.loads((case / "case.json").read_text())["ended"]


def test_a_replay_from_the_base_install_ends_with_its_report_and_names_no_file(tmp_path, video, model):
    def base_install(*arguments):
        return program(*arguments, before=without((*TRAINING_MODULES, "cv2", "cyclonedds")))

    arguments = model, video, "-o", "copy.jsonl", "--speed", 2
    with serving_program(tmp_path / "log", *arguments, command=base_install, cwd=tmp_path) as server:
        case = eventually(lambda: server.client.status()["ended"])
        report, status = server.client.http.get("/report").text, server.client.status()
        assert "Preparation" in report and "Jane" not in report + json.dumps(status)
        cues = read_cues(tmp_path / "cases" / case / f"{case}.jsonl")
        eventually(lambda: (tmp_path / "copy.jsonl").exists() and read_cues(tmp_path / "copy.jsonl") == cues)
        server.client.post("/api/case/start")
        assert eventually(lambda: server.client.status()["ended"]) != case


def test_the_server_connects_to_nothing_and_stores_no_frame(tmp_path, video, model):
    if not can_trace():
        pytest.skip("strace is missing, or may not trace here")
    stop_at_the_end = (
        "import os, surgicue.live.theatre as t; end = t.Theatre.end_case; "
        "t.Theatre.end_case = lambda *a: (end(*a), os.kill(os.getpid(), 2))"
    )
    command = program("run", model, video, "--serve", "--port", 0, "--speed", 10, before=stop_at_the_end)
    calls, files = observed(command, tmp_path)
    assert not [call for call in calls if "127.0.0.1" not in call]
    assert sorted(name.rpartition(".")[2] for name in files) == ["html", "json", "jsonl"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["browser"], "add --serve"),
        (["camera:0", "a.mp4"], "give it alone"),
        (["camera:0", "--speed", 2], "its own pace"),
        (["camera:0", "-o", "a.mp4"], ".jsonl or .csv"),
        (["camera:0", "--host", "127.0.0.2"], "--host is for the server"),
        (["camera:0", "--trust", "a.pem"], "certificate of a stream"),
        (["camera:0", "--ask-after", 0], "--ask-after is 0"),
        (["camera:0", "--bag", "bag"], "add --ros"),
        (["rtsp://127.0.0.1/a", "--trust", "a.pem"], "not encrypted"),
        (["rtsps://127.0.0.1/a", "--trust", "a.pem"], "holds no certificate"),
        (["browser", "--serve", "--guide", "a.toml"], "a.toml does not exist"),
        (["missing.mp4", "--serve"], "does not exist"),
    ],
    ids=str,
)
def test_a_mistake_is_refused_before_any_case(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    assert words in refusal("run", MODEL_PATH, *arguments)
    assert not list(tmp_path.iterdir())


def test_an_address_in_the_place_of_the_model_keeps_its_password():
    assert "Zq" not in refusal("run", "rtsp://me:Zq@127.0.0.1/a", MODEL_PATH)


def test_a_persons_labels_are_refused_as_the_output_before_any_case(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (labels := tmp_path / "mine.csv").write_text("Start,Phase\n0,Incision\n", encoding="utf-8")
    assert "never replaced" in refusal("run", MODEL_PATH, "camera:0", "-o", labels)
    assert list(tmp_path.iterdir()) == [labels]
