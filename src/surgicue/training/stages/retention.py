"""Keeping what an earlier model learned while a new one trains."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from surgicue.datasets.dataset import Case
from surgicue.domain.errors import SurgicueError
from surgicue.training.earlier import Earlier
from surgicue.training.networks.axes import Vocabulary
from surgicue.training.networks.carry_over import carry_over
from surgicue.training.networks.memory_core import MemoryCore
from surgicue.training.networks.network import Network
from surgicue.training.stages.imitation import Imitation


@dataclass(frozen=True)
class Retention:
    """What a network has from an earlier model. The default is for one that has nothing."""

    inherited: bool = False
    seen: frozenset[str] = frozenset()
    """The ids of the cases that the earlier model was trained on."""
    complete: bool = False
    """Perception has no new score, so it can observe before any training."""
    reminder: Imitation | None = None
    """The earlier model's answers stand in for the kinds of label that the dataset lacks."""
    warm_core: bool = False
    """The temporal model starts from the earlier one."""
    shares: Mapping[str, float] = field(default_factory=dict)
    """How far each head of `default` moves towards what the dataset teaches. Default: wholly."""
    fetch_threshold: float = 0.5


def inherit(network: Network, earlier: Earlier, cases: Sequence[Case]) -> Retention:
    """Fill the network from the earlier model."""
    source, core = Network.from_model(earlier.path), network.core
    if not carry_over(source, network, "perception", earlier.spelt):
        raise SurgicueError(f"The encoder of {earlier.path} does not fit these settings; leave out size.")
    had, has = (Vocabulary(each, earlier.spelt) for each in (source, network))
    train = [case for case in cases if case.split == "train" and case.source]
    unlabelled = network.layout.unlabelled([case.timeline for case in train])
    if untaught := [each for each in unlabelled if has.scores[each] not in had.scores]:
        track, label = network.layout.channels[untaught[0] - network.layout.phases]
        raise SurgicueError(
            f"{label!r} is new to {earlier.path}, and no recorded train case has {track} labels to teach it; "
            "add some, or take it out of the procedure."
        )
    scene = network.layout.scene if network.perception.scene else None
    boxes = bool(scene and scene.boxes) and not any(case.boxes for case in train)
    masks = bool(scene and scene.regions) and not any(case.masks for case in train)
    reminder = None
    if unlabelled or boxes or masks:
        reminder = Imitation(copy.deepcopy(network.perception).eval(), unlabelled, boxes, masks)
    seen = frozenset(case.id for case in cases if earlier.saw(case))
    # A window recipe's perception has no scores at all.
    observed = {*had.scores, *had.scene} if source.perception.head else set()
    complete = observed >= {*has.scores, *has.scene}

    alike = type(source.core) is type(core) and earlier.same_procedure
    alike &= source.layout.procedure.rate_hz == network.layout.procedure.rate_hz
    # Only cases that perception never saw show its errors. Without any, the earlier model knows better.
    honest = any(case.source and (case.split == "val" or case.id not in seen) for case in cases)
    share = honest * len(cases) / (len(cases) + earlier.absent(cases))
    afresh = isinstance(core, MemoryCore) and share == 1 and not unlabelled
    warm = alike and not afresh and carry_over(source, network, "core", earlier.spelt)
    if not warm and network.layout.unlabelled([case.timeline for case in cases]):
        raise SurgicueError(
            f"The temporal model of {earlier.path} cannot go on with another recipe, rate_hz or hidden, and "
            "the dataset lacks the labels to teach a new one; keep those, or label all that it gives."
        )
    shares = {}
    if warm and isinstance(core, MemoryCore) and isinstance(source.core, MemoryCore):
        before, after = had.outputs(source.core), has.outputs(core)
        shares = {head: share for head in after if set(after[head]) == set(before[head])}
    return Retention(True, seen, complete, reminder, warm, shares, earlier.manifest.fetch_threshold)
