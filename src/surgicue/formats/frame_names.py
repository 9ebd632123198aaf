"""What the name of a picture says. Folders of frames and annotation files share these rules."""

import re
from fnmatch import fnmatchcase


def frame_number(name: str) -> int | None:
    """The last number in the name, not counting its folders or its extension."""
    numbers = re.findall(r"\d+", _without_extension(name).rpartition("/")[2])
    # A number too long for any frame is kept too long, and not too long to convert.
    return int(numbers[-1].lstrip("0")[:18] or 0) if numbers else None


def is_chosen(name: str, pattern: str | None) -> bool:
    """Extensions are left out of it, so that one pattern serves a picture and its annotations."""
    if pattern is None:
        return True
    stem = _without_extension(name)
    return fnmatchcase(stem, pattern) or fnmatchcase(stem, f"*/{pattern}")


def _without_extension(name: str) -> str:
    return re.sub(r"\.[A-Za-z]\w{0,3}$", "", name.replace("\\", "/"))
