"""`surgicue tune`"""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from surgicue.cli import options
from surgicue.cli import parallel_options as parallel

if TYPE_CHECKING:
    from surgicue.metrics.figures import Json

_SHOWN_TRIALS = 5


def tune(
    dataset: options.DatasetPath,
    output: Annotated[Path, Option("--output", "-o", help="The record of the search.")] = Path("tuning.json"),
    recipe: options.RecipeName = None,
    trials: Annotated[int, Option(min=1, max=10_000, help="Settings to try, in all.")] = 20,
    seeds: Annotated[
        int, Option(min=0, max=100, help="Repeats of the best settings and the recipe's own.")
    ] = 3,
    metric: Annotated[str, Option(help="Such as phase.jaccard or handovers.on_time.")] = "phase.accuracy",
    vary: Annotated[
        list[str] | None,
        Option(metavar="NAME=LOW..HIGH", help="Search this setting, or choose by NAME=A,B,C. Repeatable."),
    ] = None,
    trial_minutes: Annotated[float | None, Option(help="A bound on each model's training.")] = None,
    seed: options.Seed = 0,
    encoder: options.Encoder = None,
    weights: options.WeightsFile = None,
    teacher_weights: options.TeacherWeights = None,
    settings: options.Settings = None,
    workers: Annotated[
        int | None,
        Option(min=1, help="Trials at once on this machine. Default: 1.", rich_help_panel=parallel.PANEL),
    ] = None,
    scheduler: parallel.Scheduler = None,
    keep_frames: parallel.KeepFrames = False,
    as_json: options.AsJson = False,
) -> None:
    """Search for better settings, on validation cases only. Run again, it carries on."""
    from surgicue.cli.progress import ConsoleProgress, carrying_on_note
    from surgicue.datasets.dataset_file import load_dataset
    from surgicue.jobs.tune import plan, search
    from surgicue.runtime.parallel.pool import Pool
    from surgicue.training.reading import Reading

    parallel.check(workers, scheduler)
    pool = Pool(workers or 1, scheduler)
    reading = Reading(None if pool == Pool() else 1, keep_frames=keep_frames)
    request = options.training_request(
        recipe, seed, encoder, weights, settings, reading=reading, teacher_weights=teacher_weights
    )
    fixed = list(options.changed_settings(encoder, settings))
    planned = plan.plan_search(load_dataset(dataset), request, metric, vary or (), fixed, trial_minutes)
    with carrying_on_note():
        found = search.tune(planned, output, trials, seeds, pool, ConsoleProgress())
    command = ["surgicue", "train", str(dataset), "--recipe", request.recipe.name]
    command += ["--weights", str(weights)] * bool(weights)
    command += ["--teacher-weights", str(teacher_weights)] * bool(teacher_weights)
    command += [
        part for name, value in found["best"]["settings"].items() for part in ("--set", f"{name}={value}")
    ]
    found["command"] = subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        _print(found)


def _print(found: "Json") -> None:
    from surgicue.cli.console import results
    from surgicue.cli.tables import make_table, plain

    metric, sign = found["metric"], 1 if found["higher_is_better"] else -1
    best = sorted(found["trials"], key=lambda each: -sign * each["score"])[:_SHOWN_TRIALS]
    results.print(
        plain(f"The best of {len(found['trials'])} trials, on {', '.join(found['validation_cases'])}")
    )
    rows = [(name, *(str(each["settings"][name]) for each in best)) for name in best[0]["settings"]]
    results.print(make_table((metric, *(f"{each['score']:.2f}" for each in best)), rows))
    if repeats := found["repeats"]:
        results.print(f"\nTrained again with {len(repeats['tuned']['scores'])} other seeds")
        rows = [
            (name, f"{each['mean']:.2f}", "-" if each["deviation"] is None else f"{each['deviation']:.2f}")
            for name, each in repeats.items()
        ]
        results.print(make_table((metric, "Mean", "Deviation"), rows))
        gain = sign * (repeats["tuned"]["mean"] - repeats["recipe"]["mean"])
        if gain <= max(each["deviation"] or 0 for each in repeats.values()):
            results.print(
                "The tuned settings gain no more than a change of seed can, so the recipe's own will do."
            )
    results.print(
        "\nThese cases chose the settings, so report only a score on test cases. To train with them:"
    )
    results.print(plain(found["command"]), soft_wrap=True)
