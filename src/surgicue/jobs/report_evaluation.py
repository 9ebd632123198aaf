"""A model's scores, and its test cases one by one, as one HTML file."""

from collections.abc import Sequence
from pathlib import Path

from surgicue.datasets.dataset import Dataset
from surgicue.domain.timeline import Timeline
from surgicue.formats.atomic import check_page
from surgicue.jobs.report_files import write_text
from surgicue.jobs.report_names import Namer, Names
from surgicue.jobs.report_reading import spelt_record
from surgicue.metrics.alignment import ScoredCase
from surgicue.metrics.figures import Json
from surgicue.reports.pages.render import Heading, evaluation_page
from surgicue.reports.review.record import About, against, record_of_cues


class EvaluationReport:
    def __init__(self, path: Path, names: Names = "safe") -> None:
        check_page(path, "a report")
        self._path = path
        self.namer = Namer(names)

    def write(self, scores: Json, cases: Sequence[ScoredCase], dataset: Dataset, recipe: str) -> None:
        procedure, by_id, records = dataset.procedure, {case.id: case for case in dataset.cases}, {}
        for case in cases:
            assert not isinstance(case.cues, Timeline)
            about = About(self.namer.about(case.id, by_id[case.id], case.id).name)
            record = record_of_cues(about, case.cues, procedure.rate_hz)
            records[case.id] = spelt_record(against(record, case.truth, case.cues, procedure), procedure)
        write_text(self._path, evaluation_page(scores, records, procedure, Heading(), recipe))
