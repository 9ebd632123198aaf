from pathlib import Path

import pytest

from surgicue.domain.errors import SurgicueError
from surgicue.jobs.score_pairing import case_name, pair_files


@pytest.fixture
def paired(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def pair(truth, predicted, *files):
        for name in files:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).touch()
        pairs, unpredicted = pair_files(truth, Path(predicted), None)
        names = {each.name: [path.name for path in (*each.truth, *each.predicted)] for each in pairs}
        return names, unpredicted

    return pair


@pytest.mark.parametrize("name", ["v1-phase.txt", "v1-tool.txt", "v1_Station.csv", "v1.cues.jsonl", "v1.csv"])
def test_the_files_of_a_case_share_its_name(name):
    assert case_name(Path(name)) == "v1"


def test_other_endings_are_part_of_the_name():
    assert [case_name(Path(name)) for name in ("v1-left.csv", "phase.csv")] == ["v1-left", "phase"]


def test_two_files_pair_whatever_their_names(paired):
    assert paired("a.csv", "b.csv", "a.csv", "b.csv") == ({"a": ["a.csv", "b.csv"]}, [])


def test_folders_pair_by_case_and_report_the_unpredicted(paired):
    files = "t/a-phase.txt", "t/a-tool.txt", "t/b.csv", "t/b.mp4", "p/a.jsonl", "p/._a.jsonl", "p/report.html"
    assert paired("t", "p", *files) == ({"a": ["a-phase.txt", "a-tool.txt", "a.jsonl"]}, ["b"])


def test_a_file_picks_its_case_from_a_folder(paired):
    files = "t/a.csv", "t/b.csv", "p/a.jsonl", "p/b.jsonl"
    assert paired("t/b.csv", "p", *files) == ({"b": ["b.csv", "b.jsonl"]}, [])
    assert paired("t", "p/b.jsonl") == ({"b": ["b.csv", "b.jsonl"]}, ["a"])


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        ("t", "p", "predictions for 'c', for which t has no labels"),
        ("t/b.csv", "p", "no prediction for 'b', only for 'a', 'c'"),
        ("t", "videos", "videos holds no file that ends in"),
        ("t/gone.csv", "p", "gone.csv: .*give a file or folder"),
        ("t", "gone", "gone: .*give a file or folder"),
        ("video41", "p", "add --dataset"),
    ],
)
def test_mistakes(paired, truth, predicted, message):
    with pytest.raises(SurgicueError, match=message):
        paired(truth, predicted, "t/a.csv", "t/b.csv", "p/a.csv", "p/c.csv", "videos/a.mp4")
