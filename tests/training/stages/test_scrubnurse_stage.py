from dataclasses import replace
from math import log

import numpy as np
import pytest
import torch

from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import INSTRUMENT, PHASE, Interval, Timeline, Track
from surgicue.training.layout import plan_layout
from surgicue.training.networks.scrubnurse import StageLogits
from surgicue.training.recipes import choose_recipe
from surgicue.training.stages.scrubnurse import compatibility, stage_loss, time_weight
from surgicue.training.targets import sample_targets

TOOLS = ("Hook", "Clipper", "Scissors")
PROCEDURE = Procedure("test", ("Dissection", "Clipping"), TOOLS, stations={"working": TOOLS})
# The hook leaves at 10 s, so the prediction window is 4 to 11 s and the disregard window 12 to 14 s.
STAYS = Track((Interval("Hook", 1, 10), Interval("Clipper", 15, 20)))
PHASES = Track((Interval("Dissection", 0, 13), Interval("Clipping", 13, 20)))
TIMELINE = Timeline({PHASE: PHASES, INSTRUMENT: STAYS, "station:working": STAYS})
RECIPE = choose_recipe("scrubnurse", {"beta": 7, "mu": 0.25})


def layout_and_targets(procedure=PROCEDURE, timeline=TIMELINE):
    layout = plan_layout(procedure, [timeline], [timeline])
    return layout, sample_targets(timeline, layout, np.arange(20.0))


def test_time_weight_by_hand():
    weights = time_weight(layout_and_targets()[1], RECIPE)[:, 0]
    assert weights.tolist() == pytest.approx([0, 1, 1, 1, 8, 7, 6, 5, 4, 3, 2, 1, *[0.25] * 3, *[1] * 5])


def test_beta_0_and_mu_1_turn_the_time_weight_off():
    flat = choose_recipe("scrubnurse", {"beta": 0, "mu": 1})
    assert time_weight(layout_and_targets()[1], flat)[1:].unique().tolist() == [1]


@pytest.mark.parametrize(
    ("time_s", "expected"),
    [(2, 0.5**2 * log(2)), (4, 8 * 0.75**2 * log(4)), (13, 0.25 * 0.5 * log(2))],
    ids=["resting wants idle", "prediction wants the clipper", "disregard wants idle, with gamma 1"],
)
def test_loss_by_hand(time_s, expected):
    choices = torch.tensor([0.5, 0.125, 0.25, 0.125]).log().view(1, 1, 1, 4)
    certain = 100 * torch.eye(2)
    logits = StageLogits(certain[int(time_s >= 13)].view(1, 1, 2), choices, certain[1].view(1, 1, 1, 2))
    targets = layout_and_targets()[1][time_s : time_s + 1]
    assert stage_loss(logits, targets, RECIPE).item() == pytest.approx(expected)


def test_compatibility_is_learned_from_presence():
    assert compatibility(*layout_and_targets()).tolist() == [[1, 0], [0, 1], [0, 0]]


def test_compatibility_is_learned_from_station_labels_alone():
    timeline = Timeline({PHASE: PHASES, "station:working": STAYS})
    assert compatibility(*layout_and_targets(timeline=timeline)).tolist() == [[1, 0], [0, 1], [0, 0]]


def test_given_compatibility_replaces_the_learned_for_its_phase():
    procedure = replace(PROCEDURE, compatibility={"Clipping": ("Scissors",)})
    assert compatibility(*layout_and_targets(procedure)).tolist() == [[1, 0], [0, 0], [0, 1]]
