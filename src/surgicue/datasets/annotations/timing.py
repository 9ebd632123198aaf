"""Which frame of a recording each sheet is about."""

from collections.abc import Sequence

import numpy as np

from surgicue.datasets.checks import is_folder
from surgicue.formats.annotations.entry import AnnotationEntry
from surgicue.formats.annotations.findings import Findings
from surgicue.formats.annotations.sheet import Sheet
from surgicue.formats.frame_clock import MOMENT_S, FrameClock
from surgicue.formats.frame_names import frame_number
from surgicue.formats.text import quoted
from surgicue.video.source import Source

# Within this factor of a video's rate, fps may have been meant as that rate.
_LIKE_RATE = 1.5


def numbered(sheets: Sequence[Sheet], entry: AnnotationEntry, faults: Findings) -> dict[int, Sheet]:
    """In the order of their frame numbers."""
    by_number: dict[int, Sheet] = {}
    for sheet in sheets:
        number = sheet.id if entry.number_by == "id" else frame_number(sheet.name)
        if number is None or number < 0:
            faults.add("pictures with no frame number", f"{sheet.where} {_unnumbered(sheet, entry)}")
        elif (first := by_number.setdefault(number, sheet)) is not sheet:
            fix = 'keep one, or choose the case\'s own with only = "PATTERN"'
            if first.subset != sheet.subset:
                fix = f'choose one subset, as in {{ path = "...", subset = {first.subset!r} }}'
            faults.add("repeated frames", f"{first.where} and {sheet.where} are both frame {number}; {fix}.")
    return dict(sorted(by_number.items()))


def _unnumbered(sheet: Sheet, entry: AnnotationEntry) -> str:
    if entry.number_by == "id":
        return "has no id that can be a frame number; remove `number_by`."
    by_id = "" if sheet.id is None else ', or give { path = "...", number_by = "id" } if its id is that'
    return f"has no frame number in its name; put it last in the name{by_id}."


def timed(
    sheets: dict[int, Sheet], source: Source, clock: FrameClock, faults: Findings, doubts: Findings
) -> dict[float, Sheet]:
    """By the time of their frames. A sheet whose frame the recording lacks is never moved to a neighbour."""
    numbers = np.array(list(sheets), np.int64)
    listed = list(sheets.values())
    edges_s = np.append(source.frame_times(), source.duration_s())
    times_s, meant_s = edges_s[:-1], clock.seconds(numbers)
    if not is_folder(source) and meant_s[-1] > edges_s[-1] + MOMENT_S:
        faults.add(
            "late frames",
            f"{listed[-1].where} is frame {numbers[-1]}, at {meant_s[-1]:g} s, but the video has "
            f"{len(times_s)} frames and ends at {edges_s[-1]:g} s. Check the case's fps, and that the "
            "annotations belong to this recording.",
        )
        return {}
    if clock.fps is None:
        positions = np.minimum(numbers, len(times_s) - 1)
        # A frame that shares its timestamp with the next is never shown.
        found = (positions == numbers) & (edges_s[positions + 1] > times_s[positions])
    else:
        positions = ((times_s[:-1] + times_s[1:]) / 2).searchsorted(meant_s)
        found = np.floor(times_s[positions] * clock.fps + 0.5) == numbers
        is_like_rate = 1 / _LIKE_RATE < len(times_s) / edges_s[-1] / clock.fps < _LIKE_RATE
        moved = np.flatnonzero((positions != numbers) & (meant_s < edges_s[-1]))
        if is_like_rate and len(moved) and not is_folder(source):
            doubts.add(
                "uneven videos",
                f"The video does not keep to fps = {clock.fps:g}, so frame {numbers[moved[0]]} of "
                f"{listed[moved[0]].path} falls at its frame {positions[moved[0]]}. If the numbers count the "
                "video's own frames, as CVAT's do, remove fps.",
            )
    if len(lost := np.flatnonzero(~found)):
        (doubts if found.any() else faults).add(
            "frames with no picture",
            f"{len(lost)} of {len(numbers)} annotated frames are not in the recording and are left out; the "
            f"first is {quoted(listed[lost[0]].name)} in {listed[lost[0]].path}. If they should be there, "
            "check the case's fps and the numbers in the names.",
        )
    return {float(times_s[positions[each]]): listed[each] for each in np.flatnonzero(found)}
