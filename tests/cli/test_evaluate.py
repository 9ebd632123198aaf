import json

import pytest
from command_line import output_of, refusal
from tiny_training import only, write_feature_dataset

from surgicue.simulator.script import PROCEDURE

UNSEEN = 50


def scores_of(*arguments):
    return json.loads(output_of(*arguments, "--json"))


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, each in parts for name, leaf in leaves(each, f"{path}/{key}").items()}


def test_evaluate_is_the_score_of_the_cues_that_run_writes(feature_model, feature_dataset, tmp_path):
    for case in ("patient4", "patient5"):
        output_of(
            "run", feature_model, feature_dataset.with_name(f"{case}.npy"), "-o", tmp_path / f"{case}.jsonl"
        )
    evaluated = scores_of("evaluate", feature_model, feature_dataset)
    scored = scores_of("score", feature_dataset.parent, tmp_path, "--dataset", feature_dataset)
    assert evaluated.pop("robot")["count"] == evaluated["handovers"]["count"]
    assert leaves(evaluated) == pytest.approx(leaves({name: scored[name] for name in evaluated}), abs=0.01)
    assert all(evaluated[kind]["AP"] == scored[kind]["AP"] for kind in ("instruments", "actions"))
    assert set(evaluated) >= {"phase", "instruments", "actions", "handovers", "time_to_use", "time_left"}
    assert evaluated["phase"]["accuracy"] > 85 and evaluated["instruments"]["mAP"] > 90


def test_tables_and_protocols(pixel_model, pixel_dataset):
    shown = output_of("evaluate", pixel_model, pixel_dataset, "--relaxed", "--pooled", "--timed", "Clamp")
    assert "relaxed, pooled" in shown and "On time" in shown


def test_the_fetch_threshold_applies(feature_model, feature_dataset):
    scores = scores_of("evaluate", feature_model, feature_dataset, "--fetch-threshold", 1)
    assert scores["handovers"]["missed"] == 100


@pytest.mark.parametrize("seed", [0, 3], ids=["train", "val"])
@pytest.mark.parametrize("keys", [{}, {"id": "renamed", "labels": only("instrument")}])
def test_a_case_that_shaped_the_model_is_refused(feature_model, tmp_path, seed, keys):
    dataset = write_feature_dataset(tmp_path, [{"split": "test"} | keys], seed)
    assert "trained or validated on test case" in refusal("evaluate", feature_model, dataset)


@pytest.mark.parametrize(
    ("procedure", "tracks", "sections"),
    [
        ({"stations": {}}, ["phase", "instrument"], {"instruments", "time_to_use"}),
        ({"stations": {}, "instruments": (), "actions": ()}, ["phase"], set()),
        ({"stations": {"left": PROCEDURE.stations["left"]}}, ["phase", "station:left"], {"handovers"}),
        ({"phases": tuple(name.upper() for name in PROCEDURE.phases)}, ["phase"], set()),
    ],
    ids=["no stations", "phases alone", "one of the stations", "another spelling"],
)
def test_a_dataset_is_scored_on_the_subjects_it_has(feature_model, tmp_path, procedure, tracks, sections):
    dataset = write_feature_dataset(tmp_path, ["test"], UNSEEN, only(*tracks), **procedure)
    scores = scores_of("evaluate", feature_model, dataset)
    assert scores["phase"]["accuracy"] > 80
    assert set(scores) & {"instruments", "actions", "handovers", "time_to_use"} == sections


@pytest.mark.parametrize(
    ("case", "procedure", "cause"),
    [
        ("train", {}, "has no test case"),
        ({"split": "test", "features": None}, {}, "has no video, frames or features"),
        ("test", {"rate_hz": 2}, "rate_hz = 2; set the model's, 1"),
        ("test", {"actions": ("swab",)}, "lacks a name that the model gives: 'mark'"),
        ("test", {"instruments": ("Scalpel",), "stations": {}}, "'Forceps' is not among"),
        ("test", {"stations": {"left": ("Forceps",)}}, "'Clamp' is not among the procedure's station:left"),
    ],
)
def test_a_dataset_that_cannot_score_the_model_is_refused_at_once(
    feature_model, tmp_path, case, procedure, cause
):
    dataset = write_feature_dataset(tmp_path, [case], UNSEEN, only("phase"), **procedure)
    message = refusal("evaluate", feature_model, dataset)
    assert str(dataset) in message and cause in message


def test_the_instruments_to_time_are_checked_at_once(feature_model, feature_dataset):
    assert "instruments to time" in refusal("evaluate", feature_model, feature_dataset, "--timed", "Spoon")
