import json
from itertools import groupby

import numpy as np
import pytest
from annotation_files import coco, drawing, findings_of, frames_of, in_pixels, only_fault, pictures
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from label_files import put

from surgicue.formats.annotations.coco import read_coco
from surgicue.formats.annotations.findings import Findings

BOTH = {"boxes": "a.json", "masks": "a.json"}


def rle(counts, width, height):
    return {"category_id": 2, "segmentation": {"counts": counts, "size": [height, width]}}


def compressed(lengths):
    text = ""
    for position, length in enumerate(lengths):
        value, more = length - (lengths[position - 2] if position > 2 else 0), True
        while more:
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            text += chr(48 + bits + 32 * more)
    return text


def test_an_image_with_no_box_is_empty_and_one_that_is_not_listed_is_unlabelled(tmp_path):
    coco(
        tmp_path / "a.json", {"bbox": [10, 5, 20, 10.5], "image_id": "1"}, names=["v7/0.jpg", "v7\\f_25.jpg"]
    )
    _, frames = frames_of(tmp_path, pictures(tmp_path, (0, 25, 50)) | {"boxes": "a.json"})
    assert {each.time_s: in_pixels(each) for each in frames} == {0: [], 1: [("Hook", 10, 5, 30, 15.5)]}


# The compressed counts in this file were written by pycocotools.
@pytest.mark.parametrize("counts", [[7, 4, 5, 1, 5, 1, 13, 2, 4, 2, 4], "745M0081G00"])
def test_runs_go_down_the_columns(tmp_path, counts):
    coco(tmp_path / "a.json", rle(counts, 8, 6), size=(8, 6))
    _, [frame] = frames_of(tmp_path, pictures(tmp_path, size=(8, 6)) | BOTH)
    assert drawing(frame.mask) == ["......11", ".1....11", ".1......", ".1......", ".111....", "........"]
    assert in_pixels(frame, (8, 6)) == [("Organ", 1, 0, 8, 5)]


def test_long_compressed_runs(tmp_path):
    path = coco(tmp_path / "a.json", rle("TinP1Pi0h80`<ZWOV<0\\cUn0", 1920, 1080), size=(1920, 1080))
    expected = np.zeros((1080, 1920), bool)
    expected[100:900, 1000:1002] = expected[500:510, 1002:1004] = True
    assert np.array_equal(read_coco(path, Findings())[0].areas[0].outline.inside(), expected)


@given(mask=arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=50)), compress=st.booleans())
def test_any_mask_comes_back(tmp_path_factory, mask, compress):
    lengths = [0] * int(mask[0, 0]) + [len(list(run)) for _, run in groupby(mask.T.ravel())]
    size = mask.shape[::-1]
    annotation = rle(compressed(lengths) if compress else lengths, *size)
    [sheet] = read_coco(coco(tmp_path_factory.getbasetemp() / "a.json", annotation, size=size), Findings())
    assert np.array_equal(sheet.areas[0].outline.inside(), mask)


@given(counts=st.text(st.characters(min_codepoint=40, max_codepoint=120), max_size=20))
def test_any_counts_give_a_mask_or_a_fault(tmp_path_factory, counts):
    faults = Findings()
    [sheet] = read_coco(
        coco(tmp_path_factory.getbasetemp() / "a.json", rle(counts, 4, 4), size=(4, 4)), faults
    )
    assert bool(sheet.areas) != bool(faults)


def test_the_polygons_of_one_object_join_and_later_objects_lie_on_top(tmp_path):
    organ = {"category_id": 2, "segmentation": [[0, 0, 2, 0, 2, 2, 0, 2], [3, 0, 5, 0, 5, 1, 3, 1]]}
    tip = {"category_id": 3, "segmentation": [[1, 0, 4, 0, 4, 1, 1, 1]], "bbox": []}
    coco(tmp_path / "a.json", organ, tip, size=(5, 2))
    _, [frame] = frames_of(tmp_path, pictures(tmp_path, size=(5, 2)) | BOTH)
    assert drawing(frame.mask) == ["12221", "11..."]
    assert in_pixels(frame, (5, 2)) == [("Organ", 0, 0, 5, 2), ("HookTip", 1, 0, 4, 1)]


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"bbox": [1, 2, 3]}, "annotations[0]: bbox has 3 numbers"),
        ({"bbox": [1, 2, 3, "x"]}, "annotations[0].bbox[3]: Input should be a valid number"),
        ({"bbox": [1, 2, 3, float("nan")]}, "annotations[0].bbox[3]"),
        ({"bbox": [1, 2, 3, 4], "image_id": 9}, "image_id '9' is not among"),
        ({"bbox": [1, 2, 3, 4], "category_id": 9}, "category_id '9' is not among"),
        ({}, "no bbox and no segmentation"),
        (rle([5000], 50, 100), "The mask is 50×100, but its image is 100×50"),
        (rle([1, 2], 100, 50), "add up to 3 pixels"),
        (rle("é", 100, 50), "garbled"),
    ],
)
def test_a_mistake_is_named_once_with_its_place(tmp_path, annotation, cause):
    coco(tmp_path / "a.json", annotation)
    fault = only_fault(tmp_path, pictures(tmp_path) | BOTH)
    assert "a.json" in fault and cause in fault, fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"images": [', "Invalid JSON"),
        ("[" * 5000, "Invalid JSON"),
        ("[]", "COCO's layout"),
        ('{"images": [], "annotations": []}', "categories: Field required"),
        (json.dumps({"images": [], "annotations": [], "categories": []}), "lists no pictures"),
    ],
)
def test_other_json_is_refused(tmp_path, text, cause):
    put(tmp_path / "a.json", text)
    assert cause in only_fault(tmp_path, pictures(tmp_path) | {"boxes": "a.json"})


def test_the_real_file_is_numbered_by_id_only_when_asked(real_data, tmp_path):
    path, regions = real_data / "formats/cvat/coco_instances_val.json", ["Background", "a", "b"]
    case = pictures(tmp_path, [40], (5, 10))
    assert 'number_by = "id"' in findings_of(tmp_path, case | {"boxes": path}, regions=regions).faults[0]
    entry = {"path": path, "number_by": "id"}
    _, [frame] = frames_of(tmp_path, case | {"boxes": entry, "masks": entry}, regions=regions)
    assert (frame.time_s, in_pixels(frame, (5, 10))) == (1.6, [("a", 0, 0, 1, 2), ("b", 0, 0, 1, 9)])
    assert drawing(frame.mask) == ["22..."] * 10
