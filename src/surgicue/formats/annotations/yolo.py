"""YOLO: a text file for each picture, with a row for each box or polygon, in shares of the picture."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.geometry import Polygon, Rectangle, number, whole_number
from surgicue.formats.annotations.sheet import MAX_FRAME_FILE_MB, DrawnArea, DrawnBox, Sheet
from surgicue.formats.text import located, read_text

_NAME_FILES = ("data.yaml", "dataset.yaml", "obj.names", "classes.txt")
# As far as from labels/train/video01 to the root of an export.
_FOLDERS_UP = 3
_MAX_NAMES_MB = 1


def read_yolo(path: Path, classes: Mapping[int, str]) -> Sheet:
    sheet = Sheet(path, path.name, in_shares=True)
    for line, row in enumerate(read_text(path, MAX_FRAME_FILE_MB, may_be_empty=True).splitlines(), 1):
        if cells := row.partition("#")[0].split():
            with located(f"{path}, line {line}"):
                _draw(cells, classes, sheet)
    return sheet


def _draw(cells: list[str], classes: Mapping[int, str], sheet: Sheet) -> None:
    if len(cells) < 5:
        raise SurgicueError(
            "A row needs a class number and then x, y, width and height, or the corners of a polygon, with "
            "spaces between them; correct it."
        )
    if (index := whole_number(cells[0], "The class")) not in classes:
        raise SurgicueError(
            f"Class {index} has no name, as the names are numbered {min(classes)} to {max(classes)}; "
            "correct it, or add the name."
        )
    values = [number(cell, "A coordinate") for cell in cells[1:]]
    # A box may be followed by a confidence or a track's id.
    if len(values) <= 5:
        x, y, width, height = values[:4]
        rectangle = Rectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    else:
        polygon = Polygon.through(values)
        sheet.areas.append(DrawnArea(classes[index], polygon))
        rectangle = polygon.bounds()
    sheet.boxes.append(DrawnBox(classes[index], rectangle))


def find_classes(folder: Path) -> dict[int, str]:
    """From the nearest file of names. The procedure's own order is never assumed."""
    whole = folder.resolve()
    for each in (whole, *whole.parents[:_FOLDERS_UP]):
        for path in (each / name for name in _NAME_FILES):
            if path.is_file():
                text = read_text(path, _MAX_NAMES_MB)
                with located(path):
                    return _yaml_names(text) if path.suffix == ".yaml" else _listed_names(text)
    raise SurgicueError(
        f"{folder} has YOLO's class numbers, but none of {', '.join(_NAME_FILES)} lies in or above it to "
        'name them; add one, or give { path = "...", classes = ["First", "Second"] }.'
    )


def _listed_names(text: str) -> dict[int, str]:
    return dict(enumerate(line.strip() for line in text.splitlines() if line.strip()))


def _yaml_names(text: str) -> dict[int, str]:
    try:
        # This loader makes only text, so that a class named "no" or "1e3" keeps its name.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SurgicueError(f"It is not valid YAML ({' '.join(str(error).split())}); correct it.") from error
    names = document.get("names") if isinstance(document, dict) else None
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(names)}
    if not (names and isinstance(names, dict) and all(isinstance(name, str) for name in names.values())):
        raise SurgicueError("It has no `names`; add a list of them, or a name for each class number.")
    if "kpt_shape" in document:
        raise SurgicueError("It describes keypoints, which are not read; export boxes or polygons.")
    return {whole_number(index, "A key of `names`"): name.strip() for index, name in names.items()}
