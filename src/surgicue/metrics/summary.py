"""Every score that a set of cases allows, as plain JSON values."""

from collections import Counter
from collections.abc import Sequence

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import ACTION, INSTRUMENT, Timeline
from surgicue.metrics.alignment import AlignedCase, ScoredCase, align
from surgicue.metrics.baselines import Baselines
from surgicue.metrics.figures import Json
from surgicue.metrics.handovers import score_handovers
from surgicue.metrics.labels import Labels
from surgicue.metrics.phases import score_phases
from surgicue.metrics.presence import score_presence
from surgicue.metrics.time_left import score_time_left
from surgicue.metrics.time_to_use import score_time_to_use

__all__ = ["SECTIONS", "ScoredCase", "resolve_timed", "score_cases"]

SECTIONS = ("phase", "instruments", "actions", "handovers", "time_to_use", "time_left")


def score_cases(
    cases: Sequence[ScoredCase],
    procedure: Procedure,
    *,
    relaxed: bool = False,
    pooled: bool = False,
    reference: Sequence[Timeline] = (),
    timed_instruments: Sequence[str] | None = None,
) -> Json:
    """Score predictions against labels. A section is there only when both speak of its subject.

    `relaxed` and `pooled` choose the protocol for phases. Baselines are counted from `reference`, or without
    it from the other cases. Time to use is averaged over `timed_instruments`, or over all instruments.
    """
    _check_ids(cases)
    timed = resolve_timed(procedure, timed_instruments)
    aligned = align(cases, procedure)
    baselines = Baselines(
        [case.labels for case in aligned], [Labels.of(each, procedure) for each in reference]
    )
    results = (
        score_phases(aligned, baselines, relaxed=relaxed, pooled=pooled),
        score_presence(aligned, INSTRUMENT),
        score_presence(aligned, ACTION),
        score_handovers(aligned, baselines),
        score_time_to_use(aligned, baselines, timed),
        score_time_left(aligned, baselines),
    )
    sections = {name: result for name, result in zip(SECTIONS, results, strict=True) if result is not None}
    by_case = {name: values for section in sections.values() for name, values in section.by_case.items()}
    return {
        "protocol": {
            "name": f"{'relaxed' if relaxed else 'strict'}, {'pooled' if pooled else 'per case'}",
            "relaxed": relaxed,
            "pooled": pooled,
            "rate_hz": procedure.rate_hz,
            "reference_cases": len(reference),
        },
        **_step_counts(aligned),
        **{name: section.scores for name, section in sections.items()},
        "cases": {
            case.id: _step_counts([aligned[row]]) | {name: values[row] for name, values in by_case.items()}
            for row, case in enumerate(cases)
        },
    }


def _check_ids(cases: Sequence[ScoredCase]) -> None:
    if not cases:
        raise SurgicueError("There is no case to score; give at least one with labels.")
    case_id, count = Counter(case.id for case in cases).most_common(1)[0]
    if count > 1:
        raise SurgicueError(f"Case {case_id!r} is given {count} times; score each case once.")


def resolve_timed(procedure: Procedure, spellings: Sequence[str] | None) -> list[str]:
    try:
        return list(
            dict.fromkeys(procedure.resolve(INSTRUMENT, each) for each in spellings or procedure.instruments)
        )
    except SurgicueError as error:
        raise SurgicueError(f"The instruments to time: {error}") from None


def _step_counts(cases: Sequence[AlignedCase]) -> Json:
    return {
        "steps": sum(case.scored_steps for case in cases),
        "unanswered_steps": sum(case.unanswered_steps for case in cases),
        "unscored_steps": sum(case.unscored_steps for case in cases),
    }
