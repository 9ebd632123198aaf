"""The feature maps within a timm encoder."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from torch import Tensor, nn


@contextmanager
def tapped(backbone: nn.Module, reductions: Sequence[int]) -> Iterator[dict[int, Tensor]]:
    """A forward pass fills this with the last map at each of these fractions of the picture."""
    maps: dict[int, Tensor] = {}

    def take(reduction: int, _: nn.Module, __: object, output: Tensor) -> None:
        if output.ndim == 4 and int(output.shape[2]) == int(output.shape[3]):
            maps[reduction] = output

    stages = {each["reduction"]: each["module"] for each in getattr(backbone, "feature_info", ())}
    with ExitStack() as hooks:
        for reduction in stages.keys() & set(reductions):
            stage = backbone.get_submodule(stages[reduction])
            hooks.enter_context(stage.register_forward_hook(partial(take, reduction)))
        yield maps
