import tomllib
from collections import Counter

import pytest
from annotation_files import frames_of, in_pixels, only_fault, pictures, put_in, scene_dataset, voc

from surgicue.datasets.annotations.frames import annotated_frames
from surgicue.datasets.dataset_file import load_dataset
from surgicue.formats.annotations import xml_document

CASE = {"boxes": "boxes"}


def test_each_file_is_a_frame(tmp_path):
    voc(tmp_path / "boxes/0.xml", (" grasper\n", 0, 1.5, 100, 50), ("HOOK_TIP", 1, 2, 3, 4))
    voc(tmp_path / "boxes/25.XML")
    voc(tmp_path / "boxes/50.xml", ("Hook", 1, 2, 3, 4), size=(0, 0))
    put_in(tmp_path / "boxes/._0.xml", "from macOS")
    put_in(tmp_path / "boxes/notes.json", "{}")
    _, frames = frames_of(tmp_path, pictures(tmp_path, (0, 25, 50, 75)) | CASE)
    first = [("Grasper", 0, 1.5, 100, 50), ("HookTip", 1, 2, 3, 4)]
    assert {each.time_s: in_pixels(each) for each in frames} == {0: first, 1: [], 2: [("Hook", 1, 2, 3, 4)]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '\n<!DOCTYPE a [<!ENTITY big "x">]><annotation>&big;</annotation>',
            "line 2: it declares the XML entity 'big'",
        ),
        (
            '<!DOCTYPE a [<!ENTITY other SYSTEM "other.txt">]><annotations/>',
            "declares the XML entity 'other'",
        ),
        ('<!DOCTYPE a [<!ENTITY % part "x">]><annotation/>', "declares the XML entity 'part'"),
        ("<annotation><object>", "not valid XML (no element found: line 1"),
        ("<html/>", "begins with the element 'html'"),
        (
            "<annotation><object><name>Hook</name></object></annotation>",
            "object 1: <bndbox> <xmin> is missing",
        ),
        ("", "is empty"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, text, cause):
    put_in(tmp_path / "boxes/0.xml", text)
    fault = only_fault(tmp_path, pictures(tmp_path) | CASE)
    assert "0.xml" in fault and cause in fault, fault


def test_a_file_past_the_limit_is_not_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(xml_document, "MAX_FILE_MB", 1)
    put_in(tmp_path / "boxes/0.xml", "<" * 2_000_000)
    assert "holds 2 MB, past the limit of 1 MB" in only_fault(tmp_path, pictures(tmp_path) | CASE)


def test_the_real_boxes_all_land_on_their_frames(real_data, tmp_path):
    root = real_data / "cholec80"
    instruments = tomllib.loads((root / "pixels.toml").read_text(encoding="utf-8"))["procedure"][
        "instruments"
    ]
    cases = [
        {"id": each.name, "frames": root / "frames" / each.name, "fps": 25, "boxes": each}
        for each in sorted((root / "boxes").iterdir())
    ]
    dataset = load_dataset(scene_dataset(tmp_path, *cases, instruments=instruments))
    by_case = [annotated_frames(case, dataset.procedure) for case in dataset.cases]
    for case, frames in zip(dataset.cases, by_case, strict=True):
        assert [frame.time_s for frame in frames] == case.source.frame_times().tolist()
    counts = Counter(box.label for frames in by_case for frame in frames for box in frame.boxes)
    assert (sum(map(len, by_case)), counts.total(), counts["Grasper"], counts["Hook"]) == (
        2811,
        3929,
        1422,
        308,
    )
