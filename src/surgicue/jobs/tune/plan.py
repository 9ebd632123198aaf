"""What a search is, before any of it runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from surgicue.datasets.checks import require_sound
from surgicue.datasets.dataset import Case, Dataset
from surgicue.domain.errors import SurgicueError
from surgicue.jobs.crossval import fold_dataset, plan_folds
from surgicue.jobs.evaluate import check_unseen
from surgicue.jobs.tune.space import Settings, Space, given_space, own_settings, usual_space
from surgicue.jobs.tune.trial import METRICS, Trial
from surgicue.runtime.cache import file_hash, key_of, source_key
from surgicue.training.recipes import choose_recipe
from surgicue.training.request import Request
from surgicue.training.teaching import marks_of, teaching_cases


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    """Without the test cases, and with the validation cases in their place."""
    request: Request
    space: Space
    metric: str
    minutes: float | None

    def all_settings(self, varied: Settings) -> Settings:
        return own_settings(self.request.recipe) | dict(varied)

    def trial(self, varied: Settings, seed: int) -> Trial:
        recipe = choose_recipe(self.request.recipe.name, self.all_settings(varied))
        return Trial(self.dataset, replace(self.request, recipe=recipe, seed=seed), self.minutes, self.metric)

    def key(self) -> str:
        from surgicue.training.scene_plan import plan_scene

        request, procedure = self.request, self.dataset.procedure
        scene = plan_scene(request, [each for each in self.dataset.cases if each.source], procedure)
        cases = [
            (each.split, each.timeline, each.source and source_key(each.source))
            for each in self.dataset.cases
        ]
        weights = (
            "".join(file_hash(each) for each in (request.weights, request.teacher_weights) if each) or None
        )
        settings = (
            request.recipe,
            request.seed,
            weights,
            sorted(self.space.items()),
            self.metric,
            self.minutes,
        )
        return key_of(version("surgicue"), procedure, cases, scene.fingerprint(), settings)


def plan_search(
    dataset: Dataset,
    request: Request,
    metric: str = "phase.accuracy",
    vary: Sequence[str] = (),
    fixed: Sequence[str] = (),
    minutes: float | None = None,
) -> Plan:
    """`fixed` names the settings that the user has chosen."""
    if metric not in METRICS:
        raise SurgicueError(f"There is no metric {metric!r} to tune for; choose from {', '.join(METRICS)}.")
    if minutes is not None and not minutes > 0:
        raise SurgicueError(f"--trial-minutes is {minutes}; give a time above zero.")
    dataset = replace(dataset, cases=tuple(case for case in dataset.cases if case.split != "test"))
    # Training fits its temporal model to a dataset's val cases, so here they must sit out altogether.
    held_out = fold_dataset(dataset, _validating(dataset, request.seed))
    on_pixels = any(case.source and case.source.kind == "pixels" for case in dataset.cases)
    recipe = request.recipe
    space = given_space(recipe, fixed, vary) if vary else usual_space(recipe, fixed, on_pixels)
    check_unseen(held_out, marks_of(teaching_cases(held_out, request)))
    require_sound(dataset.cases, dataset.procedure)
    return Plan(held_out, request, space, metric, minutes)


def _validating(dataset: Dataset, seed: int) -> Sequence[Case]:
    """The val cases, or without any a fifth of the train cases."""
    recorded = [case for case in dataset.cases if case.source]
    if named := [
        case for case in recorded if case.split == "val" and (case.timeline.tracks or case.is_annotated)
    ]:
        return named
    if sum(bool(case.timeline.tracks) for case in recorded) < 2:
        raise SurgicueError(f"{dataset.path} needs two labelled recordings outside its test split; add some.")
    return plan_folds(dataset, None, seed=seed)[0]
