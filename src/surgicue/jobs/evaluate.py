"""Score a model on a dataset's test cases, through the tracker that is deployed."""

from collections.abc import Sequence

from surgicue.datasets.checks import require_sound
from surgicue.datasets.dataset import Case, Dataset
from surgicue.datasets.identity import case_marks
from surgicue.domain.errors import SurgicueError
from surgicue.domain.progress import QUIET, Progress
from surgicue.metrics.figures import Json
from surgicue.metrics.summary import ScoredCase, score_cases
from surgicue.runtime.model import Model


def evaluate(
    model: Model,
    dataset: Dataset,
    *,
    relaxed: bool = False,
    pooled: bool = False,
    timed_instruments: Sequence[str] | None = None,
    fetch_threshold: float | None = None,
    progress: Progress = QUIET,
) -> Json:
    scored = follow_test_cases(model, dataset, fetch_threshold, progress)
    reference = [case.timeline for case in dataset.cases if case.split != "test"]
    return score_cases(
        scored,
        dataset.procedure,
        relaxed=relaxed,
        pooled=pooled,
        reference=reference,
        timed_instruments=timed_instruments,
    )


def follow_test_cases(
    model: Model, dataset: Dataset, fetch_threshold: float | None = None, progress: Progress = QUIET
) -> list[ScoredCase]:
    cases = dataset.split("test")
    _check_fair(model, dataset, cases)
    scored = []
    with progress.task("Following the test cases") as advance:
        for case in cases:
            assert case.source
            cues = list(model.follow(case.source, fetch_threshold=fetch_threshold))
            scored.append(ScoredCase(case.id, case.timeline, cues, frames_missing=True))
            advance(len(scored) / len(cases))
    return scored


def _check_fair(model: Model, dataset: Dataset, cases: Sequence[Case]) -> None:
    if not cases:
        raise SurgicueError(
            f'{dataset.path} has no test case; give some cases split = "test", or use crossval.'
        )
    ours, theirs = model.procedure, dataset.procedure
    if ours.rate_hz != theirs.rate_hz:
        raise SurgicueError(
            f"{dataset.path} has rate_hz = {theirs.rate_hz:g}; set the model's, {ours.rate_hz:g}."
        )
    for kind in ("phases", "instruments", "actions"):
        listed = getattr(theirs, kind)
        if listed and (unknown := [name for name in getattr(ours, kind) if name not in listed]):
            raise SurgicueError(
                f"{dataset.path} does not list {unknown[0]!r}, one of the model's {kind}; add it."
            )
    trained_on = set(model.manifest.training_marks)
    for case in cases:
        if case_marks(case) & trained_on:
            raise SurgicueError(
                f"{dataset.path}: the model was trained or validated on test case {case.id!r}, so its score "
                "would mean nothing. Take it out of the test split, or train without it."
            )
        if case.source is None or not case.timeline.tracks:
            lacks = "video, frames or features" if case.source is None else "labels"
            raise SurgicueError(
                f"{dataset.path}: test case {case.id!r} has no {lacks}, so it cannot be scored."
            )
    require_sound(cases, theirs)
