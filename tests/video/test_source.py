import subprocess
import sys
from pathlib import Path

import av
import pytest
import videos
from PIL import Image

from surgicue.domain.errors import SurgicueError
from surgicue.video.source import open_source


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.mp4", None, "does not exist"),
        ("empty.mp4", b"", "is empty"),
        ("text.mp4", b"Frame\tPhase\n0\tPreparation\n", "is not a video"),
        ("labels.txt", b"Frame\tPhase\n" * 2000, "is not a video"),
        ("rows.npy", b"", "only videos can be joined"),
    ],
)
def test_any_bad_part_fails_at_once(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SurgicueError, match=f"{name} .*{message}"):
        open_source([videos.write(tmp_path / "good.mp4", 2), tmp_path / name])


def test_nothing_to_open():
    with pytest.raises(SurgicueError, match="No source"):
        open_source([])


def test_threads_must_be_positive(tmp_path):
    with pytest.raises(SurgicueError, match="threads is 0"):
        open_source(videos.write(tmp_path / "case.mp4", 2), threads=0)


@pytest.mark.parametrize(("name", "message"), [("still.JPG", "still picture"), ("still.mp4", "not a video")])
def test_still_picture_is_refused(tmp_path, name, message):
    Image.fromarray(videos.numbered_frame(0)).save(tmp_path / name, "JPEG")
    with pytest.raises(SurgicueError, match=message):
        open_source(tmp_path / name)


@pytest.mark.parametrize("cover", [False, True])
def test_sound_alone_is_refused(tmp_path, cover):
    path = tmp_path / "dictation.mp4"
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", rate=8000, layout="mono")
        if cover:
            art = container.add_stream("png", width=80, height=48, pix_fmt="rgb24")
            art.disposition = av.stream.Disposition.attached_pic
            container.mux(art.encode(av.VideoFrame.from_ndarray(videos.numbered_frame(0))) + art.encode())
        videos.write_silence(container, sound, 1)
    with pytest.raises(SurgicueError, match="sound but no video"):
        open_source(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\npart.ts\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile part.ts\n"),
    ],
)
def test_playlist_is_not_followed(tmp_path, name, text):
    videos.write(tmp_path / "part.ts")
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(SurgicueError, match="not a video"):
        open_source(tmp_path / name)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no colon in a name")
@pytest.mark.parametrize("name", ["concat:other.mp4", "12:30 Übung 100%d?.mp4"])
def test_name_is_only_ever_a_local_file(tmp_path, monkeypatch, name):
    videos.write(tmp_path / "other.mp4", 5)
    videos.write(tmp_path / "case.mp4", 3).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(open_source(Path(name)).frame_times()) == 3


def test_import_leaves_the_slow_libraries_alone():
    code = "import sys, surgicue.video.source; assert not {'av', 'PIL'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_metadata_that_is_not_utf8_is_no_obstacle(tmp_path, suffix):
    def name(stream):
        stream.container.metadata["title"] = "M?ller"
        stream.metadata.update(title="M?ller", handler_name="M?ller")

    path = videos.write(tmp_path / f"case{suffix}", 50, codec="mpeg4", prepare=name)
    assert path.read_bytes().count(b"M?ller") >= 2
    path.write_bytes(path.read_bytes().replace(b"M?ller", "Müller".encode("latin-1")))
    assert [videos.number_of(frame.data) for frame in open_source(path).frames(1)] == [0, 25]
