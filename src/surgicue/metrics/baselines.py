"""Simple predictions to beat. They are counted from other cases, and read the scored case's true labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from surgicue.domain.handover import Window, changes, sample_windows
from surgicue.domain.stretches import TOUCH_S
from surgicue.domain.timeline import INSTRUMENT, PHASE, Track, station_track
from surgicue.metrics.answers import NO_ANSWER, NextAnswers
from surgicue.metrics.figures import Floats, Ints, Mask
from surgicue.metrics.labels import LONGEST_HORIZON_S, Labels

_FETCH_AFTER_S = 2.0


@dataclass(frozen=True)
class Baselines:
    """Each method gives a prediction for every case, or None if some case has no other to learn from."""

    cases: Sequence[Labels]
    reference: Sequence[Labels]
    """The cases to count from. Without any, each case is predicted from all the others."""

    def phases(self) -> list[Ints] | None:
        """The commonest phase at that time since the start."""
        steps = max(len(each.times_s) for each in [*self.cases, *self.reference])

        def count(labels: Labels) -> Ints:
            counts = np.zeros((steps, len(labels.procedure.phases)), np.int64)
            labelled = np.flatnonzero(labels.phase >= 0)
            counts[labelled, labels.phase[labelled]] = 1
            return counts

        def predict(labels: Labels, counts: Ints) -> Ints:
            known = counts.sum(axis=1) > 0
            # Past the longest case, its last phase stands.
            return counts.argmax(axis=1)[np.maximum(_latest(known), known.argmax())][: len(labels.times_s)]

        return self._predicted(count, predict)

    def next_instruments(self, station: str) -> list[NextAnswers] | None:
        """What most often follows this instrument in this phase, fetched once it is out of view."""
        return self._predicted(
            lambda labels: _count_successors(labels, station),
            lambda labels, counts: _look_up_successors(labels, station, counts),
        )

    def seconds_until(self) -> list[Floats] | None:
        """The median wait for each instrument in this phase."""
        return self._predicted(_count_waits, _median_waits)

    def seconds_left(self) -> list[Floats] | None:
        """The median length of a case, less the time so far."""
        predictions = []
        for labels in self.cases:
            others = self.reference or [each for each in self.cases if each is not labels]
            lengths_s = [each.seconds_left[0] for each in others if each.covers(PHASE).any()]
            if not lengths_s:
                return None
            predictions.append(np.maximum(np.median(lengths_s) - labels.times_s, 0))
        return predictions

    def _predicted[Prediction](
        self, count: Callable[[Labels], Ints], predict: Callable[[Labels, Ints], Prediction]
    ) -> list[Prediction] | None:
        predictions = []
        for labels, counts in zip(self.cases, self._counts_of_others(count), strict=True):
            if not counts.any():
                return None
            predictions.append(predict(labels, counts))
        return predictions

    def _counts_of_others(self, count: Callable[[Labels], Ints]) -> Iterator[Ints]:
        first, *rest = self.reference or self.cases
        total = sum(map(count, rest), count(first))
        return (total if self.reference else total - count(labels) for labels in self.cases)


def _latest(marked: Mask) -> Ints:
    """At each step, the last marked step so far, or −1."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))


def _count_successors(labels: Labels, station: str) -> Ints:
    """Steps in prediction windows, (outgoing, phase, incoming). The last phase row is for unlabelled ones."""
    instruments = labels.procedure.instruments
    counts = np.zeros((len(instruments), len(labels.procedure.phases) + 1, len(instruments)), np.int64)
    true_changes = changes(labels.timeline.tracks.get(station_track(station), Track()))
    change_index, window = sample_windows(true_changes, labels.procedure.handover, labels.times_s)
    for step in np.flatnonzero(window == Window.PREDICTION):
        change = true_changes[change_index[step]]
        counts[
            instruments.index(change.outgoing), labels.phase[step], instruments.index(change.incoming)
        ] += 1
    return counts


def _look_up_successors(labels: Labels, station: str, counts: Ints) -> NextAnswers:
    procedure, steps = labels.procedure, np.arange(len(labels.times_s))
    # An unseen pair falls back on the instrument alone, and an unseen instrument on the commonest other one.
    any_other = counts.sum(axis=(0, 1)) * (1 - np.eye(len(counts), dtype=np.int64))[:, None]
    table = counts
    for broader in (counts.sum(axis=1, keepdims=True), any_other):
        table = np.where(table.any(axis=2, keepdims=True), table, broader)
    successors = np.where(table.any(axis=2), table.argmax(axis=2), NO_ANSWER)

    holding = labels.timeline.classes(station_track(station), procedure.instruments, labels.times_s)
    last_held = _latest(holding >= 0)
    outgoing = holding[last_held].clip(0)
    instrument = np.where(last_held >= 0, successors[outgoing, labels.phase], NO_ANSWER)
    shown = labels.presence(INSTRUMENT)
    # What another station holds is no sign of a change at this one.
    for other in procedure.stations.keys() - {station}:
        held = labels.timeline.classes(station_track(other), procedure.instruments, labels.times_s)
        elsewhere = (held >= 0) & (held != outgoing)
        shown[elsewhere, held[elsewhere]] = 0
    at_station = [procedure.instruments.index(name) for name in procedure.stations[station]]
    # Where presence is unlabelled, an instrument is taken to be alone in view while it is at the station.
    alone = (holding >= 0) & (shown[steps, outgoing] != 0) & (np.nansum(shown[:, at_station], axis=1) <= 1)
    gone_s = (steps - _latest(alone)) / procedure.rate_hz
    fetch = (instrument != NO_ANSWER) & (gone_s >= _FETCH_AFTER_S - TOUCH_S)
    return replace(NextAnswers.none(len(steps)), instrument=instrument, fetch=fetch)


def _count_waits(labels: Labels) -> Ints:
    """(phase, instrument, whole seconds of waiting). The last phase row is for unlabelled steps."""
    shape = (len(labels.procedure.phases) + 1, len(labels.procedure.instruments), LONGEST_HORIZON_S + 1)
    steps, instruments = np.nonzero(labels.seconds_until > 0)
    waits_s = labels.seconds_until[steps, instruments].round().astype(np.int64)
    cells = np.ravel_multi_index((labels.phase[steps], instruments, waits_s), shape, mode="wrap")
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def _median_waits(labels: Labels, counts: Ints) -> Floats:
    so_far = np.where(counts.any(axis=2, keepdims=True), counts, counts.sum(axis=0)).cumsum(axis=2)
    return (2 * so_far >= so_far[..., -1:]).argmax(axis=2)[labels.phase].astype(np.float64)
