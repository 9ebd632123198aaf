from pathlib import Path

import pytest
from pytest import approx
from scoring_cases import next_cues, picked

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.formats.cues import cue_line
from surgicue.jobs.score import score_files

DATASET = """
[procedure]
name = "test"
phases = ["b", "a"]
instruments = ["Hook", "Clipper"]
aliases = { start = "a" }
stations = { right = ["Hook", "Clipper"] }
"""
CASE = '[[case]]\nid = "{0}"\nsplit = "{1}"\nfps = 2\nlabels = ["{0}.csv"]\n'
ONE_CHANGE = "phase,a,0,4", "instrument,Hook,0,2", "instrument,Clipper,3,4"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return Path(name)


def csv(name, *rows):
    return write(name, "track,label,start_s,end_s", *rows)


def phases(name, *labels):
    return csv(name, *(f"phase,{label},{start},{start + 1}" for start, label in enumerate(labels)))


def jsonl(name, cues):
    return write(name, *map(cue_line, cues))


def scored(truth, predicted, dataset=None, **options):
    return score_files(str(truth), Path(predicted), dataset, **options)


@pytest.fixture
def dataset():
    csv("one.csv", *ONE_CHANGE)
    csv("two.csv", *ONE_CHANGE, "phase,b,4,5")
    return write("dataset.toml", DATASET, CASE.format("one", "test"), CASE.format("two", "train"))


def test_spellings_that_differ_in_case_or_spacing_are_one_label():
    result = scored(phases("t.csv", "Cut Open", "Close"), phases("p.csv", "cut_open", "cut_open"))
    assert (result["phase"]["accuracy"], list(result["phase"]["per_phase"])) == (50, ["Cut Open", "Close"])
    assert result["notes"] == []


def test_a_likely_typo_is_refused():
    with pytest.raises(
        SurgicueError, match=r"p.csv: 'Preperation' is not in the truth. Did you mean 'Prepar"
    ):
        scored(phases("t.csv", "Preparation"), phases("p.csv", "Preperation"))


@pytest.mark.parametrize(("true", "other"), [("Incision", "Excision"), ("Suture 1", "Suture 2")])
def test_a_phase_that_the_truth_lacks_is_wrong_and_named(true, other):
    result = scored(phases("t.csv", true, true), phases("p.csv", true, other))
    assert result["phase"]["accuracy"] == 50
    assert result["notes"] == [f"No truth has the phase '{other}', which is predicted and counts as wrong."]


def test_relaxed_takes_cholec80s_order_and_not_the_files():
    truth = phases("t.csv", "ClippingCutting", "Preparation", "GallbladderDissection")
    predicted = phases("p.csv", "CalotTriangleDissection", "ClippingCutting", "Preparation")
    assert scored(truth, predicted, relaxed=True)["phase"]["accuracy"] == approx(100 / 3, abs=1e-3)


def test_relaxed_refuses_other_phases():
    with pytest.raises(SurgicueError, match=r"p.csv: --relaxed .* has no 'Suturing'"):
        scored(phases("t.csv", "Preparation"), phases("p.csv", "Suturing"), relaxed=True)


def test_cholec80_files_count_25_frames_a_second_and_the_phase_file_runs_a_frame_longer():
    write("t/v-phase.txt", "Frame\tPhase", *(f"{frame}\t{'ab'[frame >= 50]}" for frame in range(101)))
    write("t/v-tool.txt", "Frame\tHook", "0\t1", "25\t0", "50\t0", "75\t0")
    jsonl("p/v.jsonl", [Cue(step, "aaab"[step], 1, {"Hook": 1 - step / 4}) for step in range(4)])
    result = scored("t", "p")
    assert (result["phase"]["accuracy"], result["instruments"]["mAP"], result["unanswered_steps"]) == (
        75,
        100,
        0,
    )
    assert result["notes"] == ["Frame numbers were taken to count 25 a second; --dataset gives another rate."]


def test_instruments_alone_are_scored():
    truth = csv("t.csv", "instrument,Hook,0,2", "labelled,instrument,0,4")
    result = scored(truth, csv("p.csv", "instrument,hook,0,4"))
    assert "phase" not in result
    assert result["instruments"]["AP"] == {"Hook": 50}


def test_files_with_no_track_in_common():
    with pytest.raises(SurgicueError, match="nothing to score"):
        scored(phases("t.csv", "a"), csv("p.csv", "instrument,Hook,0,4"))


def test_cases_without_a_prediction_are_named():
    for name in ("t/a.csv", "t/b.csv", "p/a.csv"):
        phases(name, "x")
    result = scored("t", "p")
    assert (list(result["cases"]), result["unpredicted_cases"]) == (["a"], ["b"])
    assert result["notes"] == ["Scored 1 of 2 labelled cases: p has no prediction for 'b'."]


def test_cues_come_before_a_timeline_of_the_same_case():
    phases("p/v.csv", "wrong")
    jsonl("p/v.jsonl", [Cue(0, "a", 1)])
    result = scored(phases("v.csv", "a"), "p")
    assert result["phase"]["accuracy"] == 100
    assert "the cues were scored" in result["notes"][0]


def test_two_cue_files_for_a_case_or_an_empty_one():
    truth = phases("v.csv", "a")
    with pytest.raises(SurgicueError, match=r"v.jsonl.* (holds no cue|is empty)"):
        scored(truth, write("p/v.jsonl"))
    write("p/v-cues.jsonl")
    with pytest.raises(SurgicueError, match="both cues of case 'v'"):
        scored(truth, "p")


def test_slow_cues_are_pointed_out():
    result = scored(phases("t.csv", *"aaaaa"), jsonl("p.jsonl", [Cue(step, "a", 1) for step in (0, 2, 4)]))
    assert result["unanswered_steps"] == 2
    assert "less often than the steps" in result["notes"][0]


def test_without_a_dataset_only_a_labelled_station_is_scored():
    cues = jsonl("p.jsonl", next_cues("cCcc"))
    unlabelled = scored(csv("t.csv", *ONE_CHANGE), cues)
    assert "handovers" not in unlabelled
    assert "no track 'station:right'" in unlabelled["notes"][0]
    labelled = scored(csv("t.csv", "station:right,Hook,0,2", "station:right,clipper,3,4"), cues)
    assert picked(labelled["handovers"], "on_time", "inferred") == (100, False)


def test_a_case_by_its_id_with_an_inferred_station_and_baselines_from_training(dataset):
    Path("one").mkdir()
    result = scored("one", jsonl("p.jsonl", next_cues("cCcc")), dataset)
    assert picked(result["handovers"], "on_time", "inferred") == (100, True)
    assert (result["protocol"]["reference_cases"], result["handovers"]["baseline"]["named"]) == (1, 100)


def test_a_scored_case_never_teaches_the_baseline(dataset):
    assert "baseline" not in scored("two", "one.csv", dataset)["phase"]
    write(dataset, dataset.read_text(encoding="utf-8").replace('id = "two"', 'id = "second"'))
    assert "baseline" not in scored("two.csv", "one.csv", dataset)["phase"]


def test_the_dataset_gives_the_rate_the_aliases_and_the_order(dataset):
    predicted = write("p.txt", "Frame\tPhase", "0\tstart", "2\tstart", "4\tb", "6\tb")
    assert scored("one", predicted, dataset)["phase"]["accuracy"] == 50
    assert (
        scored(csv("other.csv", "phase,a,0,4"), predicted, dataset, relaxed=True)["phase"]["accuracy"] == 100
    )


@pytest.mark.parametrize(
    ("truth", "cues", "message"),
    [
        ("onw", [Cue(0, "a", 1)], "no case 'onw'. Did you mean 'one'"),
        ("one", [Cue(0, "z", 1)], "p.jsonl: 'z' is not among"),
        ("one", next_cues("S"), "p.jsonl: 'Scissors' is not among"),
    ],
)
def test_mistakes_with_a_dataset(dataset, truth, cues, message):
    with pytest.raises(SurgicueError, match=message):
        scored(truth, jsonl("p.jsonl", cues), dataset)


@pytest.mark.parametrize(
    ("folder", "options", "expected"),
    [
        ("one-frame", {}, (79.28, 70.66, 71.99, 55.21)),
        ("one-frame", {"relaxed": True, "pooled": True}, (79.23, 72.94, 73.58, 56.69)),
        ("ten-frames", {}, (85.71, 80.37, 81.86, 67.65)),
        ("ten-frames", {"relaxed": True}, (86.35, 82.79, 84.24, 69.93)),
        ("ten-frames", {"relaxed": True, "pooled": True}, (85.81, 81.49, 81.44, 67.64)),
    ],
)
def test_published_predictions_get_their_published_scores(real_data, folder, options, expected):
    published = real_data / "published-predictions"
    phase = scored(published / "truth", published / folder, **options)["phase"]
    assert picked(phase, "accuracy", "precision", "recall", "jaccard") == approx(expected, abs=0.01)


def test_a_phase_file_as_distributed_equals_one_with_a_row_a_second(real_data):
    result = scored(real_data / "formats/cholec80/video41-phase.txt", real_data / "cholec80/labels")
    assert (result["phase"]["accuracy"], result["unanswered_steps"]) == (100, 0)
