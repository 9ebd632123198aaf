"""From the cases that were found to records in one vocabulary."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from surgicue.datasets.dataset import Dataset
from surgicue.domain.cue import Cue
from surgicue.domain.procedure import Procedure, spelling_key
from surgicue.domain.timeline import Timeline
from surgicue.formats.cholec80 import CHOLEC80_FPS, CHOLEC80_PHASES
from surgicue.formats.cues import cue_rate_hz, read_cues
from surgicue.formats.handover_log import handover_log_of, read_handovers
from surgicue.formats.labels import FrameClock, read_labels
from surgicue.formats.predictions import is_uncorrected
from surgicue.formats.text import located
from surgicue.jobs.report_finding import Found
from surgicue.jobs.score import AssumedClock, clock_of
from surgicue.jobs.score_vocabulary import Named, implied_procedure, respelt
from surgicue.metrics.answers import within
from surgicue.reports.review.amounts import Course
from surgicue.reports.review.record import About, Record, against, phases_of, record_of_cues
from surgicue.reports.review.usual import FEWEST_CASES, rare_phases, usual_order

Read = list[tuple[Found, Record]]


class Reader:
    def __init__(self, procedure: Procedure | None, dataset: Dataset | None, notes: list[str]) -> None:
        self._procedure, self._dataset, self._notes = procedure, dataset, notes
        self._assumed = AssumedClock(CHOLEC80_FPS)
        self._usual_clock = clock_of(dataset, None) if dataset else self._assumed

    @property
    def assumed_a_rate(self) -> bool:
        return bool(self._assumed.rates_used)

    def read(self, found: Found, about: About, judged: bool = True) -> Record:
        """Against the truth, if `judged` and there is one."""
        said: Sequence[Cue] | Timeline
        if found.has_cues:
            said = self._cues(found.files[0])
            with located(found.where):
                record = record_of_cues(about, said, self._rate_hz(said))
            if self._procedure:
                record = spelt(found, record, self._procedure)
            if (log := handover_log_of(found.files[0])).exists():
                record = replace(record, trips=tuple(read_handovers(log)))
        else:
            said = found.case.timeline if found.case and not found.files else self._labels(found, found.files)
            is_a_models = any(map(is_uncorrected, found.files))
            record = Record(about, said, predicted=is_a_models)
        if not judged or not (truth := self._truth(found)).tracks:
            return record
        procedure = self._procedure
        if procedure is None:
            named = [Named.of(" and ".join(map(str, found.truth)), truth)], [Named.of(found.where, said)]
            procedure, notes = implied_procedure(*named, relaxed=False)
            self._notes += [f"{found.where}: {note}" for note in notes]
            procedure = replace(procedure, rate_hz=1.0 if isinstance(said, Timeline) else self._rate_hz(said))
        with located(found.where):
            if isinstance(said, Timeline):
                said = respelt(said, procedure)
            elif self._procedure is None:
                said = [within(procedure, cue) for cue in said]
            return against(record, respelt(truth, procedure), said, procedure)

    def _cues(self, path: Path) -> list[Cue]:
        cues = read_cues(path)
        return [within(self._procedure, cue) for cue in cues] if self._procedure else cues

    def _rate_hz(self, cues: Sequence[Cue]) -> float:
        # A model may run at another rate than the dataset's, and its cues last a step of its own.
        return self._procedure.rate_hz if self._procedure and len(cues) < 2 else cue_rate_hz(cues)

    def _truth(self, found: Found) -> Timeline:
        if found.truth:
            return self._labels(found, found.truth)
        # What a person has saved in ELAN is labels, and no prediction.
        is_prediction = found.files and not any(
            _is_elan(path) and not is_uncorrected(path) for path in found.files
        )
        return found.case.timeline if found.case and is_prediction else Timeline()

    def _labels(self, found: Found, paths: Sequence[Path]) -> Timeline:
        clock: FrameClock | None = (found.case and found.case.clock) or self._usual_clock
        files = [self._dataset.label_file(path) if self._dataset else path for path in paths]
        return read_labels(files, self._procedure, clock, self._notes)


def _is_elan(path: Path) -> bool:
    return path.suffix.lower() == ".eaf"


def course_of(read: Read, procedure: Procedure | None, optional: Collection[str]) -> Course:
    """Without a procedure, it is what the cases show."""
    timelines = [
        (found.where, each) for found, record in read for each in (record.timeline, record.truth) if each
    ]
    given = procedure is not None
    if procedure is None:
        procedure, _ = implied_procedure([Named.of(*each) for each in timelines], [], relaxed=False)
    best = [spelt(found, record, procedure) for found, record in read]
    courses = [
        record.truth if record.truth and phases_of(record.truth) else record.timeline for record in best
    ]
    rare = rare_phases(courses, procedure.phases)
    if given:
        return Course(procedure, optional, rare=rare)
    keys = set(map(spelling_key, procedure.phases))
    if len(keys) > 1 and keys <= set(map(spelling_key, CHOLEC80_PHASES)):
        return Course(replace(procedure, phases=CHOLEC80_PHASES))
    ordered = len([each for each in courses if phases_of(each)]) >= FEWEST_CASES
    if ordered:
        procedure = replace(procedure, phases=usual_order(courses, procedure.phases))
    return Course(procedure, rare, ordered)


def spelt(found: Found, record: Record, procedure: Procedure) -> Record:
    with located(found.where):
        return spelt_record(record, procedure)


def spelt_record(record: Record, procedure: Procedure) -> Record:
    truth = record.truth and respelt(record.truth, procedure)
    return replace(record, timeline=respelt(record.timeline, procedure), truth=truth)
