import struct

import av
import numpy as np
import pytest
import videos

from surgicue.domain.errors import SurgicueError
from surgicue.video.source import open_source

CLOSED = {"x264-params": "keyint=20:scenecut=0:b-adapt=0"}


def numbers(source, rate_hz=1):
    return [videos.number_of(frame.data) for frame in source.frames(rate_hz)]


def numbered(start, stop, *size):
    return [videos.numbered_frame(number, *size) for number in range(start, stop)]


def remux(source, target, change):
    """Copy the packets for which `change` returns true."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for position, packet in enumerate(old.demux(video=0)):
            if packet.size and change(position, packet):
                packet.stream = stream
                new.mux(packet)
    return target


def test_slow_video_holds_its_last_frame(tmp_path):
    source = open_source(videos.write(tmp_path / "slow.mp4", 3, fps=0.25))
    assert [(frame.time_s, frame.until_s) for frame in source.frames(1)] == [(0, 4), (4, 8), (8, 12)]
    assert source.duration_s() == source.expected_s() == 12


def test_real_slow_video(real_data):
    source = open_source(real_data / "cholec80/videos/video02.mp4")
    assert np.array_equal(source.frame_times(), np.arange(0, 2840, 4))
    assert source.duration_s() == 2840


def test_parts_make_one_operation(tmp_path):
    parts = [
        videos.write(tmp_path / "b.mp4", numbered(0, 33)),
        videos.write(tmp_path / "a.ts", numbered(33, 40)),
        videos.write(tmp_path / "c.avi", numbered(40, 80, 160, 96)),
    ]
    source = open_source(parts)
    assert source.kind == "pixels" and source.paths == tuple(parts)
    assert numbers(source) == [0, 25, 50, 75]
    assert source.frame_times() == pytest.approx(np.arange(80) / 25)
    assert source.duration_s() == pytest.approx(3.2)
    assert source.expected_s() == pytest.approx(3.2, abs=0.3)
    frames = list(source.frames(25))
    assert [frame.until_s for frame in frames[:-1]] == [frame.time_s for frame in frames[1:]]


def test_edit_list_hides_the_frames_before_its_start(tmp_path):
    def start_later(_, packet):
        shift = round(0.28 / packet.time_base)
        packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        return True

    whole = videos.write(tmp_path / "whole.mp4", 60, options=CLOSED)
    source = open_source(remux(whole, tmp_path / "trimmed.mp4", start_later))
    assert numbers(source) == [7, 32, 57]
    assert source.frame_times() == pytest.approx(np.arange(53) / 25)


@pytest.mark.parametrize("open_gop", [0, 1])
def test_stream_joined_midway_starts_at_its_first_whole_frame(tmp_path, open_gop):
    options = {"x264-params": f"keyint=22:scenecut=0:b-adapt=0:open-gop={open_gop}"}
    whole = videos.write(tmp_path / "whole.ts", 80, options=options)
    source = open_source(remux(whole, tmp_path / "late.ts", lambda position, _: position >= 5))
    assert numbers(source) == [22, 47, 72]
    assert len(source.frame_times()) == 58


@pytest.mark.parametrize("count", [60, 9])
def test_frames_muxed_without_their_order_of_showing(tmp_path, count):
    def forget_order(_, packet):
        packet.pts = packet.dts = packet.dts + round(0.08 / packet.time_base)
        return True

    # The first B-frame comes only after `60 - count` frames.
    options = {"x264-params": f"scenecut=0:b-adapt=0:zones=0,{60 - count},bframes=0"}
    whole = videos.write(tmp_path / "whole.mp4", 60, options=options)
    source = open_source(remux(whole, tmp_path / "unordered.mp4", forget_order))
    assert numbers(source, 25) == list(range(60))


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_timestamps_that_start_again_and_a_size_that_changes(tmp_path, codec):
    first = videos.write(tmp_path / "a.ts", numbered(0, 40), codec=codec)
    second = videos.write(tmp_path / "b.ts", numbered(40, 110, 160, 96), codec=codec)
    joined = tmp_path / "joined.ts"
    joined.write_bytes(first.read_bytes() + second.read_bytes())
    source = open_source(joined)
    assert numbers(source) == pytest.approx([0, 25, 50, 75, 100], abs=codec == "mpeg2video")
    assert [frame.data.shape[1] for frame in source.frames(1)] == [80, 80, 160, 160, 160]
    assert source.duration_s() == pytest.approx(4.4, abs=0.041)


def test_avi_with_dropped_frames_keeps_time(tmp_path):
    whole = videos.write(tmp_path / "whole.avi", 60, codec="mjpeg", pix_fmt="yuvj420p")
    source = open_source(remux(whole, tmp_path / "gaps.avi", lambda position, _: not 20 <= position < 30))
    assert numbers(source) == [0, 19, 50]
    assert source.duration_s() == pytest.approx(2.4)


@pytest.mark.parametrize("claimed", [10, 5000])
def test_false_frame_count_is_ignored(tmp_path, claimed):
    path = videos.write(tmp_path / "case.avi", 60, codec="mpeg4")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"avih") + 24, claimed)
    struct.pack_into("<I", data, data.index(b"strh") + 40, claimed)
    path.write_bytes(data)
    assert numbers(open_source(path)) == [0, 25, 50]
    assert open_source(path).duration_s() == pytest.approx(2.4)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_longer_sound_is_ignored(tmp_path, suffix):
    source = open_source(videos.write(tmp_path / f"case{suffix}", 50, audio_s=6))
    assert numbers(source) == [0, 25]
    assert source.duration_s() == pytest.approx(2)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_picture_is_upright_before_it_is_cropped(tmp_path, turns, mirrored):
    stored = next(open_source(videos.write(tmp_path / "plain.mp4", 2)).frames(1)).data
    path = videos.write(
        tmp_path / "turned.mp4", 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, mirrored)
    )
    upright = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    assert np.array_equal(next(open_source(path).frames(1)).data, upright)
    crop = next(open_source(path, crop=(3, 5, 20, 31)).frames(1)).data
    assert crop.flags.c_contiguous and np.array_equal(crop, upright[5:36, 3:23])


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize("colour_range", [1, 2])
@pytest.mark.parametrize("matrix", [1, 6, 9])
def test_colours_follow_the_tags(tmp_path, matrix, colour_range, pix_fmt):
    def tag(stream):
        stream.cctx.colorspace, stream.cctx.color_range = matrix, colour_range

    red = np.full((48, 80, 3), (220, 30, 50), np.uint8)
    path = videos.write(tmp_path / "red.mp4", [red], pix_fmt=pix_fmt, options={"qp": "0"}, prepare=tag)
    assert next(open_source(path).frames(1)).data[20, 20].tolist() == pytest.approx([220, 30, 50], abs=3)


@pytest.mark.parametrize("crop", [(0, 0, 81, 48), (70, 40, 10, 9), (-1, 0, 5, 5), (0, 0, 0, 5)])
def test_bad_crop_fails_at_once(tmp_path, crop):
    with pytest.raises(SurgicueError, match=r"case\.mp4: the crop"):
        open_source(videos.write(tmp_path / "case.mp4", 2), crop=crop)


def test_fingerprint_follows_content_and_order_but_not_names(tmp_path):
    first, second = videos.write(tmp_path / "a.mp4", 5), videos.write(tmp_path / "b.mp4", 6)
    prints = [open_source(each).fingerprint() for each in (first, second, [first, second], [second, first])]
    assert len(set(prints)) == 4
    assert open_source(first.rename(tmp_path / "other.mov")).fingerprint() == prints[0]
