import numpy as np
import pytest
import videos
from hypothesis import given
from hypothesis import strategies as st
from label_files import PROCEDURE, put, refusal, rows

from surgicue.formats.labels import FrameClock, read_labels
from surgicue.video.source import open_source

AT_25 = FrameClock(fps=25)
TOOLS = "Frame\tGrasper\tHook\tClipper\n"


def read(folder, text, clock=AT_25):
    return read_labels([put(folder / "case.txt", text)], PROCEDURE, clock)


def phase_file(frames, change):
    return "Frame\tPhase\n" + "".join(f"{n}\t{'Preparation' if n < change else 'Cutting'}\n" for n in frames)


@pytest.mark.parametrize("frames", [range(100), range(0, 100, 5), range(0, 100, 25), [75, 0, 50, 25, 25]])
def test_a_row_a_frame_and_a_row_a_second_agree(tmp_path, frames):
    assert rows(read(tmp_path, phase_file(frames, 50)), "phase") == [("Preparation", 0, 2), ("Cutting", 2, 4)]


@pytest.mark.parametrize(
    ("frames", "spans"),
    [
        ([0, 25, 50, 250], [(0, 3), (10, 11)]),
        ([0, 250, 500], [(0, 1), (10, 11), (20, 21)]),
        ([0, 1, 2, 50], [(0, 0.12), (2, 2.04)]),
        ([0, 25, 50, 51], [(0, 3.04)]),
    ],
)
def test_only_the_listed_steps_are_labelled(tmp_path, frames, spans):
    timeline = read(tmp_path, TOOLS + "".join(f"{frame}\t0\t0\t0\n" for frame in frames))
    assert list(timeline.tracks["instrument"].labelled) == spans


@pytest.mark.parametrize("fps", [29.97, 12.5, 59.94])
def test_a_row_a_second_at_an_uneven_rate_leaves_no_slivers(tmp_path, fps):
    timeline = read(tmp_path, phase_file([round(k * fps) for k in range(200)], 0), FrameClock(fps))
    assert len(rows(timeline, "phase")) == 1


@given(st.dictionaries(st.integers(0, 40), st.tuples(*[st.integers(0, 1)] * 3), min_size=1))
def test_sampling_gives_the_rows_back(tmp_path_factory, listed):
    text = TOOLS + "".join("\t".join(map(str, (25 * k, *row))) + "\n" for k, row in listed.items())
    timeline = read(tmp_path_factory.getbasetemp(), text)
    expected = [listed.get(second, [np.nan] * 3) for second in range(42)]
    np.testing.assert_equal(timeline.presence("instrument", PROCEDURE.instruments, np.arange(42.0)), expected)


@pytest.mark.parametrize(
    "text",
    [
        TOOLS + "100000\t0\t1\t0\n100025\t0\t0\t0\n",
        "Frame labels\n\nHOOK;frame;grasper;clipper\n1,0;100000,0;0;0\nFALSE;100025;no;0\n",
        '"","Frame","Grasper","Hook","Clipper"\n"1",1e+05,0,1,0\n"2",100025,0,0,0\n',
        "Frame Grasper\tHook  Clipper Remarks\n100000 0 1 0 smoke\n100025 0 0 0\n100050\n",
    ],
)
def test_a_tool_file_reads_the_same_however_it_was_saved(tmp_path, text):
    timeline = read(tmp_path, text)
    assert rows(timeline, "instrument") == [("Hook", 4000, 4001)]
    assert timeline.tracks["instrument"].labelled == ((4000, 4002),)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Frame\tGrasper\tHook\n0\t1\t0\n", ["line 1", "no column for Clipper"]),
        ("Frame\tGrasper\tHok\tClipper\n0\t1\t0\t0\n", ["line 1", "Did you mean 'Hook'"]),
        ("Frame\tHook\thook\n0\t1\t0\n", ["two columns"]),
        (TOOLS + "0\t0\t0\t0\n25\t0\t2\t0\n", ["line 3", "Hook is '2'"]),
        (TOOLS + "0\t0\t\t0\n", ["line 2", "Hook is empty"]),
        ("Frame\tPhase\n0\tCutting\n\n25\tRest\n", ["line 4", "'Rest'"]),
        ("Frame\tPhase\n0\tCutting\n0\tClosing\n", ["line 3", "frame 0 has other labels on line 2"]),
        ("Frame\tPhase\n#REF!\tCutting\n", ["'#REF!' is not a frame number"]),
        ("Frame\tPhase\n1.000\tCutting\n", ["'1.000' is not a frame number"]),
        ("Frame\tPhase\n-1\tCutting\n", ["'-1' is not a frame number"]),
        ("Frame\tPhase\n999999999999\tCutting\n", ["line 2", "48 hours"]),
        ("Frame\tPhase\n0\t\n", ["no labels"]),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, text, parts):
    message = refusal(read, tmp_path, text)
    assert all(part in message for part in ["case.txt", *parts]), message


def test_frame_numbers_need_a_clock(tmp_path):
    assert "fps" in refusal(read, tmp_path, phase_file(range(3), 1), None)


def test_without_fps_a_frame_takes_its_timestamp(tmp_path):
    video = videos.write(tmp_path / "case.mkv", 4, times_s=[0, 0.2, 1.5, 1.6], fps=10)
    clock = FrameClock(recording=open_source(video))
    timeline = read(tmp_path, phase_file(range(4), 2), clock)
    assert rows(timeline, "phase") == [("Preparation", 0, 1.5), ("Cutting", 1.5, pytest.approx(1.7))]
    assert read(tmp_path, phase_file(range(5), 2), clock).end_s < 2
    message = refusal(read, tmp_path, phase_file(range(100), 2), clock)
    assert "only 4 frames" in message and "fps" in message


def test_the_distributed_file_agrees_with_its_row_a_second_copy(real_data):
    paths = real_data / "formats/cholec80/video41-phase.txt", real_data / "cholec80/labels/video41-phase.txt"
    full, thinned = (rows(read_labels([path], None, AT_25), "phase") for path in paths)
    assert [row[0] for row in full] == [row[0] for row in thinned]
    assert np.allclose([row[1:] for row in full], [row[1:] for row in thinned], atol=1)
