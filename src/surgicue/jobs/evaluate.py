"""Score a model on a dataset's test cases, through the tracker that is deployed."""

from collections.abc import Collection, Sequence

from surgicue.datasets.checks import require_sound
from surgicue.datasets.dataset import Dataset
from surgicue.datasets.identity import case_marks
from surgicue.domain.errors import SurgicueError
from surgicue.domain.progress import QUIET, Progress
from surgicue.domain.scene import SceneClasses
from surgicue.domain.timeline import ACTION, INSTRUMENT, PHASE, station_track
from surgicue.formats.cue_lines import with_written_chances
from surgicue.jobs.evaluate_scene import scene_is_scored, tally_scenes
from surgicue.jobs.report_evaluation import EvaluationReport
from surgicue.jobs.robot_scores import score_robot
from surgicue.metrics.answers import within
from surgicue.metrics.figures import Json
from surgicue.metrics.scene import SceneTally
from surgicue.metrics.summary import ScoredCase, resolve_timed, score_cases
from surgicue.runtime.manifest import Manifest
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
    report: EvaluationReport | None = None,
) -> Json:
    _check_vocabulary(model.manifest, dataset)
    resolve_timed(dataset.procedure, timed_instruments)
    check_unseen(dataset, model.manifest.training_marks)
    _check_test_cases(dataset, model.manifest.scene)
    tally = SceneTally(dataset.procedure)
    tally_scenes(model.scene, model.manifest.scene, dataset.split("test"), tally, progress)
    scores: Json = {}
    if scored := follow_test_cases(model, dataset, fetch_threshold, progress):
        scores = score_cases(
            scored,
            dataset.procedure,
            relaxed=relaxed,
            pooled=pooled,
            reference=[case.timeline for case in dataset.cases if case.split != "test"],
            timed_instruments=timed_instruments,
        ) | score_robot(scored, dataset.procedure)
    if not (scores := scores | tally.scores()):
        raise SurgicueError(f"{dataset.path}: no test case has a box or a mask to score; check its files.")
    if report:
        report.write(scores, scored, dataset, str(model.manifest.recipe["name"]))
    return scores


def follow_test_cases(
    model: Model, dataset: Dataset, fetch_threshold: float | None = None, progress: Progress = QUIET
) -> list[ScoredCase]:
    cases = [case for case in dataset.split("test") if case.timeline.tracks]
    scored = []
    with progress.task("Following the test cases") as advance:
        for case in cases:
            assert case.source
            cues = model.follow(case.source, fetch_threshold=fetch_threshold)
            scorable = [within(dataset.procedure, with_written_chances(cue)) for cue in cues]
            scored.append(ScoredCase(case.id, case.timeline, scorable, frames_missing=True))
            advance(len(scored) / len(cases))
    return scored


def check_unseen(dataset: Dataset, training_marks: Collection[str]) -> None:
    for case in dataset.split("test"):
        if not case_marks(case).isdisjoint(training_marks):
            raise SurgicueError(
                f"{dataset.path}: the model is trained or validated on test case {case.id!r}, so its score "
                "would mean nothing. Take it out of the test split, or train without it."
            )


def _check_test_cases(dataset: Dataset, scene: SceneClasses) -> None:
    if not (cases := dataset.split("test")):
        raise SurgicueError(
            f'{dataset.path} has no test case; give some cases split = "test", or use crossval.'
        )
    for case in cases:
        if case.source is None or not (case.timeline.tracks or case.is_annotated):
            lacks = "video, frames or features" if case.source is None else "labels"
            raise SurgicueError(
                f"{dataset.path}: test case {case.id!r} has no {lacks}, so it cannot be scored."
            )
    if not any(case.timeline.tracks or scene_is_scored(case, scene) for case in cases):
        raise SurgicueError(
            f"{dataset.path}: the test cases have only boxes or masks, which the model does not give."
        )
    require_sound(cases, dataset.procedure)


def _check_vocabulary(manifest: Manifest, dataset: Dataset) -> None:
    """On each subject that both speak of, the dataset must know every name that the model can give."""
    ours, theirs = manifest.procedure, dataset.procedure
    if ours.rate_hz != theirs.rate_hz:
        raise SurgicueError(
            f"{dataset.path} has rate_hz = {theirs.rate_hz:g}; set the model's, {ours.rate_hz:g}."
        )
    observed = {track for track, _ in manifest.observed}
    tracks = [PHASE, *(track for track in (INSTRUMENT, ACTION) if track in observed and theirs.labels(track))]
    tracks += [station_track(station) for station in manifest.stations if station in theirs.stations]
    try:
        for track in tracks:
            for name in ours.labels(track):
                theirs.resolve(track, name)
    except SurgicueError as error:
        raise SurgicueError(f"{dataset.path} lacks a name that the model gives: {error}") from None
