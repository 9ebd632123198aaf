"""Hashes by which a model knows the cases that it was trained on, without holding a name or an id.

A case was trained on if `case_marks(case)` meets the `training_marks` that the model stored.
"""

import hashlib
import json

from surgicue.datasets.dataset import Case
from surgicue.domain.procedure import spelling_key
from surgicue.domain.timeline import PHASE
from surgicue.video.files import fingerprint
from surgicue.video.source import Source

# So many phases are known by their times alone, and so also after one is renamed.
_TELLING_PHASES = 4


def training_marks(case: Case) -> set[str]:
    # Where there is a recording, equal phase labels alone prove nothing: a scripted task repeats its timings.
    return case_marks(case) - (set() if case.source is None else label_marks(case))


def case_marks(case: Case) -> set[str]:
    # The id and the labels together still match after the video is encoded again.
    named = {_hash("id", case.id.casefold(), phases)} if (phases := _phases(case)) else set()
    return set(media_marks(case)) | named | label_marks(case)


def media_marks(case: Case) -> list[str]:
    return [] if case.source is None else source_marks(case.source)


def source_marks(source: Source) -> list[str]:
    """One for each part of the recording, so that a part is known when it comes alone."""
    parts = source.paths
    prints = [fingerprint([part]) for part in parts] if len(parts) > 1 else [source.fingerprint()]
    return [_hash("media", each) for each in prints]


def label_marks(case: Case) -> set[str]:
    if not (phases := _phases(case)):
        return set()
    marks = {_hash("labels", phases)}
    if len(phases) >= _TELLING_PHASES:
        marks.add(_hash("times", [times for _, *times in phases]))
    return marks


def _phases(case: Case) -> list[tuple[str, int, int]]:
    """In tenths of a second, as encoding a video again can move its timestamps a little."""
    track = case.timeline.tracks.get(PHASE)
    intervals = track.intervals if track else ()
    return [
        (spelling_key(each.label), round(each.start_s * 10), round(each.end_s * 10)) for each in intervals
    ]


def _hash(*facts: object) -> str:
    return hashlib.blake2b(json.dumps(facts).encode(), digest_size=16).hexdigest()
