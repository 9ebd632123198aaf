"""A station's track, worked out from which instruments are in view."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from surgicue.domain.procedure import Procedure
from surgicue.domain.stretches import TOUCH_S, labelled_stretches
from surgicue.domain.timeline import INSTRUMENT, Interval, Timeline, Track, station_track, steps_within


def infer_stations(timeline: Timeline, procedure: Procedure) -> Timeline:
    """Add a track for each station that has none and shares no instrument with another station.

    A stay runs from the first to the last moment at which its instrument is the only one of the station's
    instruments in view, and ends once another is. It never crosses an unlabelled stretch.
    """
    if INSTRUMENT not in timeline.tracks:
        return timeline
    holders = Counter(name for held in procedure.stations.values() for name in held)
    inferred = {
        station_track(station): _inferred_track(timeline, held)
        for station, held in procedure.stations.items()
        if station_track(station) not in timeline.tracks and all(holders[name] == 1 for name in held)
    }
    return Timeline({**timeline.tracks, **inferred}) if inferred else timeline


def _inferred_track(timeline: Timeline, held: Sequence[str]) -> Track:
    presence = timeline.tracks[INSTRUMENT]
    stretches = labelled_stretches(presence)
    own = tuple(each for each in presence.intervals if each.label in held)
    spans = [*((each.start_s, each.end_s) for each in own), *stretches]
    # Nothing changes between two neighbouring edges, so one look at each piece is exact at any rate.
    edges_s = np.unique(np.array(spans, np.float64))
    edges_s = edges_s[np.diff(edges_s, prepend=-np.inf) > TOUCH_S]
    starts_s, ends_s = edges_s[:-1], edges_s[1:]
    in_view = Timeline({INSTRUMENT: Track(own)}).presence(INSTRUMENT, held, starts_s)
    alone = in_view.sum(axis=1) == 1

    stays: list[Interval] = []
    for stretch in stretches:
        within = steps_within(starts_s, *stretch)
        pieces = np.flatnonzero(alone[within]) + within.start
        labels = in_view[pieces].argmax(axis=1)
        firsts = np.flatnonzero(np.diff(labels, prepend=-1))
        lasts = np.flatnonzero(np.diff(labels, append=-1))
        stays += [
            Interval(held[labels[first]], float(starts_s[pieces[first]]), float(ends_s[pieces[last]]))
            for first, last in zip(firsts, lasts, strict=True)
        ]
    return Track(tuple(stays), presence.labelled, inferred=True)
