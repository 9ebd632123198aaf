import torch

from surgicue.training.networks.phase_filter import PhaseFilter


def followed(*runs):
    """The choices of a filter that has only seen phases 0, 1, 2, 3 in order, given runs of (phase, steps)."""
    phase_filter = PhaseFilter(4)
    phase_filter.measure([torch.arange(4).repeat_interleave(100)] * 20)
    seen = torch.cat([torch.full((steps,), phase) for phase, steps in runs])
    chances = 0.02 + 0.92 * torch.eye(4)[seen]
    belief, _ = phase_filter.believe(0.3 * chances.log()[None, :, None], torch.zeros(1, 1, 16))
    return phase_filter.choose(belief, torch.zeros(1), torch.tensor(0.2))[0].flatten()


def test_flicker_is_ignored():
    choices = followed((0, 100), (1, 40), (3, 2), (1, 20), (0, 2), (1, 40), (2, 100))
    assert choices.unique_consecutive().tolist() == [0, 1, 2]


def test_a_real_return_to_an_earlier_phase_is_followed():
    choices = followed((0, 100), (1, 100), (2, 100), (1, 60), (2, 60), (3, 60))
    assert choices.unique_consecutive().tolist() == [0, 1, 2, 1, 2, 3]
    assert (choices[320:360] == 1).all()


def test_a_recording_may_start_midway_and_skip_a_phase():
    assert followed((1, 60), (3, 60))[[20, 59, 80, 119]].tolist() == [1, 1, 3, 3]


def test_a_late_start_is_believed_within_seconds():
    assert followed((2, 5))[-1] == 2
