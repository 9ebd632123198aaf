"""Small cases for the tests of scoring, written as one character a second."""

from itertools import groupby

from surgicue.domain.cue import Cue, NextInstrument
from surgicue.domain.procedure import Procedure
from surgicue.domain.timeline import Interval, Timeline, Track
from surgicue.metrics.summary import ScoredCase, score_cases

NAMES = {"H": "Hook", "C": "Clipper", "S": "Scissors", "G": "Grasper"}
PROCEDURE = Procedure(
    "test",
    phases=tuple("abcdefg"),
    instruments=tuple(NAMES.values()),
    actions=("cut", "clip"),
    stations={"right": ("Hook", "Clipper", "Scissors")},
)


def track(*rows):
    """A dot is absent, a question mark unlabelled, and a letter a phase or an instrument's initial."""
    intervals = [
        Interval(NAMES.get(letter, letter), start, end)
        for row in rows
        for letter, start, end in _runs(row)
        if letter not in ".?"
    ]
    known = [letter != "?" for letter in rows[0]]
    return Track(tuple(intervals), tuple((start, end) for is_known, start, end in _runs(known) if is_known))


def _runs(values):
    start = 0
    for value, run in groupby(values):
        end = start + len(list(run))
        yield value, start, end
        start = end


def timeline(phase=None, instruments=(), **stations):
    tracks = {f"station:{name}": track(row) for name, row in stations.items()}
    if phase:
        tracks["phase"] = track(phase)
    if instruments:
        tracks["instrument"] = track(*instruments)
    return Timeline(tracks)


def phase_cues(row):
    """A question mark is a step without a cue."""
    return [Cue(float(step), letter, 1.0) for step, letter in enumerate(row) if letter != "?"]


def next_cues(row, confidence=1.0, due=None):
    """An initial names the next instrument, and its capital fetches it."""
    return [
        Cue(
            step,
            "a",
            1.0,
            next={"right": NextInstrument(NAMES[letter.upper()], confidence, letter.isupper(), due)},
        )
        for step, letter in enumerate(row)
        if letter != "?"
    ]


def scores(*pairs, procedure=PROCEDURE, frames_missing=False, **options):
    cases = [ScoredCase(f"case{n}", truth, cues, frames_missing) for n, (truth, cues) in enumerate(pairs, 1)]
    return score_cases(cases, procedure, **options)


def phase_scores(*pairs, **options):
    return scores(*((timeline(true), phase_cues(given)) for true, given in pairs), **options)


def picked(section, *names):
    return tuple(section[name] for name in names)
