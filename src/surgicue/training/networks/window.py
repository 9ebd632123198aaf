"""SurgeonAssist-Net and its baselines: the phase from the last few frames, and nothing older."""

import torch
from torch import Tensor, nn

from surgicue.training.networks.core import Core, Outputs, State
from surgicue.training.recipes import Recipe


class WindowCore(Core):
    """Keeps the window's vectors, so each frame is encoded once. The first frame fills the first window."""

    def __init__(self, recipe: Recipe, width: int, phases: int) -> None:
        super().__init__()
        self.window, self.width, hidden = recipe.window, width, recipe.hidden
        self.cell: nn.RNNBase | None = None
        dense: list[nn.Module] = []
        if recipe.cell == "none":
            dense = [
                nn.Linear(width, hidden),
                nn.ReLU(),
                nn.Dropout(recipe.dropout),
                nn.Linear(hidden, hidden),
            ]
        else:
            self.cell = (nn.GRU if recipe.cell == "gru" else nn.LSTM)(width, hidden, batch_first=True)
        self.head = nn.Sequential(*dense, nn.ReLU(), nn.Dropout(recipe.dropout), nn.Linear(hidden, phases))
        for parameter in self.parameters():
            if parameter.ndim == 2:
                nn.init.xavier_normal_(parameter)

    def classify(self, windows: Tensor) -> Tensor:
        """Phase logits for (windows, frames, width), each from a zero state."""
        return self.head((windows if self.cell is None else self.cell(windows)[0])[:, -1])

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        if self.window == 1:
            return {}
        return {
            "earlier": torch.zeros(cases, self.window - 1, self.width),
            "started": torch.zeros(cases, 1, 1),
        }

    def forward(self, observations: Tensor, state: State) -> tuple[Outputs, State]:
        cases, steps = map(int, observations.shape[:2])
        vectors = observations
        if state:
            earlier = state["earlier"] + (1 - state["started"]) * observations[:, :1]
            vectors = torch.cat([earlier, observations], 1)
            state = {"earlier": vectors[:, steps:], "started": state["started"].clamp(min=1)}
        members = torch.arange(steps)[:, None] + torch.arange(self.window)
        windows = vectors[:, members].reshape(cases * steps, self.window, self.width)
        phases = self.classify(windows).reshape(cases, steps, -1).softmax(-1)
        return {"phases": phases, "phase": phases.argmax(-1)}, state
