"""A default step with boxes and masks, against the three networks of the published scrub nurse."""

import numpy as np

from surgicue.jobs.bench.contenders import Contenders
from surgicue.jobs.bench.turns import take_turns
from surgicue.metrics.figures import Json
from surgicue.runtime.inputs import prepare_input
from surgicue.runtime.sessions import open_session
from surgicue.training import untrained
from surgicue.training.export import export_perception
from surgicue.training.yolo.worker import STRIDE, Job, run_job


def measure_scene(contenders: Contenders) -> Json:
    """The peer is timed on its networks alone, and Surgicue from the frame to the cue."""
    model, pictures = contenders.default, contenders.pictures
    if not model.manifest.scene:
        network = untrained.untrained_network(contenders.recipe("default"), pictures, with_scene=True)
        model = untrained.as_model(network, pictures, network.recipe.int8)
    resnet = contenders.network("scrubnurse")
    feeds = [
        (open_session(export_perception(resnet)), prepare_input(pictures[0], "pixels", resnet.input_size))
    ]
    size = -(-resnet.input_size // STRIDE) * STRIDE
    scaled = prepare_input(pictures[0], "pixels", size).transpose(2, 0, 1).astype(np.float32, order="C") / 255
    for task in ("detect", "segment"):
        feeds.append((open_session(run_job(Job(task, size), contenders.folder / task).read_bytes()), scaled))

    def three_networks() -> None:
        for session, picture in feeds:
            session.run(None, {session.get_inputs()[0].name: picture[None]})

    timings = take_turns(
        {"ours": contenders.tracker_step(model), "published": three_networks}, contenders.scale
    )
    return {
        "precision": model.manifest.precision,
        "ms": timings.ms("ours"),
        "published_ms": timings.ms("published"),
        "times_as_fast": timings.ratio("published", "ours"),
    }
