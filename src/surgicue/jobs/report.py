"""Reviews of cases, as one HTML file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from surgicue.datasets.dataset import Dataset
from surgicue.datasets.dataset_file import load_dataset
from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.nurse import HandoverRecord
from surgicue.domain.procedure import Procedure
from surgicue.domain.progress import QUIET, Progress
from surgicue.domain.timeline import Timeline
from surgicue.formats.atomic import check_page
from surgicue.formats.cholec80 import CHOLEC80_FPS
from surgicue.formats.text import listed
from surgicue.jobs import report_files
from surgicue.jobs.report_finding import Finder, Found, dataset_file, with_truths
from surgicue.jobs.report_names import Namer, Names
from surgicue.jobs.report_peers import reviews_among
from surgicue.jobs.report_reading import Read, Reader, course_of, spelt
from surgicue.reports.pages.render import Heading, case_page, cohort_page
from surgicue.reports.review.amounts import Course
from surgicue.reports.review.case import Review
from surgicue.reports.review.cohort import Trend, trends
from surgicue.reports.review.peers import Peers
from surgicue.reports.review.record import About, Record, against, record_of_cues


@dataclass(frozen=True)
class ReportRequest:
    cases: Sequence[str]
    output: Path
    peers: Sequence[str] = ()
    dataset: Path | None = None
    truth: Sequence[Path] = ()
    procedure: Procedure | None = None
    """For when there is no dataset."""
    tables: Path | None = None
    each: Path | None = None
    """A folder for each case's own report."""
    title: str | None = None
    names: Names = "safe"


@dataclass(frozen=True)
class Written:
    cases: int
    peers: int
    key: Mapping[str, str]
    notes: Sequence[str]


def live_report(
    procedure: Procedure,
    cues: Sequence[Cue],
    name: str,
    handovers: Sequence[HandoverRecord] = (),
    optional_phases: Collection[str] = (),
    truth: Timeline | None = None,
    simulated: bool = False,
) -> str:
    """The whole page for a case that has just been followed. `name` is shown as it is."""
    record = replace(record_of_cues(About(name), cues, procedure.rate_hz), trips=tuple(handovers))
    if truth is not None and cues:
        record = against(record, truth, cues, procedure)
    review = Review(record, Course(procedure, optional_phases), Peers.of([]))
    return case_page(review, Heading(simulated=simulated))


def write_report(request: ReportRequest, progress: Progress = QUIET) -> Written:
    check_page(request.output, "a report")
    if request.tables:
        report_files.check_tables(request.tables)
    path = request.dataset or next(filter(None, map(dataset_file, [*request.cases, *request.peers])), None)
    dataset = load_dataset(path) if path else None
    procedure = dataset.procedure if dataset else request.procedure
    notes: list[str] = []
    namer, reader = Namer(request.names), Reader(procedure, dataset, notes)
    cases, peers = _read(request, Finder(dataset, notes), reader, namer, notes, progress)

    optional = [phase for phase, page in dataset.guide.items() if page.optional] if dataset else []
    everyone = {found.identity: (found, record) for found, record in (*peers, *cases)}
    course = course_of(list(everyone.values()), procedure, optional)
    records = {identity: spelt(*each, course.procedure) for identity, each in everyone.items()}
    cases, peers = ([(found, records[found.identity]) for found, _ in each] for each in (cases, peers))
    everybody, reviews = reviews_among(cases, peers, course)
    told = list(_caveats(cases, peers, course, procedure is None, reader.assumed_a_rate))
    heading = Heading(request.title, notes=told)
    if len(reviews) == 1:
        compared: Peers | None = reviews[0].peers
        page = case_page(reviews[0], heading, _trend(cases[0][0], reviews[0], dataset, namer))
    else:
        compared = None if _identities(peers) == _identities(cases) else everybody
        page = cohort_page(reviews, course, heading, compared)
    if request.tables:
        report_files.write_tables(request.tables, reviews)
    if request.each:
        report_files.write_each(request.each, reviews, Heading(notes=told))
    report_files.write_text(request.output, page)
    if procedure is None:
        told.append("--dataset or --model gives the procedure's order and stations.")
    return Written(len(reviews), len(compared) if compared else 0, namer.key, [*dict.fromkeys(notes), *told])


def _read(
    request: ReportRequest,
    finder: Finder,
    reader: Reader,
    namer: Namer,
    notes: list[str],
    progress: Progress,
) -> tuple[Read, Read]:
    """The cases and their peers: those named, or else the dataset's cases, or else each other."""
    cases = with_truths(finder.find(request.cases), request.truth, notes)
    unlabelled = [each.name for each in cases if each.is_empty]
    if not (cases := [each for each in cases if not each.is_empty]):
        raise SurgicueError(
            f"The dataset has no labels for {listed(unlabelled)}; label it, or report on its cues from "
            "`surgicue run`."
        )
    if unlabelled:
        notes.append(f"Left out for want of labels: {listed(unlabelled)}.")
    named = finder.find(request.peers) if request.peers else finder.every_case()
    if not (peers := [each for each in named if not each.is_empty]) and request.peers:
        raise SurgicueError(
            f"The peers {listed([each.name for each in named])} have no labels; choose others."
        )
    peers = peers or cases
    records: dict[object, Record] = {}
    with progress.task("Reading the cases") as advance:
        for done, each in enumerate([*cases, *peers]):
            if done < len(cases):
                records[each.identity] = reader.read(each, namer.about(each.name, each.case, each.where))
            elif each.identity not in records:
                records[each.identity] = reader.read(each, About(""), judged=False)
            advance(done / (len(cases) + len(peers)))
    read = [(each, records[each.identity]) for each in (*cases, *peers)]
    return read[: len(cases)], read[len(cases) :]


def _identities(read: Read) -> set[object]:
    return {found.identity for found, _ in read}


def _trend(found: Found, review: Review, dataset: Dataset | None, namer: Namer) -> Trend | None:
    """Among the same operator's other cases in the dataset."""
    history = (
        review if case is found.case else replace(review, record=Record(namer.facts("", case), case.timeline))
        for case in (dataset.cases if dataset else ())
        if case.timeline.tracks or case is found.case
    )
    return next((trend for trend in trends(history) if review in trend.reviews), None)


def _caveats(cases: Read, peers: Read, course: Course, implied: bool, assumed_a_rate: bool) -> Iterator[str]:
    """For the page too, so they name no file."""
    if assumed_a_rate:
        yield f"Frame numbers were taken to count {CHOLEC80_FPS} a second."
    if implied and course.ordered:
        yield "No procedure was given, so the usual order was taken from the phases in the files."
    predicted = sum(record.predicted for _, record in peers)
    if predicted and len(cases) == 1 and len(peers) > 1:
        yield "The peers' times include a model's predictions."
