from dataclasses import replace

from pytest import approx
from scoring_cases import PROCEDURE, picked, scores, timeline

from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.cue import Cue, NextInstrument
from surgicue.metrics.baselines import Baselines
from surgicue.metrics.labels import Labels


def baselines(cases, reference=()):
    return Baselines(*([Labels.of(each, PROCEDURE) for each in group] for group in (cases, reference)))


def looked_up(case, *reference):
    (answers,) = baselines([case], reference).next_instruments("right")
    letters = ["hcsg-"[index] for index in answers.instrument]
    return "".join(
        each.upper() if fetch else each for each, fetch in zip(letters, answers.fetch, strict=True)
    )


def test_the_clock_gives_the_commonest_phase_at_each_time():
    reference = [timeline("?abb"), timeline("?abbc"), timeline("?bc")]
    assert baselines([timeline("g" * 7)], reference).phases()[0].tolist() == [0, 0, 1, 1, 2, 2, 2]


def test_without_reference_cases_no_case_predicts_itself():
    assert [each.tolist() for each in baselines([timeline("aa"), timeline("bb")]).phases()] == [
        [1, 1],
        [0, 0],
    ]


def test_one_case_alone_has_no_baseline():
    alone = baselines([timeline("aaaa", ["H..C"])])
    assert (
        alone.phases()
        is alone.next_instruments("right")
        is alone.seconds_until()
        is alone.seconds_left()
        is None
    )


def test_the_table_names_by_instrument_and_phase_and_fetches_after_two_seconds():
    reference = timeline("aaaa", ["HH.C"]), timeline("bbbb", ["H.SS"])
    assert looked_up(timeline("aaaaabbbbbb", [".H.H..H...."]), *reference) == "-ccccSssSSS"


def test_the_table_does_not_fetch_because_of_what_another_station_holds():
    procedure = replace(PROCEDURE, stations={**PROCEDURE.stations, "left": ("Scissors",)})
    case = timeline("a" * 8, ["HHHH...C", "S" * 8], right="HHHH...C", left="S" * 8)
    labels = [Labels.of(case, procedure)]
    (answers,) = Baselines(labels, labels).next_instruments("right")
    assert answers.fetch.nonzero()[0].tolist() == [5, 6]


def test_the_table_falls_back_on_the_instrument_and_then_on_any_other():
    reference = timeline("aaaaaa", ["HHH.CH"])
    assert looked_up(timeline("gggg", ["HHSS"]), reference) == "cccc"
    assert looked_up(timeline("gg", ["CC"]), timeline("aa", ["HC"])) == "--"


def test_the_table_works_from_station_labels_alone():
    assert looked_up(timeline(right="HH..."), timeline(right="HC")) == "cccCC"


def test_the_median_wait_of_each_phase_or_of_all():
    (waits,) = baselines([timeline("abc")], [timeline("aaabbbb", ["......H"])]).seconds_until()
    assert waits[:, :2].tolist() == [[5, 300], [2, 300], [3, 300]]


def test_the_median_length_counts_down_to_zero():
    (left,) = baselines([timeline("aaaaa")], [timeline("a" * length) for length in (1, 3, 50)]).seconds_left()
    assert left.tolist() == [3, 2, 1, 0, 0]


def test_real_baselines(real_data):
    dataset = load_dataset(real_data / "cholec80" / "workflow-32-8-40.toml")
    cues = [Cue(0, "Preparation", 1, next={"working": NextInstrument("Hook", 1, False)}, remaining_s=0)]
    result = scores(
        *((case.timeline, cues) for case in dataset.split("test")),
        procedure=dataset.procedure,
        reference=[case.timeline for case in dataset.cases if case.split != "test"],
    )
    table = picked(result["handovers"]["baseline"], "count", "named", "on_time", "early", "wrong")
    assert table == approx((510, 66.1, 34.5, 27.6, 32.5), abs=0.05)
    assert result["time_left"]["baseline"]["MAE"] == approx(11.6, abs=0.05)
