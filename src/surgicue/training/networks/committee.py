"""Several small networks that are trained side by side and averaged."""

import torch
from torch import Tensor, nn

MEMBERS = 5


class Committee(nn.Module):
    """Each member is blind to one fold of the cases, so every case has an honest prediction to tune on."""

    mean: Tensor
    scale: Tensor

    def __init__(self, inputs: int, hidden: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.dropout = dropout
        # Every parameter's first axis is the member.
        self.first = nn.Parameter(torch.randn(MEMBERS, inputs, hidden) / inputs**0.5)
        self.first_bias = nn.Parameter(torch.zeros(MEMBERS, 1, hidden))
        self.second = nn.Parameter(0.1 * torch.randn(MEMBERS, hidden, outputs) / hidden**0.5)
        self.second_bias = nn.Parameter(torch.zeros(MEMBERS, 1, outputs))

    def measure(self, features: Tensor) -> None:
        self.mean.copy_(features.mean(0))
        self.scale.copy_(1 / (features.std(0, correction=0) + 0.2))

    def members(self, features: Tensor) -> Tensor:
        """(rows, inputs) to (members, rows, outputs)."""
        standard = (features - self.mean) * self.scale
        if self.training:
            standard = standard * (torch.rand_like(standard) >= self.dropout) / (1 - self.dropout)
        return (standard @ self.first + self.first_bias).relu() @ self.second + self.second_bias

    def forward(self, features: Tensor) -> Tensor:
        """The members' mean, for (cases, steps, inputs).

        It is written as one wide network, whose weights ONNX Runtime works out once, at loading.
        """
        cases, steps, width = map(int, features.shape)
        first = (self.first * self.scale[:, None]).permute(1, 0, 2).reshape(width, -1)
        first_bias = self.first_bias.reshape(1, -1) - self.mean[None] @ first
        hidden = torch.addmm(first_bias, features.reshape(-1, width), first).relu()
        outputs = torch.addmm(self.second_bias.mean(0), hidden, self.second.flatten(0, 1) / MEMBERS)
        return outputs.reshape(cases, steps, -1)
