from dataclasses import replace

import numpy as np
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
