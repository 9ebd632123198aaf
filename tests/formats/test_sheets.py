import datetime
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_files import PROCEDURE, put, refusal, rows

from surgicue.domain.errors import SurgicueError
from surgicue.formats.labels import FrameClock, LabelFile, read_labels

PHASES = [("Preparation", 0, 123.5), ("Cutting", 123.5, 3723), ("Closing", 3723, 4000)]
CLEAN = "Phase,Start,End\nPreparation,0:00,02:03.5\nCutting,02:03.5,1:02:03\nClosing,1:02:03,1:06:40\n"
STARTS = "Time,Phase\n0:00,Preparation\n02:03.5,Cutting\n1:02:03,Closing\n"


class Recording:
    def frame_times(self):
        return np.arange(8000) / 2

    def duration_s(self):
        return 4000.0


def read(path, text=None, procedure=PROCEDURE, notes=None, clock=FrameClock(None, Recording()), **options):  # noqa: B008
    path = path if text is None else put(path / "case.csv", text)
    return read_labels([LabelFile(path, **options)], procedure, clock, notes)


def workbook(path, formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    book.save(path := path / "cases.xlsx")
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").upper(),
        "Patient 7 — résident,,\nStart time,08:15,\n\n" + CLEAN.replace("\n", "\n,,\n") + "Total,,1:06:40\n",
        CLEAN.replace("Phase,Start,End", "Étape,Début,Fin"),
        CLEAN.replace("Phase,Start,End", "What happened,From,To"),
        CLEAN.replace("End", "End time (hh:mm:ss),Notes").replace("1:06:40", '1:06:40,"slow, bloody"'),
        CLEAN.replace("0:00,02:03.5", "0,"),
        CLEAN + "Stapling,-,-\n",
        STARTS,
        STARTS + "1:06:40,END\n",
        STARTS + "1:06:40,\n",
        STARTS.replace("\n", ",done\n").replace("Phase,done", "Phase,Notes"),
        STARTS.replace("Phase", "Phase,Comment") + "1:03:00,,bleeding\n",
        "Step,Name,Start (s),Duration\n1,Preparation,0,123.5\n2,Cutting,123.5,3599.5\n3,Closing,3723,277\n",
        "Label;Start in ms\nPreparation;0\nCutting;123500\nClosing;3723000\n",
        "Phase,Start frame,End frame\nPreparation,0,246\nCutting,247,7445\nClosing,7446,7999\n",
        "Phase,Frame start,Frame end\nPreparation,0,247\nCutting,247,7446\nClosing,7446,7999\n",
        "Phase,Start\nPreparation,0 s\nCutting,2 min 3.5 s\nClosing,1h02m03s\n",
        "Phase,Start\nPreparation,00:00:00:00\nCutting,00:02:03:01\nClosing,01:02:03:00\n",
        "Case,Surgeon,Preparation,Cutting,Stapling,Closing,End,Duration\n"
        "7,AB,0:00,2:03.5,,1:02:03,1:06:40,1:06:40\n",
        "Tier\tBegin Time - ss.msec\tAnnotation\n"
        "Phase\t0\tPreparation\nPhase\t123.5\tCutting\nPhase\t3723\tClosing\n",
        "0 246 Preparation \n247 7445 Cutting \n7446 7999 Closing \n",
        "first last label\n0 246 Preparation\n247 7445 Cutting\n7446 7999 Closing\n",
        'Case 7\n\n0,246,"Preparation"\n247,7445,"Cutting"\n7446,7999,"sewing up"\n',
        "0.000000\t123.500000\tPreparation\n123.500000\t3723.000000\tCutting\n3723.000000\t4000.000000\tClosing\n",
        "0;123,5;Preparation\n123,5;3723;Cutting\n3723;4000;Closing\n",
        "start end phase\n0:00 2:03.5 Preparation\n2:03.5 1:02:03 Cutting\n1:02:03 1:06:40 sewing up\n",
        "0:00 Preparation\n2:03.5 - Cutting\n1:02:03 sewing up\n",
    ],
)
def test_a_sheet_reads_the_same_however_it_was_kept(tmp_path, text):
    timeline = read(tmp_path, text, notes=(notes := []))
    assert list(timeline.tracks) == ["phase"] and rows(timeline, "phase") == PHASES
    assert not notes


def test_each_column_carries_on_until_its_next_entry(tmp_path):
    text = "Time,Phase,Tools,Working port\n"
    text += "0,Preparation,Grasper,\n5,,grasper + hook,Hook\n9,Cutting,-,\n12,End,,\n"
    timeline = read(tmp_path, text)
    assert rows(timeline, "phase") == [("Preparation", 0, 9), ("Cutting", 9, 12)]
    assert rows(timeline, "instrument") == [("Grasper", 0, 9), ("Hook", 5, 9)]
    assert rows(timeline, "station:working") == [("Hook", 5, 12)]


def test_a_stop_in_another_column_ends_only_that_and_a_start_that_is_not_known_is_told_of(tmp_path):
    timeline = read(
        tmp_path, "Time,Phase,Tool\n0,Cutting,Hook\n5,,stop\nn/a,Closing,\n9,,\n", notes=(notes := [])
    )
    assert rows(timeline, "phase") + rows(timeline, "instrument") == [("Cutting", 0, 9), ("Hook", 0, 5)]
    assert "'Closing' has 'n/a' for a start" in notes[0]


def test_a_column_of_ticks_ends_at_an_empty_cell(tmp_path):
    text = "Time,Phase,Hook,Stapler\n0,Cutting,x,0\n2,,,1\n5,,1,0\n9,,,0\n12,End,,\n"
    assert rows(read(tmp_path, text, notes=(notes := [])), "instrument") == [("Hook", 0, 2), ("Hook", 5, 9)]
    assert "'Stapler' was not read" in notes[0]


def test_spans_take_their_track_from_the_option_the_labels_or_the_name(tmp_path):
    assert list(read(tmp_path, "0 9 Hook\n4 19 Grasper\n").tracks) == ["instrument"]
    assert list(read(tmp_path, "0 9 Hook\n", tracks=("station:working",)).tracks) == ["station:working"]
    assert rows(read(put(tmp_path / "a-tools.txt", "0 9 G1\n"), procedure=None), "instrument") == [
        ("G1", 0, 5)
    ]


def test_a_column_that_is_not_read_is_told_of_and_can_be_named(tmp_path):
    text = "Ab,Abschnitt,Gerät\n0:00,Cutting,Hook\n0:10,Ende,\n"
    meanings = {"Ab": "start", "Abschnitt": "phase"}
    assert rows(read(tmp_path, text, notes=(notes := []), read_as=meanings), "phase") == [("Cutting", 0, 10)]
    assert "'Gerät' was not read" in notes[0]
    assert rows(read(tmp_path, text, read_as=meanings | {"gerät": "instrument"}), "instrument") == [
        ("Hook", 0, 10)
    ]


def test_one_case_is_chosen_from_many(tmp_path):
    text = "Video,Start,End,Phase\nA 1,0,5,Cutting\n,5,9,Closing\nB,0,3,Cutting\n"
    assert rows(read(tmp_path, text, case="a1"), "phase") == [("Cutting", 0, 5), ("Closing", 5, 9)]
    assert 'case = "A 1"' in refusal(read, tmp_path, text)
    assert "no case 'C', only 'A 1', 'B'" in refusal(lambda: read(tmp_path, text, case="C"))


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("0:00,Preparation\n11:00,Cutting\n1:30,Closing", ["line 3", "next row starts at 90 s"]),
        ("0:00,Preparation\n,Cutting", ["line 3", "'Cutting' has no start"]),
        ("0:00,Preparation\n2.30,Cutting\n3:00,Closing", ["line 3", "no clear unit"]),
        ("0.15,Preparation\n2.35,Cutting\n14.05,Closing\n20.41,End", ["2.30 for 2:30"]),
        ("0,Preparation\n0.0854,Cutting", ["shares of a day"]),
        ("00:00:00,Preparation\n02:03:00,Cutting\n14:10:00,Closing", ["line 4", 'unit = "mm:ss"']),
        ("8:15:00 AM,Preparation", ["is not a time"]),
        ("08:15:07,Preparation", ["the recording ends at 4000 s", "offset_s"]),
        ("0:00,Preparation\n2:75,Cutting", ["'2:75' is not a time"]),
        ('0,Preparation\n"1,250",Cutting', ["decimals or thousands"]),
        ("0:00,Preperation", ["Did you mean 'Preparation'"]),
        ("#REF!,Preparation", ["line 2", "is not a time"]),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, body, parts):
    message = refusal(read, tmp_path, f"Start,Phase\n{body}\n")
    assert all(part in message for part in ["case.csv", *parts]), message


def test_a_mistyped_span_is_never_taken_for_a_title(tmp_path):
    assert "line 1" in refusal(read, tmp_path, "0 1O Preparation\n11 20 Cutting\n")
    assert "line 2" in refusal(read, tmp_path, "0 10 Preparation\nCutting 11 20\n")


def test_the_last_start_needs_an_end(tmp_path):
    assert "when 'Closing' ends" in refusal(lambda: read(tmp_path, STARTS, clock=None))
    read(tmp_path, "Start,Phase\n08:15,Preparation\n08:40,Cutting\n", notes=(notes := []))
    assert "fills 87% of the recording" in notes[0]


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (("00:00:00", "02:03:00", "25:30:00"), {"unit": "mm:ss"}),
        (("0:00", "2:03", "25:30:00"), {}),
        (("0", "2.05", "25.5"), {"unit": "minutes"}),
        (("08:15:00", "08:17:03", "08:40:30"), {"offset_s": -29700}),
    ],
)
def test_a_unit_or_an_offset_settles_it(tmp_path, times, options):
    text = "Start,Phase\n{},Preparation\n{},Cutting\n{},Closing\n".format(*times)
    found = rows(read(tmp_path, text, **options), "phase")
    assert [(start, end) for _, start, end in found] == [
        pytest.approx(span) for span in [(0, 123), (123, 1530), (1530, 4000)]
    ]


def test_frames_at_which_phases_start_are_pointed_out(tmp_path):
    text = "Frame,Phase\n0,Preparation\n247,Cutting\n7446,Closing\n"
    assert rows(read(tmp_path, text, notes=(notes := [])), "phase")[0] == ("Preparation", 0, 1)
    assert "starts = true" in notes[0]
    assert rows(read(tmp_path, text, starts=True), "phase") == PHASES


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    lines = [
        ["Case 7"],
        [],
        [None, "Phase", "Start"],
        [None, "Preparation", 0],
        [None, "Cutting", datetime.time(2, 3)],
        [None, "Closing", datetime.timedelta(hours=25, minutes=30)],
        [None, "Cutting", datetime.time(0, 40, 0, 500_000)],
        [None, "Closing", "1:02:03"],
    ]
    path = workbook(tmp_path, {"C5": "h:mm", "C7": "mm:ss.0"}, Notes=[["nothing here"]], Times=lines)
    assert [start for _, start, _ in rows(read(path), "phase")] == [0, 123, 1530, 2400.5, 3723]
    lines[4][1] = "Cuting"
    assert "cases.xlsx, sheet 'Times', row 5" in refusal(read, workbook(tmp_path, Times=lines))


def test_sheets_are_tracks_of_one_case_or_else_cases(tmp_path):
    header = ["Start", "End", "Name"]
    path = workbook(tmp_path, Phases=[header, [0, 5, "A"]], Tools=[header, [1, 2, "B"]])
    assert list(read(path, procedure=None).tracks) == ["phase", "instrument"]
    path = workbook(tmp_path, Smith=[header, [0, 5, "Cutting"]], Jones=[header, [0, 7, "Cutting"]])
    assert 'sheet = "Smith"' in refusal(read, path)
    assert rows(read(path, sheet="jones"), "phase") == [("Cutting", 0, 7)]


def test_a_workbook_that_is_damaged_or_swells_is_refused(tmp_path):
    assert "cannot be read as a workbook" in refusal(read, put(tmp_path / "a.xlsx", CLEAN))
    assert "save it as .xlsx" in refusal(read, put(tmp_path / "a.xls", CLEAN))
    with zipfile.ZipFile(workbook(tmp_path, A=[[1]]), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("filler", bytes(65_000_000))
    assert "unpacks to over" in refusal(read, tmp_path / "cases.xlsx")


@given(
    st.lists(st.integers(0, 36_000_000), min_size=2, max_size=6, unique=True).map(sorted),
    st.sampled_from(".,"),
)
def test_clock_times_are_read_to_the_millisecond(tmp_path_factory, edges_ms, mark):
    def typed(ms):
        hours, minutes, seconds = (
            ms // 3_600_000,
            ms // 60_000 % 60,
            f"{ms // 1000 % 60:02}{mark}{ms % 1000:03}",
        )
        return f"{hours}:{minutes:02}:{seconds}" if hours else f"{minutes:02}:{seconds}"

    lines = [f"{typed(ms)};P{place}" for place, ms in enumerate(edges_ms[:-1])] + [
        f"{typed(edges_ms[-1])};end"
    ]
    timeline = read(tmp_path_factory.getbasetemp(), "\n".join(["Start;Phase", *lines]), None)
    assert [round(start * 1000) for _, start, _ in rows(timeline, "phase")] == edges_ms[:-1]


CELLS = [
    "",
    "-",
    "0",
    "5",
    "1:02",
    "2:03:00",
    "1,5",
    "1e999",
    "²",
    "End",
    "Cutting",
    "Hook",
    "=",
    "phase",
    "total",
]
HEADINGS = [
    "Start",
    "End",
    "Phase",
    "Tool",
    "Case",
    "Duration",
    "Type",
    "Label",
    "Hook",
    "Start frame",
    "Notes",
    "X",
]


@given(
    st.lists(st.sampled_from(HEADINGS), min_size=2, max_size=5, unique=True),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=5, max_size=5), max_size=4),
    st.sampled_from([None, PROCEDURE]),
)
def test_any_table_is_read_or_refused_by_name(tmp_path_factory, header, lines, procedure):
    text = "\n".join(";".join(line[: len(header)]) for line in [header, *lines])
    try:
        read(tmp_path_factory.getbasetemp(), text, procedure)
    except SurgicueError as error:
        assert "case.csv" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "Phase,Start (min),Duration\nPreparation,0,2\nCutting,2,60\n",
        "Phase,Start (ms),Duration\nPreparation,0,120000\nCutting,120000,3600000\n",
        "Phase,Start frame,Length\nPreparation,0,240\nCutting,240,7200\n",
        "Phase,Start (hh:mm),Duration\nPreparation,0:00,0:02\nCutting,0:02,1:00\n",
        "Phase,Start (s),Duration (min)\nPreparation,0,2\nCutting,120,60\n",
        "Phase,Start (h),End (h)\nPreparation,0:00,0:02\nCutting,0:02,1:02\n",
    ],
)
def test_a_duration_has_the_unit_of_the_start_and_hours_are_never_seconds(tmp_path, text):
    assert rows(read(tmp_path, text), "phase") == [("Preparation", 0, 120), ("Cutting", 120, 3720)]


def test_a_column_of_minutes_may_hold_minutes_and_seconds(tmp_path):
    text = "Time (min),Phase\n0.15,Preparation\n2.35,Cutting\n14.05,Closing\n20.41,End\n"
    assert 'unit = "minutes"' in refusal(read, tmp_path, text)
    assert rows(read(tmp_path, text, unit="minutes"), "phase")[1] == ("Cutting", 141, 843)
    assert "no clear unit" in refusal(read, tmp_path, "Time (hours),Phase\n0,Preparation\n1.5,End\n")


@pytest.mark.parametrize(
    "text",
    [
        "Time,Instrument,Event\n0:10,Hook,in\n0:20,Grasper,in\n0:50,hook,OUT\n1:20,Grasper,out\n",
        "No,Case,Time,Tool,In/Out,Notes\n1,7,10,Hook,in,a\n2,,20,Grasper,in,\n3,,50,Hook,out,\n4,,80,Grasper,out,\n",
        "Time,Behavior,Status\n10,Hook,START\n20,Grasper,START\n50,Hook,STOP\n80,Grasper,STOP\n",
        "Time,Event\n0:10,Hook in\n0:20,Start grasper\n0:50,Hook out\n1:20,End grasper\n",
        "Instrument,Time\nHook,0:10-0:50\nGrasper,0:20 – 1:20\n",
        "Instrument,Start,End,Video start,Video end\nHook,8:15,8:16,0:10,0:50\nGrasper,8:15,8:16,0:20,1:20\n",
        "Name,Instrument,Start,End\nJohn Smith,Hook,0:10,0:50\nJohn Smith,Grasper,0:20,1:20\n",
        "Name,What,Start,End\nJohn Smith,Hook,0:10,0:50\n,Grasper,0:20,1:20\n",
    ],
)
def test_logs_of_other_shapes(tmp_path, text):
    timeline = read(tmp_path, text)
    assert list(timeline.tracks) == ["instrument"]
    assert rows(timeline, "instrument") == [("Hook", 10, 50), ("Grasper", 20, 80)]


def test_a_column_of_names_is_labels_or_is_told_of(tmp_path):
    assert len(rows(read(tmp_path, "Name,Start,End,Notes\nHook,0,1,a\nHook,2,3,\n"), "instrument")) == 2
    timeline = read(tmp_path, "Name,Start,End,Tool\nJohn Smith,0,1,Hook\n", notes=(notes := []))
    assert list(timeline.tracks) == ["instrument"] and "'Name' was not read" in notes[0]


def test_in_and_out_under_an_instruments_name_are_ticks(tmp_path):
    timeline = read(tmp_path, "Time,Phase,Hook\n10,Preparation,in\n50,Cutting,out\n")
    assert rows(timeline, "instrument") == [("Hook", 10, 50)] and len(rows(timeline, "phase")) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Time,Tool,Event\n1,Hook,in\n2,Hook,in\n3,Hook,out\n", "line 3: what this row names has begun"),
        ("Time,Tool,Event\n1,Hook,out\n2,Hook,in\n", "line 2: what this row names has not begun"),
        ("Time,Tool,Event\n1,Hook,in\n2,Hook,out\n3,Hook,in\n", "line 4: no row ends this"),
        ("Instrument,In,Out,In 2,Out 2\nHook,0:10,0:50,2:00,2:30\n", "further times in 'In 2'"),
        ("Phase,Start,End,Tool,Tool in,Tool out\nCutting,0,300,Hook,60,120\n", "further times in 'Tool in'"),
        ("Phase,Start (min),Start (sec)\nPreparation,0,10\nCutting,2,30\n", "in one cell"),
        ("Phase,Minute,Second\nPreparation,0,10\nCutting,1,30\n", "in one cell"),
    ],
)
def test_times_that_would_be_lost_are_refused(tmp_path, text, cause):
    assert cause in refusal(read, tmp_path, text)


def test_a_merged_cell_counts_on_each_of_its_rows(tmp_path):
    lines = [
        ("Start", "End", "Tool", "Phase"),
        (0, 5, "Hook", "Preparation"),
        (5, 9, "Clipper"),
        (9, 12, "Hook"),
    ]
    book = openpyxl.load_workbook(path := workbook(tmp_path, log=lines))
    book.active.merge_cells("D2:D3")
    book.save(path)
    assert rows(read(path), "phase") == [("Preparation", 0, 9)]


@pytest.mark.parametrize("heading", ["Seconds", "Phase (s)", "in sec"])
def test_figures_that_may_be_durations_are_never_taken_for_starts(tmp_path, heading):
    body = "Preparation,30\nCutting,200\nClosing,900\n"
    assert "starts or durations" in refusal(read, tmp_path, f"Phase,{heading}\n{body}")
    starts = [("Preparation", 30, 200), ("Cutting", 200, 900), ("Closing", 900, 4000)]
    for text in (f"Phase,Start ({heading})\n{body}", f"Phase,{heading}\n{body}End,4000\n"):
        assert rows(read(tmp_path, text), "phase") == starts
    assert rows(read(tmp_path, f"Phase,{heading}\n{body.replace('30', '0')}"), "phase")[1:] == starts[1:]
