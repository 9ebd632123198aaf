"""The values expected of the files in samples/ are those that Datumaro 1.13 reads from them."""

import re
import shutil

import numpy as np
import pytest
import videos
from annotation_files import (
    SAMPLES,
    cvat_box,
    cvat_video,
    drawing,
    findings_of,
    frames_of,
    in_pixels,
    only_fault,
    pictures,
)
from hypothesis import given
from hypothesis import strategies as st
from label_files import put, refusal
from PIL import Image

from surgicue.formats.annotations import cvat
from surgicue.formats.annotations.entry import AnnotationEntry
from surgicue.formats.annotations.files import SheetReader
from surgicue.formats.annotations.findings import Findings

SIZE = (80, 48)
OUTSIDE = 'outside="1"'


def sheets_of(path):
    faults = Findings()
    sheets = SheetReader().read(AnnotationEntry(path), faults, with_png=False)
    assert not list(faults.messages())
    return {sheet.id: sheet for sheet in sheets}


def rectangles(path):
    return {
        id: [box.rectangle for box in sheet.boxes] for id, sheet in sheets_of(path).items() if sheet.boxes
    }


def test_images_give_boxes_and_masks_painted_by_z_order(tmp_path):
    both = dict.fromkeys(("boxes", "masks"), SAMPLES / "cvat_images.xml")
    _, (first, second, third) = frames_of(tmp_path, pictures(tmp_path, (25, 50, 75, 100), (8, 6)) | both)
    assert (first.time_s, second.time_s, third.time_s) == (1, 2, 3)
    assert in_pixels(first, (8, 6)) == [("Hook", 3, 1.5, 7, 4.5)]
    assert drawing(first.mask) == ["........", "....22..", ".11222..", ".11121..", ".11111..", "........"]
    assert drawing(second.mask)[3:] == ["........", ".....111", ".....1.."]
    assert (second.boxes, third.boxes, third.mask) == ((), (), None)


@pytest.mark.parametrize("keyframes_only", [False, True])
def test_a_video_reads_the_same_from_its_keyframes_alone(tmp_path, keyframes_only):
    text = (SAMPLES / "cvat_video.xml").read_text(encoding="utf-8")
    path = put(tmp_path / "a.xml", re.sub(r'.*keyframe="0".*', "", text) if keyframes_only else text)
    sheets = sheets_of(path)
    assert list(sheets) == [4, 7, 10, 13, 16, 19, 22]
    expected = {
        4: (8, 6, 20, 12),
        7: (12, 8, 28, 16),
        10: (16, 10, 36, 20),
        19: (40, 24, 80, 48),
        22: (40, 24, 80, 48),
    }
    assert rectangles(path) == {frame: [pytest.approx(edges)] for frame, edges in expected.items()}
    assert [id for id, sheet in sheets.items() if sheet.areas] == [7, 10, 13]
    assert sheets[10].areas[0].outline.points.tolist() == [[5, 2], [15, 2], [5, 12]]


@given(start=st.integers(0, 50), step=st.integers(1, 7), gap=st.integers(1, 9), shift=st.integers(0, 60))
def test_a_tracked_box_moves_evenly_until_it_is_outside(tmp_path_factory, start, step, gap, shift):
    end = start + gap * step
    track = cvat_box(end, shift, 0, shift + 9, 9, OUTSIDE) + cvat_box(start, 0, 0, 9, 9)
    path = cvat_video(tmp_path_factory.getbasetemp() / "a.xml", track, start=start, stop=end + 20, step=step)
    lefts = {frame: own[0].left for frame, own in rectangles(path).items()}
    assert lefts == pytest.approx({start + k * step: shift * k / gap for k in range(gap)})


def test_a_lone_shape_on_the_last_frame_but_one_is_not_carried_on(tmp_path):
    assert list(rectangles(cvat_video(tmp_path / "a.xml", cvat_box(8, 0, 0, 9, 9)))) == [8]
    assert list(rectangles(cvat_video(tmp_path / "b.xml", cvat_box(7, 0, 0, 9, 9)))) == [7, 8, 9]


def test_a_turned_box_takes_the_shorter_way_round_and_is_bounded_upright(tmp_path):
    track = cvat_box(0, 20, 20, 40, 30, 'rotation="270"') + cvat_box(2, 20, 20, 40, 30, 'rotation="30"')
    found = rectangles(cvat_video(tmp_path / "a.xml", track, stop=2))
    assert found[0] == [pytest.approx((25, 15, 35, 35))]
    assert found[1] == [pytest.approx(found[2][0])]


def test_polygons_with_unlike_corners_blend_and_masks_stay_on_their_frame(tmp_path):
    square = (
        '<polygon frame="0" points="0,0;8,0;8,8;0,8"/><polygon frame="2" points="4,0;8,0;12,0;12,8;4,8"/>'
    )
    mask = '<mask frame="0" rle="0, 2" left="0" top="0" width="2" height="1"/>'
    sheets = sheets_of(cvat_video(tmp_path / "a.xml", square, mask, stop=2))
    assert [len(sheet.areas) for sheet in sheets.values()] == [2, 1, 1]
    assert sheets[1].areas[0].outline.bounds() == (2, 0, 10, 8)


def test_an_ellipse_turns_clockwise_and_may_overhang(tmp_path):
    ellipse = '<ellipse frame="0" cx="40" cy="24" rx="40" ry="4" rotation="45"/>'
    cvat_video(tmp_path / "a.xml", ellipse, stop=0, label="Organ")
    _, [frame] = frames_of(tmp_path, pictures(tmp_path, size=SIZE) | {"masks": "a.xml"})
    mask = frame.mask.load()
    assert (mask[44, 60], mask[4, 60]) == (1, 0)


@pytest.mark.parametrize(
    ("track", "meta", "cause"),
    [
        (cvat_box(1, 0, 0, 9, 9), {"step": 2}, "track '0': Frame 1 is not one of the task's"),
        (cvat_box(1, 0, 0, 9, 9) * 2, {}, "a second shape"),
        (cvat_box(1, "nan", 0, 9, 9), {}, "frame 1: xtl is 'nan'"),
        (cvat_box(1, 0, 0, 9, 9, 'outside="maybe"'), {}, "give 0 or 1"),
        ('<box frame="1"/>', {}, "xtl is missing"),
        ('<polygon frame="1" points="1,2;3,4"/>', {}, "4 coordinates"),
        ('<mask frame="1" rle="1, 2" left="0" top="0" width="2" height="2"/>', {}, "add up to 3 pixels"),
        ("", {"step": 0}, "give step=N"),
        ("", {"stop": 10**9}, "limit of 1000000 frames"),
        ("", {"size": (9000, 10)}, "limit of 8192"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, track, meta, cause):
    cvat_video(tmp_path / "a.xml", track, **meta)
    case = pictures(tmp_path, range(10), SIZE) | {"boxes": "a.xml"}
    fault = only_fault(tmp_path, case)
    assert "a.xml" in fault and cause in fault, fault


def test_tracks_cannot_fill_the_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(cvat, "MAX_TRACKED_POINTS", 100)
    cvat_video(tmp_path / "a.xml", cvat_box(0, 0, 0, 9, 9), stop=99)
    assert "limit of 100 corners" in only_fault(tmp_path, pictures(tmp_path) | {"boxes": "a.xml"})


@pytest.mark.parametrize(
    ("meta", "fix"),
    [
        ("<project><tasks><task/><task/></tasks></project>", "export each task alone"),
        ("<task><mode>annotation</mode></task>", '"CVAT for images"'),
    ],
)
def test_tracks_whose_frames_cannot_be_known_are_refused(tmp_path, meta, fix):
    put(tmp_path / "a.xml", f"<annotations><meta>{meta}</meta><track/></annotations>")
    assert fix in only_fault(tmp_path, pictures(tmp_path) | {"boxes": "a.xml"})


def test_the_real_video_has_a_start_frame_and_a_step(real_data, tmp_path):
    videos.write(
        tmp_path / "a.mkv", [np.zeros((20, 25, 3), np.uint8)] * 20, fps=10, codec="ffv1", pix_fmt="bgr0"
    )
    case = {"video": "a.mkv", "boxes": real_data / "formats/cvat/video.xml"}
    found = findings_of(tmp_path, case, instruments=["II"])
    assert not found.faults and "1 of 'points', 1 of 'polyline'" in found.doubts[0]
    expected = {1.0: [("II", 3, 4, 10, 5)], 1.3: [], 1.6: [], 1.9: []}
    assert {frame.time_s: in_pixels(frame, (25, 20)) for frame in found.frames} == expected


@pytest.mark.parametrize(
    ("name", "subset", "polygon"),
    [
        ("images_task", None, "?"),
        *(("images_project", each, "1") for each in ("Train", "Test", "Validation")),
    ],
)
def test_the_real_images(real_data, tmp_path, name, subset, polygon):
    entry = {"path": real_data / f"formats/cvat/{name}.xml"} | ({"subset": subset} if subset else {})
    case = (
        pictures(tmp_path, [0], (8, 8)) | pictures(tmp_path, [1], (10, 10)) | {"boxes": entry, "masks": entry}
    )
    _, (first, second) = frames_of(tmp_path, case, regions=["Background", "label1"])
    assert (in_pixels(first, (8, 8)), first.mask, second.boxes) == ([("label1", 0, 2, 4, 4)], None, ())
    assert drawing(second.mask)[1:5] == [
        row.replace("#", polygon) for row in ("." * 10, ".#" + "." * 8, "..#" + "." * 7, "....#.....")
    ]


def test_the_real_project_needs_a_subset(real_data, tmp_path):
    path = shutil.copy(real_data / "formats/cvat/images_project.xml", tmp_path)
    case = pictures(tmp_path, [0], (8, 8)) | {"boxes": path}
    Image.new("L", (10, 10)).save(tmp_path / "frames/1.png")
    assert "subset = 'Test'" in refusal(lambda: frames_of(tmp_path, case, instruments=["label1"]))
    wrong = case | {"boxes": {"path": path, "subset": "val"}}
    assert "It has: 'Test', 'Train', 'Validation'" in only_fault(tmp_path, wrong)


@given(
    name=st.sampled_from(["cvat_images.xml", "cvat_video.xml"]),
    place=st.integers(0, 200),
    value=st.sampled_from(["", "-1", "0", "1.5", "999999999", "1e400", "nan", "x", "1,1;1,1;1,1"]),
)
def test_any_slip_in_a_value_gives_sound_frames_or_a_fault(tmp_path_factory, name, place, value):
    folder, text = tmp_path_factory.mktemp("slip"), (SAMPLES / name).read_text(encoding="utf-8")
    values = list(re.finditer(r'(?<==")[^"]*|(?<=>)\d+(?=<)', text))
    start, end = values[place % len(values)].span()
    put(folder / "a.xml", text[:start] + value + text[end:])
    case = pictures(folder, (7, 10, 25, 50), (8, 6) if "images" in name else SIZE)
    found = findings_of(folder, case | {"boxes": "a.xml", "masks": "a.xml"})
    assert found.frames or found.faults
    for frame in found.frames:
        assert all(0 <= box.x < box.x + box.w <= 1 + 1e-9 for box in frame.boxes or ())
        assert frame.mask is None or set(frame.mask.load().flat) <= {0, 1, 2, 255}
