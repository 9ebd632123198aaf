from math import inf

from surgicue.domain.stretches import labelled_stretches, merged
from surgicue.domain.timeline import Track


def test_spans_that_touch_or_overlap_are_joined():
    assert merged([(5, 6), (0, 0.3), (0.1 + 0.2, 4), (1, 2)]) == [(0, 4), (5, 6)]


def test_a_track_without_limits_is_labelled_throughout():
    assert labelled_stretches(Track()) == [(0, inf)]


def test_only_a_stretch_that_reaches_the_end_of_the_case_is_endless():
    track = Track(labelled=((0, 5), (10, 20)))
    assert labelled_stretches(track, 21) == [(0, 5), (10, inf)]
    assert labelled_stretches(track, 30) == labelled_stretches(track) == [(0, 5), (10, 20)]
