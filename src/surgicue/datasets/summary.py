"""What cases and splits hold."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from surgicue.datasets.checks import is_folder
from surgicue.datasets.dataset import Case
from surgicue.domain.errors import SurgicueError
from surgicue.domain.handover import changes
from surgicue.domain.procedure import Procedure
from surgicue.domain.stretches import merged
from surgicue.domain.timeline import ACTION, INSTRUMENT, PHASE, Track, station_track


@dataclass(frozen=True)
class StationSummary:
    changes: int
    inferred: bool
    """Some or all of the changes were worked out from instrument presence."""


@dataclass(frozen=True)
class Holdings:
    length_s: float
    frames: int
    labelled_share: Mapping[str, float]
    """For each track that there is, the share of the length that it speaks of."""
    phases_s: Mapping[str, float]
    instruments_s: Mapping[str, float]
    actions_s: Mapping[str, float]
    stations: Mapping[str, StationSummary]


@dataclass(frozen=True)
class CaseSummary(Holdings):
    id: str
    split: str
    kind: str
    """video, frames, features, or labels for a case that has nothing else."""


@dataclass(frozen=True)
class SplitSummary(Holdings):
    cases: int


def summarise_case(case: Case, procedure: Procedure) -> CaseSummary:
    tracks = case.timeline.tracks
    length_s, frames = case.timeline.end_s, 0
    # A damaged recording is reported as a fault, and its labels are still worth showing.
    with suppress(SurgicueError):
        if case.source is not None:
            length_s, frames = max(length_s, case.source.duration_s()), len(case.source.frame_times())
    return CaseSummary(
        id=case.id,
        split=case.split,
        kind=_kind(case),
        length_s=length_s,
        frames=frames,
        labelled_share={name: _labelled_share(name, track, length_s) for name, track in tracks.items()},
        phases_s=_time_by_label(tracks.get(PHASE), procedure.phases),
        instruments_s=_time_by_label(tracks.get(INSTRUMENT), procedure.instruments),
        actions_s=_time_by_label(tracks.get(ACTION), procedure.actions),
        stations={
            station: StationSummary(len(changes(track)), track.inferred)
            for station in procedure.stations
            if (track := tracks.get(station_track(station))) is not None
        },
    )


def summarise_split(cases: Sequence[CaseSummary]) -> SplitSummary:
    length_s = sum(case.length_s for case in cases)
    stations: dict[str, list[StationSummary]] = {}
    for case in cases:
        for name, station in case.stations.items():
            stations.setdefault(name, []).append(station)
    return SplitSummary(
        cases=len(cases),
        length_s=length_s,
        frames=sum(case.frames for case in cases),
        labelled_share=_added(
            {name: share * case.length_s / length_s for name, share in case.labelled_share.items()}
            for case in cases
            if case.length_s
        ),
        phases_s=_added(case.phases_s for case in cases),
        instruments_s=_added(case.instruments_s for case in cases),
        actions_s=_added(case.actions_s for case in cases),
        stations={
            name: StationSummary(sum(one.changes for one in each), any(one.inferred for one in each))
            for name, each in stations.items()
        },
    )


def _kind(case: Case) -> str:
    if case.source is None:
        return "labels"
    return "features" if case.source.kind == "features" else "frames" if is_folder(case.source) else "video"


def _labelled_share(name: str, track: Track, length_s: float) -> float:
    if name != PHASE and track.labelled is None:
        return 1.0
    spans = [(each.start_s, each.end_s) for each in track.intervals] if name == PHASE else track.labelled
    return sum(end_s - start_s for start_s, end_s in merged(spans or ())) / length_s if length_s else 0.0


def _time_by_label(track: Track | None, labels: Sequence[str]) -> dict[str, float]:
    if track is None:
        return {}
    return _added(
        [dict.fromkeys(labels, 0.0), *({one.label: one.end_s - one.start_s} for one in track.intervals)]
    )


def _added(amounts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    total: Counter[str] = Counter()
    for each in amounts:
        total.update(each)
    return dict(total)
