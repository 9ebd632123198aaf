"""Where things lie on the phantom, for the hands and the picture to agree on."""

import cmath
import math
from dataclasses import dataclass

from surgicue.simulator.chance import random_for


@dataclass(frozen=True)
class Site:
    """An elliptical margin round a tumour at the origin, and a pad for the specimen."""

    half_length: float
    half_width: float
    turn: complex
    pad: complex

    @classmethod
    def from_seed(cls, seed: int) -> "Site":
        uniform = random_for(seed, "site").uniform
        turn = cmath.rect(1, uniform(-0.35, 0.35))
        return cls(uniform(0.17, 0.2), uniform(0.1, 0.12), turn, complex(uniform(-0.05, 0.05), 0.35))

    def margin(self, share: float) -> complex:
        """The point reached after a share of one lap, clockwise from the left end."""
        angle = 2 * math.pi * share
        return -complex(self.half_length * math.cos(angle), self.half_width * math.sin(angle)) * self.turn
