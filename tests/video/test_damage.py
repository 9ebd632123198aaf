import av
import pytest
import videos
from hypothesis import given, settings
from hypothesis import strategies as st

from surgicue.domain.errors import SurgicueError
from surgicue.video.source import open_source

COUNT = 150
KINDS = {
    "faststart.mp4": {"container_options": {"movflags": "faststart"}},
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}, "options": {"g": "20"}},
    "case.mkv": {"options": {"g": "20"}},
    "live.mkv": {"container_options": {"live": "1"}},
    "case.ts": {},
    "case.flv": {},
    "h264.avi": {},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return {name: videos.write(folder / name, COUNT, **settings) for name, settings in KINDS.items()}


def packet_places(path):
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def read_to_failure(path, rate_hz, cause):
    """The numbers of the frames that come before the error, each checked against its time."""
    numbers = []
    with pytest.raises(SurgicueError, match=rf"{path.name} cannot be read past \d+\.\d s: .*{cause}"):
        for frame in open_source(path, threads=2).frames(rate_hz):
            numbers.append(videos.number_of(frame.data))
            assert frame.time_s == pytest.approx(numbers[-1] / 25)
    return numbers


@pytest.mark.parametrize("name", KINDS)
def test_whole_file_does_not_raise(whole, name):
    assert len(list(open_source(whole[name]).frames(25))) == COUNT


@pytest.mark.parametrize("name", KINDS)
@settings(max_examples=6)
@given(packet=st.integers(30, COUNT - 1))
def test_cut_file_gives_its_good_frames_and_then_raises(whole, name, packet):
    offset, size = packet_places(whole[name])[packet]
    path = whole[name].with_stem("cut")
    path.write_bytes(whole[name].read_bytes()[: offset + size // 2 + 17 * name.endswith(".flv")])
    numbers = read_to_failure(path, 25, "cut short")
    assert numbers == list(range(len(numbers))) and len(numbers) >= packet - 4
    assert read_to_failure(path, 1, "cut short") == numbers[::25]
    with pytest.raises(SurgicueError, match="cut short"):
        open_source(path).duration_s()


@pytest.mark.parametrize("name", ["faststart.mp4", "fragments.mp4", "case.mkv", "mjpeg.avi"])
def test_cut_between_two_frames_is_noticed(whole, tmp_path, name):
    path = tmp_path / name
    path.write_bytes(whole[name].read_bytes()[: packet_places(whole[name])[90][0]])
    assert read_to_failure(path, 1, "cut short") == [0, 25, 50, 75]


@pytest.mark.parametrize("name", ["faststart.mp4", "case.mkv", "mjpeg.avi", "h264.avi", "case.ts"])
@pytest.mark.parametrize("last_packet", [110, None])
def test_zeroed_stretch_is_not_stepped_over(whole, tmp_path, name, last_packet):
    places = packet_places(whole[name])
    data = bytearray(whole[name].read_bytes())
    start, end = places[65][0], places[last_packet][0] if last_packet else len(data)
    data[start:end] = bytes(end - start)
    path = tmp_path / name
    path.write_bytes(data)
    assert read_to_failure(path, 1, "") == [0, 25, 50]


def test_garbled_picture_is_not_delivered(whole, tmp_path):
    offset, size = packet_places(whole["case.mkv"])[60]
    data = bytearray(whole["case.mkv"].read_bytes())
    data[offset + size // 2 : offset + size] = b"\xff" * (size - size // 2)
    path = tmp_path / "case.mkv"
    path.write_bytes(data)
    assert read_to_failure(path, 1, "garbled") == [0, 25, 50]


@pytest.mark.parametrize("name", ["faststart.mp4", "case.mkv", "mpeg4.avi"])
def test_notes_after_the_end_are_harmless(whole, tmp_path, name):
    path = tmp_path / name
    path.write_bytes(whole[name].read_bytes() + b"Recorded in theatre 4")
    assert open_source(path).duration_s() == pytest.approx(6)


def test_missing_index_fails_at_once(tmp_path):
    path = videos.write(tmp_path / "case.mp4", 30)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(SurgicueError, match=r"case\.mp4 is cut short.*moov"):
        open_source(path)


@settings(max_examples=120)
@given(
    name=st.sampled_from(list(KINDS)), share=st.floats(0, 1), junk=st.binary(max_size=40), cut=st.booleans()
)
def test_damage_never_gives_another_kind_of_error(whole, name, share, junk, cut):
    data = whole[name].read_bytes()
    offset = int(share**3 * len(data))
    path = whole[name].with_stem("spoiled")
    path.write_bytes(data[:offset] + junk + (b"" if cut else data[offset + len(junk) :]))
    try:
        times_s = [frame.time_s for frame in open_source(path).frames(1)]
    except SurgicueError as error:
        assert path.name in str(error)
    else:
        assert times_s == sorted(times_s)
