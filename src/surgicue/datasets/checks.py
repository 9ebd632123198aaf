"""Faults that would spoil training or scoring."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from surgicue.datasets.dataset import Case
from surgicue.datasets.dataset_file import first_fault
from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import MAX_HOLD_S
from surgicue.domain.procedure import Procedure
from surgicue.formats.frame_clock import MOMENT_S
from surgicue.video.source import FeatureSource, Source


def require_sound(cases: Iterable[Case], procedure: Procedure) -> None:
    """Raise if any case has a fault. It reads through each video without decoding it."""
    if faults := [fault for case in cases for fault in case_faults(case, procedure)]:
        raise first_fault(faults)


def case_faults(case: Case, procedure: Procedure) -> Iterator[str]:
    if (source := case.source) is None:
        return
    if isinstance(source, FeatureSource) and not math.isclose(source.rate_hz, procedure.rate_hz):
        yield (
            f"Case {case.id!r}: {source.paths[0]} has features_hz = {source.rate_hz:g}, but the procedure "
            f"has rate_hz = {procedure.rate_hz:g}; make them equal, by resampling the features if need be."
        )
    try:
        duration_s = source.duration_s()
    except SurgicueError as error:
        yield f"Case {case.id!r}: {error}"
        return
    # A folder may hold only chosen frames, and so end long before its labels.
    if not is_folder(source) and case.timeline.end_s > duration_s + _slack_s(source, procedure):
        yield _outrun(case, source, duration_s)


def is_folder(source: Source) -> bool:
    return source.paths[0].is_dir()


def _slack_s(source: Source, procedure: Procedure) -> float:
    """A thinned video can end up to one of its long frames before the operation does."""
    gaps_s = np.diff(source.frame_times())
    frame_s = min(float(np.median(gaps_s)), MAX_HOLD_S) if len(gaps_s) else 0.0
    return max(MOMENT_S, 1 / procedure.rate_hz) + frame_s


def _outrun(case: Case, source: Source, duration_s: float) -> str:
    labels = ", ".join(map(str, case.label_paths)) or "its labels"
    fps = case.clock.fps if case.clock else None
    rate = f"fps = {fps:g} is the rate at which the labels count" if fps else "the labels need no fps"
    return (
        f"Case {case.id!r}: the labels ({labels}) run to {case.timeline.end_s:g} s, but "
        f"{' + '.join(map(str, source.paths))} ends at {duration_s:g} s, so they outrun it. "
        f"Check that {rate}, that they belong to this recording, and that none of it is missing."
    )
