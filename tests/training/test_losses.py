from math import log, nan

import pytest
import torch

from surgicue.training.losses import absolute_error, class_loss, focal_loss, presence_loss

LOGITS = torch.tensor([0.5, 0.25, 0.25]).log().expand(3, 3)


def test_focal_loss_by_hand():
    loss = focal_loss(LOGITS, torch.tensor([0, 1, 1]), torch.tensor([2.0, 2.0, 1.0]))
    assert loss.tolist() == pytest.approx([0.5**2 * log(2), 0.75**2 * log(4), 0.75 * log(4)])


def test_focal_loss_has_a_gradient_when_certain():
    logits = torch.tensor([[100.0, 0.0]], requires_grad=True)
    focal_loss(logits, torch.tensor([0]), torch.tensor([1.0])).sum().backward()
    assert logits.grad.isfinite().all()


def test_what_is_unlabelled_costs_nothing():
    assert class_loss(LOGITS, torch.tensor([0, -1, 2])).tolist() == pytest.approx([log(2), 0, log(4)])
    truth = torch.tensor([1.0, nan, 0.0])
    assert presence_loss(torch.full((3,), log(3)), truth).tolist() == pytest.approx([log(4 / 3), 0, log(4)])
    assert absolute_error(torch.full((3,), 5.0), truth).tolist() == [4, 0, 5]
