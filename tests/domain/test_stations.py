from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scoring_cases import PROCEDURE, timeline, track

from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.handover import changes
from surgicue.domain.stations import infer_stations
from surgicue.domain.timeline import Interval, Timeline, Track


def inferred(*rows):
    return infer_stations(timeline(instruments=rows), PROCEDURE).tracks["station:right"]


def test_a_stay_bridges_the_moments_out_of_view():
    assert inferred(".HH..H..CC.", "GGGGGGGGGGG") == replace(track(".HHHHH..CC."), inferred=True)


def test_two_instruments_in_view_say_nothing_about_the_station():
    assert inferred("HHHH..", "..CCCC").intervals == track("HH..CC").intervals


def test_a_stay_does_not_cross_an_unlabelled_stretch():
    assert inferred("HH.??.HH") == replace(track("HH.??.HH"), inferred=True)


def test_times_between_steps_are_kept():
    presence = Track((Interval("Hook", 0.25, 1.5), Interval("Clipper", 1.4, 2.75)))
    station = infer_stations(Timeline({"instrument": presence}), PROCEDURE).tracks["station:right"]
    assert station.intervals == (Interval("Hook", 0.25, 1.4), Interval("Clipper", 1.5, 2.75))


def test_a_station_that_is_never_used_gets_an_empty_track():
    assert inferred("GG..").intervals == inferred("????").intervals == ()


def test_a_labelled_station_is_kept_and_nothing_is_inferred_without_presence():
    for labels in (timeline(instruments=["HHCC"], right="SSSS"), timeline("aab")):
        assert infer_stations(labels, PROCEDURE) == labels


def test_stations_that_share_an_instrument_are_not_inferred():
    stations = {"left": ("Hook", "Scissors"), "right": ("Hook", "Clipper"), "helper": ("Grasper",)}
    result = infer_stations(timeline(instruments=["HHCCGG"]), replace(PROCEDURE, stations=stations))
    assert set(result.tracks) == {"instrument", "station:helper"}


@given(st.text("HC.", min_size=20, max_size=20), st.text("S..", min_size=20, max_size=20))
def test_an_instrument_alone_in_view_is_at_the_station(first, second):
    labels, times_s = timeline(instruments=[first, second]), np.arange(20.0)
    in_view = labels.presence("instrument", PROCEDURE.instruments, times_s)
    held = infer_stations(labels, PROCEDURE).classes("station:right", PROCEDURE.instruments, times_s)
    alone = in_view.sum(axis=1) == 1
    assert (held[alone] == in_view[alone].argmax(axis=1)).all()


def test_real_stations_and_their_changes(real_data):
    dataset = load_dataset(real_data / "cholec80" / "workflow-32-8-40.toml")
    counts = []
    for case in dataset.cases:
        presence = Timeline({"instrument": case.timeline.tracks["instrument"]})
        station = infer_stations(presence, dataset.procedure).tracks["station:working"]
        assert station.intervals == case.timeline.tracks["station:working"].intervals
        counts.append(len(changes(station)))
    assert (sum(counts[:40]), sum(counts[40:])) == (502, 510)
