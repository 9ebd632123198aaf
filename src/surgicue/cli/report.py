"""`surgicue report`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option
from typer.core import TyperCommand

Names = Annotated[
    Literal["safe", "all", "none"],
    Option(
        help="What the report shows. safe: ids that are not file names, operators and dates. "
        "all: file names too, which can name patients. none: no name or date."
    ),
]


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An option takes one value, so --peers is said again before each case that follows it."""
        spread: list[str] = []
        among_peers = False
        for argument in args:
            if argument.startswith("-"):
                among_peers = argument.partition("=")[0] == "--peers"
            elif among_peers and spread[-1] != "--peers":
                spread.append("--peers")
            spread.append(argument)
        return super().parse_args(ctx, spread)


def report(
    cases: Annotated[
        list[str],
        Argument(
            metavar="CASE...",
            help="Cues, label files, a folder of them, or a dataset.toml. With --dataset, also an id, "
            "operator=NAME, level=NAME or split=NAME.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="The report to write.")],
    peers: Annotated[
        list[str] | None,
        Option(metavar="CASE...", help="Compare with these. Default: the dataset's cases, or each other."),
    ] = None,
    dataset: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Gives the procedure, the truth, and each case's operator, date and level."
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Gives the procedure when there is no dataset.")
    ] = None,
    truth: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Labels to show predictions against: a file or a folder. Repeatable."),
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FOLDER", help="Also write the tables there.")] = None,
    each: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write each case's own report there.")
    ] = None,
    title: Annotated[str | None, Option(help="The report's heading.")] = None,
    names: Names = "safe",
) -> None:
    """Review one case, or a cohort with each trainee's trend, in one HTML file."""
    from surgicue.cli.console import messages, results
    from surgicue.cli.progress import ConsoleProgress
    from surgicue.cli.tables import plain
    from surgicue.formats.text import counted
    from surgicue.jobs.report import ReportRequest, write_report

    procedure = None
    if model:
        import surgicue

        procedure = surgicue.load(model).procedure
    request = ReportRequest(
        cases, output, peers or (), dataset, truth or (), procedure, csv, each, title, names
    )
    written = write_report(request, ConsoleProgress())
    for note in written.notes:
        messages.print(plain(note), soft_wrap=True)
    what = counted(written.cases, "case") + f" against {counted(written.peers, 'peer')}" * (written.peers > 0)
    lines = [f"Wrote {output}: {what}."]
    lines += [f"The {name} are in {folder}." for name, folder in (("tables", csv), ("cases", each)) if folder]
    for line in [*lines, *key_lines(written.key)]:
        results.print(plain(line), soft_wrap=True)


def key_lines(key: Mapping[str, str]) -> list[str]:
    lines = [f"  {shown}: {own}" for shown, own in key.items()]
    return ["The report keeps these names to itself (see --names):", *lines] if key else []
