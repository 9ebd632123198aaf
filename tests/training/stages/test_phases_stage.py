import numpy as np
import pytest
import torch

from surgicue.datasets.dataset import Case
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import PHASE, Interval, Timeline, Track
from surgicue.training.budget import Budget
from surgicue.training.layout import Layout
from surgicue.training.loop import Loop
from surgicue.training.networks.memory_core import MemoryCore
from surgicue.training.recipes import choose_recipe
from surgicue.training.recordings import Recording
from surgicue.training.stages.memory import fit_memory
from surgicue.training.stages.retention import Retention

PHASES = ("first", "second", "third", "fourth")
LAYOUT = Layout(Procedure("test", PHASES))
STEPS = (60, 500, 300, 140)


def seen_as(phases):
    """By a perception that is right on about six frames in ten."""
    return 1.2 * torch.eye(len(PHASES))[phases] + torch.randn(*phases.shape, len(PHASES))


@pytest.fixture(scope="module")
def core():
    torch.manual_seed(0)
    ends = np.cumsum(STEPS).tolist()
    track = Track(tuple(map(Interval, PHASES, [0, *ends], ends)))
    cases = [Case(str(number), "train", Timeline({PHASE: track})) for number in range(20)]
    rows = np.arange(ends[-1])
    truth = torch.arange(len(PHASES)).repeat_interleave(torch.tensor(STEPS))
    honest = [(Recording(case, rows, 1.0 * rows, 1.0 * rows, rows), seen_as(truth)) for case in cases[:3]]
    recipe = choose_recipe("default", {"workflow_epochs": 0.5})
    core = MemoryCore(LAYOUT, recipe)
    fit_memory(core, recipe, cases, honest, Loop(), Budget(), Retention())
    return core.eval()


@pytest.mark.parametrize("phase", range(len(PHASES)))
def test_a_recording_that_starts_in_any_phase_has_it_named_within_twenty_steps(core, phase):
    torch.manual_seed(1)
    with torch.no_grad():
        said = core(seen_as(torch.full((200, 20), phase)), core.initial_state(200))[0]["phase"]
    assert (said[:, -1] == phase).float().mean() > 0.7
