"""Teach a model's view check another camera or room, from unlabelled video."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from surgicue.domain.errors import SurgicueError
from surgicue.domain.progress import QUIET, Progress
from surgicue.runtime.calibration import calibrated, looks_of
from surgicue.runtime.inputs import prepare_input
from surgicue.runtime.model import Model
from surgicue.runtime.model_file import check_model_output, read_weights, write_model
from surgicue.runtime.sessions import open_session
from surgicue.runtime.view import Picture, Stillness
from surgicue.video.source import Source

LEAST_FRAMES = 30


def recalibrate(path: Path, source: Source, output: Path, progress: Progress = QUIET) -> tuple[float, float]:
    """Returns the share of the source's lit frames that were not foreign before, and the share now."""
    model = Model.load(path)
    if (earlier := model.manifest.view) is None:
        raise SurgicueError(
            f"{path} takes features, so it has no view check; give a model that takes pixels."
        )
    model.check_source(source)
    check_model_output(output)
    stillness, expected_s = Stillness(), source.expected_s() or np.inf
    with progress.task("Watching") as advance:

        def pictures() -> Iterator[Picture]:
            for frame in source.frames(model.procedure.rate_hz):
                picture = prepare_input(frame.data, "pixels", model.manifest.input_size)
                stillness.seconds(picture, frame.time_s)
                advance(frame.time_s / expected_s)
                yield picture

        looks = looks_of(open_session(model.graphs.perception), pictures())
    if len(looks) < LEAST_FRAMES:
        raise SurgicueError(
            f"{source.paths[0]} gives {len(looks)} frames that are not dark, and {LEAST_FRAMES} are needed; "
            "give a few minutes of video."
        )
    view = calibrated([looks], stillness.frozen_after_s, earlier)
    write_model(output, replace(model.manifest, view=view), model.graphs, read_weights(path))
    familiar = np.array([each.strangeness(looks) <= 1 for each in view.footage])
    return float(familiar[:-1].any(0).mean()), float(familiar.any(0).mean())
