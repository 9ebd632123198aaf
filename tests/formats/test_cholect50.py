import json
from dataclasses import replace

import pytest
from label_files import HEADER, PROCEDURE, put, refusal, rows

from surgicue.formats.labels import FrameClock, LabelFile, read_labels

CATEGORIES = {
    "instrument": {"0": "grasper", "1": "hook", "2": "clipper"},
    "verb": {"0": "grasp", "1": "cut", "2": "null_verb"},
    "phase": {"0": "preparation", "1": "sewing-up"},
}
WITH_BAG = replace(PROCEDURE, instruments=(*PROCEDURE.instruments, "Bag"))


def row(instrument, verb, phase):
    return [0, instrument, 1.0, 0.5, 0.5, 0.1, 0.1, verb, 0, 1.0, -1, -1, -1, -1, phase]


def triplets(folder, **changes):
    annotations = {"10": [row(-1, -1, 1)], "3": [row(0, 0, 0), row(1, 2, 0)], "4": [row(1.0, 1, -1)]}
    document = {"fps": 1, "categories": CATEGORIES, "annotations": annotations} | changes
    return put(folder / "VID01.json", json.dumps(document))


def test_verbs_instruments_and_phases_cover_only_the_listed_seconds(tmp_path):
    timeline = read_labels([triplets(tmp_path)], PROCEDURE, None)
    assert rows(timeline, "action") == [("grasp", 3, 4), ("cut", 4, 5)]
    assert rows(timeline, "instrument") == [("Grasper", 3, 4), ("Hook", 3, 5)]
    assert rows(timeline, "phase") == [("Preparation", 3, 4), ("Closing", 10, 11)]
    assert timeline.tracks["action"].labelled == timeline.tracks["instrument"].labelled == ((3, 5), (10, 11))


def test_it_gives_way_to_other_files_for_phases_and_instruments(tmp_path):
    other = put(tmp_path / "case.csv", HEADER + "phase,Cutting,0,20\ninstrument,Bag,0,9\n")
    timeline = read_labels([triplets(tmp_path), other], replace(WITH_BAG, aliases={}), None)
    assert rows(timeline, "phase") == [("Cutting", 0, 20)]
    assert rows(timeline, "instrument") == [("Bag", 0, 9)]
    assert len(rows(timeline, "action")) == 2


def test_an_instrument_that_it_has_no_class_for_is_not_read_as_absent(tmp_path):
    path = triplets(tmp_path)
    message = refusal(read_labels, [path], WITH_BAG, None)
    assert "no instrument class for Bag" in message and 'tracks = ["phase", "action"]' in message
    assert set(read_labels([LabelFile(path, ("phase", "action"))], WITH_BAG, None).tracks) == {
        "phase",
        "action",
    }


def test_a_procedure_without_actions_takes_none(tmp_path):
    assert "action" not in read_labels([triplets(tmp_path)], replace(PROCEDURE, actions=()), None).tracks


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"annotations": []}, "not in CholecT50's layout"),
        ({"annotations": {}}, "is empty"),
        ({"annotations": {"1.5": []}}, "whole seconds"),
        ({"annotations": {"1": [[1, 2]]}}, "15 numbers"),
        ({"annotations": {"7": [row(0, 9, 0)]}}, "at second 7: The verb '9'"),
        ({"annotations": {"7": [row(0, 0, 0), row(0, 0, 1)]}}, "at 7 s"),
        ({"categories": CATEGORIES | {"phase": {"0": "prep", "1": "Closing"}}}, "[procedure.aliases]"),
        ({"categories": {}}, 'no "phase"'),
        ({"fps": 25}, "count seconds"),
    ],
)
def test_a_mistake_is_named(tmp_path, changes, cause):
    message = refusal(read_labels, [triplets(tmp_path, **changes)], PROCEDURE, None)
    assert "VID01.json" in message and cause in message


@pytest.mark.parametrize("text", ['{"fps": 1, "categ', "[" * 100_000], ids=["cut", "nested"])
def test_broken_json_is_named(tmp_path, text):
    assert "VID01.json" in refusal(read_labels, [put(tmp_path / "VID01.json", text)], None, None)


def test_real_triplets_add_actions_to_cholec80s_files(real_data):
    own = [real_data / f"cholec80/labels/video70-{kind}.txt" for kind in ("phase", "tool")]
    alone = read_labels(own, None, FrameClock(25))
    joined = read_labels([real_data / "cholec80/triplets/VID70.json", *own], None, FrameClock(25))
    assert {name: joined.tracks[name] for name in alone.tracks} == alone.tracks
    assert sum(end - start for start, end in joined.tracks["action"].labelled) == 164
    assert "null_verb" not in {label for label, *_ in rows(joined, "action")}
