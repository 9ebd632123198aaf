"""The keys of dataset.toml, and plain words for a table that breaks them."""

import datetime
import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from surgicue.formats.label_file import Unit

MAX_CASES = 10_000


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_text(value: object) -> object:
    """TOML reads `id = 7` and `date = 2024-05-01` as other types."""
    return str(value) if type(value) is int or isinstance(value, datetime.date) else value


def _as_label_entry(value: object) -> object:
    return {"file": value} if isinstance(value, str) else value


def _as_annotation_entry(value: object) -> object:
    return {"path": value} if isinstance(value, str) else value


def _by_number(value: object) -> object:
    """A list counts from 0, and the keys of a TOML table are text."""
    if isinstance(value, dict):
        return {int(key) if key.isdecimal() and len(key) < 10 else key: name for key, name in value.items()}
    return dict(enumerate(value)) if isinstance(value, list) else value


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


# In "labels\new.txt" TOML reads a line break, and other control characters would steer a terminal.
Filled = Annotated[str, Field(pattern=r"^\P{Cc}*[^\s\p{Cc}]\P{Cc}*$", max_length=4096)]
Text = Annotated[Filled, BeforeValidator(_as_text)]
OneOrMore = Annotated[list[Filled], Field(min_length=1), BeforeValidator(_as_list)]
Rate = Annotated[float, Field(gt=0)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class HandoverTable(Table):
    delta_s: float | None = None
    tau_s: float | None = None
    sigma_s: float | None = None


class ProcedureTable(Table):
    name: Text
    phases: list[Text]
    instruments: list[Text] = []
    actions: list[Text] = []
    rate_hz: float = 1.0
    stations: dict[Filled, list[Text]] = {}
    aliases: dict[str, Text] = {}
    compatibility: dict[str, list[Text]] = {}
    handover: HandoverTable = HandoverTable()
    regions: list[Text] = []
    ignored_values: list[int] = []
    ignored_classes: list[Text] = []
    guide: Filled | None = None


class LabelTable(Table):
    file: Filled
    tracks: OneOrMore | None = None
    case: Text | None = None
    sheet: Text | None = None
    unit: Annotated[Unit, BeforeValidator(_lowered)] | None = None
    starts: bool | None = None
    fps: Rate | None = None
    offset_s: float = 0.0
    part: Annotated[int, Field(gt=0)] | None = None


class AnnotationTable(Table):
    path: Filled
    subset: Text | None = None
    classes: Annotated[dict[int, Text], Field(min_length=1), BeforeValidator(_by_number)] | None = None
    number_by: Literal["name", "id"] = "name"
    keep_empty: bool | None = None
    clip: bool = False


Annotations = Annotated[AnnotationTable, BeforeValidator(_as_annotation_entry)]


class CaseTable(Table):
    id: Text
    split: Annotated[Literal["train", "val", "test"], BeforeValidator(_lowered)]
    video: OneOrMore | None = None
    frames: Filled | None = None
    features: Filled | None = None
    features_hz: Rate | None = None
    fps: Rate | None = None
    crop: Annotated[list[int], Field(min_length=4, max_length=4)] | None = None
    labels: Annotated[
        list[Annotated[LabelTable, BeforeValidator(_as_label_entry)]], BeforeValidator(_as_list)
    ] = []
    boxes: Annotations | None = None
    masks: Annotations | None = None
    only: Filled | None = None
    operator: Text | None = None
    date: Text | None = None
    level: Text | None = None


class DatasetTable(Table):
    """Its tables are checked one by one, so that a mistake in one does not hide those in the others."""

    procedure: dict[str, Any]
    read_as: dict[str, Filled] = {}
    case: Annotated[list[dict[str, Any]], Field(min_length=1, max_length=MAX_CASES)]


_INNER: dict[object, type[Table]] = {
    "handover": HandoverTable,
    "labels": LabelTable,
    "boxes": AnnotationTable,
    "masks": AnnotationTable,
}
_EXAMPLES = {
    "procedure": "a [procedure] table with a name and phases",
    "case": f"a [[case]] table, in double brackets, for each of 1 to {MAX_CASES} cases",
    "crop": "[x, y, width, height] in whole pixels",
    "labels": 'a list of file names, or of { file = "...", tracks = ["action"] }',
    "labels.unit": '"seconds", "milliseconds", "minutes", "frames", "mm:ss" or "hh:mm"',
    "labels.part": "the number of a part of the video, from 1",
    "labels.offset_s": "a number of seconds",
    "labels.fps": "a number above 0",
    "labels.starts": "true or false",
    "boxes": 'the name of one file or folder, or { path = "...", clip = true }',
    "masks": 'the name of one file or folder, or { path = "...", clip = true }',
    "boxes.classes": 'a list of names, or names by number, as in { 0 = "Grasper", 3 = "Hook" }',
    "masks.classes": 'a list of names, or names by number, as in { 0 = "Background", 255 = "Hook" }',
    "split": '"train", "val" or "test"',
}
_EXPECTED = {
    "string_type": "text in quotation marks",
    "string_pattern_mismatch": "one line of text, with / in place of \\ in a path",
    "float_type": "a number, without quotation marks",
    "int_type": "a whole number, without quotation marks",
    "bool_type": "true or false",
    "finite_number": "a finite number",
    "greater_than": "a number above 0",
    "list_type": "a list in square brackets",
    "too_short": "a list that is not empty",
    "dict_type": "a table",
    "model_type": "a table",
}


def validated[T: Table](table: type[T], values: Mapping[str, Any], where: str, faults: list[str]) -> T | None:
    """The table, or None after adding all that is wrong with it to `faults`."""
    try:
        return table.model_validate(values)
    except ValidationError as error:
        # An unknown key comes first, since it is often the missing one misspelled.
        found = sorted(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        faults += [f"{where}: {_explained(table, each)}" for each in found]
        return None


def _explained(table: type[Table], fault: Mapping[str, Any]) -> str:
    keys = [each for each in fault["loc"] if isinstance(each, str) and each != "[key]"]
    name = ".".join(keys)
    if fault["type"] == "extra_forbidden":
        known = list((_INNER[keys[0]] if len(keys) > 1 else table).model_fields)
        close = difflib.get_close_matches(keys[-1].lower(), known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Remove it, or use one of: {', '.join(known)}."
        return f"Unknown key {name!r}. {hint}"
    expected = _EXAMPLES.get(".".join(keys[:2])) or _EXPECTED.get(fault["type"])
    if fault["type"] == "missing":
        return f"{name} is missing; add {expected or 'it'}."
    value = repr(fault["input"])
    value = value if len(value) <= 60 else value[:60] + "…"
    return f"{name} is {value}; give {expected}." if expected else f"{name} is {value}. {fault['msg']}."
