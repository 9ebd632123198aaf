import json

import numpy as np
import typer
import videos
from label_files import HEADER, dataset, feature_case, features, labels, put
from PIL import Image
from typer.testing import CliRunner

from surgicue.cli.check import check

app = typer.Typer()
app.command()(check)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def report(*arguments):
    result = run(*arguments, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == (2 if found["errors"] else 0)
    return found


def video_case(folder, id, frames, **options):
    videos.write(folder / f"{id}.mp4", frames, fps=5, **options)
    return {"id": id, "split": "train", "video": f"{id}.mp4", "labels": [labels(folder, id)]}


def test_it_says_what_a_sound_dataset_holds(tmp_path):
    dataset(tmp_path, feature_case(tmp_path, "[red]"), feature_case(tmp_path, "b", "test"))
    found = report(tmp_path)
    assert found["errors"] == found["warnings"] == []
    assert found["splits"]["train"] == {
        "cases": 1,
        "length_s": 10,
        "frames": 10,
        "labelled_share": {"phase": 1, "instrument": 1, "station:working": 1},
        "phases_s": {"Preparation": 4, "Cutting": 6},
        "instruments_s": {"Grasper": 1, "Hook": 1, "Clipper": 1},
        "actions_s": {},
        "stations": {"working": {"changes": 1, "inferred": True}},
    }
    text = run(tmp_path).stdout
    assert all(part in text for part in ("[red]", "features", "0:00:06", "1*", "Inferred", "Errors: 0"))


def test_it_lists_every_fault_at_once(tmp_path):
    cut = video_case(tmp_path, "cut", 50, container_options={"movflags": "faststart"})
    whole = (tmp_path / "cut.mp4").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) * 3 // 4])
    put(tmp_path / "typo.csv", HEADER + "phase,Cuting,0,1\n")
    path = dataset(
        tmp_path,
        cut,
        video_case(tmp_path, "short", 5),
        video_case(tmp_path, "cropped", 51) | {"crop": [0, 0, 999, 9]},
        {"id": "broken", "split": "test", "video": "gone.mp4", "labels": ["typo.csv", "gone.csv"]},
        {"id": "short", "split": "test", "labels": ["short.csv"]},
        {"id": "keys", "split": "test", "vidoe": "a.mp4"},
    )
    errors = report(path)["errors"]
    causes = ["cut short", "outrun", "crop [", "gone.mp4", "'Cuting'", "gone.csv", "in both", "'vidoe'"]
    assert all(any(cause in error for error in errors) for cause in causes), errors
    result = run(path)
    assert result.exit_code == 2 and result.stderr.count("error: ") == len(errors)


def test_features_that_are_not_numbers_are_a_fault(tmp_path):
    path = dataset(tmp_path, feature_case(tmp_path, "a"))
    np.save(tmp_path / "a.npy", [[0.0]] * 9 + [[np.nan]])
    assert "row 9" in report(path)["errors"][0]


def test_decoding_finds_a_damaged_picture(tmp_path):
    (tmp_path / "frames").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "frames/0.png")
    put(tmp_path / "frames/1.png", "not a picture")
    path = dataset(tmp_path, {"id": "a", "split": "train", "frames": "frames", "fps": 1})
    assert not report(path)["errors"]
    assert "1.png" in report(path, "--decode")["errors"][0]


def test_warnings_do_not_fail_the_check(tmp_path):
    case = feature_case(tmp_path, "a", features=features(tmp_path, "long", steps=100))
    put(tmp_path / "a.csv", HEADER + "phase,Preparation,0,10\n")
    found = report(dataset(tmp_path, case))
    causes = ["cover 10%", "no test case", "the phase Cutting", "the instrument Grasper", "station 'working'"]
    assert not found["errors"]
    assert all(cause in warning for cause, warning in zip(causes, found["warnings"], strict=True))


def test_a_missing_file_is_an_error_in_the_report(tmp_path):
    assert "dataset.toml does not exist" in report(tmp_path)["errors"][0]


def test_it_counts_the_real_changes(real_data):
    found = report(real_data / "cholec80/workflow-32-8-40.toml")
    assert found["splits"]["test"]["stations"]["working"] == {"changes": 510, "inferred": False}
    assert sum(split["length_s"] for split in found["splits"].values()) == 184_498
    assert found["errors"] == found["warnings"] == []
