"""Finding what a dataset holds, and all that is wrong with it."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from surgicue.datasets.annotations.survey import AnnotationSurvey, survey_annotations
from surgicue.datasets.checks import case_faults
from surgicue.datasets.dataset import SPLITS, Case
from surgicue.datasets.dataset_file import read_dataset
from surgicue.datasets.doubts import case_doubts, dataset_doubts, label_doubts, procedure_doubts
from surgicue.datasets.summary import CaseSummary, SplitSummary, summarise_case, summarise_split
from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.domain.progress import QUIET, Progress
from surgicue.formats.atomic import check_page
from surgicue.formats.text import gathered
from surgicue.jobs.check_sheet import write_sheet


@dataclass(frozen=True)
class CheckReport:
    errors: Sequence[str]
    warnings: Sequence[str] = ()
    procedure: Procedure | None = None
    splits: Mapping[str, SplitSummary] = field(default_factory=dict)
    cases: Sequence[CaseSummary] = ()
    """Those that could be read."""
    annotations: AnnotationSurvey | None = None
    """If any case has boxes or masks."""


def check_dataset(
    path: Path,
    *,
    decode: bool = False,
    sheet: Path | None = None,
    sheet_cases: Sequence[str] = (),
    progress: Progress = QUIET,
) -> CheckReport:
    """With `decode`, every picture that training would use is read, and every mask.

    `sheet` is where to write a contact sheet of the `sheet_cases`, or of all.
    """
    if sheet is not None:
        check_page(sheet, "a contact sheet")
    elif sheet_cases:
        raise SurgicueError("--case chooses cases for a contact sheet; add --sheet FILE.html.")
    try:
        dataset, errors = read_dataset(path)
    except SurgicueError as error:
        return CheckReport([str(error)])
    if dataset is None:
        return CheckReport(errors)
    is_whole = not errors
    procedure = dataset.procedure
    cases = []
    with progress.task("Checking cases") as advance:
        for done, case in enumerate(dataset.cases, 1):
            errors += list(case_faults(case, procedure)) or _reading_faults(case, procedure, decode)
            cases.append(summarise_case(case, procedure))
            advance(done / len(dataset.cases))
    stills = {case.id for case in dataset.cases if case.is_annotated and not case.label_paths}
    warnings = [doubt for each in cases if each.id not in stills for doubt in case_doubts(each)]
    warnings += gathered(note for case in dataset.cases for note in (*case.notes, *label_doubts(case)))
    warnings += procedure_doubts(procedure)
    # What seems to be lacking may be in a case that could not be read.
    if is_whole:
        warnings += dataset_doubts(cases, procedure)
    survey = None
    if dataset.has_annotations:
        survey = survey_annotations(dataset, errors, warnings, decode=decode, progress=progress)
    if sheet is not None:
        try:
            write_sheet(dataset, sheet, sheet_cases, progress)
            progress.note(f"Wrote {sheet}. It holds frames of the recordings.")
        except SurgicueError as error:
            errors.append(str(error))
    by_split = {split: [each for each in cases if each.split == split] for split in SPLITS}
    splits = {split: summarise_split(own) for split, own in by_split.items() if own}
    return CheckReport(errors, warnings, procedure, splits, cases, survey)


def _reading_faults(case: Case, procedure: Procedure, decode: bool) -> Iterator[str]:
    if case.source is None:
        return
    limit = None if decode or case.source.kind == "features" else 1
    try:
        deque(islice(case.source.frames(procedure.rate_hz), limit), maxlen=0)
    except SurgicueError as error:
        yield f"Case {case.id!r}: {error}"
