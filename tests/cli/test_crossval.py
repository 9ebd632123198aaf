import json

import pytest
from command_line import output_of, refusal
from tiny_training import only, set_options, write_feature_dataset

import surgicue
from surgicue.datasets.dataset_file import load_dataset
from surgicue.datasets.identity import case_marks

QUICK = set_options("surgeonassist")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    people = [("train", "Ada"), ("train", "Bo"), ("val", "ada"), ("test", "Cy"), ("test", "Bo")]
    cases = [{"split": split, "operator": operator} for split, operator in people]
    cases.append({"split": "train", "operator": "Cy", "features": None})
    return write_feature_dataset(tmp_path_factory.mktemp("folds"), cases)


def folds_of(dataset, keep, *options):
    """The scores, and for each fold the numbers of the cases that it tested and that its model knows."""
    scores = json.loads(output_of("crossval", dataset, "--keep", keep, "--json", *options))
    folds = []
    for number, fold in enumerate(scores["folds"], 1):
        marks = set(surgicue.load(keep / f"fold-{number}.surgicue").manifest.training_marks)
        known = [case.id for case in load_dataset(dataset).cases if case_marks(case) & marks]
        folds.append(tuple("".join(sorted(each[-1] for each in ids)) for ids in (fold["cases"], known)))
    return scores, sorted(folds)


def test_each_recorded_case_is_tested_once_by_a_model_of_the_others(dataset, tmp_path):
    scores, folds = folds_of(dataset, tmp_path, "--folds", 2, *QUICK)
    assert list(scores["cases"]) == [f"patient{number}" for number in range(5)]
    assert sorted(len(tested) for tested, _ in folds) == [2, 3]
    assert folds[0] == folds[1][::-1]


def test_by_operator_no_case_of_the_operator_trains_not_even_labels_alone(dataset, tmp_path):
    _, folds = folds_of(dataset, tmp_path, "--by", "operator", *set_options())
    assert folds == [("02", "1345"), ("14", "0235"), ("3", "0124")]


def test_chosen_cases_are_tested_and_the_others_always_train(dataset, tmp_path):
    _, folds = folds_of(dataset, tmp_path, "--cases", "patient0", "patient3", *QUICK)
    assert folds == [("0", "1234"), ("3", "0124")]


def test_tables(dataset):
    assert "5 cases" in output_of("crossval", dataset, "--folds", 2, *QUICK)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--folds", 1], "5 cases cannot make 1 folds"),
        (["--folds", 4, "--by", "operator"], "3 operators cannot make 4 folds"),
        (["--cases", "patient0", "patient9"], "no case 'patient9'"),
        (["--cases", "patient0", "patient5"], "'patient5' lacks a recording"),
        (["patient0"], "case ids go after --cases"),
        (["--timed", "Spoon"], "instruments to time"),
    ],
)
def test_a_mistake_is_refused_before_any_training(dataset, options, cause):
    assert cause in refusal("crossval", dataset, *options)


def test_folding_by_operator_needs_operators(feature_dataset):
    assert "names no operator" in refusal("crossval", feature_dataset, "--by", "operator")


def test_a_fold_with_nothing_to_learn_from_is_refused_before_any_training(tmp_path):
    dataset = write_feature_dataset(
        tmp_path, ["train", *[{"split": "train", "labels": only("instrument")}] * 2]
    )
    message = refusal("crossval", dataset)
    assert "patient0" in message and "no train case with phase labels" in message


def test_a_tested_case_whose_labels_would_train_is_refused_before_any_training(tmp_path):
    dataset = write_feature_dataset(tmp_path, ["train", "train", {"split": "train", "features": None}])
    (tmp_path / "patient2.csv").write_bytes((tmp_path / "patient1.csv").read_bytes())
    assert "trained or validated on test case 'patient1'" in refusal("crossval", dataset)
