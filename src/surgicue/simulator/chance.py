"""Seeded randomness."""

import numpy as np

from surgicue.domain.errors import SurgicueError


def check_seed(seed: int) -> None:
    if seed < 0:
        raise SurgicueError(f"The seed is {seed}; give a whole number, zero or more.")


def random_for(seed: int, purpose: str) -> np.random.Generator:
    """A stream for one purpose, so that no part of a case gives away or disturbs another."""
    check_seed(seed)
    return np.random.default_rng([*purpose.encode(), seed])


class Drift:
    """Smooth wandering within [-1, 1] on several axes, as a pure function of time."""

    def __init__(self, random: np.random.Generator, axes: int, periods_s: tuple[float, float]) -> None:
        self._speeds = 2 * np.pi / random.uniform(*periods_s, (axes, 3))
        self._offsets = random.uniform(0, 2 * np.pi, (axes, 3))

    def at(self, time_s: float) -> list[float]:
        return (np.sin(self._speeds * time_s + self._offsets).sum(axis=1) / 3).tolist()
