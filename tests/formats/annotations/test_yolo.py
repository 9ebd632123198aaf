import pytest
from annotation_files import drawing, frames_of, in_pixels, only_fault, pictures, put_in

HOOK = "1 0.2 0.5 0.2 0.4"
LABELS = {"path": "labels/train", "classes": ["Organ", "Hook"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "path: ./\nnames:\n  0: Grasper\n  1: hook\n"),
        ("labels/dataset.yaml", "nc: 2\nnames: [no, 'Hook']\n"),
        ("obj.names", "Grasper\r\nHook\r\n\r\n"),
        ("labels/train/classes.txt", "\ufeffGrasper\nHook"),
    ],
)
def test_names_come_from_the_nearest_list(tmp_path, name, text):
    put_in(tmp_path / name, text)
    put_in(tmp_path / "labels/train/frame_0.txt", f"# a remark\r\n{HOOK}\r\n\r\n1.0\t.5\t.5\t1\t1\t0.93")
    put_in(tmp_path / "labels/train/frame_25.txt", "")
    _, frames = frames_of(tmp_path, pictures(tmp_path, (0, 25, 50)) | {"boxes": "labels/train"})
    assert list(map(in_pixels, frames)) == [[("Hook", 10, 15, 30, 35), ("Hook", 0, 0, 100, 50)], []]


def test_polygons_give_masks_and_boxes_even_among_the_pictures(tmp_path):
    case = pictures(tmp_path, size=(4, 2))
    put_in(tmp_path / "frames/0.txt", "0 0.25 0 0.75 0 0.75 0.5 0.25 0.5")
    entry = LABELS | {"path": "frames"}
    _, [frame] = frames_of(tmp_path, case | {"boxes": entry, "masks": entry})
    assert (drawing(frame.mask), in_pixels(frame, (4, 2))) == ([".11.", "...."], [("Organ", 1, 0, 3, 1)])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2 0.5 0.5 0.1 0.1", "line 2: Class 2 has no name"),
        ("1,0.5,0.5,0.1,0.1", "spaces between them"),
        ("1 0,5 0,5 0,1 0,1", "A coordinate is '0,5'"),
        ("Hook 0.5 0.5 0.1 0.1", "The class is 'Hook'"),
        ("1 .1 .1 .2 .2 .3 .3 .4", "7 coordinates"),
        ("1 50 25 10 10", "outside the picture, which runs from 0 to 1"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, cause):
    put_in(tmp_path / "labels/train/0.txt", f"{HOOK}\n{row}")
    fault = only_fault(tmp_path, pictures(tmp_path) | {"boxes": LABELS})
    assert "0.txt" in fault and cause in fault, fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "classes = ["),
        ("names: [", "not valid YAML"),
        ("nc: 2", "no `names`"),
        ("names: [a, b]\nkpt_shape: [2, 2]", "keypoints"),
    ],
)
def test_names_are_never_guessed(tmp_path, text, cause):
    put_in(tmp_path / "export/labels/train/0.txt", HOOK)
    if text:
        put_in(tmp_path / "export/data.yaml", text)
    assert cause in only_fault(tmp_path, pictures(tmp_path) | {"boxes": "export/labels/train"})
