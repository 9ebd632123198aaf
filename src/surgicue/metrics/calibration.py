"""Whether stated chances come true as often as they say."""

import numpy as np

from surgicue.metrics.figures import Floats, Json, Mask, number

_BINS = 10


def calibration(chances: Floats, happened: Mask) -> Json | None:
    """Expected calibration error, Brier score and the bins, all from 0 to 1. A NaN is no statement."""
    stated = ~np.isnan(chances)
    if not stated.any():
        return None
    chances, happened = chances[stated], happened[stated]
    bins = np.clip(chances * _BINS, 0, _BINS - 1).astype(np.int64)
    steps, expected, observed = (np.bincount(bins, weights) for weights in (None, chances, happened))
    return {
        "error": number(np.abs(expected - observed).sum() / len(chances)),
        "brier": number(np.square(chances - happened).mean()),
        "bins": [
            {"steps": int(count), "stated": number(said / count), "observed": number(seen / count)}
            for count, said, seen in zip(steps, expected, observed, strict=True)
            if count
        ],
    }
