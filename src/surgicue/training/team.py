"""Several processes that share each batch, and take the same steps as one process would.

Each encodes its own part. The encoder's outputs are then joined, so every process has the whole batch's loss.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from surgicue.training import launch
from surgicue.training.networks.perception import Perception

# The others wait while the leader fits the temporal model.
_PATIENCE = timedelta(days=2)


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls) -> "Team":
        if launch.process_count() == 1:
            return cls()
        from accelerate import PartialState

        state = PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE)
        return cls(state.process_index, state.num_processes)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def agreed[Value](self, value: Value) -> Value:
        """The leader's value. Clocks differ, so whatever depends on the time goes through here."""
        if self.size == 1:
            return value
        from accelerate.utils import broadcast_object_list

        return broadcast_object_list([value])[0]

    def average_gradients(self, parameters: Iterable[Tensor]) -> None:
        if self.size == 1:
            return
        gradients = [each.grad for each in parameters if each.grad is not None]
        means = _summed(torch.cat([each.flatten() for each in gradients])) / self.size
        for gradient, mean in zip(gradients, means.split([each.numel() for each in gradients]), strict=True):
            gradient.copy_(mean.view(gradient.shape))

    def part_of(self, count: int) -> "Part":
        """A batch that is too small to go round is taken whole by all."""
        if count < self.size:
            return Part(count, slice(0, count))
        return Part(count, slice(count * self.rank // self.size, count * (self.rank + 1) // self.size))


@dataclass(frozen=True)
class Part:
    """One process's frames of a batch."""

    count: int
    own: slice

    def perceive(
        self, perception: Perception, inputs: Tensor, also: Sequence[int] = ()
    ) -> tuple[Tensor, dict[int, Tensor]]:
        """From its own inputs, `perception.with_maps` of the whole batch."""
        if len(inputs) == self.count:
            return perception.with_maps(inputs, also)
        joining = perception.encoder.register_forward_hook(lambda _, __, vectors: self.joined(vectors))
        with joining, _AsWholeBatch(self):
            observations, maps = perception.with_maps(inputs, also)
        return observations, {reduction: self.joined(each) for reduction, each in maps.items()}

    def joined(self, values: Tensor) -> Tensor:
        """From its own rows, those of the whole batch."""
        if len(values) == self.count:
            return values
        padding = (0, 0) * (values.ndim - 1) + (self.own.start, self.count - self.own.stop)
        return _Sum.apply(functional.pad(values, padding))


class _AsWholeBatch(TorchFunctionMode):
    """Batch norm and stochastic depth are the only layers that notice how a batch is cut."""

    def __init__(self, part: Part) -> None:
        self._part = part

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is functional.batch_norm and kwargs["training"]:
            return _shared_batch_norm(*args, **kwargs)
        if func is Tensor.bernoulli_:
            own, *others = args
            whole = func(own.new_empty(self._part.count, *own.shape[1:]), *others, **kwargs)
            return own.copy_(whole[self._part.own])
        return func(*args, **kwargs)


def _shared_batch_norm(
    maps: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    *,
    weight: Tensor,
    bias: Tensor,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    """PyTorch's own SyncBatchNorm runs only on GPUs."""
    var, mean = (
        each.double() for each in torch.var_mean(maps.float(), [0, *range(2, maps.ndim)], correction=0)
    )
    own = maps.numel() / len(mean) * torch.stack([torch.ones_like(mean), mean, var + mean.square()])
    count, total, squares = _Sum.apply(own)
    mean = total / count
    var = squares / count - mean.square()
    with torch.no_grad():
        running_mean.lerp_(mean.float(), momentum)
        running_var.lerp_((var * count / (count - 1)).float(), momentum)
    shape = (-1, *(1,) * (maps.ndim - 2))
    scale = weight * (var + eps).rsqrt().float()
    return torch.addcmul(bias.view(shape), maps - mean.float().view(shape), scale.view(shape)).to(maps.dtype)


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        return _summed(values)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return _summed(gradients[0])


def _summed(values: Tensor) -> Tensor:
    """Over all processes."""
    from accelerate.utils import reduce

    return reduce(values.contiguous(), "sum")
