"""What every temporal core offers."""

from collections.abc import Mapping

from torch import Tensor, nn

State = Mapping[str, Tensor]
Outputs = dict[str, Tensor]


class Core(nn.Module):
    """Maps (observations, state) to (outputs, state), where observations are (cases, steps, width).

    Training passes whole cases and the exported graph one step. The outputs are `phases`, `phase`, and those
    it has of `instruments`, `actions`, `next`, `due`, `fetch_score`, `seconds_until` and `remaining_s`.
    """

    lanes = 1

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        """All zeros. A state that grows has an axis of length 0."""
        raise NotImplementedError

    def forward(self, observations: Tensor, state: State) -> tuple[Outputs, State]:
        raise NotImplementedError
