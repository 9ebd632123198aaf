"""The error, in minutes, of the time until the case ends."""

from collections.abc import Sequence

import numpy as np

from surgicue.metrics.alignment import AlignedCase
from surgicue.metrics.baselines import Baselines
from surgicue.metrics.figures import (
    Figures,
    Floats,
    Section,
    each_case,
    mean_of_defined,
    mean_over_cases,
    overall,
    with_intervals,
)


def score_time_left(cases: Sequence[AlignedCase], baselines: Baselines) -> Section | None:
    if all(case.answers.remaining_s is None for case in cases):
        return None
    errors = _errors(cases, [case.answers.remaining_s for case in cases])
    scores = with_intervals(errors, len(cases))
    if scores["MAE"] is None:
        return None
    if (medians := baselines.seconds_left()) is not None:
        scores["baseline"] = {"name": "median length", **overall(_errors(cases, medians), len(cases))}
    return Section(scores, {"time_left_MAE": each_case(errors, len(cases))["MAE"]})


def _errors(cases: Sequence[AlignedCase], predictions: Sequence[Floats | None]) -> Figures:
    """No answer is read as "no time left"."""
    errors_s = [
        np.abs(case.labels.seconds_left - (0 if given is None else np.nan_to_num(given)))[case.scored]
        for case, given in zip(cases, predictions, strict=True)
    ]
    minutes = np.array([mean_of_defined(each) for each in errors_s]) / 60
    return lambda draws: {"MAE": mean_over_cases(draws, minutes)}
