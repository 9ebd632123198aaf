"""Learning to give another network's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from surgicue.training.losses import presence_loss
from surgicue.training.networks.perception import Perception
from surgicue.training.networks.scene_heads import SceneHeads
from surgicue.training.team import Part

Answers = tuple[Tensor, Mapping[int, Tensor]]
"""A batch's scores, and its feature maps."""


@dataclass(frozen=True)
class Imitation:
    teacher: Perception
    columns: Sequence[int]
    """The scores of presence that are imitated."""
    boxes: bool
    masks: bool
    temperature: float = 1

    @torch.no_grad()
    def ask(self, part: Part, inputs: Tensor, also: Sequence[int] = ()) -> Answers:
        return part.perceive(self.teacher, inputs, also)

    def loss(self, student: Perception, said: Answers, taught: Answers) -> Tensor:
        own, wanted = (scores[:, list(self.columns)] / self.temperature for scores, _ in (said, taught))
        total = self.temperature * presence_loss(own, wanted.sigmoid()).sum(-1).mean()
        if student.scene and self.teacher.scene and (self.boxes or self.masks):
            total = total + self._scene_loss(student.scene, said[1], self.teacher.scene, taught[1])
        return total

    def _scene_loss(
        self, heads: SceneHeads, maps: Mapping[int, Tensor], teacher: SceneHeads, taught: Mapping[int, Tensor]
    ) -> Tensor:
        pyramid, total = heads.pyramid(maps), torch.zeros(())
        with torch.no_grad():
            taught_pyramid = teacher.pyramid(taught)
            boxes = teacher.boxes(taught_pyramid, taught[32]) if self.boxes else None
            mask = teacher.mask_logits(taught_pyramid, taught[4]).softmax(1) if self.masks else None
        if boxes:
            (corners, logits), chances = heads.boxes(pyramid, maps[32]), boxes[1].sigmoid()
            outline = (corners - boxes[0]).abs() * chances.amax(1, keepdim=True)
            naming = presence_loss(logits, chances)
            total = total + (naming.sum() + outline.sum()) / chances.sum().clamp(min=len(chances))
        if mask is not None:
            total = total + functional.cross_entropy(heads.mask_logits(pyramid, maps[4]), mask)
        return total
