"""Perception as it is exported for pixels: with a frame's look, by which the view check knows its footage."""

from torch import Tensor, nn

from surgicue.training.networks.perception import Perception

# Earlier layers see only colour and texture, and fine-tuning teaches later ones to see surgery in anything.
_REDUCTION = 16
_FALLBACK_WIDTH = 96


class WithLook(nn.Module):
    """The look is the mean of the encoder's middle feature map, or some of its vector if it has none."""

    def __init__(self, perception: Perception) -> None:
        super().__init__()
        self.perception = perception

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        encoder = self.perception.encoder
        looks: list[Tensor] = []

        def take(_: nn.Module, __: object, output: Tensor) -> None:
            if output.ndim == 4 and int(output.shape[2]) == int(output.shape[3]):
                looks.append(output.mean((2, 3)))

        stages = getattr(encoder.backbone, "feature_info", ())
        middle = [each["module"] for each in stages if each["reduction"] == _REDUCTION]
        hooks = [
            encoder.get_submodule(f"backbone.{name}").register_forward_hook(take) for name in middle[-1:]
        ]
        hooks.append(encoder.register_forward_hook(lambda _, __, row: looks.append(row[:, :_FALLBACK_WIDTH])))
        try:
            return self.perception(frames), looks[0]
        finally:
            for hook in hooks:
                hook.remove()
