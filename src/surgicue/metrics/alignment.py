"""Labels and predictions on the same steps, and which of those steps count."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import Timeline
from surgicue.metrics.answers import Answers, answers_of_cues, answers_of_timeline
from surgicue.metrics.figures import Mask
from surgicue.metrics.labels import Labels


@dataclass(frozen=True)
class ScoredCase:
    id: str
    truth: Timeline
    cues: Sequence[Cue] | Timeline
    """A tracker's cues, or a predicted timeline."""
    frames_missing: bool = False
    """A step without a cue had no frame, so it is counted and not scored. Otherwise it is wrong."""


@dataclass(frozen=True)
class AlignedCase:
    labels: Labels
    answers: Answers
    scored: Mask
    """False at the steps that are excused for having no answer."""
    scored_steps: int
    unanswered_steps: int
    unscored_steps: int


def align(cases: Sequence[ScoredCase], procedure: Procedure) -> list[AlignedCase]:
    labels = [Labels.of(case.truth, procedure) for case in cases]
    answers = [_answers(case, each) for case, each in zip(cases, labels, strict=True)]
    # A track that is predicted for one case is owed for all.
    tracks = {track for each in answers for track in each.answered}
    return [_aligned(*each, tracks) for each in zip(cases, labels, answers, strict=True)]


def _answers(case: ScoredCase, labels: Labels) -> Answers:
    try:
        if isinstance(case.cues, Timeline):
            return answers_of_timeline(case.cues, labels.procedure, labels.times_s)
        return answers_of_cues(case.cues, labels.procedure, labels.times_s)
    except SurgicueError as error:
        raise SurgicueError(f"The cues of case {case.id!r}: {error}") from None


def _aligned(case: ScoredCase, labels: Labels, answers: Answers, tracks: Collection[str]) -> AlignedCase:
    nowhere = np.zeros(len(labels.times_s), np.bool_)
    labelled, missing, silent = nowhere.copy(), nowhere.copy(), ~nowhere
    for track in tracks:
        covered, answered = labels.covers(track), answers.answered.get(track, nowhere)
        labelled |= covered
        missing |= covered & ~answered
        silent &= ~answered

    excused = silent if case.frames_missing else nowhere
    # Label files and videos often end a frame apart, which is nobody's error.
    if missing[-2:].tolist() == [False, True] and not silent[-2]:
        shorter = replace(labels, times_s=labels.times_s[:-1])
        labels, answers = shorter, _answers(case, shorter)
        excused = np.append(excused[:-1], True)
    return AlignedCase(
        labels,
        answers,
        scored=~excused[: len(labels.times_s)],
        scored_steps=int((labelled & ~excused).sum()),
        unanswered_steps=int((missing & ~excused).sum()),
        unscored_steps=int((labelled & excused).sum()),
    )
