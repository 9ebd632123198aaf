import json

import numpy as np
from annotation_files import pictures, png, put_in, scene_dataset, voc
from command_line import invoke, output_of

from surgicue.datasets.annotations import counts

BOTH = {"boxes": "boxes", "masks": "masks"}


def report(*arguments):
    return json.loads(invoke("check", *arguments, "--json").stdout)


def test_it_counts_each_class(tmp_path):
    voc(tmp_path / "boxes/0.xml", ("Hook", 0, 0, 9, 9), ("Hook", 5, 5, 9, 9), ("HookTip", 0, 0, 2, 2))
    voc(tmp_path / "boxes/1.xml")
    png(tmp_path / "masks/1.png", np.eye(50, 100))
    path = scene_dataset(tmp_path, pictures(tmp_path, range(3)) | BOTH)
    expected = {
        "box_frames": 2,
        "empty_frames": 1,
        "boxes": {"Grasper": 0, "Hook": 2, "HookTip": 1},
        "masks": 1,
        "masks_loaded": 1,
        "masks_with": {"Background": 1, "Organ": 1, "HookTip": 0},
    }
    found = report(path)["annotations"]
    assert (found["cases"], found["splits"]) == ({"a": expected}, {"train": expected})
    assert all(part in output_of("check", path) for part in ("Boxes of", "HookTip", "Organ"))


def test_it_lists_every_kind_of_fault_at_once(tmp_path):
    voc(tmp_path / "boxes/0.xml", ("Hoook", 0, 0, 9, 9), ("Hook", 90, 0, 120, 9))
    voc(tmp_path / "boxes/1.xml", ("Hoook", 0, 0, 9, 9))
    put_in(tmp_path / "boxes/2.xml", '<!DOCTYPE a [<!ENTITY a "a">]><annotation/>')
    png(tmp_path / "masks/0.png", np.full((50, 100), 9))
    for number in range(1, 14):
        png(tmp_path / f"masks/{number}.png", np.zeros((5, 10)))
    result = invoke("check", scene_dataset(tmp_path, pictures(tmp_path, range(14)) | BOTH))
    errors = [line for line in result.stderr.splitlines() if line.startswith("error: Case 'a': ")]
    causes = ["XML entity", "Did you mean 'Hook'?", "reaches outside", *["The mask is 10×5"] * 10]
    causes += ["3 more frames of the wrong size", "no known class: 9"]
    assert result.exit_code == 2
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))


def test_a_quick_check_says_that_it_loaded_only_some_masks(tmp_path, monkeypatch):
    monkeypatch.setattr(counts, "SAMPLED_PIXELS", 10_000)
    for number in range(4):
        png(tmp_path / f"masks/{number}.png", np.full((50, 100), number))
    path = scene_dataset(tmp_path, pictures(tmp_path, range(4)) | {"masks": "masks"})
    quick = report(path)
    assert not quick["errors"] and "2 of the 4 masks" in quick["annotations"]["notes"][0]
    [error] = report(path, "--decode")["errors"]
    assert "3.png has pixel values of no known class: 3" in error


def test_a_case_of_boxes_alone_is_not_asked_for_phases(tmp_path):
    voc(tmp_path / "boxes/0.xml", ("Hook", 0, 0, 9, 9))
    path = scene_dataset(tmp_path, pictures(tmp_path) | {"boxes": "boxes"})
    assert "labels" not in path.read_text(encoding="utf-8")
    assert not any("no phase labels" in each for each in report(path)["warnings"])
