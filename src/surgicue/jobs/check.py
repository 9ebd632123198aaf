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
from surgicue.datasets.doubts import case_doubts, dataset_doubts
from surgicue.datasets.summary import CaseSummary, SplitSummary, summarise_case, summarise_split
from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.domain.progress import QUIET, Progress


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


def check_dataset(path: Path, *, decode: bool = False, progress: Progress = QUIET) -> CheckReport:
    """With `decode`, every picture that training would use is read, and every mask."""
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
    # What seems to be lacking may be in a case that could not be read.
    if is_whole:
        warnings += dataset_doubts(cases, procedure)
    survey = None
    if dataset.has_annotations:
        survey = survey_annotations(dataset, errors, warnings, decode=decode, progress=progress)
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
