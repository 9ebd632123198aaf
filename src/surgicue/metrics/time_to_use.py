"""The error, in minutes, of the time until each instrument is next in view."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surgicue.metrics.alignment import AlignedCase
from surgicue.metrics.baselines import Baselines
from surgicue.metrics.figures import (
    Floats,
    Json,
    Section,
    each_case,
    each_label,
    mean_of_defined,
    overall,
    ratio,
    with_intervals,
)
from surgicue.metrics.labels import HORIZONS_MIN


def score_time_to_use(
    cases: Sequence[AlignedCase], baselines: Baselines, averaged_over: Sequence[str]
) -> Section | None:
    if all(case.answers.seconds_until is None for case in cases):
        return None
    if not any((case.labels.seconds_until[case.scored] > 0).any() for case in cases):
        return None
    instruments = cases[0].labels.procedure.instruments
    columns = [instruments.index(name) for name in averaged_over]
    predictions = [_predicted_s(case) for case in cases]
    medians = baselines.seconds_until()

    scores: Json = {}
    for horizon_min in HORIZONS_MIN:
        errors = _Errors.of(cases, predictions, 60 * horizon_min, columns)
        section = with_intervals(errors.means, len(cases))
        if medians is not None:
            by_median = _Errors.of(cases, medians, 60 * horizon_min, columns)
            section["baseline"] = {"name": "median of the phase", **overall(by_median.means, len(cases))}
        section["averaged_over"] = list(averaged_over)
        section["per_instrument"] = each_label(errors.per_instrument, len(cases), instruments)
        scores[str(horizon_min)] = section
    return Section(scores, {f"wMAE_{HORIZONS_MIN[-1]}": each_case(errors.means, len(cases))["wMAE"]})


def _predicted_s(case: AlignedCase) -> Floats:
    """No answer is read as "not within the horizon"."""
    if (given := case.answers.seconds_until) is None:
        return np.full(case.labels.seconds_until.shape, np.inf)
    return np.where(np.isnan(given), np.inf, given)


@dataclass(frozen=True)
class _Errors:
    """Sums over the steps inside the horizon, at it, and in its first tenth: (3, cases, instruments)."""

    error_s: Floats
    steps: Floats
    columns: list[int]
    """The instruments of the mean."""

    @classmethod
    def of(
        cls, cases: Sequence[AlignedCase], predictions: Sequence[Floats], horizon_s: float, columns: list[int]
    ) -> "_Errors":
        error_s, steps = np.zeros((2, 3, len(cases), predictions[0].shape[1]))
        for row, (case, prediction) in enumerate(zip(cases, predictions, strict=True)):
            true = np.minimum(case.labels.seconds_until, horizon_s)
            error = np.abs(np.clip(prediction, 0, horizon_s) - true)
            waiting = (true > 0) & case.scored[:, None]
            for kind, chosen in enumerate((true < horizon_s, true == horizon_s, true < horizon_s / 10)):
                error_s[kind, row] = np.where(waiting & chosen, error, 0).sum(axis=0)
                steps[kind, row] = (waiting & chosen).sum(axis=0)
        return cls(error_s, steps, columns)

    def per_instrument(self, draws: Floats) -> dict[str, Floats]:
        inside, outside, imminent = ratio(draws @ self.error_s, draws @ self.steps) / 60
        return {"inMAE": inside, "outMAE": outside, "eMAE": imminent, "wMAE": (inside + outside) / 2}

    def means(self, draws: Floats) -> dict[str, Floats]:
        return {
            name: mean_of_defined(each[:, self.columns]) for name, each in self.per_instrument(draws).items()
        }
