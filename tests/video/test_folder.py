import numpy as np
import pytest
import videos
from PIL import Image

from surgicue.domain.errors import SurgicueError
from surgicue.video.source import open_source


def save(folder, name, number=0):
    Image.fromarray(videos.numbered_frame(number)).save(folder / name)


def only_picture(folder, **options):
    (frame,) = open_source(folder, fps=1, **options).frames(1)
    assert frame.data.dtype == np.uint8 and frame.data.flags.c_contiguous
    return frame.data


def test_sparse_frames_are_placed_by_their_last_number(tmp_path):
    for number, name in [(50, "v2_50.png"), (60, "v2_0060.JPG"), (70, "a70.Jpeg"), (1000, "v2_1000_x.bmp")]:
        save(tmp_path, name, number)
    for stray in ["._v2_50.png", "cover.png"]:
        save(tmp_path, stray)
    (tmp_path / "notes1.txt").touch()
    (tmp_path / "old5.png").mkdir()
    source = open_source(tmp_path, fps=25)
    assert source.kind == "pixels"
    assert list(source.frame_times()) == [2, 2.4, 2.8, 40]
    assert source.duration_s() == source.expected_s() == 40.4
    shown = [(videos.number_of(frame.data), frame.time_s, frame.until_s) for frame in source.frames(1)]
    assert shown == [(50, 2, 2.4), (70, 2.8, 40), (1000, 40, 40.4)]


def test_picture_is_upright_before_it_is_cropped(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = videos.numbered_frame(5)
    Image.fromarray(stored).save(tmp_path / "0.png", exif=exif)
    assert np.array_equal(only_picture(tmp_path, crop=(1, 2, 40, 70)), np.rot90(stored, -1)[2:72, 1:41])
    with pytest.raises(SurgicueError, match=r"0\.png: the crop .* 48×80 picture"):
        open_source(tmp_path, fps=1, crop=(0, 0, 80, 48))


@pytest.mark.parametrize(
    ("name", "mode", "colour", "expected"),
    [
        ("0.png", "L", 90, [90] * 3),
        ("0.png", "LA", (90, 3), [90] * 3),
        ("0.png", "I;16", 90 * 257, [90] * 3),
        ("0.tif", "I;16B", 90 * 257, [90] * 3),
        ("0.png", "RGBA", (1, 2, 3, 4), [1, 2, 3]),
        ("0.png", "P", (1, 2, 3), [1, 2, 3]),
    ],
)
def test_every_mode_becomes_rgb(tmp_path, name, mode, colour, expected):
    Image.new(mode, (4, 3), colour).save(tmp_path / name)
    assert np.array_equal(only_picture(tmp_path), np.full((3, 4, 3), expected))


@pytest.mark.parametrize(
    ("names", "fps", "message"),
    [
        (["1.png", "001.jpg"], 1, "001.jpg and 1.png are both frame 1"),
        (["cover.png"], 1, "no numbered pictures"),
        (["1.png"], None, "give fps"),
        (["1.png"], 0, "fps is 0"),
        (["20240131120000.png"], 25, "past the limit"),
    ],
)
def test_bad_folder(tmp_path, names, fps, message):
    for name in names:
        save(tmp_path, name)
    with pytest.raises(SurgicueError, match=message):
        open_source(tmp_path, fps=fps)


def test_cut_picture_raises_after_the_good_ones(tmp_path):
    save(tmp_path, "0.jpg")
    (tmp_path / "1.jpg").write_bytes((tmp_path / "0.jpg").read_bytes()[:900])
    frames = open_source(tmp_path, fps=1).frames(1)
    assert next(frames).time_s == 0
    with pytest.raises(SurgicueError, match=r"1\.jpg cannot be read as a picture"):
        next(frames)


def test_fingerprint_follows_content_but_not_names(tmp_path):
    for folder, prefix, first in [("a", "", 0), ("b", "patient_", 0), ("c", "", 1)]:
        (tmp_path / folder).mkdir()
        for number in range(3):
            save(tmp_path / folder, f"{prefix}{number}.png", first + number)
    a, b, c = (open_source(tmp_path / folder, fps=1).fingerprint() for folder in "abc")
    assert a == b != c


def test_real_folder(real_data):
    source = open_source(real_data / "cholec80/frames/video67", fps=25)
    assert next(source.frames(1)).time_s == source.frame_times()[0] == 83
