"""Pascal VOC: an XML file of boxes for each picture."""

from pathlib import Path
from xml.etree.ElementTree import Element

from surgicue.domain.annotations import Size
from surgicue.formats.annotations.geometry import Rectangle, checked_size, number, whole_number
from surgicue.formats.annotations.sheet import DrawnBox, Sheet
from surgicue.formats.text import located

ROOT = "annotation"
_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(path: Path, root: Element) -> Sheet:
    # <filename> goes stale when files are renamed, so the file's own name counts.
    with located(path):
        sheet = Sheet(path, path.name, _size(root))
    for position, element in enumerate(root.iterfind("object"), 1):
        with located(f"{path}, object {position}"):
            edges = [number(element.findtext(f"bndbox/{edge}"), f"<bndbox> <{edge}>") for edge in _EDGES]
        sheet.boxes.append(DrawnBox(element.findtext("name", "").strip(), Rectangle(*edges)))
        sheet.unread += ["part"] * len(element.findall("part"))
    return sheet


def _size(root: Element) -> Size | None:
    """Some tools leave it out or write 0."""
    width, height = (
        whole_number(root.findtext(f"size/{side}", "").strip() or "0", f"<{side}>")
        for side in ("width", "height")
    )
    return checked_size(width, height) if width and height else None
