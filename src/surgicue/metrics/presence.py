"""Average precision of instruments and of actions, over the frames of all cases together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surgicue.metrics.alignment import AlignedCase
from surgicue.metrics.figures import (
    Floats,
    Ints,
    Mask,
    Section,
    mean_of_defined,
    number,
    ratio,
    with_intervals,
)

# Resampling visits every threshold a thousand times, so it uses this many at most.
_RESAMPLED_THRESHOLDS = 200


def average_precision(present: Mask, scores: Floats) -> float:
    """From 0 to 1, or NaN if nothing is present. Frames of equal score are passed all at once."""
    if not present.any():
        return np.nan
    positives = np.sort(scores[present])
    found = len(positives) - positives.searchsorted(positives)
    flagged = len(scores) - np.sort(scores).searchsorted(positives)
    return float((found / flagged).mean())


def score_presence(cases: Sequence[AlignedCase], track: str) -> Section | None:
    if not any(track in case.answers.presence for case in cases):
        return None
    frames = [_frames(case, track) for case in cases]
    present, scores = (np.concatenate(each) for each in zip(*frames, strict=True))
    if not present.any():
        return None
    case_of_frame = np.repeat(np.arange(len(cases)), [len(each) for each, _ in frames])
    exact = _each_label(present, scores)
    curves = [
        _Curve.of(present[:, column], scores[:, column], case_of_frame, len(cases), exact[column])
        for column in np.flatnonzero(present.any(axis=0))
    ]

    def headlines(draws: Floats) -> dict[str, Floats]:
        return {"mAP": 100 * mean_of_defined(np.stack([curve.resampled(draws) for curve in curves], axis=-1))}

    prevalence = present.mean(axis=0)
    labels = cases[0].labels.procedure.labels(track)
    return Section(
        {
            **with_intervals(headlines, len(cases)),
            "baseline": {"name": "prevalence", "mAP": number(100 * prevalence[prevalence > 0].mean())},
            "frames": len(present),
            "AP": {label: number(100 * value) for label, value in zip(labels, exact, strict=True)},
        },
        {f"{track}_mAP": [number(100 * float(mean_of_defined(_each_label(*each)))) for each in frames]},
    )


def _frames(case: AlignedCase, track: str) -> tuple[Mask, Floats]:
    """What is present and its score, (frames, labels). No answer is a score of 0."""
    steps = case.scored & ~case.answers.held & case.labels.covers(track)
    present = case.labels.presence(track)[steps] == 1
    scores = case.answers.presence.get(track)
    return present, np.zeros(present.shape) if scores is None else np.nan_to_num(scores[steps])


def _each_label(present: Mask, scores: Floats) -> Floats:
    return np.array([average_precision(*column) for column in zip(present.T, scores.T, strict=True)])


@dataclass(frozen=True)
class _Curve:
    """One label's frames in each band of scores, (cases, bands), with the highest band first."""

    found: Ints
    flagged: Ints
    exact: float

    @classmethod
    def of(cls, present: Mask, scores: Floats, case_of_frame: Ints, cases: int, exact: float) -> "_Curve":
        positives = np.sort(scores[present])
        picks = np.linspace(0, len(positives), _RESAMPLED_THRESHOLDS, endpoint=False).astype(np.int64)
        thresholds = np.unique(positives[picks])
        bands = len(thresholds) + 1
        cells = case_of_frame * bands + len(thresholds) - thresholds.searchsorted(scores, side="right")
        found, flagged = (
            np.bincount(each, minlength=cases * bands).reshape(cases, bands)
            for each in (cells[present], cells)
        )
        return cls(found, flagged, exact)

    def resampled(self, draws: Floats) -> Floats:
        """The average precision of each draw, less the small bias that banding brings."""
        bias = self._banded(np.ones((1, len(self.found)))) - self.exact
        return np.clip(self._banded(draws) - bias, 0, 1)

    def _banded(self, draws: Floats) -> Floats:
        found, flagged = draws @ self.found, draws @ self.flagged
        return mean_of_defined(ratio(found.cumsum(axis=1), flagged.cumsum(axis=1)), found)
