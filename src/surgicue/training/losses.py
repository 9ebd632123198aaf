"""Losses for each element, zero where it is unlabelled."""

import torch
from torch import Tensor
from torch.nn import functional


def class_loss(logits: Tensor, classes: Tensor, smoothing: float = 0.0) -> Tensor:
    """Cross-entropy over the last axis. A negative class is unlabelled."""
    log_chances = logits.log_softmax(-1)
    index = classes.clamp(min=0).expand(logits.shape[:-1])
    loss = -log_chances.gather(-1, index[..., None])[..., 0]
    if smoothing:
        loss = loss.lerp(-log_chances.mean(-1), smoothing)
    return loss * (classes >= 0)


def presence_loss(logits: Tensor, present: Tensor) -> Tensor:
    """Binary cross-entropy. NaN is unlabelled."""
    truth = present.nan_to_num().expand_as(logits)
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none") * present.isfinite()


def focal_loss(logits: Tensor, classes: Tensor, gamma: Tensor) -> Tensor:
    surprise = class_loss(logits, classes)
    return (-torch.expm1(-surprise)).clamp(min=1e-6) ** gamma * surprise


def absolute_error(estimate: Tensor, truth: Tensor) -> Tensor:
    return (estimate - truth.nan_to_num()).abs() * truth.isfinite()
