"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from surgicue.domain.errors import SurgicueError

if TYPE_CHECKING:
    from surgicue.training.reading import Reading
    from surgicue.training.request import Request

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
DatasetPath = Annotated[Path, Argument(metavar="DATASET", help="A dataset.toml.")]
SourcePaths = Annotated[
    list[Path],
    Argument(metavar="SOURCE...", help="A video or its parts in order, a folder of frames, or a .npy file."),
]
Fps = Annotated[float | None, Option(help="The rate at which a folder's frame numbers count.")]
Crop = Annotated[
    tuple[int, int, int, int] | None,
    Option(metavar="X Y W H", help="The part of the picture to use, in pixels."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
FetchThreshold = Annotated[
    float | None,
    Option(help="From 0 to 1. Higher gives fewer early fetches and more missed ones. Default: the model's."),
]
Relaxed = Annotated[bool, Option("--relaxed", help="Score phases as the Cholec80 literature's script does.")]
Pooled = Annotated[bool, Option("--pooled", help="Score phases on all cases joined into one.")]
Timed = Annotated[
    list[str] | None,
    Option(
        "--timed", metavar="INSTRUMENT", help="Average time to use over these instruments only. Repeatable."
    ),
]
RecipeName = Annotated[
    str | None,
    Option("--recipe", help="default, headset, surgeonassist, svrcnet, phasenet or scrubnurse."),
]
EarlierModel = Annotated[
    Path | None,
    Option("--from", metavar="MODEL", help="Start from this model, with its recipe and settings."),
]
Minutes = Annotated[float | None, Option(help="A bound on the whole run. The schedule fits itself to it.")]
Seed = Annotated[int, Option(help="Seeds every random choice.")]
Encoder = Annotated[str | None, Option(help="Any timm model, instead of the recipe's.")]
WeightsFile = Annotated[
    Path | None, Option(help="A file of the encoder's pretrained weights, for offline use.")
]
TeacherWeights = Annotated[Path | None, Option(help="The same for a teacher, with --set teacher=NAME.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change a setting of the recipe. Repeatable."),
]


def training_request(
    recipe: str | None,
    seed: int,
    encoder: str | None,
    weights: Path | None,
    settings: list[str] | None,
    yolo: list[Path] | None = None,
    earlier: Path | None = None,
    reading: "Reading | None" = None,
    teacher_weights: Path | None = None,
) -> "Request":
    from surgicue.runtime.model_file import read_model
    from surgicue.training.reading import Reading
    from surgicue.training.recipes import changed_recipe, choose_recipe, continued_recipe
    from surgicue.training.request import Request

    changes = changed_settings(encoder, settings)
    if earlier and not recipe:
        chosen = changed_recipe(continued_recipe(read_model(earlier)[0].recipe), changes)
    else:
        chosen = choose_recipe(recipe or "default", changes)
    if teacher_weights and not chosen.teacher:
        raise SurgicueError("--teacher-weights needs the teacher's name; add --set teacher=NAME.")
    return Request(chosen, seed, weights, tuple(yolo or ()), earlier, reading or Reading(), teacher_weights)


def changed_settings(encoder: str | None, settings: list[str] | None) -> dict[str, str]:
    changes = {"encoder": encoder} if encoder else {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise SurgicueError(f"--set got {setting!r}; write NAME=VALUE, such as epochs=10.")
        changes[name.strip().replace("-", "_")] = value.strip()
    return changes
