"""Cues as JSON lines."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.timeline import MAX_CASE_S, Track
from surgicue.formats.text import located, read_text
from surgicue.formats.vocabulary import Vocabulary

MAX_CUES_MB = 256
_SIGNIFICANT_DIGITS = 5
# Enough to tell any two float32 values between one half and one apart.
_DECIMALS_NEAR_ONE = 8


def cue_line(cue: Cue) -> str:
    """One line, without its ending. It is all ASCII, so a cut never falls inside a character."""
    return json.dumps({name: _rounded(name, each) for name, each in cue.to_dict().items()}, allow_nan=False)


def with_written_chances(cue: Cue) -> Cue:
    """Rounding can tie two chances, and a tie changes average precision."""

    def written(chances: Mapping[str, float] | None) -> Mapping[str, float] | None:
        return chances and {name: _chance(each) for name, each in chances.items()}

    return replace(cue, instruments=written(cue.instruments), actions=written(cue.actions))


def _rounded(field: str, value: object) -> object:
    """Without the digits that are only float32's noise."""
    if isinstance(value, Mapping):
        return {key: _rounded(field, each) for key, each in value.items()}
    if isinstance(value, list):
        return [_rounded(field, each) for each in value]
    if not isinstance(value, float) or field == "time_s":
        return value
    if field in ("boxes", "regions"):
        return round(value, 4)
    if field in ("seconds_until", "remaining_s"):
        return round(value, 2)
    return _chance(value)


def _chance(value: float) -> float:
    # Chances crowd at both ends, and average precision rests on their order there.
    if value > 0.5:
        return round(1 - _significant(1 - value), _DECIMALS_NEAR_ONE)
    return _significant(value)


def _significant(value: float) -> float:
    return float(f"{value:.{_SIGNIFICANT_DIGITS}g}")


def read_cues(path: Path) -> list[Cue]:
    """The cues of a file, without a last line that a kill cut off. Unknown fields are left out."""
    # Pydantic is slow to import, and writing cues does not need it.
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    parser: TypeAdapter[Cue | None] = TypeAdapter(Cue | None, config=ConfigDict(allow_inf_nan=False))
    lines = read_text(path, MAX_CUES_MB).split("\n")
    cues: list[Cue] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            cue = parser.validate_json(line, strict=True)
        except ValidationError as error:
            fault = error.errors()[0]
            if cues and number == len(lines) and fault["type"] == "json_invalid" and line.startswith("{"):
                break
            field = ".".join(map(str, fault["loc"])) or "the line"
            raise SurgicueError(
                f"{path}, line {number} is not a cue ({field}: {fault['msg']}); give a file of one JSON "
                "object a line, as `surgicue run` writes."
            ) from error
        if cue is None or not 0 <= cue.time_s < MAX_CASE_S:
            raise SurgicueError(f"{path}, line {number}: give time_s in seconds, from 0 to {MAX_CASE_S:.0f}.")
        if cues and cue.time_s <= cues[-1].time_s:
            raise SurgicueError(
                f"{path}, line {number}: the cue at {cue.time_s:g} s follows that at {cues[-1].time_s:g} s; "
                "keep one run in a file, in order of time."
            )
        cues.append(cue)
    return cues


def cue_rate_hz(cues: Sequence[Cue]) -> float:
    """The rate at which cues came, or 1 if there are too few to tell."""
    gaps_s = [later.time_s - earlier.time_s for earlier, later in pairwise(cues)]
    shortest_s = min(gaps_s, default=1.0)
    # The mean of the unbroken gaps undoes any rounding of the times.
    steady_s = [gap_s for gap_s in gaps_s if gap_s < 1.5 * shortest_s] or [shortest_s]
    return float(f"{len(steady_s) / sum(steady_s):.9g}")


def read_cue_tracks(path: Path, vocabulary: Vocabulary, wanted: Callable[[str], bool]) -> dict[str, Track]:
    """A file of cues as labels."""
    # This brings the readers of tables with it, for which the first cue of a run should not wait.
    from surgicue.formats.cue_timeline import cues_to_timeline

    cues = read_cues(path)
    rate_hz = vocabulary.procedure.rate_hz if vocabulary.procedure else cue_rate_hz(cues)
    with located(path):
        tracks = {name: each for name, each in cues_to_timeline(cues, rate_hz).tracks.items() if wanted(name)}
    for name, track in tracks.items():
        intervals = []
        for each in track.intervals:
            with located(f"{path}, at {each.start_s:g} s"):
                intervals.append(replace(each, label=vocabulary.label(name, each.label)))
        tracks[name] = replace(track, intervals=tuple(intervals))
    return tracks
