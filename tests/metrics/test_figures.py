import numpy as np
from pytest import approx

from surgicue.metrics.figures import mean_over_cases, with_intervals


def mean_with_interval(values):
    return with_intervals(lambda draws: {"mean": mean_over_cases(draws, np.array(values))}, len(values))


def test_the_interval_of_a_mean_is_about_two_standard_errors_wide_each_way():
    result = mean_with_interval([0.0, 1.0] * 50)
    assert result["mean"] == 0.5
    assert result["intervals"]["mean"] == approx([0.4, 0.6], abs=0.015)
    assert result == mean_with_interval([0.0, 1.0] * 50)


def test_one_defined_case_gives_no_interval():
    assert mean_with_interval([3.0, np.nan]) == {"mean": 3, "intervals": {}}
    assert mean_with_interval([np.nan]) == {"mean": None, "intervals": {}}
