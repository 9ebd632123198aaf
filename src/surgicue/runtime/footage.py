"""What a model's footage looks like, so that a frame of anything else can be told from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Looks = NDArray[np.floating]
"""(frames, width): the perception graph's `look` of each frame."""

# More channels add little, and the model file would grow with their square.
_MOST_CHANNELS = 96
_FOLDS = 8
# Recordings stray outside the body. This share of frames, the strangest, does not shape what is usual.
_STRAYS = 0.04
# The limit is a multiple of a distance that most frames are within, since strays own the highest quantiles.
_MOST, _LEEWAY = 0.9, 1.4
ENOUGH_RECORDINGS = 10
"""Fewer show too little of how recordings differ, and then altered frames stand in for others."""
# The weight of altered frames with no recording at all.
_VARIETY = 4.0
# A Gaussian's own frames lie at about the root of its width. With few recordings the limit is this much more.
_BEYOND_USUAL = 2.5


@dataclass(frozen=True)
class Footage:
    """A Gaussian over looks. A frame is like this footage if its Mahalanobis distance is within `limit`."""

    mean: tuple[float, ...]
    covariance: tuple[float, ...]
    """The lower triangle, row by row."""
    limit: float

    def strangeness(self, looks: Looks) -> NDArray[np.floating]:
        """The distance, as a share of the limit, for (..., width)."""
        mean, whitening = self._arrays
        return np.sqrt(np.square((looks[..., : len(mean)] - mean) @ whitening).sum(-1)) / self.limit

    @property
    def matrix(self) -> NDArray[np.float64]:
        lower = np.zeros((len(self.mean), len(self.mean)))
        lower[np.tril_indices_from(lower)] = self.covariance
        return lower + np.tril(lower, -1).T

    @property
    def whitening(self) -> NDArray[np.float32]:
        return self._arrays[1]

    @cached_property
    def _arrays(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return np.array(self.mean, np.float32), _whitening(self.matrix).astype(np.float32)


def learn_footage(
    recordings: Sequence[Looks], like: Footage | None = None, shifts: Looks | None = None
) -> Footage:
    """The limit comes from how far each recording lies from the others, as a new one will.

    A few minutes show only part of an operation, so `like` lends the variety of whole ones. `shifts` are how
    looks move with another framing, light or white balance, and make up for few recordings.
    """
    parts = [each[:, :_MOST_CHANNELS].astype(np.float64) for each in recordings if len(each)]
    doubt = 0 if shifts is None else max(1 - len(parts) / ENOUGH_RECORDINGS, 0)
    moves = np.zeros_like(parts[0][:1]) if shifts is None else shifts[:, :_MOST_CHANNELS]
    variety = _VARIETY * doubt * moves.T @ moves / len(moves)
    if len(parts) == 1:
        parts = np.array_split(parts[0], min(len(parts[0]), 4))
    folds = [np.concatenate(parts[start::_FOLDS]) for start in range(min(len(parts), _FOLDS))]
    lent = like.matrix if like else None

    def fitted(on: Sequence[Looks]) -> tuple[Looks, Looks]:
        mean, covariance = _gaussian(np.concatenate(on), lent)
        return mean, covariance + variety

    unseen = [
        _distances(fold, *fitted(folds[:at] + folds[at + 1 :] or folds)) for at, fold in enumerate(folds)
    ]
    limit = max(_LEEWAY * np.quantile(np.concatenate(unseen), _MOST), like.limit if like else 1)
    mean, covariance = fitted(folds)
    limit += min(2 * doubt, 1) * (np.sqrt(len(mean)) + _BEYOND_USUAL - limit)
    return Footage(
        _stored(mean), _stored(covariance[np.tril_indices_from(covariance)]), round(float(limit), 2)
    )


def _gaussian(looks: Looks, lent: NDArray[np.float64] | None) -> tuple[Looks, Looks]:
    usual = looks
    for _ in range(3):
        mean, covariance = usual.mean(0), np.atleast_2d(np.cov(usual.T, bias=True))
        if lent is None:
            variances = covariance.diagonal()
            # Few frames span few directions, and a dead channel none.
            doubt = 1e-3 + 0.01 * len(mean) / len(usual)
            covariance = covariance + np.diag(doubt * variances + 1e-5 * variances.mean() + 1e-12)
        else:
            covariance = lent + covariance / 2
        distances = _distances(looks, mean, covariance)
        usual = looks[distances <= np.quantile(distances, 1 - _STRAYS)]
    return mean, covariance


def _distances(looks: Looks, mean: Looks, covariance: Looks) -> NDArray[np.floating]:
    return np.linalg.norm((looks - mean) @ _whitening(covariance), axis=-1)


def _whitening(covariance: Looks) -> Looks:
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _stored(values: Looks) -> tuple[float, ...]:
    return tuple(float(f"{value:.7g}") for value in values)
