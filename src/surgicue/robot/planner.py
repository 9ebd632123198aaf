"""What the arm ought to be holding, from the surgeon's requests and the cues."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from surgicue.domain.cue import Cue, NextInstrument

ASK_LAPSES_S = 30.0
# Until it sees the instrument that was handed over, a model goes on expecting the change that has been made.
_SETTLE_S = 30.0
_OFFER_LINGERS_S = 3.0
_IN_VIEW = 0.5
# How many times likelier another station's change must be, to take the arm from one that is staged.
_OVERTAKE = 3.0


@dataclass(frozen=True)
class Policy:
    stage_confidence: float = 3 / 7
    """Where the 4 s that a right guess saves outweigh the 3 s that a wrong one costs."""
    margin: float = 0.07
    """Added to that for displacing a staged instrument, or while the model has time to change its mind."""
    near_due: float = 0.02
    """From this chance of a change on, an empty arm needs no margin."""
    least_due: float = 0.005
    """Below this, nothing is staged."""
    patience_s: float = 2.0
    """How long the model must keep to another instrument before the staged one goes back."""


class Want(NamedTuple):
    station: str
    instrument: str
    offer: bool = False
    asked: bool = False


class Planner:
    """For one case."""

    def __init__(self, stations: Mapping[str, tuple[str, ...]], rate_hz: float, policy: Policy) -> None:
        self._stations = stations
        self._stale_s = 1 + 2 / rate_hz
        self._policy = policy
        self.cue: Cue | None = None
        self._seen_s = -math.inf
        self._case_s, self._timed_at_s = 0.0, math.inf
        self._named_s: dict[tuple[str, str | None], float] = {}
        self._fetch_s: dict[tuple[str, str | None], float] = {}
        self._asks: dict[str, tuple[str, float]] = {}
        self._in_use: dict[str, str] = {}
        self._displaced: Counter[str] = Counter()
        self._settles_s: dict[str, float] = {}

    def take(self, cue: Cue, now_s: float, age_s: float) -> None:
        before, self.cue = self.cue, cue
        self.set_time(cue.time_s, now_s)
        if not cue.held:
            self._seen_s = now_s - age_s
        for station, each in (cue.next or {}).items():
            self._named_s[station, each.instrument] = now_s
            if each.fetch:
                self._fetch_s[station, each.instrument] = now_s
        for station, instrument in self._in_use.items():
            # What was in view already may be another station's.
            is_others = before and self._is_shared(instrument) and in_view(before, instrument)
            if in_view(cue, instrument) and not is_others:
                self._settles_s.pop(station, None)

    def set_time(self, case_s: float, now_s: float) -> None:
        self._case_s, self._timed_at_s = case_s, now_s

    def case_s(self, now_s: float = -math.inf) -> float:
        """The time in the case. It goes on while the camera gives no cues."""
        silent_s = now_s - self._timed_at_s
        return self._case_s + (silent_s if silent_s > self._stale_s else 0)

    def ask(self, station: str, instrument: str, now_s: float) -> None:
        """Stations are served in the order of asking, and a station's new request replaces its old one."""
        self._asks[station] = instrument, now_s

    def forget_asks(self) -> None:
        self._asks.clear()

    def handed_over(self, station: str, instrument: str, now_s: float) -> None:
        # A request for something else may have crossed the report of this handover.
        if station in self._asks and self._asks[station][0] == instrument:
            del self._asks[station]
        if station in self._in_use:
            self._displaced[self._in_use[station]] += 1
        self._in_use[station] = instrument
        self._settles_s[station] = now_s + _SETTLE_S

    def came_back(self, instruments: Counter[str]) -> None:
        """One that a handover has displaced is not the one of its kind that another station holds."""
        given_up, self._displaced = instruments - self._displaced, self._displaced - instruments
        self._in_use = {station: name for station, name in self._in_use.items() if name not in given_up}

    def lapsed_asks(self, now_s: float) -> list[str]:
        lapsed = [station for station, (_, at_s) in self._asks.items() if now_s - at_s > ASK_LAPSES_S]
        return [self._asks.pop(station)[0] for station in lapsed]

    def doubt(self, now_s: float) -> str | None:
        """Why the cues cannot be acted on."""
        if self.cue is None:
            return "no cue has come yet"
        if now_s - self._seen_s > self._stale_s:
            return "the cues are stale"
        if self.cue.view not in (None, "ok"):
            return f"the view is {self.cue.view}"
        return "the phase is corrected by hand" if self.cue.corrected else None

    def want(self, tray: Collection[str], held: Want | None, now_s: float) -> Want | None:
        """`held` is what the arm has now."""
        at_hand = (*tray, held.instrument) if held else tray
        for station, (instrument, _) in self._asks.items():
            if instrument in at_hand:
                return Want(station, instrument, offer=True, asked=True)
        if self.doubt(now_s):
            return held and Want(held.station, held.instrument)
        upcoming = self._upcoming(at_hand, now_s)
        return self._to_offer(upcoming, held, now_s) or self._to_stage(upcoming, held, now_s)

    def _upcoming(self, at_hand: Collection[str], now_s: float) -> dict[Want, NextInstrument]:
        assert self.cue is not None
        return {
            Want(station, each.instrument): each
            for station, each in (self.cue.next or {}).items()
            if each.instrument in at_hand
            and each.instrument in self._stations.get(station, ())
            and now_s >= self._settles_s.get(station, now_s)
            and not self._is_in_use(station, each.instrument, self.cue)
        }

    def _is_in_use(self, station: str, instrument: str, cue: Cue) -> bool:
        """The tray may have a spare of what the station holds already."""
        if self._in_use.get(station) == instrument:
            return True
        return in_view(cue, instrument) and not self._is_shared(instrument)

    def _is_shared(self, instrument: str) -> bool:
        return sum(instrument in held for held in self._stations.values()) > 1

    def _to_offer(
        self, upcoming: Mapping[Want, NextInstrument], held: Want | None, now_s: float
    ) -> Want | None:
        fetched = [want for want, each in upcoming.items() if each.fetch]
        if held and Want(held.station, held.instrument) in fetched:
            return held._replace(offer=True)
        if fetched:
            return max(fetched, key=lambda want: _urgency(upcoming[want]))._replace(offer=True)
        if held and held.offer and now_s - self._fetch_s.get(held[:2], -math.inf) < _OFFER_LINGERS_S:
            return held
        return None

    def _to_stage(
        self, upcoming: Mapping[Want, NextInstrument], held: Want | None, now_s: float
    ) -> Want | None:
        worthwhile = [want for want, each in upcoming.items() if self._is_worth_staging(each, held)]
        best = max(worthwhile, key=lambda want: _urgency(upcoming[want]), default=None)
        if held is None:
            return best
        kept = Want(held.station, held.instrument)
        if kept in upcoming:
            overtaken = best and _urgency(upcoming[best]) > _OVERTAKE * _urgency(upcoming[kept])
            return best if overtaken else kept
        if now_s - self._named_s.get(held[:2], -math.inf) <= self._policy.patience_s:
            return kept
        assert self.cue is not None
        said = (self.cue.next or {}).get(held.station)
        # Without a better guess the arm keeps its own, or every near tie would cost a trip.
        return kept if said and not (best or self._is_worth_staging(said, held)) else best

    def _is_worth_staging(self, each: NextInstrument, held: Want | None) -> bool:
        """The guess must be right, and its station must also be the first to change."""
        assert self.cue and self.cue.next
        policy, due = self._policy, _due(each)
        least = policy.stage_confidence + (policy.margin if held or due < policy.near_due else 0)
        return due >= policy.least_due and _urgency(each) >= least * sum(map(_due, self.cue.next.values()))


def in_view(cue: Cue, instrument: str) -> bool:
    return (cue.instruments or {}).get(instrument, 0) > _IN_VIEW


def _urgency(each: NextInstrument) -> float:
    return (each.confidence or 0) * _due(each)


def _due(each: NextInstrument) -> float:
    return 1 if each.due is None else each.due
