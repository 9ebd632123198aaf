"""Writing a report and its tables."""

import re
from collections.abc import Sequence
from pathlib import Path

from surgicue.domain.errors import SurgicueError
from surgicue.formats.atomic import atomic_path
from surgicue.formats.folders import make_folder
from surgicue.reports.pages.render import Heading, case_page
from surgicue.reports.review.case import Review
from surgicue.reports.review.cohort import trends
from surgicue.reports.review.tables import csv_tables, is_table


def check_tables(folder: Path) -> None:
    for name in csv_tables([]):
        if (path := folder / f"{name}.csv").exists() and not is_table(path):
            raise SurgicueError(
                f"{path} is not a table as a report writes it, and would be lost; give --csv another folder."
            )


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(text.encode(errors="replace"))


def write_tables(folder: Path, reviews: Sequence[Review]) -> None:
    """Also the empty ones, so that none is left over from an earlier report."""
    make_folder(folder)
    for name, text in csv_tables(reviews).items():
        write_text(folder / f"{name}.csv", text)


def write_each(folder: Path, reviews: Sequence[Review], heading: Heading) -> None:
    """Numbered, since two names may differ only in what a file's name cannot hold."""
    make_folder(folder)
    trend_of = {review: trend for trend in trends(reviews) for review in trend.reviews}
    for number, review in enumerate(reviews, 1):
        name = re.sub(r"\W+", "-", review.record.about.name)[:50]
        path = folder / f"{number:0{len(str(len(reviews)))}}-{name}.html"
        write_text(path, case_page(review, heading, trend_of.get(review)))
