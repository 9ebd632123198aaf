from dataclasses import replace

import numpy as np
import torch

from surgicue.domain.procedure import Procedure
from surgicue.domain.scene import SceneClasses
from surgicue.domain.timeline import INSTRUMENT, UNLABELLED, Timeline
from surgicue.training.augmentation import Warp
from surgicue.training.layout import Layout
from surgicue.training.stages.scene_lessons import Lesson
from surgicue.training.stages.transplants import transplant
from surgicue.training.targets import sample_targets

NAMES = ("Hook", "Scissors", "Clipper", "Bag")
LAYOUT = Layout(
    Procedure("any", ("First", "Second"), NAMES),
    channels=tuple((INSTRUMENT, name) for name in NAMES),
    scene=SceneClasses(boxes=("Scissors", "Gauze")),
)


def pasted(box):
    """Two black hosts that show the hook, and a white donor that shows the scissors and the clipper."""

    def showing(*rows):
        blank = sample_targets(Timeline({}), LAYOUT, np.zeros(len(rows)))
        return replace(blank, phase=torch.ones(len(rows)).long(), channels=torch.tensor(rows).float())

    views = torch.tensor([0.0, 0, 255])[:, None, None, None].repeat(1, 40, 40, 3)
    still = Warp(*(torch.full((3, 1, 1), each) for each in (1.0, 1.0, 0.0, 0.0, 0.0)))
    lesson = Lesson(np.zeros(1), showing([0, 1, 1, 0]), [torch.tensor([box])], np.empty(0))
    return transplant(views, still, showing([1, 0, 0, 0], [1, 0, 0, 0]), lesson, LAYOUT)


def test_a_host_gains_the_instrument_and_keeps_only_the_labels_that_are_still_sure():
    views, targets = pasted([0.1, 0.5, 0.3, 0.9, 0])
    assert (views[0, 20:36, 4:12] == 255).all()
    assert not views[0, :16].any() and not views[0, :, 14:].any() and not views[1].any()
    np.testing.assert_array_equal(targets.channels, [[np.nan, 1, np.nan, 0], [1, 0, 0, 0]])
    assert targets.phase.tolist() == [UNLABELLED, 1]


def test_nothing_is_pasted_for_no_box_or_one_out_of_view_or_one_of_no_instrument():
    for box in ([-1.0] * 5, [1.5, 1.5, 1.7, 1.7, 0], [0.1, 0.5, 0.3, 0.9, 1]):
        views, targets = pasted(box)
        assert not views[:2].any()
        assert targets.channels.tolist() == [[1, 0, 0, 0]] * 2
