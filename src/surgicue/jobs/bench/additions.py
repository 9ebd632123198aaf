"""What anticipation and the view check each add to a default step."""

from surgicue.jobs.bench.contenders import Contenders
from surgicue.jobs.bench.turns import take_turns
from surgicue.metrics.figures import Json
from surgicue.runtime.model import Model
from surgicue.training.peers import without_anticipation, without_view


def measure_anticipation(contenders: Contenders) -> Json:
    return _added(contenders, without_anticipation(contenders.default))


def measure_view(contenders: Contenders) -> Json:
    return _added(contenders, without_view(contenders.default))


def _added(contenders: Contenders, plain: Model) -> Json:
    models = {"with": contenders.default, "without": plain}
    steps = {name: contenders.tracker_step(each) for name, each in models.items()}
    timings = take_turns(steps, contenders.scale, turns_a_round=20)
    fields = {name: each.tracker().step(contenders.pictures[0], 0).to_dict() for name, each in models.items()}
    return {
        "fields": [name for name in fields["with"] if name not in fields["without"]],
        "with_ms": timings.ms("with"),
        "without_ms": timings.ms("without"),
        "added_per_cent": {name: 100 * (each - 1) for name, each in timings.ratio("with", "without").items()},
    }
