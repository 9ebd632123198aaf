import numpy as np
import pytest
import torch

from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import Interval, Timeline, Track
from surgicue.training.layout import Layout
from surgicue.training.stages.first_fetch import FirstFetch
from surgicue.training.targets import Targets, sample_targets

PROCEDURE = Procedure("test", ("one",), ("A", "B"), stations={"hand": ("A", "B")})
# B is on time from 14 to 21 s, and A from 34 to 41 s. From 45 s no change is to come.
STAYS = Track((Interval("A", 0, 20), Interval("B", 25, 40), Interval("A", 45, 60)))
STEPS = 60


def judge():
    """Two like cases, in which the right instrument is named until the last change."""
    layout = Layout(PROCEDURE, stations=("hand",))
    case = sample_targets(Timeline({"station:hand": STAYS}), layout, np.arange(STEPS, dtype=float))
    targets = Targets.joined([case, case])
    return FirstFetch(targets, [STEPS, STEPS], targets.next_instrument.clamp(min=0))


def at(*steps):
    return torch.isin(torch.arange(2 * STEPS), torch.tensor(steps, dtype=torch.long))[:, None]


@pytest.mark.parametrize(
    "steps, worth",
    [
        ((), 0),
        ((14,), 1),
        ((14, 15, 16), 1),
        ((21,), 0.85),
        ((13, 14), 0),
        ((22,), 0),
        ((13, 34), 1),
        ((50, 55), -0.2),
        ((50, STEPS + 14), 0.8),
    ],
)
def test_only_the_first_fetch_of_a_change_counts(steps, worth):
    assert float(judge().worth(at(*steps))) == pytest.approx(worth)


def test_the_threshold_lies_between_early_and_timely_scores():
    _, threshold = judge().best_threshold(0.3 * at(5, 30) + 0.7 * at(14, 34))
    assert threshold == pytest.approx(0.5, abs=0.02)
