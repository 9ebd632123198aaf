"""Figures from the five models that `phases.py pixels` keeps, each on the operation that it left out."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
from common import OUTPUT, cholec80, run_chosen

from surgicue.datasets.dataset import Case
from surgicue.datasets.identity import case_marks
from surgicue.domain.timeline import PHASE
from surgicue.runtime.inputs import prepare_input
from surgicue.runtime.model import Model
from surgicue.runtime.sessions import open_session
from surgicue.runtime.unsure import Doubts


def folds(name: str = "pixels") -> Iterator[tuple[Path, Model, Case]]:
    dataset = cholec80("pixels")
    whole = [dataset.case(f"video0{number}") for number in range(1, 6)]
    for path in sorted((OUTPUT / name).glob("fold-*.surgicue")):
        model = Model.load(path)
        [case] = [each for each in whole if case_marks(each).isdisjoint(model.manifest.training_marks)]
        yield path, model, case


def unsure() -> None:
    """How often the phase is wrong within each case's five least sure stretches, and outside them."""
    for _, model, case in folds():
        cues, doubts, phases = list(model.follow(case.source)), Doubts(1), model.procedure.phases
        for cue in cues:
            doubts.add(cue)
        times_s = np.array([cue.time_s for cue in cues])
        truth = case.timeline.classes(PHASE, phases, times_s)
        judged = (truth >= 0) & [cue.view == "ok" for cue in cues]
        wrong = np.array([cue.phase != phases[index] for cue, index in zip(cues, truth, strict=True)])[judged]
        spans = [(each.start_s <= times_s) & (times_s < each.end_s) for each in doubts.least_sure(5)]
        listed = np.any(spans, 0)[judged]
        print(
            f"{case.id}: the stretches are {listed.mean():.0%} of the steps. "
            f"Wrong within them {wrong[listed].mean():.0%}, and outside {wrong[~listed].mean():.0%}."
        )


def late_start(name: str = "pixels") -> None:
    """Each operation is joined at 19 evenly spaced moments, with a fresh tracker."""
    right: dict[int, list[float]] = {span_s: [] for span_s in (30, 120, 300)}
    for _, model, case in folds(name):
        frames, phases = list(case.source.frames(1)), model.procedure.phases
        for start in np.linspace(0, len(frames), 21)[1:-1].astype(int):
            start_s, tracker = frames[start].time_s, model.tracker()
            watched = (each for each in frames[start:] if each.time_s <= start_s + max(right))
            cues = [cue for each in watched for cue in tracker.steps(each.data, each.time_s)]
            truth = case.timeline.classes(PHASE, phases, np.array([cue.time_s for cue in cues]))
            hits = [cue.phase == phases[index] for cue, index in zip(cues, truth, strict=True) if index >= 0]
            for span_s, shares in right.items():
                shares.append(mean(hits[:span_s]))
    for span_s, shares in right.items():
        print(f"Accuracy in the first {span_s} s: {mean(shares):.1%}")


def hololens() -> None:
    """The float phase head on every fourth frame, whole and as the app crops it."""
    import torch

    from surgicue.training.exports.hololens import MEAN, STD, hololens_graph
    from surgicue.training.networks.network import Network

    whole, cropped = [], []
    for path, model, case in folds():
        frames, network = list(case.source.frames(1))[::4], Network.from_model(path)
        truth = case.timeline.classes(
            PHASE, model.procedure.phases, np.array([each.time_s for each in frames])
        )
        inputs = np.stack([prepare_input(each.data, "pixels", network.input_size) for each in frames])
        with torch.no_grad():
            scores = torch.cat([network.perception(batch) for batch in torch.from_numpy(inputs).split(16)])
        whole.append(np.mean(scores[:, : network.layout.phases].argmax(1).numpy() == truth))
        crops = (prepare_input(each.data, "pixels", 256)[16:240, 16:240] for each in frames)
        feeds = ({"input": np.float32((each / 255 - MEAN) / STD).transpose(2, 0, 1)[None]} for each in crops)
        session = open_session(hololens_graph(path))
        cropped.append(np.mean([session.run(None, feed)[0].argmax() for feed in feeds] == truth))
    print(f"Accuracy, mean of cases: whole frames {mean(whole):.1%}, through the app {mean(cropped):.1%}")


if __name__ == "__main__":
    run_chosen(__doc__, unsure, late_start, hololens)
