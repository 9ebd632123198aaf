"""Figures worked out from per-case sums, so that cases can be resampled without visiting a step again."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Json = dict[str, Any]

Figures = Callable[[Floats], Mapping[str, Floats]]
"""From how often each case is drawn, (draws, cases), to named figures with one row a draw."""

RESAMPLES = 1000
_SEED = 0


@dataclass(frozen=True)
class Section:
    """One metric's part of the scores."""

    scores: Json
    by_case: Mapping[str, Sequence[float | None]]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """NaN where there is nothing to divide by."""
    divisor = np.asarray(bottom, np.float64)
    return np.asarray(top, np.float64) / np.where(divisor == 0, np.nan, divisor)


def mean_of_defined(values: Floats, weights: Floats | Ints | int = 1) -> Floats:
    """The weighted mean along the last axis, skipping NaN."""
    return ratio(np.nansum(values * weights, axis=-1), (~np.isnan(values) * weights).sum(axis=-1))


def mean_over_cases(draws: Floats, values: Floats) -> Floats:
    """For each draw, the mean of `values` (cases, ...) over its cases, skipping NaN."""
    return ratio(draws @ np.nan_to_num(values), draws @ ~np.isnan(values))


def number(value: float | np.floating[Any]) -> float | None:
    """A figure as JSON, in which undefined is null."""
    return round(float(value), 4) if math.isfinite(value) else None


def overall(figures: Figures, cases: int) -> Json:
    return {name: number(values[0]) for name, values in figures(np.ones((1, cases))).items()}


def each_case(figures: Figures, cases: int) -> dict[str, list[float | None]]:
    return {name: [number(value) for value in values] for name, values in figures(np.eye(cases)).items()}


def each_label(figures: Figures, cases: int, labels: Sequence[str]) -> Json:
    """Figures that have a column for each label, as {label: {figure: value}}."""
    columns = figures(np.ones((1, cases)))
    return {
        label: {name: number(values[0, column]) for name, values in columns.items()}
        for column, label in enumerate(labels)
    }


def with_intervals(figures: Figures, cases: int) -> Json:
    """The figures, and under "intervals" the middle 95 % of each when cases are drawn with replacement."""
    draws = np.random.default_rng(_SEED).multinomial(cases, np.full(cases, 1 / cases), RESAMPLES)
    resampled, alone = figures(draws.astype(np.float64)), figures(np.eye(cases))
    intervals = {
        name: [number(edge) for edge in np.nanpercentile(values, (2.5, 97.5))]
        for name, values in resampled.items()
        # One case says nothing about how cases vary.
        if np.isfinite(alone[name]).sum() > 1
    }
    return {**overall(figures, cases), "intervals": intervals}


def confusion(true: Ints, given: Ints, classes: int) -> Ints:
    """Counts with a row for each true class, a column for each given one and a last column for none (−1)."""
    cells = true * (classes + 1) + np.where(given < 0, classes, given)
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)
