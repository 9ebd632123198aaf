"""`surgicue crossval`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from surgicue.cli import options
from surgicue.cli import parallel_options as parallel
from surgicue.domain.errors import SurgicueError


def crossval(
    dataset: options.DatasetPath,
    # An option cannot take a varying number of values, so the ids after the first arrive as arguments.
    more_cases: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    recipe: options.RecipeName = None,
    earlier: options.EarlierModel = None,
    folds: Annotated[int | None, Option(help="Default: 5, or one a case if there are fewer.")] = None,
    cases: Annotated[
        list[str] | None, Option(metavar="ID...", help="Test only these. The others always train.")
    ] = None,
    by: Annotated[Literal["case", "operator"], Option(help="What a fold keeps together.")] = "case",
    keep: Annotated[Path | None, Option(help="A folder for each fold's model and checkpoints.")] = None,
    minutes: options.Minutes = None,
    seed: options.Seed = 0,
    encoder: options.Encoder = None,
    weights: options.WeightsFile = None,
    teacher_weights: options.TeacherWeights = None,
    settings: options.Settings = None,
    timed: options.Timed = None,
    as_json: options.AsJson = False,
    workers: parallel.Workers = None,
    scheduler: parallel.Scheduler = None,
    keep_frames: parallel.KeepFrames = False,
) -> None:
    """Test each case once, with a model trained on the others."""
    from surgicue.cli.progress import ConsoleProgress
    from surgicue.cli.score_tables import print_scores
    from surgicue.datasets.dataset_file import load_dataset
    from surgicue.jobs import crossval as job
    from surgicue.jobs.train import budget_of

    if more_cases and not cases:
        raise SurgicueError(f"Unexpected argument {more_cases[0]!r}; case ids go after --cases.")
    budget = budget_of(minutes)
    reading = parallel.reading(workers, scheduler, keep_frames)
    request = options.training_request(
        recipe,
        seed,
        encoder,
        weights,
        settings,
        earlier=earlier,
        reading=reading,
        teacher_weights=teacher_weights,
    )
    loaded = load_dataset(dataset)
    by_operator = by == "operator"
    scores = job.crossval(
        loaded,
        request,
        job.plan_folds(loaded, folds, [*(cases or ()), *(more_cases or ())], by_operator, seed),
        by_operator=by_operator,
        budget=budget,
        keep=keep,
        timed_instruments=timed,
        progress=ConsoleProgress(),
    )
    print_scores(scores, as_json)
