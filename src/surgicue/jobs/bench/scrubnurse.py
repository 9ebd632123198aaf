"""A step of the scrub nurse's temporal model late in a case, against running the history again."""

from itertools import cycle

import numpy as np

from surgicue.jobs.bench.contenders import Contenders
from surgicue.jobs.bench.turns import take_turns
from surgicue.metrics.figures import Json
from surgicue.runtime.sessions import open_session
from surgicue.runtime.workflow import Workflow
from surgicue.training.peers import history_graph
from surgicue.training.untrained import as_model, untrained_on_features

_RESNET50_WIDTH = 2048


def measure_scrubnurse(contenders: Contenders) -> Json:
    steps = contenders.scale.history_steps
    network = untrained_on_features(contenders.recipe("scrubnurse"), _RESNET50_WIDTH)
    model = as_model(network)
    observations = np.random.default_rng(0).standard_normal((steps, 1, network.perception.width), np.float32)

    workflow = Workflow(open_session(model.graphs.workflow), model.manifest, model.manifest.fetch_threshold)
    for observation in observations:
        streamed = workflow.advance(observation)
    history, feed = open_session(history_graph(network, steps)), {"observations": observations.swapaxes(0, 1)}
    again = dict(zip(network.output_names(), history.run(None, feed), strict=True))
    difference = max(float(np.abs(streamed[name] - value).max()) for name, value in again.items())

    # The timed steps lengthen the streamed case, which can only count against it.
    later = cycle(observations)
    timings = take_turns(
        {"step": lambda: workflow.advance(next(later)), "history": lambda: history.run(None, feed)},
        contenders.scale,
    )
    return {
        "steps_into_case": steps,
        "step_ms": timings.ms("step"),
        "history_ms": timings.ms("history"),
        "times_as_fast": timings.ratio("history", "step"),
        "largest_difference": difference,
    }
