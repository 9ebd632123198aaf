import numpy as np
import pytest
from annotation_files import drawing, frames_of, only_fault, pictures, png, put_in, scene_dataset
from label_files import refusal
from PIL import Image

from surgicue.datasets.annotations.frames import annotated_frames
from surgicue.datasets.dataset_file import load_dataset

VALUES = np.array([[0, 1, 2], [2, 2, 0]], np.uint8)
VOC_COLOURS = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0)], np.uint8)


def mask_of(folder, entry="masks", **procedure):
    _, [frame] = frames_of(folder, pictures(folder, size=(3, 2)) | {"masks": entry}, **procedure)
    return frame.mask


@pytest.mark.parametrize("mode", ["L", "P", "LA", "RGB", "RGBA", "I;16"])
def test_a_pixels_value_is_its_region(tmp_path, mode):
    image = Image.fromarray(VALUES).convert(mode)
    if mode == "P":
        image.putpalette(VOC_COLOURS.tobytes())
    image.save(png(tmp_path / "masks/0.png", VALUES))
    assert drawing(mask_of(tmp_path)) == [".12", "22."]


def test_values_may_be_ignored_or_named(tmp_path):
    png(tmp_path / "masks/0.png", [[0, 7, 255], [1, 1, 300]], np.uint16)
    assert "values of no known class: 7, 255, 300" in refusal(mask_of(tmp_path).load)
    assert drawing(mask_of(tmp_path, ignored_values=[7, 255, 300])) == [".??", "11?"]
    entry = {"path": "masks", "classes": {"0": "Organ", "1": "Background", "255": "hook tip", "300": "Void"}}
    assert drawing(mask_of(tmp_path, entry, ignored_values=[7], ignored_classes=["void"])) == ["1?2", "..?"]


@pytest.mark.parametrize(
    "colours",
    [
        "# label:color_rgb:parts:actions\nHook tip:128,0,0::\nbackground:0,0,0::\nOrgan:0,128,0::\n",
        "background:::\nHookTip:::\nOrgan:::",
    ],
)
def test_colours_are_named_by_a_label_map(tmp_path, colours):
    png(tmp_path / "masks/0.png", VOC_COLOURS[VALUES])
    assert "It is in colour" in refusal(mask_of(tmp_path).load)
    put_in(tmp_path / "labelmap.txt", colours)
    assert drawing(mask_of(tmp_path)) == [".21", "11."]
    png(tmp_path / "masks/0.png", VOC_COLOURS[VALUES] // 2)
    assert "colours of no known class: (0, 64, 0), (64, 0, 0)" in refusal(mask_of(tmp_path).load)


@pytest.mark.parametrize(
    ("row", "cause"), [("Organ:300,0,0::", "not a name and a colour"), ("Organ:0,0,0", "this colour too")]
)
def test_a_faulty_label_map_is_named(tmp_path, row, cause):
    png(tmp_path / "masks/0.png", VALUES)
    put_in(tmp_path / "masks/labelmap.txt", f"background:0,0,0::\n{row}")
    assert "labelmap.txt, line 2" in (message := refusal(mask_of, tmp_path)) and cause in message


def test_the_header_shows_a_wrong_size_or_another_format(tmp_path):
    case = pictures(tmp_path) | {"masks": "masks"}
    path = png(tmp_path / "masks/0.png", np.zeros((25, 50)))
    assert "0.png: The mask is 50×25, but the frame is 100×50" in only_fault(tmp_path, case)
    png(path, np.zeros((1, 9000)))
    assert "limit of 8192" in only_fault(tmp_path, case)
    Image.new("L", (100, 50)).save(path, "JPEG")
    assert "cannot be read as a PNG" in only_fault(tmp_path, case)


def test_pixels_are_read_only_when_asked_for(tmp_path):
    path = png(tmp_path / "masks/0.png", VALUES)
    path.write_bytes(path.read_bytes()[:44])
    mask = mask_of(tmp_path)
    assert mask.size == (3, 2) and "cannot be read as a PNG" in refusal(mask.load)


def test_the_real_masks_read_from_folders_that_hold_many_operations(real_data, tmp_path):
    cases = [
        {
            "id": id,
            "split": part.name,
            "frames": part / "images",
            "fps": 25,
            "masks": part / "masks",
            "only": f"{id}_*",
        }
        for part in (real_data / "endoscapes" / split for split in ("train", "val", "test"))
        for id in sorted({each.name.partition("_")[0] for each in (part / "masks").iterdir()})
    ]
    regions = ["Background", "Plate", "Triangle", "Artery", "Duct", "Gallbladder", "Instrument"]
    dataset = load_dataset(scene_dataset(tmp_path, *cases, regions=regions, ignored_values=[7, 255]))
    frames = [(case, frame) for case in dataset.cases for frame in annotated_frames(case, dataset.procedure)]
    assert (len(cases), len(frames)) == (50, 493)
    for case, frame in frames:
        with Image.open(case.masks.path / f"{case.id}_{round(frame.time_s * 25)}.png") as image:
            stored = np.asarray(image)
        assert np.array_equal(frame.mask.load(), np.where(stored == 7, 255, stored))


def test_a_one_bit_mask_has_the_values_0_and_1(tmp_path):
    png(tmp_path / "masks/0.png", VALUES > 0, bool)
    assert drawing(mask_of(tmp_path)) == [".11", "11."]
