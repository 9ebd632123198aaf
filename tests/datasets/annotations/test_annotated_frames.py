import pickle

import numpy as np
import pytest
import videos
from annotation_files import (
    coco,
    cvat_box,
    cvat_video,
    drawing,
    findings_of,
    frames_of,
    in_pixels,
    only_fault,
    pictures,
    png,
    put_in,
    scene_dataset,
    voc,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from label_files import refusal
from PIL import Image

from surgicue.datasets.annotations.frames import with_pictures
from surgicue.datasets.dataset_file import load_dataset, read_dataset

SIZE = (80, 48)
BOXES = {"boxes": "boxes"}


def numbers_track(folder, first, last, step=1):
    """A box whose left edge is its frame number."""
    track = cvat_box(first, first, 0, 80, 9) + cvat_box(last, last, 0, 80, 9)
    return cvat_video(folder / "a.xml", track, start=first, stop=last, step=step)


def drawn_and_shown(case, frames):
    return [
        (round(frame.boxes[0].x * 80), videos.number_of(pixels))
        for frame, pixels in with_pictures(case, frames)
    ]


@settings(max_examples=15)
@given(
    gaps_ms=st.lists(st.sampled_from([17, 40, 333, 7000]), min_size=20, max_size=30),
    first=st.integers(0, 5),
    step=st.integers(1, 4),
    codec=st.sampled_from(["libx264", "mpeg4"]),
)
def test_frame_numbers_land_on_the_frames_of_a_variable_rate_video(
    tmp_path_factory, gaps_ms, first, step, codec
):
    folder, times_s = tmp_path_factory.mktemp("uneven"), np.cumsum([0, *gaps_ms]) / 1000
    videos.write(folder / "a.mkv", len(times_s), times_s=times_s, codec=codec)
    numbers = range(first, len(times_s), step)
    case, frames = frames_of(
        folder, {"video": "a.mkv", "boxes": numbers_track(folder, first, numbers[-1], step)}
    )
    assert [frame.time_s for frame in frames] == pytest.approx(times_s[numbers])
    assert drawn_and_shown(case, frames) == [(number, number) for number in numbers]


def test_frame_numbers_run_on_through_the_parts_of_a_video(tmp_path):
    for name, numbers in (("a.mp4", range(12)), ("b.mp4", range(12, 30))):
        videos.write(tmp_path / name, [videos.numbered_frame(number) for number in numbers])
    case, frames = frames_of(
        tmp_path, {"video": ["a.mp4", "b.mp4"], "boxes": numbers_track(tmp_path, 3, 27, 3)}
    )
    assert drawn_and_shown(case, frames[2:5]) == [(9, 9), (12, 12), (15, 15)]
    assert drawn_and_shown(case, []) == []


def test_with_fps_a_thinned_video_keeps_only_the_frames_that_it_has(tmp_path):
    videos.write(tmp_path / "a.mp4", [videos.numbered_frame(number) for number in range(0, 50, 10)], fps=2.5)
    keys = {"video": "a.mp4", "fps": 25, "boxes": numbers_track(tmp_path, 0, 45, 5)}
    assert drawn_and_shown(*frames_of(tmp_path, keys)) == [(number, number) for number in range(0, 50, 10)]
    [doubt] = findings_of(tmp_path, keys).doubts
    assert "5 of 10 annotated frames are not in the recording" in doubt and "frame_000005" in doubt


def test_fps_on_a_video_that_dropped_frames_is_doubted(tmp_path):
    videos.write(tmp_path / "a.mkv", 30, times_s=np.delete(np.arange(32), [4, 5]) / 25)
    keys = {"video": "a.mkv", "fps": 25, "boxes": numbers_track(tmp_path, 0, 20, 10)}
    [doubt] = findings_of(tmp_path, keys).doubts
    assert "frame 10 of" in doubt and "its frame 8" in doubt and "remove fps" in doubt


@pytest.mark.parametrize("keys", [{}, {"fps": 25}])
@pytest.mark.parametrize("name", ["200", "9" * 40])
def test_annotations_that_outrun_the_video_are_a_fault(tmp_path, keys, name):
    videos.write(tmp_path / "a.mp4", 10)
    voc(tmp_path / f"boxes/{name}.xml", size=SIZE)
    assert "the video has 10 frames" in only_fault(tmp_path, {"video": "a.mp4"} | keys | BOXES)


def test_a_folder_gives_frames_between_steps_and_joins_boxes_with_masks(tmp_path):
    keys = pictures(tmp_path, (0, 3, 4, 25, 200)) | BOXES | {"masks": "masks"}
    for number in (3, 4):
        voc(tmp_path / f"boxes/{number}.xml")
    for number in (4, 200):
        png(tmp_path / f"masks/mask_{number:05d}.png", np.ones((50, 100)))
    case, frames = frames_of(tmp_path, keys)
    found = [(f.time_s, f.boxes, bool(f.mask), pixels[0, 0, 0]) for f, pixels in with_pictures(case, frames)]
    assert found == [(0.12, (), False, 3), (0.16, (), True, 4), (8, None, True, 200)]
    assert pickle.loads(pickle.dumps(frames))[1].mask.load().all()


def test_annotations_that_meet_no_picture_are_a_fault(tmp_path):
    voc(tmp_path / "boxes/1.xml")
    assert "1 of 1 annotated frames are not in" in only_fault(tmp_path, pictures(tmp_path, (0, 2)) | BOXES)


def test_one_file_serves_many_operations(tmp_path):
    coco(
        tmp_path / "a.json", {"image_id": 1, "bbox": [0, 0, 9, 9]}, names=["1_0.jpg", "x/11_0.jpg", "1_5.jpg"]
    )
    pictures(tmp_path, (0, 5), prefix="1_")
    keys = pictures(tmp_path, (0,), prefix="11_") | {"boxes": "a.json"}
    assert [len(frame.boxes) for frame in frames_of(tmp_path, keys | {"only": "1_*"})[1]] == [0, 0]
    assert [len(frame.boxes) for frame in frames_of(tmp_path, keys | {"only": "11_*"})[1]] == [1]
    assert "no numbered picture that fits" in refusal(frames_of, tmp_path, keys | {"only": "2_*"})
    videos.write(tmp_path / "a.mp4", [np.zeros((50, 100, 3), np.uint8)] * 6)
    on_video = {"video": "a.mp4", "boxes": "a.json"}
    assert "are both frame 0; keep one, or choose" in only_fault(tmp_path, on_video)
    assert "no name that fits only = '2_*'" in only_fault(tmp_path, on_video | {"only": "2_*"})


spans = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)


@given(box_x=spans, box_y=spans, crop_x=spans, crop_y=spans)
def test_box_mask_and_picture_agree_under_any_crop(tmp_path_factory, box_x, box_y, crop_x, crop_y):
    folder = tmp_path_factory.mktemp("crop")
    (left, right), (top, bottom) = box_x, box_y
    picture = np.zeros((20, 20))
    picture[top:bottom, left:right] = 1
    png(folder / "frames/0.png", picture)
    outline = [left, top, right, top, right, bottom, left, bottom]
    coco(folder / "a.json", {"category_id": 2, "segmentation": [outline]}, size=(20, 20))
    size = (crop_x[1] - crop_x[0], crop_y[1] - crop_y[0])
    keys = {"frames": "frames", "fps": 1, "crop": [crop_x[0], crop_y[0], *size], "boxes": "a.json"}
    for masks in ("a.json", png(folder / "0.png", picture)):
        [(frame, pixels)] = with_pictures(*frames_of(folder, keys | {"masks": masks}))
        assert np.array_equal(frame.mask.load(), pixels[..., 0]) and frame.mask.size == size
    bounds = Image.fromarray(pixels).getbbox()
    assert in_pixels(frame, size) == ([("Organ", *bounds)] if bounds else [])


def test_annotations_may_be_of_the_crop_and_boxes_of_a_scaled_copy(tmp_path):
    keys = pictures(tmp_path) | BOXES | {"crop": [10, 10, 4, 2]}
    voc(tmp_path / "boxes/0.xml", ("Hook", 1, 0, 3, 1), size=(4, 2))
    png(tmp_path / "masks/0.png", [[0, 1, 1, 0], [0, 0, 0, 2]])
    _, [frame] = frames_of(tmp_path, keys | {"masks": "masks"})
    assert (in_pixels(frame, (4, 2)), drawing(frame.mask)) == ([("Hook", 1, 0, 3, 1)], [".11.", "...2"])
    voc(tmp_path / "boxes/0.xml", ("Hook", 22, 20, 26, 22), size=(200, 100))
    assert frames_of(tmp_path, keys)[1][0].boxes == frame.boxes
    voc(tmp_path / "boxes/0.xml", size=(50, 100))
    assert "picture of 50×100, but the frame is 100×50, or 4×2 once cropped" in only_fault(tmp_path, keys)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
def test_sizes_are_of_the_upright_picture(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    voc(tmp_path / "a/0.xml", size=(50, 100))
    Image.new("RGB", (100, 50)).save(tmp_path / f"a/0.{suffix}", exif=exif)
    [(_, pixels)] = with_pictures(*frames_of(tmp_path, {"frames": "a", "fps": 1, "boxes": "a"}))
    assert pixels.shape == (100, 50, 3)


def test_a_box_may_pass_the_edge_by_a_little_or_when_asked(tmp_path):
    keys = pictures(tmp_path) | BOXES
    voc(tmp_path / "boxes/0.xml", ("Hook", -1, 0, 101.5, 50.5))
    assert in_pixels(frames_of(tmp_path, keys)[1][0]) == [("Hook", 0, 0, 100, 50)]
    voc(tmp_path / "boxes/0.xml", ("Hook", 90, 0, 110, 9))
    assert "The 'Hook' box from (90, 0) to (110, 9) reaches outside the 100×50 picture" in only_fault(
        tmp_path, keys
    )
    keys["boxes"] = {"path": "boxes", "clip": True}
    assert in_pixels(frames_of(tmp_path, keys)[1][0]) == [("Hook", 90, 0, 100, 9)]
    voc(tmp_path / "boxes/0.xml", ("Hook", 100, 0, 110, 9))
    assert "lies outside" in only_fault(tmp_path, keys)
    voc(tmp_path / "boxes/0.xml", ("Hook", 9, 0, 1, 9))
    assert "has no area" in only_fault(tmp_path, keys)


def test_classes_follow_aliases_and_may_be_ignored(tmp_path):
    squares = [{"category_id": x + 1, "segmentation": [[x, 0, x + 1, 0, x + 1, 1, x, 1]]} for x in range(3)]
    coco(tmp_path / "a.json", *squares, size=(4, 1), categories=["hook", "liver", "Gauze"])
    keys = pictures(tmp_path, size=(4, 1)) | {"boxes": "a.json", "masks": "a.json"}
    _, [frame] = frames_of(
        tmp_path, keys, aliases={"Hook": "HookTip", "Liver": "Organ"}, ignored_classes=["gauze"]
    )
    assert ([box.label for box in frame.boxes], drawing(frame.mask)) == (["Hook", "Organ"], ["21?."])
    faults = findings_of(tmp_path, keys).faults
    assert (
        len(faults) == 5
        and "'hook' is not among the procedure's regions. Did you mean 'HookTip'?" in faults[2]
    )


def test_frames_with_nothing_drawn_count_as_the_entry_says(tmp_path):
    organ = {"category_id": 2, "segmentation": [[0, 0, 9, 0, 9, 9]]}
    coco(tmp_path / "a.json", organ, names=["0.png", "1.png", "2.png"])
    keys = pictures(tmp_path, range(3))
    found = findings_of(tmp_path, keys | {"boxes": "a.json", "masks": "a.json"})
    assert [(len(each.boxes), bool(each.mask)) for each in found.frames] == [
        (1, True),
        (0, False),
        (0, False),
    ]
    assert "2 of the 3 frames" in found.doubts[0]
    chosen = {key: {"path": "a.json", "keep_empty": key == "masks"} for key in ("boxes", "masks")}
    found = findings_of(tmp_path, keys | chosen)
    assert (found.doubts, found.frames[1].boxes, found.frames[1].mask.load().any()) == ([], None, False)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"masks": "boxes"}, "did you mean boxes"),
        ({"boxes": "areas.xml"}, "did you mean masks"),
        ({"boxes": "export.zip"}, "unpack it"),
        ({"boxes": "frames"}, "holds no files of"),
        ({"masks": "frames"}, "holds no files of"),
        ({"boxes": "mixed"}, "keep to one format"),
        ({"boxes": {"path": "boxes", "classes": ["Hook"]}}, "names its own classes"),
        ({"boxes": {"path": "boxes", "number_by": "id"}}, "has no id"),
    ],
)
def test_the_wrong_kind_of_file_is_named(tmp_path, keys, cause):
    for folder in ("boxes", "mixed"):
        voc(tmp_path / folder / "0.xml", ("Hook", 0, 0, 9, 9))
    put_in(tmp_path / "mixed/0.txt", "")
    put_in(tmp_path / "export.zip", "PK")
    cvat_video(tmp_path / "areas.xml", '<polygon frame="0" points="0,0;9,0;9,9"/>')
    assert cause in only_fault(tmp_path, pictures(tmp_path) | keys)


@pytest.mark.parametrize(
    ("keys", "procedure", "cause"),
    [
        ({"boxes": "gone"}, {}, "gone does not exist"),
        ({"boxes": ["a", "b"]}, {}, "one file or folder"),
        ({"boxes": {"path": ".", "clipp": True}}, {}, "Did you mean 'clip'?"),
        ({"masks": {"path": ".", "classes": {"white": "Organ"}}}, {}, "names by number"),
        ({"masks": "."}, {"regions": []}, "the procedure has no regions"),
        ({}, {"regions": ["Organ"]}, "list the background first"),
        ({}, {"regions": ["Organ", "organ"]}, "the same name"),
        ({}, {"regions": list(range(256))}, "the limit is 255"),
        ({}, {"ignored_values": [2]}, "give values from 3 on"),
    ],
)
def test_a_mistake_in_the_dataset_file_is_named(tmp_path, keys, procedure, cause):
    assert cause in refusal(load_dataset, scene_dataset(tmp_path, pictures(tmp_path) | keys, **procedure))


def test_annotations_need_pixels(tmp_path):
    assert "boxes but no video or frames" in "".join(read_dataset(scene_dataset(tmp_path, {"boxes": "."}))[1])
