from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surgicue.domain.errors import SurgicueError
from surgicue.domain.timeline import INSTRUMENT
from surgicue.simulator.operation import SimulatedOperation
from surgicue.simulator.regions import TUMOUR, WOUND, tip_and_shaft
from surgicue.simulator.script import PROCEDURE, Choices, script_with

SMALL = (128, 96)
seeds = st.integers(0, 10**6)
sizes = st.sampled_from([SMALL, (96, 96), (160, 80)])


def tips_drawn_back(operation, time_s):
    """Read from the boxes alone: high in the frame, and nearer a side than the middle."""
    centres = [(box.label, box.x + box.w / 2, box.y + box.h / 2) for box in operation.annotate(time_s).boxes]
    return {
        ("left" if x < 0.5 else "right", name) for name, x, y in centres if abs(x - 0.5) > 0.25 and y < 0.37
    }


def test_a_frame_depends_only_on_seed_and_time():
    used = SimulatedOperation(7, SMALL)
    for time_s in (80, 3, 61.5):
        used.render(time_s)
    frame = used.render(40.25)
    assert frame.shape == (96, 128, 3) and frame.dtype == np.uint8
    assert np.array_equal(frame, SimulatedOperation(7, SMALL).render(40.25))
    assert not np.array_equal(frame, SimulatedOperation(8, SMALL).render(40.25))
    assert not np.array_equal(frame, used.render(40.26))


def test_frames_cover_the_case_without_gaps():
    operation = SimulatedOperation(1, (64, 64))
    frames = list(operation.frames(1.5))
    assert frames[0].time_s == 0 and frames[-1].until_s == operation.script.duration_s
    assert all(one.until_s == other.time_s for one, other in pairwise(frames))
    assert np.array_equal(frames[30].data, operation.render(20))


@settings(max_examples=9)
@given(seeds, sizes)
def test_boxes_and_masks_show_what_the_timeline_says(seed, size):
    operation, names = SimulatedOperation(seed, size), PROCEDURE.instruments
    stays = [stay for each in operation.script.stays.values() for stay in each]
    edges = {t + nudge for stay in stays for t in (stay.arrives_s, stay.leaves_s) for nudge in (-0.01, 0)}
    times = np.array(sorted(edges | set(range(0, 60, 5))))[:-1]
    for time_s, present in zip(
        times, operation.script.timeline.presence(INSTRUMENT, names, times), strict=True
    ):
        if any(0 < abs(time_s - edge) < 1e-5 for edge in edges):
            continue
        annotation = operation.annotate(time_s)
        assert {box.label for box in annotation.boxes} == {names[i] for i in np.flatnonzero(present)}
        boxed = np.zeros(annotation.mask.shape, bool)
        for box in annotation.boxes:
            left, top, w, h = np.rint(np.array([box.x, box.y, box.w, box.h]) * (size * 2)).astype(int)
            assert w > 0 and h > 0 and left + w <= size[0] and top + h <= size[1]
            boxed[top : top + h, left : left + w] = True
        assert boxed[np.isin(annotation.mask, [tip_and_shaft(name)[0] for name in names])].all()
        for name, is_present in zip(names, present, strict=True):
            assert is_present or not np.isin(annotation.mask, tip_and_shaft(name)).any()


@settings(max_examples=8)
@given(seeds)
def test_an_instrument_is_drawn_back_before_a_change_and_only_then(seed):
    operation = SimulatedOperation(seed, SMALL)
    for station, stays in operation.script.stays.items():
        for stay in stays:
            for time_s in [stay.arrives_s + 0.1, *np.linspace(stay.arrives_s, stay.withdraws_s - 0.01, 6)]:
                other_hand = {each for each in tips_drawn_back(operation, time_s) if each[0] != station}
                assert tips_drawn_back(operation, time_s) == other_hand
        for stay in stays[:-1]:
            for time_s in np.linspace(stay.withdraws_s + 0.5, stay.leaves_s - 0.01, 3):
                assert (station, stay.instrument) in tips_drawn_back(operation, time_s)


@pytest.mark.parametrize(
    ("station", "other_choice"),
    [("right", {"skips_anaesthetic": True}), ("left", {"clears_blood_with": "Syringe"})],
)
@settings(max_examples=4)
@given(seed=seeds)
def test_no_pixel_gives_away_a_random_choice(station, other_choice, seed):
    choices = Choices(skips_anaesthetic=False, clears_blood_with="Clamp", returns_to_excision=False)
    one = SimulatedOperation(script_with(seed, choices), SMALL)
    other = SimulatedOperation(script_with(seed, replace(choices, **other_choice)), SMALL)
    stays = one.script.stays[station]
    index = next(i for i, stay in enumerate(stays) if not one.script.determined(station, stay.leaves_s))
    assert stays[index + 1].instrument != other.script.stays[station][index + 1].instrument
    for time_s in np.linspace(0, stays[index + 1].arrives_s - 0.01, 25):
        assert np.array_equal(one.render(time_s), other.render(time_s))


def test_masks_lie_on_pixels_of_each_instruments_own_colour():
    colours = {name: [] for name in PROCEDURE.instruments}
    for seed in range(4):
        operation = SimulatedOperation(seed, SMALL, "correct")
        for stay in operation.script.stays["right"]:
            time_s = stay.arrives_s + 3
            shaft = operation.annotate(time_s).mask == tip_and_shaft(stay.instrument)[1]
            colours[stay.instrument].append(np.median(operation.render(time_s)[shaft], axis=0))
    for one, other in combinations(colours.values(), 2):
        assert np.linalg.norm(np.array(one)[:, None] - np.array(other), axis=-1).min() > 50


def test_the_wound_opens_and_the_tumour_comes_out():
    operation = SimulatedOperation(2, SMALL, "correct")
    starts = {each.label: each.start_s for each in operation.script.phases}
    before, cut, after = (operation.annotate(starts[p]).mask for p in ("Incision", "Excision", "Inspection"))
    assert 0 == (before == WOUND).sum() < (cut == WOUND).sum() < (after == WOUND).sum() / 2
    assert np.nonzero(after == TUMOUR)[0].mean() > np.nonzero(before == TUMOUR)[0].mean() + 25
    red, green, _ = operation.render(starts["Inspection"])[after == WOUND].mean(axis=0)
    assert red > 2 * green


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: SimulatedOperation(0, (240, 320)), "one to two times the height"),
        (lambda: SimulatedOperation(0, SMALL).render(-1), "no frame at -1 s"),
        (lambda: SimulatedOperation(0, SMALL).annotate(float("nan")), "no frame at nan s"),
        (lambda: SimulatedOperation(0, SMALL).frames(0), "0 frames a second"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(SurgicueError, match=message):
        mistake()
