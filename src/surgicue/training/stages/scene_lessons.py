"""The annotated frames that join each batch of frame-wise training."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from surgicue.domain.annotations import Box
from surgicue.domain.timeline import UNLABELLED
from surgicue.training import hardware
from surgicue.training.augmentation import Warp
from surgicue.training.layout import Layout
from surgicue.training.networks.scene_heads import SceneHeads
from surgicue.training.recordings import Annotated, Rows, Store
from surgicue.training.sampling import sampler
from surgicue.training.scene_losses import box_loss, mask_loss
from surgicue.training.targets import Targets, sample_targets

# Of the recipe's batch. However few frames have boxes or masks, every step learns from some.
_BOX_SHARE, _MASK_SHARE = 3 / 8, 1 / 4
_MASK_WEIGHT = 2.0


@dataclass(frozen=True)
class Lesson:
    """Frames with boxes, and then frames with masks."""

    rows: Rows
    targets: Targets
    boxes: list[Tensor]
    """For each of the first frames, a row a box: its corners and its class. The rarest class is first."""
    masks: NDArray[np.uint8]

    def loss(self, heads: SceneHeads, maps: Mapping[int, Tensor], warp: Warp) -> Tensor:
        """`maps` and `warp` are of these frames alone."""
        pyramid, total = heads.pyramid(maps), torch.zeros(())
        boxed, masked = slice(len(self.boxes)), slice(len(self.boxes), None)
        if self.boxes:
            drawn = hardware.sent(pad_sequence(self.boxes, batch_first=True, padding_value=UNLABELLED))
            corners, in_view = warp[boxed].boxes(drawn[..., :4])
            classes = drawn[..., 4].long().where(in_view, UNLABELLED)
            total = total + box_loss(*heads.boxes(pyramid[boxed], maps[32][boxed]), corners, classes)
        if len(self.masks):
            logits = heads.mask_logits(pyramid[masked], maps[4][masked])
            masks = warp[masked].sample(self.masks[..., None], logits.shape[2])
            total = total + _MASK_WEIGHT * mask_loss(logits, masks[..., 0].long())
        return total


class SceneLessons:
    def __init__(self, store: Store, annotated: Sequence[Annotated], layout: Layout, batch: int) -> None:
        frames = [frame for each in annotated for frame in each.frames]
        self._masks = store.masks
        self._rows = np.concatenate([each.rows for each in annotated])
        self._mask_rows = np.concatenate([each.mask_rows for each in annotated])
        self._targets = Targets.joined(
            [sample_targets(each.case.timeline, layout, each.times_s) for each in annotated]
        )
        counts = Counter(label for frame in frames for label in _labels_of(frame.boxes))
        self._boxes = [sorted(frame.boxes or (), key=lambda box: counts[box.label]) for frame in frames]
        self._labels = layout.scene.boxes
        # Frames with a rare class are drawn more often, and unlabelled ones never.
        rarities = [[counts[label] ** -0.5 for label in _labels_of(frame.boxes)] for frame in frames]
        box_weights = torch.tensor([max(each, default=0.0) for each in rarities]) * bool(self._labels)
        mask_weights = torch.from_numpy(self._mask_rows >= 0) * bool(layout.scene.regions)
        self._draws = [
            (sampler(weights), max(round(share * batch), 2) * bool(weights.any()))
            for weights, share in ((box_weights, _BOX_SHARE), (mask_weights, _MASK_SHARE))
        ]

    def __len__(self) -> int:
        return len(self._rows)

    def draw(self) -> Lesson:
        boxed, masked = (draw(count) for draw, count in self._draws)
        picked = torch.cat([boxed, masked])
        boxes = [self._as_rows(self._boxes[index]) for index in boxed.tolist()]
        masks = self._masks[self._mask_rows[masked.numpy()]]
        return Lesson(self._rows[picked.numpy()], self._targets[picked], boxes, masks)

    def _as_rows(self, boxes: Sequence[Box]) -> Tensor:
        rows = [(box.x, box.y, box.x + box.w, box.y + box.h, self._labels.index(box.label)) for box in boxes]
        return torch.tensor(rows or [(UNLABELLED,) * 5], dtype=torch.float32)


def _labels_of(boxes: Sequence[Box] | None) -> list[str]:
    """A frame that is known to be empty counts as a class of its own."""
    return [] if boxes is None else [box.label for box in boxes] or [""]
