"""Which heads a model has. The labels at hand decide: a head is never left untrained."""

from collections.abc import Sequence
from dataclasses import dataclass

from surgicue.domain.handover import changes
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import ACTION, INSTRUMENT, Timeline, station_track

LEAVING = "leaving"
"""The channel, one for each station, for an instrument that is being drawn back before a change."""


@dataclass(frozen=True)
class Layout:
    """Perception scores each phase and then each channel: a (track, label) that is there or is not."""

    procedure: Procedure
    channels: tuple[tuple[str, str], ...] = ()
    stations: tuple[str, ...] = ()

    @property
    def phases(self) -> int:
        return len(self.procedure.phases)

    @property
    def width(self) -> int:
        return self.phases + len(self.channels)

    def columns(self, track: str) -> list[int]:
        """Where a track's channels are among the scores."""
        return [self.phases + index for index, (name, _) in enumerate(self.channels) if name == track]

    def column_at_station(self, station: str, instrument: str) -> int:
        """The score that says whether an instrument is in view at a station."""
        own = (station_track(station), instrument)
        return self.phases + self.channels.index(own if own in self.channels else (INSTRUMENT, instrument))


def plan_layout(procedure: Procedure, seen: Sequence[Timeline], every: Sequence[Timeline]) -> Layout:
    """`seen` are the labels of the cases with frames or features, and `every` those of all cases."""

    def labelled(track: str) -> bool:
        return any(track in timeline.tracks and timeline.tracks[track].intervals for timeline in seen)

    channels = [
        (track, label)
        for track in (INSTRUMENT, ACTION)
        if labelled(track)
        for label in procedure.labels(track)
    ]
    stations = []
    for station, held in procedure.stations.items():
        track = station_track(station)
        if labelled(track) and any(changes(each.tracks[track]) for each in every if track in each.tracks):
            elsewhere = {
                name for other, names in procedure.stations.items() if other != station for name in names
            }
            # Presence says where an instrument is, unless another station may hold it too.
            channels += [(track, name) for name in held if name in elsewhere or not labelled(INSTRUMENT)]
            channels.append((LEAVING, station))
            stations.append(station)
    return Layout(procedure, tuple(channels), tuple(stations))
