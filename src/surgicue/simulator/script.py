"""What happens in a simulated tumour excision, and when."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Literal, get_args

from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import ACTION, INSTRUMENT, PHASE, Interval, Span, Timeline, Track, station_track
from surgicue.simulator.chance import random_for

LEFT, RIGHT = "left", "right"
SCALPEL, FORCEPS, SCISSORS, CLAMP, SYRINGE = "Scalpel", "Forceps", "Scissors", "Clamp", "Syringe"
USUAL_S = {"Preparation": 27, "LocalAnaesthetic": 39, "Incision": 15, "Excision": 32, "Inspection": 12}

PROCEDURE = Procedure(
    name="simulated tumour excision",
    phases=tuple(USUAL_S),
    instruments=(SCALPEL, FORCEPS, SCISSORS, CLAMP, SYRINGE),
    actions=("swab", "mark", "retract", "inject", "cut", "dissect", "irrigate", "lift"),
    stations={LEFT: (FORCEPS, CLAMP, SYRINGE), RIGHT: (SCALPEL, FORCEPS, SCISSORS, CLAMP, SYRINGE)},
)

Course = Literal["varied", "correct", "skip"]
"""`varied` may skip or repeat a step, `correct` does each once, and `skip` leaves out the anaesthetic."""

OPERATOR_PACES = {"operator-a": 0.88, "operator-b": 0.96, "operator-c": 1.04, "operator-d": 1.12}
SKIP_CHANCE = 0.2
RETURN_CHANCE = 0.25
ARRIVAL_S = 0.6
WITHDRAWAL_S = (3.0, 5.0)
EMPTY_S = (1.0, 4.0)
MIN_STAY_S = 8.0
_LIFT_S = 4.0


@dataclass(frozen=True)
class Choices:
    """Every decision in a case that is left to chance. The rest is timing."""

    skips_anaesthetic: bool
    clears_blood_with: str
    returns_to_excision: bool


@dataclass(frozen=True)
class Stay:
    """One instrument's time at one station."""

    instrument: str
    arrives_s: float
    withdraws_s: float
    """When it starts to be drawn back. A station's last instrument never is, and this is `leaves_s`."""
    leaves_s: float
    actions: tuple[Interval, ...]
    next_is_determined: bool


@dataclass(frozen=True)
class Script:
    seed: int
    operator: str
    choices: Choices
    phases: tuple[Interval, ...]
    stays: Mapping[str, tuple[Stay, ...]]

    @property
    def duration_s(self) -> float:
        return self.phases[-1].end_s

    @cached_property
    def timeline(self) -> Timeline:
        held = {
            station_track(station): tuple(Interval(s.instrument, s.arrives_s, s.leaves_s) for s in stays)
            for station, stays in self.stays.items()
        }
        tracks = {
            PHASE: self.phases,
            INSTRUMENT: _merged(each for track in held.values() for each in track),
            ACTION: _merged(each for stays in self.stays.values() for s in stays for each in s.actions),
            **held,
        }
        return Timeline({name: Track(intervals) for name, intervals in tracks.items()})

    def spans(self, action: str) -> list[Span]:
        """Each time that an action is done, in order."""
        return [(i.start_s, i.end_s) for i in self.timeline.tracks[ACTION].intervals if i.label == action]

    def stay_at(self, station: str, time_s: float) -> Stay | None:
        return next((s for s in self.stays[station] if s.arrives_s <= time_s < s.leaves_s), None)

    def determined(self, station: str, left_s: float) -> bool:
        """Whether what was seen before the withdrawal settles which instrument comes next.

        `left_s` may be up to a second out, as it is when read from steps. The answer is for an observer
        who expects the `varied` course, whichever course this script was given.
        """
        for stay in self.stays.get(station, ())[:-1]:
            if abs(stay.leaves_s - left_s) <= 1:
                return stay.next_is_determined
        raise SurgicueError(
            f"Simulated case {self.seed} has no change at station {station!r} at {left_s:g} s; "
            "give the end of one of that station's intervals, other than its last."
        )


def write_script(seed: int, course: Course = "varied") -> Script:
    if course not in get_args(Course):
        raise SurgicueError(f"Unknown course {course!r}; choose from {', '.join(get_args(Course))}.")
    skip, tool, back = random_for(seed, "choices").random(3).tolist()
    choices = Choices(skip < SKIP_CHANCE, CLAMP if tool < 0.5 else SYRINGE, back < RETURN_CHANCE)
    if course != "varied":
        choices = replace(choices, skips_anaesthetic=course == "skip", returns_to_excision=False)
    return script_with(seed, choices)


def script_with(seed: int, choices: Choices) -> Script:
    """The script for given choices. Nothing that happens before a choice shows depends on it."""
    operator = list(OPERATOR_PACES)[seed % len(OPERATOR_PACES)]
    timing = random_for(seed, "timing")
    length_s = {
        phase: usual_s * OPERATOR_PACES[operator] * timing.uniform(0.8, 1.2)
        for phase, usual_s in USUAL_S.items()
    }
    starts = [("Preparation", 0.0)]
    left = _Hand(seed, LEFT, CLAMP, "swab", arrives_s=timing.uniform(0.3, 1.5))
    right = _Hand(seed, RIGHT, FORCEPS, None, arrives_s=timing.uniform(1.5, 4))

    def part_way(low: float, high: float) -> float:
        phase, start_s = starts[-1]
        return start_s + length_s[phase] * timing.uniform(low, high)

    def begin(phase: str, instrument: str, action: str, *, determined: bool = True) -> None:
        # A phase starts when its instrument reaches the right hand, so the start can be seen.
        right.change(instrument, action, part_way(1, 1) - sum(EMPTY_S) / 2, determined=determined)
        starts.append((phase, right.arrived_s))

    left.change(FORCEPS, "retract", part_way(0.4, 0.55))
    right.start("mark", left.stays[0].withdraws_s, at_least_s=6)
    if choices.skips_anaesthetic:
        begin("Incision", SCALPEL, "cut", determined=False)
    else:
        begin("LocalAnaesthetic", SYRINGE, "inject", determined=False)
        left.change(CLAMP, "swab", part_way(0.25, 0.45))
        left.change(FORCEPS, "retract", part_way(0.7, 0.95))
        begin("Incision", SCALPEL, "cut")
    begin("Excision", SCISSORS, "dissect")
    clearing = "swab" if choices.clears_blood_with == CLAMP else "irrigate"
    left.change(choices.clears_blood_with, clearing, part_way(0.05, 0.2), determined=False)
    left.change(FORCEPS, "retract", left.arrived_s + timing.uniform(MIN_STAY_S, 11))
    lifts_s = left.arrived_s + timing.uniform(1.5, 3)
    left.start("lift", lifts_s)
    left.start("retract", lifts_s + _LIFT_S)
    right.work_until(lifts_s + _LIFT_S / 2)
    begin("Inspection", CLAMP, "swab")
    if choices.returns_to_excision:
        length_s["Excision"] *= 0.5
        begin("Excision", SCISSORS, "dissect")
        begin("Inspection", CLAMP, "swab")

    # Whole seconds, so that video at any whole frame rate ends with its labels.
    end_s = float(ceil(part_way(1, 1)))
    phases = tuple(Interval(name, a, b) for (name, a), (_, b) in pairwise([*starts, ("", end_s)]))
    return Script(seed, operator, choices, phases, {LEFT: left.finish(end_s), RIGHT: right.finish(end_s)})


class _Hand:
    """Writes one station's stays in order, putting a change off until the work before it is done."""

    def __init__(self, seed: int, station: str, instrument: str, action: str | None, arrives_s: float):
        self.stays: list[Stay] = []
        self._random = random_for(seed, station)
        self.arrived_s = self._busy_until_s = 0.0
        self._take(instrument, action, arrives_s)

    def start(self, action: str, time_s: float, *, at_least_s: float = 0) -> None:
        time_s = max(time_s, self.arrived_s + ARRIVAL_S)
        self._starts.append((action, _tidy(time_s)))
        self.work_until(time_s + at_least_s)

    def work_until(self, time_s: float) -> None:
        self._busy_until_s = max(self._busy_until_s, time_s)

    def change(self, instrument: str, action: str, leaves_s: float, *, determined: bool = True) -> None:
        withdrawal_s = self._random.uniform(*WITHDRAWAL_S)
        # Jittered, or every change that was put off would come after the same stay.
        soonest_s = self.arrived_s + MIN_STAY_S + self._random.uniform(0, 1)
        leaves_s = _tidy(max(leaves_s, soonest_s, self._busy_until_s + withdrawal_s))
        self._put_down(_tidy(leaves_s - withdrawal_s), leaves_s, determined)
        self._take(instrument, action, leaves_s + self._random.uniform(*EMPTY_S))

    def finish(self, end_s: float) -> tuple[Stay, ...]:
        self._put_down(end_s, end_s, determined=False)
        return tuple(self.stays)

    def _take(self, instrument: str, action: str | None, time_s: float) -> None:
        self._instrument = instrument
        self.arrived_s = self._busy_until_s = _tidy(time_s)
        self._starts: list[tuple[str, float]] = []
        if action is not None:
            self.start(action, time_s)

    def _put_down(self, withdraws_s: float, leaves_s: float, determined: bool) -> None:
        edges = pairwise([*self._starts, ("", withdraws_s)])
        actions = tuple(Interval(name, start_s, end_s) for (name, start_s), (_, end_s) in edges)
        self.stays.append(Stay(self._instrument, self.arrived_s, withdraws_s, leaves_s, actions, determined))


def _tidy(time_s: float) -> float:
    """A time that a label file holds exactly."""
    return round(time_s, 2)


def _merged(intervals: Iterable[Interval]) -> tuple[Interval, ...]:
    """One interval wherever both hands hold or do the same thing."""
    merged: list[Interval] = []
    for each in sorted(intervals, key=lambda each: (each.label, each.start_s)):
        if merged and merged[-1].label == each.label and each.start_s <= merged[-1].end_s:
            merged[-1] = replace(merged[-1], end_s=max(merged[-1].end_s, each.end_s))
        else:
            merged.append(each)
    return tuple(merged)
