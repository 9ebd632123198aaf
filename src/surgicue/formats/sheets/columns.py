"""What the heading of a column says that it holds."""

from collections.abc import Mapping, Sequence

from surgicue.domain.procedure import spelling_key
from surgicue.formats.label_file import Unit
from surgicue.formats.track_names import word_set, words

START, END, DURATION, LABEL, TRACK, CASE = "start", "end", "duration", "label", "track", "case"
FACTS = ("operator", "date", "level")
TIME = "time"
"""The start, if no other column is."""

_TIME_WORDS = word_set("time timestamp timecode t tc zeit temps heure tiempo tijd elapsed")
_TIMES = {
    START: word_set("start starts started starttime begin beginning from first onset in")
    | word_set("debut beginn anfang von inicio inizio startzeit"),
    END: word_set("end ends ended endtime stop finish to until last out")
    | word_set("fin ende bis fine eind einde endzeit"),
    DURATION: word_set("duration length duree dauer duracion durata duur total"),
}
_CASES = [
    word_set(each) for each in ("video file filename recording", "case cas fall", "patient", "operation")
]
_OTHERS = {
    LABEL: word_set("label name event annotation activity description value class behavior behaviour"),
    TRACK: word_set("track tier type category kind"),
    CASE: frozenset().union(*_CASES),
    "operator": word_set("operator surgeon trainee resident operateur chirurgien"),
    "date": word_set("date datum"),
    "level": word_set("level experience grade"),
}
_UNITS: dict[Unit, frozenset[str]] = {
    "seconds": word_set("s ss sec secs second seconds sekunden secondes"),
    "milliseconds": word_set("ms msec millisecond milliseconds"),
    "frames": word_set("frame frames"),
    "minutes": word_set("m mm min mins minute minutes minuten"),
}
_HOURS = word_set("h hh hr hours")
_NUMBERING = word_set("id no nr number")
_SILENT = frozenset().union(*_UNITS.values(), _HOURS, _NUMBERING, word_set("at of de phase step video ff"))
ROLES = (*_TIMES, *_OTHERS)


def roles(names: Sequence[str], read_as: Mapping[str, str]) -> dict[str, str]:
    """The heading of the column for each role that has one. The first of several is taken."""
    told = {spelling_key(name): spelling_key(role) for name, role in read_as.items()}
    found: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (spelling_key(name) not in told, _vagueness(name))):
        if role := told.get(spelling_key(name)) or role_of(name):
            found.setdefault(role, name)
    if TIME in found:
        found.setdefault(START, found.pop(TIME))
    return {role: name for role, name in found.items() if role in ROLES}


def _vagueness(name: str) -> int:
    """Columns about the video go first: patient 2 may be video 7, and a plain Time the time of day."""
    if role_of(name) != CASE:
        return -1 if role_of(name) and {"video", "elapsed"}.intersection(words(name)) else 0
    return next((rank for rank, known in enumerate(_CASES) if known.intersection(words(name))), len(_CASES))


def role_of(name: str) -> str | None:
    every = set(words(name))
    # "in" also stands before a unit, as in "End in seconds".
    if len(every - _TIME_WORDS - _SILENT) > 1 or every & frozenset().union(*_UNITS.values()):
        every.discard("in")
    telling = every - _TIME_WORDS - _SILENT
    if not telling and every & (_TIME_WORDS | _UNITS["seconds"]):
        return TIME
    if role := next((role for role, known in _TIMES.items() if telling and telling <= known), None):
        return role
    telling = every - _NUMBERING - ({"name"} if len(every) > 1 else set())
    return next((role for role, known in _OTHERS.items() if telling and telling <= known), None)


def is_only_a_unit(name: str) -> bool:
    """As Seconds is, which could head starts or durations."""
    return set(words(name)) <= _SILENT | {"in"} and unit_of(name) is not None


def unit_of(name: str) -> Unit | None:
    every = set(words(name))
    found = [unit for unit, known in _UNITS.items() if every & known]
    if "minutes" in found and "seconds" in found:
        return None if every & _HOURS else "mm:ss"
    if every & _HOURS and found in ([], ["minutes"]):
        return "hh:mm"
    return found[0] if found else None
