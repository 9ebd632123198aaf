import numpy as np

from surgicue.metrics.calibration import calibration


def test_by_hand():
    result = calibration(np.array([1, 0.9, 0.2, 0.2, np.nan]), np.array([True, False, False, False, True]))
    assert result == {
        "error": 0.325,
        "brier": 0.2225,
        "bins": [{"steps": 2, "stated": 0.2, "observed": 0}, {"steps": 2, "stated": 0.95, "observed": 0.5}],
    }


def test_nothing_stated():
    assert calibration(np.array([np.nan]), np.array([True])) is None
