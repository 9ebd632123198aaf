import pytest
from label_files import HEADER, PROCEDURE, put, refusal, rows

from surgicue.formats.labels import MAX_LABEL_MB, FrameClock, LabelFile, read_labels


def test_files_join_into_one_timeline(tmp_path):
    first = put(tmp_path / "a.csv", HEADER + "phase,Cutting,0,5\naction,cut,1,2\nlabelled,action,0,3\n")
    second = put(tmp_path / "b.csv", "Frame,Phase\n4,Cutting\n5,Cutting\n6,Closing\n")
    third = put(tmp_path / "c.txt", HEADER + "labelled,action,3,4\nlabelled,action,8,9\n")
    timeline = read_labels([first, second, third], PROCEDURE, FrameClock(1))
    assert rows(timeline, "phase") == [("Cutting", 0, 6), ("Closing", 6, 7)]
    assert timeline.tracks["action"].labelled == ((0, 4), (8, 9))


def test_files_that_disagree_on_the_phase_are_both_named(tmp_path):
    first = put(tmp_path / "a.csv", HEADER + "phase,Cutting,0,5\n")
    second = put(tmp_path / "b.csv", HEADER + "phase,Closing,4,9\n")
    message = refusal(read_labels, [first, second], PROCEDURE, None)
    assert all(part in message for part in ("a.csv", "b.csv", "at 4 s", "'Cutting'", "'Closing'"))


def test_tracks_that_are_not_chosen_are_not_judged(tmp_path):
    path = put(tmp_path / "a.csv", HEADER + "phase,Cutting,0,5\naction,unheard of,0,1\nremark,smoke,0,1\n")
    assert list(read_labels([LabelFile(path, ("Phase",))], PROCEDURE, None).tracks) == ["phase"]
    assert "no instrument track" in refusal(read_labels, [LabelFile(path, ("instrument",))], PROCEDURE, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (HEADER.encode("utf-16"), "not UTF-8"),
        (HEADER.encode("utf-16-le"), "not UTF-8"),
        ((HEADER + "phase,Résection,0,1").encode("cp1252"), "not UTF-8"),
        (b"0\tCutting\n", "no header"),
        (b"x" * 1_000_000, "no header"),
    ],
    ids=range(6),
)
def test_a_file_that_holds_no_labels_is_named(tmp_path, content, cause):
    (path := tmp_path / "a.csv").write_bytes(content)
    message = refusal(read_labels, [path], PROCEDURE, None)
    assert "a.csv" in message and cause in message and len(message) < 600


def test_a_missing_file_a_folder_and_a_huge_file_are_refused(tmp_path):
    path = tmp_path / "a.csv"
    assert "does not exist" in refusal(read_labels, [path], None, None)
    assert "not an ordinary file" in refusal(read_labels, [tmp_path], None, None)
    with path.open("wb") as file:
        file.truncate(MAX_LABEL_MB * 10**6 + 1)
    assert f"limit of {MAX_LABEL_MB} MB" in refusal(read_labels, [path], None, None)
