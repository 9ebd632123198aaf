"""Fills the templates. What a user wrote is escaped, and never reaches a script or a style."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import chain
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from surgicue.domain.procedure import Procedure
from surgicue.formats.text import counted
from surgicue.reports.pages import drawing, words
from surgicue.reports.review.amounts import DURATION, Course, seconds_by_label
from surgicue.reports.review.case import FEWEST_PEERS, Review
from surgicue.reports.review.cohort import Trend, by_level, trends
from surgicue.reports.review.peers import Peers
from surgicue.reports.review.record import Record, phases_of
from surgicue.reports.review.steps import flicker_s
from surgicue.reports.review.tables import OUTCOMES, csv_tables


@dataclass(frozen=True)
class Heading:
    title: str | None = None
    simulated: bool = False
    notes: Sequence[str] = ()


def case_page(review: Review, heading: Heading, trend: Trend | None = None) -> str:
    procedure = review.course.procedure
    return _page("case", procedure, heading, review=review, trend=trend, tables=_downloads([review]))


def cohort_page(reviews: Sequence[Review], course: Course, heading: Heading, peers: Peers | None) -> str:
    """`peers` are those that the cases were compared with, if not each other."""
    return _page(
        "cohort",
        course.procedure,
        heading,
        reviews=reviews,
        course=course,
        cohort=Peers.of(review.amounts for review in reviews),
        peers=peers,
        levels=by_level(reviews),
        trends=trends(reviews),
        tables=_downloads(reviews),
    )


def evaluation_page(
    scores: Mapping[str, Any],
    cases: Mapping[str, Record],
    procedure: Procedure,
    heading: Heading,
    recipe: str,
) -> str:
    """`scores` are those of `surgicue evaluate`, and `cases` go by the same ids."""

    def weakness(case_id: str) -> list[float]:
        figures = (scores["cases"][case_id].get(name) for name in ("accuracy", "instrument_mAP", "on_time"))
        return [float("inf") if each is None else each for each in figures]

    worst_first = [(cases[each], scores["cases"][each]) for each in sorted(cases, key=weakness)]
    return _page("evaluation", procedure, heading, scores=scores, cases=worst_first, recipe=recipe, tables={})


def _downloads(reviews: Sequence[Review]) -> dict[str, str]:
    filled = {name: text for name, text in csv_tables(reviews).items() if text.count("\n") > 1}
    return {name: "data:text/csv;charset=utf-8," + quote(text, safe=",:") for name, text in filled.items()}


def _page(name: str, procedure: Procedure, heading: Heading, **values: Any) -> str:
    template = _environment().get_template(f"{name}.html")
    heading = replace(heading, simulated=heading.simulated or procedure.name.startswith("simulated "))
    paints = drawing.paints(procedure.phases)
    page = template.render(procedure=procedure, heading=heading, paints=paints, **values)
    return "".join(line.strip() + "\n" for line in page.split("\n") if line.strip())


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("surgicue.reports.pages"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    for each in (words.clock, words.spoken, words.less, words.figure, counted, words.sentence):
        environment.filters[each.__name__] = each
    environment.filters |= {"pieces": words.pieces, "of": drawing.percent, "kind_of": words.kind_of}
    environment.filters["flat"] = lambda lists: list(chain.from_iterable(lists))
    environment.globals |= {
        "draw": drawing,
        "phases_of": phases_of,
        "seconds_by_label": seconds_by_label,
        "version": version("surgicue"),
        "DURATION": DURATION,
        "FEWEST_PEERS": FEWEST_PEERS,
        "flicker_s": flicker_s,
        "OUTCOMES": OUTCOMES,
    }
    return environment
