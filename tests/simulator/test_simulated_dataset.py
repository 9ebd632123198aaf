import tomllib
from dataclasses import astuple, replace

import av
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from surgicue.cli.simulate import simulate
from surgicue.datasets.annotations.frames import annotated_frames
from surgicue.datasets.checks import require_sound
from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.errors import SurgicueError
from surgicue.simulator.case_ids import script_of
from surgicue.simulator.dataset import write_dataset
from surgicue.simulator.operation import SimulatedOperation
from surgicue.simulator.regions import REGIONS
from surgicue.simulator.script import PROCEDURE

SIZE = (96, 64)
TINY = {"fps": 1, "size": (64, 64)}


def cases_of(dataset):
    return tomllib.loads(dataset.read_text(encoding="utf-8"))["case"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("simulated"), train=1, test=1, size=SIZE, scene_labels=True)


def test_the_dataset_says_it_is_simulated_and_loads_without_faults(dataset):
    assert dataset.read_text(encoding="utf-8").startswith("# Simulated")
    loaded = load_dataset(dataset)
    require_sound(loaded.cases, loaded.procedure)
    assert loaded.procedure == replace(PROCEDURE, regions=REGIONS)
    assert [case.split for case in loaded.cases] == ["train", "test"]
    for case in loaded.cases:
        script = script_of(case.id)
        assert (case.timeline, case.operator) == (script.timeline, script.operator)


def test_the_video_shows_the_case_that_the_id_names(dataset):
    case = cases_of(dataset)[1]
    script = script_of(case["id"])
    with av.open(str(dataset.parent / case["video"])) as video:
        frames = {frame.time: frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)}
    assert list(frames) == list(np.arange(0, script.duration_s, 0.5))
    operation = SimulatedOperation(script, SIZE)
    rendered = {time_s: operation.render(time_s) for time_s in range(1, 60, 2)}
    early, exact, late = (
        np.mean([abs(frames[time_s + shift] - pixels) for time_s, pixels in rendered.items()])
        for shift in (-0.5, 0, 0.5)
    )
    assert exact < 5 and exact < 0.8 * min(early, late)


def test_the_dataset_gives_the_boxes_and_mask_of_every_second(dataset):
    loaded = load_dataset(dataset)
    operation = SimulatedOperation(script_of(loaded.cases[0].id), SIZE)
    frames = annotated_frames(loaded.cases[0], loaded.procedure)
    assert [frame.time_s for frame in frames] == list(np.arange(operation.script.duration_s))
    assert frames[10].boxes
    for frame in frames[::10]:
        truth = operation.annotate(frame.time_s)
        assert np.array_equal(frame.mask.load(), truth.mask)
        assert list(map(astuple, frame.boxes)) == [pytest.approx(astuple(box)) for box in truth.boxes]


def test_a_case_keeps_its_split_and_seeds_share_none(dataset, tmp_path):
    ids = [case["id"] for case in cases_of(dataset)]
    assert cases_of(write_dataset(tmp_path / "same", train=0, test=1, **TINY))[0]["id"] == ids[1]
    assert cases_of(write_dataset(tmp_path / "other", train=1, seed=1, **TINY))[0]["id"] not in ids


def test_a_users_files_are_never_touched(tmp_path):
    mine = tmp_path / "dataset.toml"
    mine.write_text("mine", encoding="utf-8")
    for folder, message in [(tmp_path, "already holds"), (mine, "is a file"), (mine / "in", "Cannot write")]:
        with pytest.raises(SurgicueError, match=message):
            write_dataset(folder, train=1)
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text(encoding="utf-8") == "mine"


def test_an_interruption_leaves_the_folder_empty(tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_dataset(tmp_path, train=2, on_case=interrupt, **TINY)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": 0}, "no cases"),
        ({"val": -1}, "-1 val cases"),
        ({"seed": -2}, "seed is -2;"),
        ({"fps": 0}, "0 frames a second"),
        ({"fps": 2.5}, "whole number"),
        ({"size": (321, 240)}, "even sides"),
        ({"course": "perfect"}, "Unknown course"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(SurgicueError, match=message):
        write_dataset(tmp_path / "new", **{"train": 1} | options)
    assert not list(tmp_path.iterdir())


def test_the_command_prints_the_dataset_it_wrote(tmp_path):
    app = typer.Typer()
    app.command()(simulate)
    options = "--train 1 --val 0 --test 0 --course skip --fps 1 --size 64 64"
    result = CliRunner().invoke(app, [str(tmp_path), *options.split()])
    assert result.stdout.strip() == str(tmp_path / "dataset.toml")
    assert [case["id"] for case in cases_of(tmp_path / "dataset.toml")] == ["sim-000000-skip"]
