"""Score a model's boxes and masks on annotated frames, whether or not they fall on a step."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from surgicue.datasets.annotations.frames import annotations_by_case, with_pictures
from surgicue.datasets.dataset import Case
from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.domain.progress import QUIET, Progress
from surgicue.domain.scene import Scene, SceneClasses
from surgicue.metrics.scene import SCORED_CONFIDENCE, SceneTally
from surgicue.runtime.inputs import resampled
from surgicue.video.crop import Pixels


def tally_scenes(
    find: Callable[[Pixels, float], Scene],
    classes: SceneClasses,
    cases: Sequence[Case],
    tally: SceneTally,
    progress: Progress = QUIET,
) -> None:
    """`find` takes a frame and the least confidence, as `Model.scene` does."""
    cases = [case for case in cases if scene_is_scored(case, classes)]
    if not cases:
        return
    procedure = tally.procedure
    names = procedure.regions + procedure.instruments
    labels = _resolved(procedure, names, classes.boxes * any(case.boxes for case in cases))
    regions = _resolved(procedure, procedure.regions, classes.regions * any(case.masks for case in cases))
    values = np.array([procedure.regions.index(name) if name else 0 for name in regions.values()], np.uint8)
    annotations = annotations_by_case(cases, procedure)
    with progress.task("Scoring boxes and masks") as advance:
        for done, case in enumerate(cases, 1):
            for frame, picture in with_pictures(case, annotations.get(case.id, ())):
                scene = find(picture, SCORED_CONFIDENCE)
                if frame.boxes is not None and scene.boxes is not None:
                    tally.add_boxes(
                        frame.boxes,
                        (replace(box, label=name) for box in scene.boxes if (name := labels[box.label])),
                    )
                if frame.mask is not None and scene.mask is not None:
                    truth = frame.mask.load()
                    tally.add_mask(truth, resampled(values[scene.mask], *truth.shape))
            advance(done / len(cases))


def scene_is_scored(case: Case, classes: SceneClasses) -> bool:
    return bool((case.boxes and classes.boxes) or (case.masks and classes.regions))


def _resolved(procedure: Procedure, names: Sequence[str], given: Sequence[str]) -> dict[str, str | None]:
    try:
        return {name: procedure.resolve_class(names, "classes of boxes and masks", name) for name in given}
    except SurgicueError as error:
        raise SurgicueError(f"The dataset lacks a name that the model gives: {error}") from None
