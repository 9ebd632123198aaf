"""A proposed case: its recording, and those of its label files that can be read and do not repeat a track."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from surgicue.datasets.dataset_file import case_source
from surgicue.datasets.drafting.candidates import USUAL_FPS, Candidate
from surgicue.datasets.drafting.rates import fitting_keys, folder_fps, misfit
from surgicue.datasets.label_entries import label_file
from surgicue.datasets.schema import CaseTable, LabelTable, Table, validated
from surgicue.domain.errors import SurgicueError
from surgicue.domain.procedure import Procedure, spelling_key
from surgicue.domain.timeline import Track
from surgicue.formats.label_file import Clues
from surgicue.formats.labels import FrameClock, read_label_file
from surgicue.formats.vocabulary import Vocabulary
from surgicue.video.crop import Crop
from surgicue.video.finding import FoundRecording
from surgicue.video.source import Source, open_source

Paired = tuple[Candidate, int | None]
"""With the part that it labels, if only one."""


@dataclass(frozen=True)
class Setting:
    """What all the cases of a folder share."""

    folder: Path
    procedure: Procedure | None
    read_as: Mapping[str, str]

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


@dataclass(frozen=True)
class Labels:
    entry: dict[str, Any]
    tracks: Mapping[str, Track]
    clues: Clues
    is_new: bool = True


@dataclass(eq=False)
class Draft:
    keys: dict[str, Any]
    """Those of its [[case]], but for `labels`."""
    source: Source | None
    labels: list[Labels] = field(default_factory=list)
    is_new: bool = True
    crop: Crop | None = None
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    doubt: str | None = None
    """Why its labels, though they can be read, are probably misread."""

    @property
    def name(self) -> str:
        return str(self.source.paths[0]) if self.source else self.labels[0].entry["file"]

    def table(self) -> dict[str, Any]:
        entries = [each.entry if len(each.entry) > 1 else each.entry["file"] for each in self.labels]
        return self.keys | {"labels": entries}

    def names(self) -> set[tuple[str, str]]:
        """Each track and label that it uses, as spelling keys."""
        return {
            (spelling_key(name), spelling_key(each.label))
            for labels in self.labels
            for name, track in labels.tracks.items()
            for each in track.intervals
        }


def checked[T: Table](table: type[T], keys: Mapping[str, Any]) -> T:
    """A file's name, or a cell that was copied, may hold what a dataset file cannot."""
    faults: list[str] = []
    if (result := validated(table, keys, "A dataset file cannot hold this", faults)) is None:
        raise SurgicueError(faults[0])
    return result


def new_draft(
    recording: FoundRecording | None, paired: Sequence[Paired], fps: float | None, setting: Setting
) -> Draft:
    """`fps` is that of a known dataset's label files."""
    candidates = [each for each, _ in paired]
    keys: dict[str, Any] = {"id": "new", "split": "train"}
    notes = []
    if recording is not None:
        if recording.fault:
            raise SurgicueError(recording.fault)
        names = [setting.name_of(path) for path in recording.paths]
        keys[recording.kind] = names if len(names) > 1 else names[0]
    if recording is not None and recording.kind == "frames":
        last_number = open_source(recording.paths, fps=1000).duration_s() * 1000
        is_stated = fps or any(each.clues.is_cholect50 for each in candidates)
        fps = folder_fps(round(last_number), candidates)
        if not is_stated:
            notes.append(f"{recording.paths[0]}: Its pictures' numbers were taken to count {fps:g} a second.")
    elif recording is not None and recording.kind == "features":
        keys["features_hz"] = setting.procedure.rate_hz if setting.procedure else 1
        notes.append(f"{recording.paths[0]}: It was taken to have features_hz = {keys['features_hz']:g}.")
    if not fps and "video" not in keys and any(each.clues.counts_frames for each in candidates):
        fps = USUAL_FPS
        notes.append(f"{candidates[0].where}: Its frames were taken to count {fps} a second.")
    if fps:
        keys["fps"] = int(fps) if fps == int(fps) else fps
    return Draft(
        keys, case_source(checked(CaseTable, keys), setting.folder) if recording else None, notes=notes
    )


def existing_draft(table: CaseTable, setting: Setting) -> Draft:
    """Its faults are for `check` to report."""
    keys = table.model_dump(exclude={"labels"}, exclude_defaults=True)
    try:
        draft = Draft(keys, case_source(table, setting.folder), is_new=False)
    except SurgicueError:
        return Draft(keys, None, is_new=False)
    for entry in (each.model_dump(exclude_defaults=True) for each in table.labels):
        try:
            draft.labels.append(Labels(entry, *_read(entry, draft, setting), is_new=False))
        except SurgicueError:
            draft.labels.append(Labels(entry, {}, Clues(), is_new=False))
    return draft


def add_labels(draft: Draft, paired: Iterable[Paired], setting: Setting) -> None:
    for candidate, part in sorted(paired, key=lambda each: _preference(each[0])):
        file = candidate.file
        keys = {"file": setting.name_of(file.path), "sheet": file.sheet, "case": file.case, "part": part}
        entry = {key: value for key, value in keys.items() if value is not None}
        fitted: dict[str, str | float] = {}
        doubt = None
        try:
            if draft.source:
                source = open_source(draft.source.paths[part - 1]) if part else draft.source
                fitted |= fitting_keys(candidate, source, draft.keys.get("fps"))
                doubt = None if fitted else misfit(candidate, source, draft.keys.get("fps"))
            if doubt and not draft.is_new:
                raise SurgicueError(doubt)
            tracks, clues = _read(entry | fitted, draft, setting)
            if clues.entry:
                fitted |= clues.entry
                tracks, clues = _read(entry | fitted, draft, setting)
            labels = Labels(entry | fitted, tracks, clues)
        except SurgicueError as error:
            draft.left_out.append(str(error))
            continue
        if rival := _rival(labels, draft):
            draft.left_out.append(
                f"{candidate.where} labels the same track of the same recording as {rival}, which was taken; "
                "change the dataset file if this is the one to use."
            )
            continue
        draft.labels.append(labels)
        draft.doubt = draft.doubt or doubt
        draft.notes += labels.clues.notes
        for key, value in fitted.items():
            shown = str(value).lower()
            draft.notes.append(f"{candidate.where}: It was given {key} = {shown}, which fits it best.")
        draft.keys |= labels.clues.case if draft.is_new else {}
    draft.labels.sort(key=lambda each: (each.is_new, each.entry.get("part", 0), each.entry["file"]))


def _preference(candidate: Candidate) -> tuple[bool, bool, bool, float]:
    """ELAN before other formats, a case's own file before a table of many, and then the newest."""
    file = candidate.file
    saved = file.path.stat().st_mtime if file.path.exists() else 0.0
    return file.gives_way, file.path.suffix.lower() != ".eaf", bool(file.case or file.sheet), -saved


def _rival(labels: Labels, draft: Draft) -> str | None:
    """The file that already has one of its tracks. CholecT50's gives way by itself."""
    own = set(map(spelling_key, labels.tracks))
    for other in draft.labels:
        parts = {labels.entry.get("part"), other.entry.get("part")}
        shared = own & set(map(spelling_key, other.tracks))
        gives_way = labels.clues.is_cholect50 != other.clues.is_cholect50
        if shared and (None in parts or len(parts) == 1) and not gives_way:
            return other.entry["file"]
    return None


def _read(entry: Mapping[str, Any], draft: Draft, setting: Setting) -> tuple[dict[str, Track], Clues]:
    fps, source, clues = draft.keys.get("fps"), draft.source, Clues()
    file = label_file(checked(LabelTable, entry), setting.folder, source, fps, setting.read_as)
    clock = FrameClock(fps, source) if fps or source else None
    return read_label_file(file, Vocabulary(setting.procedure, is_draft=True), clock, clues), clues
