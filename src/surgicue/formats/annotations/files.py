"""Reading a file or a folder of annotations, whatever its format."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from surgicue.domain.errors import SurgicueError
from surgicue.formats.annotations import cvat, voc
from surgicue.formats.annotations.coco import read_coco
from surgicue.formats.annotations.entry import AnnotationEntry
from surgicue.formats.annotations.findings import Findings
from surgicue.formats.annotations.png_masks import read_png_header
from surgicue.formats.annotations.sheet import MAX_SHEETS, Sheet
from surgicue.formats.annotations.xml_document import read_xml
from surgicue.formats.annotations.yolo import find_classes, read_yolo
from surgicue.formats.frame_names import frame_number, is_chosen
from surgicue.formats.text import quoted

_DOCUMENTS = (".xml", ".json")
_YOLO, _PNG = ".txt", ".png"
_FORMATS = "CVAT or Pascal VOC (.xml), COCO (.json), YOLO (.txt) or, as masks, PNG"
_UNREADABLE = "faults in files"


class SheetReader:
    """Keeps the last two documents, since one export often serves as boxes and masks, or many cases."""

    def __init__(self) -> None:
        self._document = lru_cache(maxsize=2)(_read_document)

    def read(self, entry: AnnotationEntry, faults: Findings, *, with_png: bool) -> list[Sheet]:
        """The sheets that belong to the case. `with_png` says that a PNG is a mask, and not a picture."""
        paths = _files(entry, with_png)
        read_file = self._reader(entry, paths[0], faults)
        sheets: list[Sheet] = []
        for path in paths:
            with faults.catching(_UNREADABLE):
                sheets += read_file(path)
            if len(sheets) > MAX_SHEETS:
                raise SurgicueError(f"{entry.path} is past the limit of {MAX_SHEETS} frames; split it.")
        if not (sheets or faults):
            raise SurgicueError(f"{entry.path} lists no pictures; check that it is the right file.")
        return _chosen(sheets, entry) if sheets else []

    def _reader(self, entry: AnnotationEntry, first: Path, faults: Findings) -> Callable[[Path], list[Sheet]]:
        def read_document(path: Path) -> list[Sheet]:
            sheets, own = self._document(path)
            faults.include(own)
            return sheets

        if first.suffix.lower() == _PNG:
            return lambda path: [read_png_header(path)]
        if first.suffix.lower() == _YOLO:
            classes = entry.classes or find_classes(first.parent)
            return lambda path: [read_yolo(path, classes)]
        if entry.classes:
            raise SurgicueError(
                f"{entry.path} names its own classes; remove `classes`, and use [procedure.aliases]."
            )
        return read_document


def _read_document(path: Path) -> tuple[list[Sheet], Findings]:
    faults = Findings()
    if path.suffix.lower() == ".json":
        return read_coco(path, faults), faults
    root = read_xml(path)
    if root.tag == cvat.ROOT:
        return cvat.read_cvat(path, root, faults), faults
    if root.tag == voc.ROOT:
        return [voc.read_voc(path, root)], faults
    raise SurgicueError(
        f"{path} begins with the element {quoted(root.tag)}; give CVAT's <{cvat.ROOT}> or Pascal VOC's "
        f"<{voc.ROOT}>."
    )


def _files(entry: AnnotationEntry, with_png: bool) -> list[Path]:
    """At least one, and all of one type."""
    path, suffixes = entry.path, {*_DOCUMENTS, _YOLO, *([_PNG] if with_png else [])}
    if not path.is_dir():
        if not (path.suffix.lower() in suffixes and path.is_file()):
            raise SurgicueError(
                f"{path} is not a file of {_FORMATS}; give one, or unpack it if it holds one."
            )
        return [path]
    by_suffix: dict[str, list[Path]] = {}
    for file in _listed(path):
        suffix = file.suffix.lower()
        # Lists such as classes.txt lie among the files for frames, and have no number.
        if suffix in suffixes and (suffix in _DOCUMENTS or frame_number(file.name) is not None):
            by_suffix.setdefault(suffix, []).append(file)
    if not by_suffix:
        raise SurgicueError(f"{path} holds no files of {_FORMATS}; name the folder that directly holds them.")
    files, *others = sorted(by_suffix.values(), key=len, reverse=True)
    # Beside files for frames, a lone document with no number is an exporter's notes.
    if rivals := [each[0] for each in others if len(each) > 1 or frame_number(each[0].name) is not None]:
        raise SurgicueError(f"{path} holds both {files[0].name} and {rivals[0].name}; keep to one format.")
    # Where no file is named as the case is, the pattern is meant for the pictures that they list.
    return [file for file in files if is_chosen(file.name, entry.only)] or files


def _listed(folder: Path) -> list[Path]:
    try:
        return [file for file in sorted(folder.iterdir()) if not file.name.startswith(".") and file.is_file()]
    except OSError as error:
        raise SurgicueError(f"{folder} cannot be read ({error.strerror}); check its permissions.") from error


def _chosen(sheets: list[Sheet], entry: AnnotationEntry) -> list[Sheet]:
    if entry.subset is not None:
        subsets = sorted({sheet.subset for sheet in sheets if sheet.subset})
        if entry.subset not in subsets:
            raise SurgicueError(
                f"{entry.path} has no subset {entry.subset!r}. It has: "
                f"{', '.join(map(quoted, subsets)) or 'none'}. Correct or remove `subset`."
            )
        sheets = [sheet for sheet in sheets if sheet.subset == entry.subset]
    if not (chosen := [sheet for sheet in sheets if is_chosen(sheet.name, entry.only)]):
        raise SurgicueError(
            f"{entry.path} has no name that fits only = {entry.only!r}; the first is "
            f"{quoted(sheets[0].name)}. Correct the pattern, and leave the extension out of it."
        )
    return chosen
