"""A small encoder learns from a large one, which sees the same views."""

from torch import Tensor, nn
from torch.nn import functional

from surgicue.domain.errors import SurgicueError
from surgicue.training.networks.encoders import PictureEncoder
from surgicue.training.networks.network import Network
from surgicue.training.networks.perception import Perception, map_channels
from surgicue.training.stages.imitation import Answers, Imitation
from surgicue.training.team import Part

DEEPEST = 32
# The teacher is sure of its own training frames, and only a softened score still shows what looks alike.
_TEMPERATURE = 2.0
_MAP_WEIGHT = 8.0


class Distillation:
    """With few frames the scores say little, so the student also learns each cell of the deepest map."""

    def __init__(self, student: Network, teacher: Network) -> None:
        self.teacher = teacher
        self.projection = nn.Conv2d(_deepest_channels(student), _deepest_channels(teacher), 1)
        layout = student.layout
        self._phases = layout.phases
        self._imitation = Imitation(
            teacher.perception,
            range(layout.phases, layout.width),
            bool(layout.scene.boxes),
            bool(layout.scene.regions),
            _TEMPERATURE,
        )

    def loss(self, student: Perception, said: Answers, part: Part, inputs: Tensor) -> Tensor:
        taught = self._imitation.ask(part, inputs, [DEEPEST])
        own_phase, wanted_phase = (scores[:, : self._phases] for scores, _ in (said, taught))
        phase = 0.5 * functional.cross_entropy(own_phase, wanted_phase.softmax(-1))
        # Standardised, or a few loud channels would be all that it learned.
        wanted = functional.batch_norm(taught[1][DEEPEST].float(), None, None, training=True)
        projected = self.projection(said[1][DEEPEST]).float()
        if projected.shape != wanted.shape:  # Encoders round an odd side in their own ways.
            projected = functional.interpolate(projected, wanted.shape[2:], mode="bilinear")
        cells = functional.smooth_l1_loss(projected, wanted)
        return phase + _MAP_WEIGHT * cells + self._imitation.loss(student, said, taught)


def _deepest_channels(network: Network) -> int:
    assert isinstance(network.perception.encoder, PictureEncoder)
    if channels := map_channels(network.perception.encoder).get(DEEPEST):
        return channels
    raise SurgicueError(
        f"Distillation needs a feature map at a 32nd of the picture, which {network.recipe.encoder} lacks; "
        "choose a convolutional encoder and teacher."
    )
