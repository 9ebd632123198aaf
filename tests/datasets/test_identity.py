import re

import pytest
from label_files import features

from surgicue.datasets.dataset import Case
from surgicue.datasets.identity import case_marks, training_marks
from surgicue.domain.timeline import Interval, Timeline, Track
from surgicue.video.source import open_source


def case(folder, id, media, end_s):
    source = media and open_source(folder / features(folder, media), features_hz=1)
    tracks = {"phase": Track((Interval("Cutting", 0, end_s),))} if end_s else {}
    return Case(id, "train", Timeline(tracks), source)


@pytest.mark.parametrize(
    ("trained", "tested", "is_known"),
    [
        pytest.param(("a", "x", 9), ("b", "x", 5), True, id="renamed and labelled again"),
        pytest.param(("a", "x", 9), ("a", "y", 9.001), True, id="encoded again"),
        pytest.param(("a", None, 9), ("b", "y", 9), True, id="its labels were trained on"),
        pytest.param(("a", "x", 9), ("a", "y", 5), False, id="only the id is shared"),
        pytest.param(("a", "x", 9), ("b", "y", 9), False, id="only the timings are shared"),
        pytest.param(("a", "x", 0), ("a", "y", 0), False, id="neither has phases"),
    ],
)
def test_a_case_that_was_trained_on_is_known(tmp_path, trained, tested, is_known):
    stored = training_marks(case(tmp_path, *trained))
    assert bool(case_marks(case(tmp_path, *tested)) & stored) == is_known
    assert all(re.fullmatch("[0-9a-f]{32}", mark) for mark in stored)


@pytest.mark.parametrize(("last_end_s", "is_known"), [(40, True), (41, False)])
def test_labels_are_known_after_their_phases_are_renamed(last_end_s, is_known):
    def labelled(names, ends_s):
        intervals = tuple(map(Interval, names, (0, *ends_s), ends_s))
        return Case(names, "train", Timeline({"phase": Track(intervals)}), None)

    stored = training_marks(labelled("abcd", (3, 12, 30, 40)))
    assert bool(case_marks(labelled("abxy", (3, 12, 30, last_end_s))) & stored) == is_known
