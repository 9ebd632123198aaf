import pytest
import torch

from surgicue.training.networks.scrubnurse import inform

# Rows are idle, a hook and a clipper. Columns are dissection and clipping.
COMPATIBLE = torch.tensor([[1.0, 1.0], [1.0, 0.0], [0.0, 1.0]])


def informed(instruments, phases):
    return inform(torch.tensor(instruments), torch.tensor(phases), COMPATIBLE).tolist()


def test_by_hand():
    # Dissection allows (2/7, 5/7, 0) and clipping (2/5, 0, 3/5). The certainty is one half.
    suited = [0.1 * 2 / 7 + 0.9 * 2 / 5, 0.1 * 5 / 7, 0.9 * 3 / 5]
    expected = [(own + other) / 2 for own, other in zip([0.2, 0.5, 0.3], suited, strict=True)]
    assert informed([0.2, 0.5, 0.3], [0.1, 0.9]) == pytest.approx(expected)
    assert max(expected) == expected[2]


def test_a_certain_answer_stands_even_against_the_phase():
    assert informed([0.0, 1.0, 0.0], [0.0, 1.0]) == pytest.approx([0, 1, 0])
