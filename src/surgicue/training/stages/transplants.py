"""Pasting boxed instruments into other frames, so that they are known by looks and not by setting."""

from dataclasses import replace

import torch
from torch import Tensor

from surgicue.domain.timeline import INSTRUMENT, UNLABELLED
from surgicue.training.augmentation import Warp
from surgicue.training.layout import Layout
from surgicue.training.stages.scene_lessons import Lesson
from surgicue.training.targets import Targets

# A patch fades out over this share of its box's size, beyond each edge.
_FADE = 0.25


def transplant(
    views: Tensor, warp: Warp, hosts: Targets, lesson: Lesson, layout: Layout
) -> tuple[Tensor, Targets]:
    """`views` are of the hosts and then of the lesson. Up to half of the hosts get a donor's rarest box."""
    count = min(len(lesson.boxes), len(hosts) // 2)
    if not count:
        return views, hosts
    donors = slice(len(hosts), len(hosts) + count)
    rarest = torch.stack([boxes[:1] for boxes in lesson.boxes[:count]]).to(views.device)
    corners, in_view = warp[donors].boxes(rarest[..., :4])
    first, last = corners[:, 0, :2, None], corners[:, 0, 2:, None]
    centres = (torch.arange(views.shape[1], device=views.device) + 0.5) / views.shape[1]
    outside = (first - centres).maximum(centres - last) / (last - first).clamp(min=1e-3)
    across, down = (1 - outside / _FADE).clamp(0, 1).unbind(1)

    kinds = rarest[:, 0, 4].long().where(in_view[:, 0], UNLABELLED).tolist()
    channels = [(INSTRUMENT, label) for label in layout.scene.boxes]
    rows = [row for row, kind in enumerate(kinds) if kind >= 0 and channels[kind] in layout.channels]
    cover = (down[:, :, None] * across[:, None])[rows, ..., None]
    pasted = views.clone()
    pasted[rows] = views[rows].lerp(views[donors][rows], cover)

    # The patch may hide what the host had, and bring what else the donor had. Only absence from both is sure.
    present, phase = hosts.channels.clone(), hosts.phase.clone()
    present[rows] = torch.where((present[rows] == 0) & (lesson.targets.channels[rows] == 0), 0, torch.nan)
    present[rows, [layout.channels.index(channels[kinds[row]]) for row in rows]] = 1
    phase[rows] = UNLABELLED
    return pasted, replace(hosts, phase=phase, channels=present)
