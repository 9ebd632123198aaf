"""A learned model of phase order and duration."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

STAGES = 4
"""A phase is a chain of this many stages, which gives its duration a peak, unlike a plain Markov state."""

# Counts given to moves that no case showed: any phase can follow any other, from any stage.
_UNSEEN_MOVE, _UNSEEN_IN_DOUBT = 0.05, 0.6
_EARLY_EXIT = 0.05
# The chance that a recording starts at any moment of the operation.
_LATE_START = 0.1


def _chain(flat: Tensor) -> Tensor:
    return flat.reshape(*map(int, flat.shape[:-1]), -1, STAGES)


class PhaseFilter(nn.Module):
    """A forward filter over (phase, stage), and a choice that changes only for a clear leader.

    Tensors are (cases, steps, filters, phases): several filters with their own evidence run side by side.
    """

    moves: Tensor
    opening: Tensor

    def __init__(self, phases: int) -> None:
        super().__init__()
        self.phases = phases
        self.register_buffer("moves", torch.eye(phases * STAGES))
        self.register_buffer("opening", torch.ones(phases * STAGES) / (phases * STAGES))

    def measure(self, cases: Sequence[Tensor], doubt: float = 0.0) -> None:
        """Count order and duration from each case's phase at each step."""
        follows = torch.full((self.phases, self.phases), _UNSEEN_MOVE + doubt * _UNSEEN_IN_DOUBT)
        opens = torch.full((self.phases,), _UNSEEN_MOVE)
        steps, visits = torch.zeros(self.phases), torch.zeros(self.phases)
        for case in cases:
            order, lengths = case[case >= 0].unique_consecutive(return_counts=True)
            opens[order[:1]] += 1
            follows.index_put_((order[:-1], order[1:]), torch.ones(1), accumulate=True)
            steps.index_add_(0, order, lengths.float())
            visits.index_add_(0, order, torch.ones(len(order)))
        usual = torch.where(visits > 0, steps / visits, steps.sum() / visits.sum().clamp(min=1))
        onward = (STAGES / usual).clamp(max=0.9)
        follows = nn.functional.normalize(follows.fill_diagonal_(0), p=1)

        moves = torch.zeros(self.phases, STAGES, self.phases, STAGES)
        each = torch.arange(self.phases)
        for stage in range(STAGES):
            exits = 1.0 if stage == STAGES - 1 else _EARLY_EXIT
            moves[:, stage, :, 0] += (onward * exits)[:, None] * follows
            moves[each, stage, each, stage] += 1 - onward
            moves[each, stage, each, min(stage + 1, STAGES - 1)] += onward * (1 - exits)
        self.moves.copy_(nn.functional.normalize(moves.reshape(self.moves.shape), p=1))
        opening = _chain(self.opening)
        opening.copy_(_LATE_START * nn.functional.normalize(steps, p=1, dim=0)[:, None] / STAGES)
        opening[:, 0] += (1 - _LATE_START) * opens / opens.sum()

    def believe(self, log_evidence: Tensor, ahead: Tensor) -> tuple[Tensor, Tensor]:
        """`ahead` is the expected (phase, stage) of the coming step, or zeros before the first."""
        expected = ahead + self.opening * (ahead.sum(-1, keepdim=True) < 0.5)
        beliefs = []
        for step in log_evidence.softmax(-1)[..., None].unbind(1):
            # The floor keeps a long-forgotten phase within reach, and the numbers clear of denormals.
            joint = _chain(expected + 1e-12) * step
            joint = joint / joint.sum((-2, -1), keepdim=True)
            beliefs.append(joint)
            expected = joint.flatten(-2) @ self.moves
        return torch.stack(beliefs, 1).sum(-1), expected

    def choose(self, belief: Tensor, chosen: Tensor, margin: Tensor) -> tuple[Tensor, Tensor]:
        """Another phase displaces the chosen one when it leads by `margin`."""
        one_hot = torch.eye(self.phases)
        phases = []
        for step in belief.unbind(1):
            phases.append((step + margin * chosen).argmax(-1))
            chosen = one_hot[phases[-1]]
        return torch.stack(phases, 1), chosen
