"""CVAT's XML 1.1, for images and for video."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from surgicue.domain.annotations import Size
from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.cvat_shapes import Shape, draw, read_shape
from surgicue.formats.annotations.cvat_tracks import read_keys, shapes_by_frame
from surgicue.formats.annotations.findings import Findings
from surgicue.formats.annotations.geometry import Polygon, checked_size, whole_number
from surgicue.formats.annotations.sheet import MAX_SHEETS, Sheet
from surgicue.formats.text import located, quoted

ROOT = "annotations"
MAX_TRACKED_POINTS = 10_000_000
"""Over all frames. A few keyframes far apart could otherwise fill the memory."""

_FAULTY = "faulty shapes"
_Drawing = tuple[Sheet, list[Shape]]


def read_cvat(path: Path, root: Element, faults: Findings) -> list[Sheet]:
    with located(path):
        _check_numbering(root)
        images = root.findall("image")
        drawings = [_image(path, image, faults) for image in images] or list(_video_frames(path, root))
    _add_tracks(path, root, drawings, faults)
    for sheet, shapes in drawings:
        for shape in sorted(shapes, key=lambda each: each.z_order):
            draw(shape, sheet)
    return [sheet for sheet, _ in drawings]


def _check_numbering(root: Element) -> None:
    modes = [each.text for each in root.iterfind("meta//mode")]
    has_tracks = root.find("track") is not None
    if len(root.findall("meta/project/tasks/task")) > 1 and (has_tracks or "interpolation" in modes):
        raise SurgicueError(
            "It is a project of several tasks with video or tracks, whose frame numbers can run on from one "
            "task to the next; export each task alone."
        )
    if root.find("image") is None and has_tracks and modes == ["annotation"]:
        raise SurgicueError(
            "It is a task of pictures exported for video, which does not name them; export it as "
            '"CVAT for images".'
        )


def _image(path: Path, image: Element, faults: Findings) -> _Drawing:
    id = whole_number(image.get("id"), "An image's id") if "id" in image.attrib else None
    name = image.get("name", "")
    with located(quoted(name)):
        size = _size(image.get("width"), image.get("height"))
    sheet = Sheet(path, name, size, id=id, subset=image.get("subset"))
    shapes = []
    for element in image:
        with faults.catching(_FAULTY), located(sheet.where):
            shapes.append(read_shape(element, element.get("label", "").strip()))
    return sheet, shapes


def _video_frames(path: Path, root: Element) -> Iterator[_Drawing]:
    """Every frame that the task showed. Their numbers count from the start of the whole video."""
    step = 1
    if frame_filter := root.findtext("meta//frame_filter", "").strip():
        if not (found := re.fullmatch(r"step\s*=\s*([1-9]\d{0,8})", frame_filter)):
            raise SurgicueError(f"<frame_filter> is {quoted(frame_filter)}; give step=N, or nothing.")
        step = int(found[1])
    start = whole_number(root.findtext("meta//start_frame") or "0", "<start_frame>")
    if stop_text := root.findtext("meta//stop_frame"):
        stop = whole_number(stop_text, "<stop_frame>")
    elif size_text := root.findtext("meta//size"):
        stop = start + step * (whole_number(size_text, "<size>") - 1)
    else:
        raise SurgicueError("It has no <image>, and no <stop_frame> in <meta>; export it again from CVAT.")
    frames = range(start, stop + 1, step)
    if start < 0 or not 1 <= len(frames) <= MAX_SHEETS:
        raise SurgicueError(
            f"Its task runs from frame {start} to {stop}; give one from frame 0 on, with 1 to the limit of "
            f"{MAX_SHEETS} frames."
        )
    size = _size(root.findtext("meta//original_size/width"), root.findtext("meta//original_size/height"))
    subset = root.findtext("meta//subset")
    return ((Sheet(path, f"frame_{frame:06d}", size, id=frame, subset=subset), []) for frame in frames)


def _size(width: str | None, height: str | None) -> Size | None:
    if not (width and height):
        return None
    return checked_size(whole_number(width, "width"), whole_number(height, "height"))


def _add_tracks(path: Path, root: Element, drawings: list[_Drawing], faults: Findings) -> None:
    shapes_on = {sheet.id: shapes for sheet, shapes in drawings if sheet.id is not None}
    frames = sorted(shapes_on)
    points = 0
    for track in root.iterfind("track"):
        with faults.catching(_FAULTY), located(f"{path}, track {quoted(track.get('id', ''))}"):
            for frame, shape in shapes_by_frame(read_keys(track), frames):
                shapes_on[frame].append(shape)
                points += len(shape.outline.points) if isinstance(shape.outline, Polygon) else 4
                if points > MAX_TRACKED_POINTS:
                    break
        if points > MAX_TRACKED_POINTS:
            raise SurgicueError(
                f"{path}: over all frames its tracks pass the limit of {MAX_TRACKED_POINTS} corners; "
                "give the task a frame step, or split it."
            )
