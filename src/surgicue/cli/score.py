"""`surgicue score`."""

from pathlib import Path
from typing import Annotated

import typer


def score(
    truth: Annotated[
        str, typer.Argument(help="A label file or a folder of them. With --dataset, also a case's id.")
    ],
    predicted: Annotated[
        Path, typer.Argument(help="Cues (.jsonl), a timeline CSV or a Cholec80 file, or a folder of them.")
    ],
    dataset: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Gives the procedure, the rates and the cases for baselines."),
    ] = None,
    relaxed: Annotated[
        bool, typer.Option("--relaxed", help="Forgive phase boundaries as the Cholec80 script does.")
    ] = False,
    pooled: Annotated[bool, typer.Option("--pooled", help="Score the phases of all cases as one.")] = False,
    timed: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Average time to use over this instrument. Repeat for several."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Score predictions against labels: two files, or two folders paired by case name.

    Without --dataset, steps are a second apart and Cholec80 files count 25 frames a second.
    """
    from surgicue.cli.score_tables import print_scores
    from surgicue.jobs.score import score_files

    scores = score_files(truth, predicted, dataset, relaxed=relaxed, pooled=pooled, timed_instruments=timed)
    print_scores(scores, as_json)
