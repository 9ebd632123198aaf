"""Perception as it is exported for pixels: with a frame's look, by which the view check knows its footage."""

from torch import Tensor, nn

from surgicue.training.networks.perception import Perception
from surgicue.training.networks.taps import tapped

# Earlier layers see only colour and texture, and fine-tuning teaches later ones to see surgery in anything.
_REDUCTION = 16
_FALLBACK_WIDTH = 96


class WithLook(nn.Module):
    """The look is the mean of the encoder's middle feature map, or some of its vector if it has none."""

    def __init__(self, perception: Perception) -> None:
        super().__init__()
        self.perception = perception

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        """The observation, the look, and the outputs of any scene heads."""
        encoder = self.perception.encoder
        vectors: list[Tensor] = []
        with (
            tapped(encoder.get_submodule("backbone"), [_REDUCTION]) as maps,
            encoder.register_forward_hook(lambda _, __, vector: vectors.append(vector)),
        ):
            observation, scene = self.perception.with_scene(frames)
        look = maps[_REDUCTION].mean((2, 3)) if maps else vectors[0][:, :_FALLBACK_WIDTH]
        return observation, look, *scene.values()
