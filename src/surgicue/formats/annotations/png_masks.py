"""PNG masks, in which a pixel's value or its colour is its class."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations.geometry import checked_size
from surgicue.formats.annotations.sheet import Sheet
from surgicue.formats.text import located, quoted, read_text

_COLOUR_FILE = "labelmap.txt"
_COLOUR_ROW = re.compile(r"([^:]+):\s*(?:(\d{1,3})\s*,\s*(\d{1,3})\s*,\s*(\d{1,3})\s*)?(?::.*)?")
_SHOWN_VALUES = 5


@dataclass(frozen=True)
class PixelKey:
    """What each pixel value, and each colour as 0xRRGGBB, becomes in the loaded mask."""

    values: Mapping[int, int]
    colours: Mapping[int, int]


def read_png_header(path: Path) -> Sheet:
    with _opened(path) as image:
        return Sheet(path, path.name, image.size, is_bitmap=True)


def read_png_mask(path: Path, key: PixelKey) -> NDArray[np.uint8]:
    with _opened(path) as image:
        by_colour = bool(key.colours) and image.mode in ("P", "RGB", "RGBA")
        codes = _colours(image) if by_colour else _values(image)
    meanings = key.colours if by_colour else key.values
    # A mask is mostly long runs, so only the first pixel of each is looked up.
    flat = codes.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    found, run_codes = np.unique(flat[starts], return_inverse=True)
    if unknown := [code for code in found.tolist() if code not in meanings]:
        raise SurgicueError(f"{path} {_unknown(unknown, by_colour)}")
    meant = np.array([meanings[code] for code in found.tolist()], np.uint8)
    return np.repeat(meant[run_codes], np.diff(starts, append=len(flat))).reshape(codes.shape)


def find_colours(folder: Path) -> dict[int, str]:
    """The class of each colour, from the list that CVAT puts beside its folder of masks."""
    paths = [each / _COLOUR_FILE for each in (folder, folder.resolve().parent)]
    if (path := next(filter(Path.is_file, paths), None)) is None:
        return {}
    names: dict[int, str] = {}
    for line, row in enumerate(map(str.strip, read_text(path, max_mb=1).splitlines()), 1):
        if not row or row.startswith("#"):
            continue
        with located(f"{path}, line {line}"):
            name, colour = _named_colour(row, len(names))
            if names.setdefault(colour, name) != name:
                raise SurgicueError(f"{quoted(names[colour])} has this colour too; give each its own.")
    return names


def _named_colour(row: str, position: int) -> tuple[str, int]:
    if found := _COLOUR_ROW.fullmatch(row):
        levels = _voc_colour(position) if found[2] is None else [int(each) for each in found.groups()[1:]]
        if max(levels) <= 255:
            return found[1].strip(), int.from_bytes(levels)
    raise SurgicueError(f"{quoted(row)} is not a name and a colour; write it as Name:128,0,0::")


def _voc_colour(position: int) -> list[int]:
    """Pascal VOC deals a class number's bits out to red, green and blue, filling each from its top."""
    return [
        sum((position >> 3 * turn + channel & 1) << 7 - turn for turn in range(8)) for channel in range(3)
    ]


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Unlike Image.open, this leaves it to the check below to judge the size.
        with PngImagePlugin.PngImageFile(path) as image, located(path):
            checked_size(*image.size)
            yield image
    except SurgicueError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise SurgicueError(f"{path} cannot be read as a PNG ({error}); export it again.") from error


def _colours(image: Image.Image) -> NDArray[np.integer]:
    channels = np.asarray(image.convert("RGBA")).astype(np.int32)
    return channels[..., 0] << 16 | channels[..., 1] << 8 | channels[..., 2]


def _values(image: Image.Image) -> NDArray[np.integer]:
    if image.mode == "1":
        return np.asarray(image).astype(np.uint8)
    if (pixels := np.asarray(image)).ndim == 2:
        return pixels
    if image.mode != "LA" and (pixels[..., 1:3] != pixels[..., :1]).any():
        raise SurgicueError(
            f"It is in colour; save each pixel's class as its grey value, or name the colours in a "
            f"{_COLOUR_FILE} beside it, with rows such as Name:128,0,0::"
        )
    return pixels[..., 0]


def _unknown(codes: list[int], are_colours: bool) -> str:
    some = codes[:_SHOWN_VALUES]
    listed = ", ".join(str(tuple(code.to_bytes(3)) if are_colours else code) for code in some)
    if len(codes) > len(some):
        listed += f" and {len(codes) - len(some)} more, as after resizing by other than the nearest pixel"
    if are_colours:
        return f"has colours of no known class: {listed}. Add them to {_COLOUR_FILE}."
    return (
        f"has pixel values of no known class: {listed}. Add them to the procedure's regions or "
        "ignored_values, or name the values with `classes`."
    )
