import io
import re
import shutil
import time
import zipfile
from math import inf
from pathlib import Path

import pytest
from command_line import TRAINING_MODULES, finished, fresh_environment, program, refusal, without
from rich.console import Console

from surgicue.cli import demo as demo_command
from surgicue.cli import demo_view
from surgicue.datasets.dataset import Case
from surgicue.datasets.identity import case_marks
from surgicue.jobs.demo import FIRST_TRAINING_SEED, MODEL_PATH, Demo
from surgicue.runtime.model import Model
from surgicue.simulator.case_ids import case_id, script_of
from surgicue.training.networks.network import Network

PROJECT = Path(__file__).parents[2]
BASE_INSTALL_DEMO = program("demo", "--speed", "inf", before=without((*TRAINING_MODULES, "cv2")))


def run_in(home, command):
    home.mkdir()
    done = finished(command, env=fresh_environment(home), cwd=home)
    assert done.returncode == 0, done.stderr
    return done


def test_runs_without_pytorch_says_that_it_is_simulated_and_leaves_no_file(tmp_path):
    done = run_in(tmp_path / "home", BASE_INSTALL_DEMO)
    assert done.stdout.startswith("This operation is simulated")
    for line in ("model   phase Incision", "model   fetch Scissors for the right hand", "Phase accuracy"):
        assert line in done.stdout
    assert "\x1b" not in done.stdout
    assert not done.stderr
    assert not list((tmp_path / "home").iterdir())


def test_opens_no_connection_and_writes_no_file(tmp_path):
    log = tmp_path / "calls.txt"
    strace = ["strace", "-f", "--seccomp-bpf", "-o", str(log), "-e", "trace=network,openat"]
    if not shutil.which("strace") or finished([*strace, "true"]).returncode:
        pytest.skip("strace is missing, or may not trace here")
    run_in(tmp_path / "home", [*strace, *BASE_INSTALL_DEMO])
    calls = log.read_text(encoding="utf-8").splitlines()
    assert any(MODEL_PATH.name in call for call in calls)
    assert not [call for call in calls if "AF_INET" in call]
    assert not [call for call in calls if "O_CREAT" in call and "__pycache__" not in call]


def test_is_accurate_on_unseen_cases():
    changes = on_time = 0
    for seed in range(29000, 29005):
        demo = Demo(seed, inf)
        list(demo.play())
        scores = demo.scores()
        assert scores["phase"]["accuracy"] > 90
        assert scores["instruments"]["mAP"] > 95
        changes += scores["handovers"]["count"]
        on_time += scores["handovers"]["count"] * scores["handovers"]["on_time"] / 100
    assert on_time / changes > 0.65


@pytest.mark.parametrize(("seed", "trained_on"), [(0, False), (29000, False), (FIRST_TRAINING_SEED, True)])
def test_the_training_cases_are_where_the_demo_thinks(seed, trained_on):
    case = Case(case_id(seed), "test", timeline=script_of(case_id(seed)).timeline, source=None)
    assert bool(case_marks(case) & set(Model.load(MODEL_PATH).manifest.training_marks)) == trained_on


def test_the_float_weights_fit_the_present_network():
    """If this fails, run `make demo-model`."""
    Network.from_model(MODEL_PATH)


def test_keeps_to_its_speed():
    demo = Demo(29000, speed=100)
    started_s = time.monotonic()
    for moment in demo.play():
        assert time.monotonic() - started_s >= moment.cue.time_s / 100 - 0.02


@pytest.mark.parametrize(
    ("encoding", "width", "has_picture"), [("utf-8", 80, True), ("utf-8", 60, False), ("ascii", 80, False)]
)
def test_the_live_view_fits_a_terminal(monkeypatch, encoding, width, has_picture):
    screen = io.TextIOWrapper(io.BytesIO(), encoding)
    console = Console(file=screen, force_terminal=True, color_system="256", width=width, _environ={})
    for module in (demo_command, demo_view):
        monkeypatch.setattr(module, "results", console)
    demo_command.demo(speed=inf)
    shown = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", screen.buffer.getvalue().decode(encoding))
    assert re.search(r"Phase +LocalAnaesthetic +\d+% +LocalAnaesthetic", shown)
    for words in ("SIMULATED", "Time left", "Next right", "FETCH", "Scored against the script"):
        assert words in shown
    assert ("▀" in shown) == has_picture


@pytest.mark.parametrize(
    ("option", "value"),
    [("speed", "0"), ("speed", "nan"), ("seed", "-1"), ("seed", str(FIRST_TRAINING_SEED))],
)
def test_a_bad_option_is_named(option, value):
    assert f"{option} is {value}" in refusal("demo", f"--{option}", value)


def test_the_model_is_small_and_in_the_wheel(tmp_path):
    assert MODEL_PATH.stat().st_size < 1_000_000
    builder = pytest.importorskip("hatchling.builders.wheel").WheelBuilder(str(PROJECT))
    [wheel] = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        assert archive.read("surgicue/jobs/demo.surgicue") == MODEL_PATH.read_bytes()
