"""A CVAT track's shape on each frame. CVAT's exports list them all, and other writers only the keyframes."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.cvat_shapes import Shape, read_shape
from surgicue.formats.annotations.geometry import Points, Polygon, whole_number
from surgicue.formats.text import located, quoted

_FLAGS = {"0": False, "false": False, "1": True, "true": True}


class Key(NamedTuple):
    frame: int
    shape: Shape
    outside: bool


def read_keys(track: Element) -> list[Key]:
    keys = []
    for element in track:
        if element.tag == "attribute":
            continue
        frame = whole_number(element.get("frame"), "frame")
        with located(f"frame {frame}"):
            if (outside := _FLAGS.get(element.get("outside", "0").strip().lower())) is None:
                raise SurgicueError(f"outside is {quoted(element.attrib['outside'])}; give 0 or 1.")
            keys.append(Key(frame, read_shape(element, track.get("label", "").strip()), outside))
    keys.sort(key=lambda key: key.frame)
    for earlier, later in pairwise(keys):
        if earlier.frame == later.frame or earlier.shape.kind != later.shape.kind:
            raise SurgicueError(
                f"At frame {later.frame} it has a second shape, or one of another kind; give that a track "
                "of its own."
            )
    return keys


def shapes_by_frame(keys: Sequence[Key], frames: Sequence[int]) -> Iterator[tuple[int, Shape]]:
    """`frames` are those of the task, in order."""
    for key, following in pairwise([*keys, None]):
        assert key is not None
        if key.outside:
            continue
        after = bisect_right(frames, key.frame)
        if not after or frames[after - 1] != key.frame:
            raise SurgicueError(
                f"Frame {key.frame} is not one of the task's frames; check <start_frame>, <stop_frame> and "
                "<frame_filter>, or export the task again."
            )
        yield key.frame, key.shape
        if key.shape.kind == "mask":
            continue
        if following is not None:
            for frame in frames[after : bisect_right(frames, following.frame - 1)]:
                share = (frame - key.frame) / (following.frame - key.frame)
                yield frame, _between(key.shape, following.shape, share)
        # CVAT exports a lone shape as a track, and leaves it open if it is on the last frame but one.
        elif len(keys) > 1 or len(frames) - after > 1:
            yield from ((frame, key.shape) for frame in frames[after:])


def _between(first: Shape, second: Shape, share: float) -> Shape:
    if isinstance(first.outline, Polygon) and isinstance(second.outline, Polygon):
        start, end = _matched(first.outline.points, second.outline.points)
        return replace(first, outline=Polygon(start + share * (end - start)))
    values = tuple(a + share * (b - a) for a, b in zip(first.values, second.values, strict=True))
    shorter_turn = (second.degrees - first.degrees + 180) % 360 - 180
    return replace(first, values=values, degrees=first.degrees + share * shorter_turn)


def _matched(first: Points, second: Points) -> tuple[Points, Points]:
    """Corners pair off if they are as many, and otherwise by how far round the outline they lie."""
    if len(first) == len(second):
        return first, second
    shares = np.union1d(_way_round(first), _way_round(second))[:-1]
    return _points_at(first, shares), _points_at(second, shares)


def _way_round(points: Points) -> NDArray[np.float64]:
    lengths = np.append(0, np.hypot(*(np.roll(points, -1, axis=0) - points).T).cumsum())
    return lengths / lengths[-1] if lengths[-1] else np.linspace(0, 1, len(lengths))


def _points_at(points: Points, shares: NDArray[np.float64]) -> Points:
    closed = np.vstack([points, points[:1]])
    return np.stack([np.interp(shares, _way_round(points), axis) for axis in closed.T], axis=1)
