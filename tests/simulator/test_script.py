from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgicue.domain.errors import SurgicueError
from surgicue.domain.timeline import INSTRUMENT, PHASE, station_track
from surgicue.simulator.case_ids import case_id, script_of, seed_of
from surgicue.simulator.script import OPERATOR_PACES, PROCEDURE, USUAL_S, write_script

seeds = st.integers(0, 2**70)
courses = st.sampled_from(["varied", "correct", "skip"])
SCRIPTS = [write_script(seed) for seed in range(600)]


def changes(script):
    return [(station, *pair) for station, stays in script.stays.items() for pair in pairwise(stays)]


def phase_order(script):
    return tuple(each.label for each in script.phases)


@given(seeds, courses)
def test_changes_keep_their_timing(seed, course):
    script = write_script(seed, course)
    for _, old, new in changes(script):
        assert old.instrument != new.instrument
        assert 2.99 <= old.leaves_s - old.withdraws_s <= 5.01
        assert 0.99 <= new.arrives_s - old.leaves_s <= 4.01
        assert old.leaves_s - old.arrives_s >= 7.99
        assert all(old.arrives_s < each.start_s and each.end_s <= old.withdraws_s for each in old.actions)
    for stays in script.stays.values():
        assert stays[-1].withdraws_s == stays[-1].leaves_s == script.duration_s


@given(seeds, courses)
def test_the_tracks_agree_with_each_other_and_the_procedure(seed, course):
    script = write_script(seed, course)
    timeline, names = script.timeline, PROCEDURE.instruments
    assert timeline.end_s == script.duration_s
    for name, track in timeline.tracks.items():
        assert {each.label for each in track.intervals} <= set(PROCEDURE.labels(name))
    times = np.arange(0, script.duration_s, 0.25)
    assert (timeline.classes(PHASE, PROCEDURE.phases, times) >= 0).all()
    held = np.stack([timeline.classes(station_track(each), names, times) for each in PROCEDURE.stations])
    in_a_hand = (held[..., None] == np.arange(len(names))).any(axis=0)
    assert (timeline.presence(INSTRUMENT, names, times) == in_a_hand).all()


@given(seeds, courses)
def test_an_id_gives_its_script_back(seed, course):
    assert script_of(case_id(seed, course)) == write_script(seed, course)
    assert seed_of(case_id(seed, course)) == seed


@given(seeds)
def test_a_course_can_be_asked_for(seed):
    assert phase_order(write_script(seed, "correct")) == PROCEDURE.phases
    assert phase_order(write_script(seed, "skip")) == ("Preparation", "Incision", "Excision", "Inspection")


def test_varied_cases_skip_and_repeat_steps():
    orders = [phase_order(script) for script in SCRIPTS]
    assert 0.15 < np.mean(["LocalAnaesthetic" not in order for order in orders]) < 0.25
    assert 0.2 < np.mean([order.count("Excision") == 2 for order in orders]) < 0.3


def test_phases_last_about_their_usual_time_and_operators_keep_their_pace():
    correct = [script for script in SCRIPTS if phase_order(script) == PROCEDURE.phases]
    lengths = np.array([[each.end_s - each.start_s for each in script.phases] for script in correct])
    assert lengths.mean(axis=0) == pytest.approx(list(USUAL_S.values()), rel=0.1)
    assert (lengths.std(axis=0) > 1).all()
    means = [np.mean([s.duration_s for s in correct if s.operator == name]) for name in OPERATOR_PACES]
    assert (np.diff(means) > 4).all()


def test_most_changes_are_determined():
    flags = [[s.determined(station, old.leaves_s) for station, old, _ in changes(s)] for s in SCRIPTS]
    assert np.mean([len(each) for each in flags]) >= 8
    assert min(np.mean(each) for each in flags) >= 0.65


def test_a_change_is_determined_exactly_when_its_history_has_one_outcome():
    outcomes, flags = defaultdict(Counter), defaultdict(set)
    for script in SCRIPTS:
        for station, old, new in changes(script):
            phases = tuple(each.label for each in script.phases if each.start_s < old.withdraws_s)
            held = tuple(each.instrument for each in script.stays[station] if each.arrives_s < old.leaves_s)
            outcomes[station, phases, held][new.instrument] += 1
            flags[station, phases, held].add(script.determined(station, old.leaves_s))
    for history, seen in outcomes.items():
        if flags[history] != {False}:
            assert flags[history] == {True} and len(seen) == 1
        elif seen.total() >= 30:
            assert max(seen.values()) < 0.9 * seen.total()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: write_script(-1), "zero or more"),
        (lambda: write_script(0, "perfect"), "varied, correct, skip"),
        (lambda: script_of("video01"), "not a simulated case"),
        (lambda: SCRIPTS[0].determined("left", 2), "no change at station 'left'"),
        (lambda: SCRIPTS[0].determined("left", SCRIPTS[0].duration_s), "other than its last"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(SurgicueError, match=message):
        mistake()
