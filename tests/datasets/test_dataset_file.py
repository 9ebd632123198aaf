import pickle
import shutil

import pytest
import videos
from label_files import HEADER, PROCEDURE_TOML, dataset, feature_case, features, labels, put, refusal, rows

from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.procedure import HandoverWindows


def test_a_folder_gives_its_procedure_and_cases(tmp_path):
    cases = feature_case(tmp_path, "a", operator="Dr A", level=2), feature_case(tmp_path, "b", "Test")
    path = dataset(tmp_path, *cases, procedure=PROCEDURE_TOML + "[procedure.handover]\ntau_s = 2\n")
    put(path, "\ufeff" + path.read_text(encoding="utf-8") + "date = 2024-05-01\n")
    loaded = load_dataset(tmp_path)
    assert loaded.procedure.handover == HandoverWindows(tau_s=2)
    assert [case.id for case in loaded.split("test")] == ["b"] and not loaded.split("val")
    first = pickle.loads(pickle.dumps(loaded.case("a")))
    assert (first.operator, first.level, first.source.width) == ("Dr A", "2", 3)
    assert first.label_paths == (tmp_path / "a.csv",)
    assert loaded.case("b").date == "2024-05-01"
    assert "Did you mean 'a'" in refusal(loaded.case, "aa")


def test_a_station_is_inferred_only_where_it_is_not_labelled(tmp_path):
    put(tmp_path / "own.csv", HEADER + "station:working,Hook,0,9\n")
    cases = feature_case(tmp_path, "a"), feature_case(tmp_path, "b", labels=["b.csv", "own.csv"])
    inferred, labelled = (case.timeline for case in load_dataset(dataset(tmp_path, *cases)).cases)
    assert rows(inferred, "station:working") == [("Hook", 1, 2), ("Clipper", 3, 4)]
    assert inferred.tracks["station:working"].inferred and not labelled.tracks["station:working"].inferred


def test_frame_numbers_run_on_through_the_parts_of_a_cropped_video(tmp_path):
    (tmp_path / "in").mkdir()
    videos.write(tmp_path / "in/1.mp4", 10, fps=5)
    videos.write(tmp_path / "in/2.mp4", 10, fps=10)
    put(tmp_path / "a.txt", "Frame\tPhase\n" + "".join(f"{frame}\tCutting\n" for frame in range(15, 20)))
    keys = {"video": ["in/1.mp4", "in\\2.mp4"], "crop": [2, 4, 30, 20], "labels": "a.txt"}
    (case,) = load_dataset(dataset(tmp_path, {"id": 1, "split": "train", **keys})).cases
    assert rows(case.timeline, "phase") == [("Cutting", 2.5, 3)]
    assert next(case.source.frames(1)).data.shape == (20, 30, 3)


def test_a_label_entry_can_choose_its_tracks(tmp_path):
    path = dataset(tmp_path, feature_case(tmp_path, "a", labels=None))
    put(path, path.read_text(encoding="utf-8") + 'labels = [{ file = "a.csv", tracks = ["phase"] }]\n')
    assert list(load_dataset(path).cases[0].timeline.tracks) == ["phase"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"lables": ["a.csv"]}, "Unknown key 'lables'. Did you mean 'labels'?"),
        ({"mask": "masks"}, "Unknown key 'mask'. Did you mean 'masks'?"),
        ({"split": None}, "split is missing"),
        ({"split": "validation"}, '"train", "val" or "test"'),
        ({"fps": "25"}, "give a number"),
        ({"fps": 0}, "above 0"),
        ({"fps": 1e300}, "fps is 1e+300"),
        ({"crop": [1, 2]}, "[x, y, width, height]"),
        ({"labels": ["in\new.csv"]}, "/ in place of \\"),
        ({"labels": ["gone.csv"]}, "gone.csv does not exist"),
        ({"features": "gone.npy"}, "gone.npy does not exist"),
        ({"features": "x" * 300}, "xxx"),
        ({"features_hz": None}, "features_hz"),
        ({"features": None}, "features_hz but no features"),
        ({"video": "a.mp4"}, "video and features; keep one"),
        ({"features": None, "features_hz": None, "video": "."}, "did you mean frames"),
        ({"features": None, "features_hz": None, "labels": None}, "no video, frames, features or labels"),
    ],
)
def test_a_mistake_in_a_case_is_named(tmp_path, keys, cause):
    message = refusal(load_dataset, dataset(tmp_path, feature_case(tmp_path, "a", **keys)))
    assert "dataset.toml, case 'a'" in message and cause in message, message


@pytest.mark.parametrize(
    ("procedure", "cause"),
    [
        ("", "procedure is missing"),
        (PROCEDURE_TOML.replace("phases", "phase"), "Did you mean 'phases'?"),
        (PROCEDURE_TOML + "[procedure.handover]\ntau = 1\n", "Did you mean 'tau_s'?"),
        (PROCEDURE_TOML + 'left = ["Needle"]\n', "'Needle'"),
        (PROCEDURE_TOML + "[[cases]]\n", "Did you mean 'case'?"),
        (PROCEDURE_TOML + 'x = "C:\\videos"\n', "write paths with /"),
    ],
)
def test_a_mistake_outside_the_cases_is_named(tmp_path, procedure, cause):
    message = refusal(load_dataset, dataset(tmp_path, feature_case(tmp_path, "a"), procedure=procedure))
    assert "dataset.toml" in message and cause in message, message


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"id": "A", "split": "train"}, "Two cases have the id"),
        ({"id": "a"}, "in both train and test"),
        ({"features": "copy.npy"}, "'a' (train) and 'b' (test) have the same recording"),
        ({"features": "copy.npy", "split": "train"}, "count twice"),
        ({"features": None, "features_hz": None}, "the same phase labels"),
        ({"features": "wide.npy"}, "width 3, case 'b' has features of width 4"),
        ({"features": None, "features_hz": None, "video": "b.mp4"}, "case 'b' has pixels"),
    ],
)
def test_cases_that_clash_are_refused(tmp_path, keys, cause):
    first, second = feature_case(tmp_path, "a"), feature_case(tmp_path, "b", "test") | keys
    shutil.copy(tmp_path / "a.npy", tmp_path / "copy.npy")
    features(tmp_path, "wide", width=4)
    videos.write(tmp_path / "b.mp4", 2)
    assert cause in refusal(load_dataset, dataset(tmp_path, first, second))


def test_one_part_in_two_cases_is_refused(tmp_path):
    for count in (2, 3):
        videos.write(tmp_path / f"{count}.mp4", count)
    whole = {"id": "a", "split": "train", "video": ["2.mp4", "3.mp4"], "labels": labels(tmp_path, "a")}
    part = {"id": "b", "split": "test", "video": "3.mp4"}
    assert "same recording" in refusal(load_dataset, dataset(tmp_path, whole, part))
    assert "twice among its parts" in refusal(
        load_dataset, dataset(tmp_path, whole | {"video": ["2.mp4"] * 2})
    )
