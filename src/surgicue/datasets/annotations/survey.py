"""What the boxes and masks of a whole dataset hold, and what is wrong with them."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from surgicue.datasets.annotations.counts import AnnotationCounts, count_annotations, total
from surgicue.datasets.annotations.frames import read_annotations, with_pictures
from surgicue.datasets.dataset import SPLITS, Dataset
from surgicue.domain.progress import Progress
from surgicue.formats.annotations.files import SheetReader
from surgicue.formats.annotations.findings import Findings


@dataclass(frozen=True)
class AnnotationSurvey:
    cases: Mapping[str, AnnotationCounts]
    splits: Mapping[str, AnnotationCounts]
    notes: Sequence[str]


def survey_annotations(
    dataset: Dataset, errors: list[str], warnings: list[str], *, decode: bool, progress: Progress
) -> AnnotationSurvey:
    """Adds to `errors` and `warnings`. With `decode`, it loads every mask and every annotated picture."""
    annotated = [case for case in dataset.cases if case.is_annotated]
    reader, counts = SheetReader(), {}
    with progress.task("Checking boxes and masks") as advance:
        for done, case in enumerate(annotated, 1):
            found, faults = read_annotations(case, dataset.procedure, reader), Findings()
            counts[case.id] = count_annotations(found.frames, dataset.procedure, faults, every_mask=decode)
            if decode:
                with faults.catching("damaged pictures"):
                    deque(with_pictures(case, found.frames), maxlen=0)
            told = [*found.faults, *(f"Case {case.id!r}: {each}" for each in faults.messages())]
            # A damaged recording has been reported already.
            errors += [each for each in told if each not in errors]
            warnings += found.doubts
            advance(done / len(annotated))
    by_split = {split: [counts[case.id] for case in annotated if case.split == split] for split in SPLITS}
    splits = {split: total(own) for split, own in by_split.items() if own}
    return AnnotationSurvey(counts, splits, list(_notes(total(list(splits.values())))))


def _notes(counts: AnnotationCounts) -> Iterator[str]:
    if counts.masks_loaded < counts.masks:
        yield (
            f"The pixel values of {counts.masks_loaded} of the {counts.masks} masks were checked and "
            "counted; --decode does them all."
        )
