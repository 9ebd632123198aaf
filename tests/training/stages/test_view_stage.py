from dataclasses import replace

import numpy as np
import pytest
import torch
from other_footage import text_screen

import surgicue
from surgicue.datasets.dataset import Case
from surgicue.domain.timeline import PHASE, Interval, Timeline, Track
from surgicue.jobs.demo import MODEL_PATH
from surgicue.runtime.inputs import prepare_input
from surgicue.runtime.model import Model
from surgicue.simulator.operation import SimulatedOperation
from surgicue.training.recordings import Recording, Store
from surgicue.training.stages.view import fit_view


def test_what_a_recording_shows_before_its_first_phase_is_not_learned_as_good():
    model, operation = surgicue.load(MODEL_PATH), SimulatedOperation(1, (192, 144))
    room = [text_screen(np.random.default_rng(seed)) for seed in range(30)]
    frames = [*room, *(operation.render(time_s) for time_s in range(70))]
    inputs = np.stack([prepare_input(each, "pixels", model.manifest.input_size) for each in frames])

    def view_of_the_room(first_phase_s):
        case = Case("case", "train", Timeline({PHASE: Track((Interval("any", first_phase_s, 100),))}))
        rows, none = np.arange(100), np.empty(0)
        recording = Recording(case, rows, rows * 1.0, rows * 1.0, rows)
        check = fit_view(model.graphs.perception, Store(inputs, none, none, {}, {}), [recording], 100)
        return Model(replace(model.manifest, view=check), model.graphs).tracker().step(room[0], 0).view

    assert (view_of_the_room(0), view_of_the_room(30)) == ("ok", "foreign")


@pytest.mark.parametrize("count", [2, 4])
def test_a_few_recordings_let_most_frames_of_other_patients_pass_and_no_text(count):
    model = surgicue.load(MODEL_PATH)

    def pictures(seeds, times_s):
        operations = (SimulatedOperation(seed, (192, 144)) for seed in seeds)
        frames = (each.render(time_s) for each in operations for time_s in times_s)
        return np.stack([prepare_input(each, "pixels", model.manifest.input_size) for each in frames])

    store = Store(pictures(range(count), range(0, 70, 2)), np.empty(0), np.empty(0), {}, {})
    case, steps = Case("case", "train", Timeline({})), np.arange(35)
    recordings = [Recording(case, 35 * at + steps, steps * 1.0, steps * 1.0, steps) for at in range(count)]
    others = pictures(range(100, 120), (10, 40, 60))
    screens = [text_screen(np.random.default_rng(seed)) for seed in range(10)]
    torch.manual_seed(0)
    check = fit_view(model.graphs.perception, store, recordings, 500)
    tracker = Model(replace(model.manifest, view=check), model.graphs).tracker()
    passed = [tracker.step(each, step).view == "ok" for step, each in enumerate([*others, *screens])]
    assert np.mean(passed[: len(others)]) > 0.8
    assert not any(passed[len(others) :])
