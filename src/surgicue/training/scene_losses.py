"""What the scene heads minimise."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_area, generalized_box_iou_loss

from surgicue.domain.annotations import IGNORED
from surgicue.training.networks.scene_heads import cell_centres

# A cell answers for a box when it is within this share of the box's size from its centre.
_REACH = 0.4
_OUTLINE_WEIGHT = 2.0


def box_loss(corners: Tensor, logits: Tensor, true_corners: Tensor, true_classes: Tensor) -> Tensor:
    """The truth is (frames, boxes, 4) and (frames, boxes), with a negative class where there is no box.

    A cell's chance learns the IoU of its own box, so that well-placed boxes rank first: Li et al.'s quality
    focal loss.
    """
    centres = cell_centres(round(corners.shape[2] ** 0.5)).to(corners.device)
    first, last = true_corners[..., :2, None], true_corners[..., 2:, None]
    distance = ((centres - (first + last) / 2) / (last - first).clamp(min=1e-3)).norm(dim=2)
    # However small a box, the nearest cell answers for it.
    answers = (distance <= distance.amin(-1, keepdim=True).clamp(min=_REACH)) & (true_classes >= 0)[..., None]
    frames, cells = answers.any(1).nonzero(as_tuple=True)
    owners = distance.where(answers, torch.inf).argmin(1)[frames, cells]
    said, truth = corners[frames, :, cells], true_corners[frames, owners]

    wanted = torch.zeros_like(logits)
    wanted[frames, true_classes[frames, owners], cells] = _iou(said.detach(), truth)
    surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    naming = (surprise * (logits.sigmoid() - wanted).square()).sum()
    outline = generalized_box_iou_loss(said, truth, reduction="sum")
    return (naming + _OUTLINE_WEIGHT * outline) / max(len(frames), len(corners))


def _iou(one: Tensor, other: Tensor) -> Tensor:
    shared = (one[:, 2:].minimum(other[:, 2:]) - one[:, :2].maximum(other[:, :2])).clamp(min=0).prod(1)
    return shared / (box_area(one) + box_area(other) - shared)


def mask_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy, and Dice's loss over the batch, without which small regions would count for nothing."""
    known = masks != IGNORED
    scores = logits.permute(0, 2, 3, 1)[known].log_softmax(-1)
    chances, truth = scores.exp(), functional.one_hot(masks[known], logits.shape[1])
    dice = (2 * (chances * truth).sum(0) + 1) / (chances.sum(0) + truth.sum(0) + 1)
    return -(scores * truth).sum() / max(len(truth), 1) + 1 - dice[1:].mean()
