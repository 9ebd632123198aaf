"""What a network should say at given moments of a case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from surgicue.domain import timing
from surgicue.domain.handover import Window, after_last_change, changes, sample_windows
from surgicue.domain.timeline import (
    ACTION,
    INSTRUMENT,
    PHASE,
    UNLABELLED,
    Timeline,
    Times,
    Track,
    station_track,
)
from surgicue.training.layout import LEAVING, Layout

HORIZON_S = 300.0
"""The longest time until an instrument's use that a cue tells apart from "later, or never"."""


@dataclass(frozen=True)
class Targets:
    """A row a moment. What is not labelled is NaN, UNLABELLED or Window.NONE."""

    phase: Tensor
    channels: Tensor
    window: Tensor
    """(moments, stations). The time after the last change counts as resting."""
    window_share: Tensor
    """How much of the prediction window has passed."""
    next_instrument: Tensor
    next_phase: Tensor
    """The phase in which the next instrument arrives."""
    seconds_until: Tensor
    remaining_s: Tensor

    def __len__(self) -> int:
        return len(self.phase)

    def __getitem__(self, rows: Tensor | slice) -> "Targets":
        return self.map(lambda values: values[rows])

    def map(self, change: Callable[[Tensor], Tensor]) -> "Targets":
        return Targets(*(change(getattr(self, each.name)) for each in fields(self)))

    @staticmethod
    def joined(parts: Sequence["Targets"]) -> "Targets":
        return Targets(*(torch.cat([getattr(part, each.name) for part in parts]) for each in fields(Targets)))


def sample_targets(timeline: Timeline, layout: Layout, times_s: Times) -> Targets:
    procedure = layout.procedure
    shape = (len(times_s), len(layout.stations))
    window, share = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
    next_instrument, next_phase = np.full(shape, UNLABELLED), np.full(shape, UNLABELLED)
    presence = {
        name: timeline.presence(name, procedure.labels(name), times_s) for name in (INSTRUMENT, ACTION)
    }
    columns = {
        (name, label): values[:, index]
        for name, values in presence.items()
        for index, label in enumerate(procedure.labels(name))
    }
    for column, station in enumerate(layout.stations):
        name = station_track(station)
        track = timeline.tracks.get(name, Track(labelled=()))
        found = changes(track)
        change, window[:, column] = sample_windows(found, procedure.handover, times_s)
        window[after_last_change(track, times_s, timeline.end_s), column] = Window.RESTING
        # A last entry serves the moments whose change is -1.
        incoming = [procedure.instruments.index(each.incoming) for each in found]
        next_instrument[:, column] = np.array([*incoming, UNLABELLED])[change]
        arrivals_s = np.array([each.next_arrives_s for each in found], np.float64)
        next_phase[:, column] = np.append(timeline.classes(PHASE, procedure.phases, arrivals_s), UNLABELLED)[
            change
        ]
        left_s = np.array([*(each.left_s for each in found), 0.0])[change]
        delta_s, tau_s, sigma_s = vars(procedure.handover).values()
        share[:, column] = np.clip((times_s - left_s + delta_s + tau_s) / (2 * tau_s + sigma_s or 1), 0, 1)

        held = timeline.presence(name, procedure.instruments, times_s)
        held[presence[INSTRUMENT] == 0] = 0
        columns |= {(name, label): held[:, index] for index, label in enumerate(procedure.instruments)}
        leaving = (window[:, column] == Window.PREDICTION) & (times_s < left_s)
        columns[LEAVING, station] = np.where(track.is_labelled(times_s), leaving, np.nan).astype(np.float32)

    channels = np.array([columns[each] for each in layout.channels], np.float32)
    return Targets(
        phase=torch.from_numpy(timeline.classes(PHASE, procedure.phases, times_s)),
        channels=torch.from_numpy(channels.reshape(len(layout.channels), len(times_s)).T.copy()),
        window=torch.from_numpy(window),
        window_share=torch.from_numpy(share),
        next_instrument=torch.from_numpy(next_instrument),
        next_phase=torch.from_numpy(next_phase),
        seconds_until=torch.from_numpy(
            timing.seconds_until(timeline, procedure.instruments, times_s, HORIZON_S)
        ),
        remaining_s=torch.from_numpy(timing.seconds_left(timeline, times_s)),
    )
