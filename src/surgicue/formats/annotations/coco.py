"""COCO's JSON for instances: boxes, polygons and run-length masks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError

from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.findings import Findings
from surgicue.formats.annotations.geometry import Polygon, Rectangle, Runs, checked_size
from surgicue.formats.annotations.sheet import MAX_FILE_MB, DrawnArea, DrawnBox, Sheet
from surgicue.formats.text import located, read_text

_MAX_CHARACTERS_A_RUN = 7

_Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
_Count = Annotated[int, Field(ge=0, le=2**40)]


class _Part(BaseModel):
    # An id may be a number in one place and text in another.
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False)


class _Listed(_Part):
    id: str


class _Category(_Listed):
    name: str


class _Image(_Listed):
    file_name: str
    width: int | None = None
    height: int | None = None


class _Rle(_Part):
    counts: list[_Count] | str
    size: tuple[int, int]
    """Height first."""


def _form(segmentation: Any) -> str:
    return "rle" if isinstance(segmentation, dict) else "polygons"


_Polygons = Annotated[list[list[_Coordinate]] | None, Tag("polygons")]


class _Annotation(_Part):
    image_id: str
    category_id: str
    bbox: list[_Coordinate] | None = None
    segmentation: Annotated[Annotated[_Rle, Tag("rle")] | _Polygons, Discriminator(_form)] = None


class _Document(_Part):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def read_coco(path: Path, faults: Findings) -> list[Sheet]:
    if (document := _document(path, faults)) is None:
        return []
    with located(path):
        categories = _by_id(document.categories, "categories")
        sheets = {id: _sheet(path, image) for id, image in _by_id(document.images, "images").items()}
    for position, annotation in enumerate(document.annotations):
        with faults.catching("faulty annotations"), located(f"{path}, annotations[{position}]"):
            if annotation.image_id not in sheets:
                raise SurgicueError(f'image_id {annotation.image_id!r} is not among the "images"; add it.')
            if (category := categories.get(annotation.category_id)) is None:
                raise SurgicueError(
                    f'category_id {annotation.category_id!r} is not among the "categories"; add it.'
                )
            _draw(annotation, category.name, sheets[annotation.image_id])
    return list(sheets.values())


def _document(path: Path, faults: Findings) -> _Document | None:
    try:
        return _Document.model_validate_json(read_text(path, MAX_FILE_MB))
    except ValidationError as error:
        for each in error.errors(include_input=False, include_url=False):
            place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in each["loc"])
            is_slip = len(each["loc"]) > 1 or each["type"] == "json_invalid"
            fix = "correct that, or export the file again" if is_slip else "give a file in COCO's layout"
            faults.add("faulty values", f"{path}{place.replace('.', ', ', 1)}: {each['msg']}; {fix}.")
        return None


def _by_id[L: _Listed](parts: Iterable[L], kind: str) -> dict[str, L]:
    by_id: dict[str, L] = {}
    for part in parts:
        if by_id.setdefault(part.id, part) != part:
            raise SurgicueError(f'Two of the "{kind}" have the id {part.id!r}; give each its own.')
    return by_id


def _sheet(path: Path, image: _Image) -> Sheet:
    sheet = Sheet(path, image.file_name, id=int(image.id[:18]) if image.id.isdecimal() else None)
    if image.width and image.height:
        with located(f"image {image.id!r}"):
            sheet.size = checked_size(image.width, image.height)
    return sheet


def _draw(annotation: _Annotation, label: str, sheet: Sheet) -> None:
    outlines: list[Polygon | Runs]
    if isinstance(annotation.segmentation, _Rle):
        outlines = [_runs(annotation.segmentation, sheet)]
    else:
        outlines = [Polygon.through(each) for each in annotation.segmentation or () if each]
    sheet.areas += [DrawnArea(label, each) for each in outlines]
    if annotation.bbox:
        if len(annotation.bbox) != 4:
            raise SurgicueError(f"bbox has {len(annotation.bbox)} numbers; give [x, y, width, height].")
        x, y, width, height = annotation.bbox
        sheet.boxes.append(DrawnBox(label, Rectangle(x, y, x + width, y + height)))
    elif not outlines:
        raise SurgicueError("It has no bbox and no segmentation; add one, or remove it.")
    elif len(points := np.vstack([_extremes(each) for each in outlines])):
        sheet.boxes.append(DrawnBox(label, Rectangle.around(points)))


def _extremes(outline: Polygon | Runs) -> NDArray[np.float64]:
    if isinstance(outline, Polygon):
        return outline.points
    inside = outline.inside()
    columns, rows = np.flatnonzero(inside.any(axis=0)), np.flatnonzero(inside.any(axis=1))
    corners = [(columns[0], rows[0]), (columns[-1] + 1, rows[-1] + 1)] if len(rows) else []
    return np.array(corners, np.float64).reshape(-1, 2)


def _runs(rle: _Rle, sheet: Sheet) -> Runs:
    height, width = rle.size
    if sheet.size not in (None, (width, height)):
        assert sheet.size is not None
        raise SurgicueError(
            f"The mask is {width}×{height}, but its image is {sheet.size[0]}×{sheet.size[1]}; "
            'export it again, with "size" as [height, width].'
        )
    lengths = _expanded(rle.counts) if isinstance(rle.counts, str) else np.array(rle.counts, np.int64)
    sheet.size = width, height
    return Runs(lengths, (width, height), down_columns=True)


def _expanded(counts: str) -> NDArray[np.int64]:
    """Each character holds five bits of a signed number, lowest first, and a sixth that says more follow."""
    codes = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - ord("0")
    ends = np.flatnonzero(codes & 32 == 0) + 1
    widths = np.diff(ends, prepend=0)
    is_whole = len(ends) > 0 and ends[-1] == len(codes) and widths.max() <= _MAX_CHARACTERS_A_RUN
    if not is_whole or ((codes < 0) | (codes > 63)).any():
        raise SurgicueError('The compressed "counts" of a mask are garbled; export the file again.')
    starts = ends - widths
    places = np.arange(len(codes)) - np.repeat(starts, widths)
    lengths = np.add.reduceat((codes & 31) << 5 * places, starts) - ((codes[ends - 1] >> 4 & 1) << 5 * widths)
    # From the fourth on, each is stored as its difference from the last but one.
    lengths[1::2] = lengths[1::2].cumsum()
    lengths[2::2] = lengths[2::2].cumsum()
    return lengths
