"""Named choices of encoder, temporal core, losses and schedule. Importing this needs no PyTorch."""

import difflib
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from surgicue.domain.errors import SurgicueError


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str

    # Perception
    encoder: str
    """A timm model, or `alexnet`."""
    size: int = Field(default=224, ge=32, le=1024)
    """The side of the picture that the encoder sees."""
    margin: int = Field(default=0, ge=0, le=256)
    """Frames are squashed to this much more than `size` on each edge, and cropped."""
    train_size: int | None = Field(default=None, ge=32, le=1024)
    """A smaller side for training, where zoomed crops make things look larger anyway."""
    pooling: Literal["mean", "mean-max", "normed"] = "mean"
    augmentation: Literal["published", "strong", "heavy"] = "published"
    epochs: float = Field(default=25, gt=0)
    least_epoch_steps: int = Field(default=20, ge=1, le=10_000)
    """However few the frames, an epoch has this many steps."""
    batch: int = Field(default=32, ge=2, le=4096)
    learning_rate: float = Field(default=5e-4, gt=0)
    frozen_stages: int = Field(default=0, ge=0)
    """How many of the encoder's first stages keep their pretrained weights."""
    drop_path: float = Field(default=0, ge=0, lt=1)
    """Stochastic depth, for the encoders that have it."""
    int8: bool = True
    """Quantise the encoder, and keep the result if validation shows that it costs under one point."""
    scene: bool = False
    """Give the encoder heads for boxes and masks, where the training cases have any."""

    # Distillation
    teacher: str | None = None
    """A larger timm model, which learns the cases first and then teaches the encoder."""
    teacher_epochs: float = Field(default=10, gt=0)
    teacher_learning_rate: float = Field(default=2e-4, gt=0)

    # Workflow
    core: Literal["memory", "window", "ltcontext"]
    hidden: int = Field(default=64, ge=2, le=16384)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    workflow_epochs: float = Field(default=550, gt=0)
    workflow_learning_rate: float = Field(default=5e-5, gt=0)

    # The window core
    cell: Literal["gru", "lstm", "none"] = "gru"
    window: int = Field(default=10, ge=1, le=256)

    # The ltcontext core
    stages: int = Field(default=1, ge=1, le=8)
    layers: int = Field(default=8, ge=1, le=12)
    beta: float = Field(default=4, ge=0)
    """The extra weight of the prediction window's first step. It falls to none at the window's end."""
    mu: float = Field(default=0.5, ge=0)
    """The weight of the disregard window."""
    informed: bool = True

    @property
    def input_size(self) -> int:
        return self.size + 2 * self.margin

    def of_teacher(self) -> "Recipe":
        own = {"epochs": self.teacher_epochs, "learning_rate": self.teacher_learning_rate}
        return self.model_copy(update=own | {"encoder": self.teacher, "pooling": "normed", "teacher": None})


_PUBLISHED_PHASES = Recipe(
    name="surgeonassist", encoder="efficientnet_lite0.ra_in1k", margin=16, core="window", hidden=128
)
_DEFAULT = Recipe(
    name="default",
    encoder="mobilenetv4_conv_small.e2400_r224_in1k",
    size=176,
    train_size=144,
    pooling="mean-max",
    augmentation="strong",
    epochs=20,
    learning_rate=7e-4,
    frozen_stages=1,
    drop_path=0.1,
    scene=True,
    core="memory",
    workflow_epochs=1.5,
    dropout=0.35,
    workflow_learning_rate=2e-3,
)
RECIPES = {
    recipe.name: recipe
    for recipe in (
        _DEFAULT,
        _DEFAULT.model_copy(update={"name": "headset", "size": 128, "train_size": 104, "scene": False}),
        _PUBLISHED_PHASES,
        _PUBLISHED_PHASES.model_copy(
            update={"name": "svrcnet", "encoder": "resnet50.a1_in1k", "cell": "lstm", "hidden": 512}
        ),
        # The published description gives PhaseNet's size and not its layers; this width meets that size.
        _PUBLISHED_PHASES.model_copy(
            update={"name": "phasenet", "encoder": "alexnet", "cell": "none", "window": 1, "hidden": 9477}
        ),
        Recipe(name="scrubnurse", encoder="resnet50.a1_in1k", augmentation="strong", core="ltcontext"),
    )
}

_DISTILLATION = ("teacher", "teacher_epochs", "teacher_learning_rate")
_ONLY_FOR_CORES = {
    **dict.fromkeys(("cell", "window"), ("window",)),
    **dict.fromkeys(("stages", "layers", "beta", "mu", "informed"), ("ltcontext",)),
    **dict.fromkeys(
        ("frozen_stages", "scene", "least_epoch_steps", "workflow_epochs", "workflow_learning_rate"),
        ("memory", "ltcontext"),
    ),
    **dict.fromkeys(_DISTILLATION, ("memory", "ltcontext")),
}
_ONLY_FOR_TIMM = ("pooling", "drop_path", "frozen_stages", "train_size")
_ONLY_FOR_PIXELS = ("encoder", "size", "margin", "augmentation", "int8", "scene", "teacher", *_ONLY_FOR_TIMM)


def choose_recipe(name: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A recipe with some of its settings changed. Values may be text, as typed on a command line."""
    if name not in RECIPES:
        raise SurgicueError(f"There is no recipe {name!r}; choose from {', '.join(RECIPES)}.")
    return changed_recipe(RECIPES[name], settings)


def continued_recipe(stored: Mapping[str, Any]) -> Recipe:
    """For training on from a model. Distillation's long schedule is no use without its teacher."""
    recipe = Recipe(**stored)
    if not recipe.teacher:
        return recipe
    schedule = (*_DISTILLATION, "epochs", "batch", "learning_rate", "frozen_stages", "augmentation")
    return recipe.model_copy(update={key: getattr(RECIPES[recipe.name], key) for key in schedule})


def changed_recipe(original: Recipe, settings: Mapping[str, Any] | None) -> Recipe:
    settings = dict(settings or {})
    known = [key for key in Recipe.model_fields if key != "name"]
    for key in settings:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1) or known
            raise SurgicueError(f"A recipe has no setting {key!r}; try {', '.join(close)}.")
    base = original.model_dump()
    if "size" in settings:
        base["train_size"] = None
    try:
        recipe = Recipe.model_validate(base | settings)
    except ValidationError as error:
        first = error.errors()[0]
        raise SurgicueError(
            f"The setting {first['loc'][0]} is {first['input']!r}. {first['msg']}."
        ) from error
    for key in settings:
        if reason := _why_idle(recipe, key):
            raise SurgicueError(f"The setting {key} does not apply to {recipe.name}: {reason}. Leave it out.")
    if recipe.train_size and recipe.train_size > recipe.size:
        raise SurgicueError(f"train_size is {recipe.train_size}; give at most size, which is {recipe.size}.")
    return recipe


def changed_pixel_settings(recipe: Recipe) -> list[str]:
    """The user's changes that matter only to a model that takes pixels."""
    usual = RECIPES.get(recipe.name, recipe)
    return [key for key in _ONLY_FOR_PIXELS if getattr(recipe, key) not in (getattr(usual, key), None)]


def _why_idle(recipe: Recipe, setting: str) -> str | None:
    """Why a setting would change nothing, if that is so."""
    cores = _ONLY_FOR_CORES.get(setting)
    if cores and recipe.core not in cores:
        return f"it is for {', '.join(name for name, each in RECIPES.items() if each.core in cores)}"
    if setting in _ONLY_FOR_TIMM and recipe.encoder == "alexnet":
        return "it is for timm's encoders, and not alexnet"
    if setting in _DISTILLATION[1:] and not recipe.teacher:
        return "it needs a teacher"
    if setting == "window" and recipe.cell == "none" and recipe.window > 1:
        return "without a cell, only the newest frame is used"
    return None
