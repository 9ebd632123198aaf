"""What `surgicue init` found, and what it could not place."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from surgicue.cli.console import results
from surgicue.cli.tables import make_table, plain
from surgicue.datasets.dataset import SPLITS
from surgicue.datasets.dataset_file import FILE_NAME
from surgicue.datasets.drafting.cases import Draft
from surgicue.formats.text import counted, gathered
from surgicue.jobs.init import InitReport

_MOST_NAMED = 12


def print_report(report: InitReport, crop: bool) -> None:
    if report.cases:
        results.print(make_table(("Case", "Split", "Recording", "Labels"), map(_row, report.cases), names=4))
    sections = {
        "Procedure": _procedure(report),
        "Assumed, so look these over": _assumptions(report, crop),
        "Left out": _left_out(report),
    }
    for title, lines in sections.items():
        if shown := list(lines):
            results.print(f"\n{title}:")
            for line in shown:
                results.print(plain(f"  {_shortened(line, report)}"), soft_wrap=True)
    results.print()
    for line in _ending(report):
        results.print(plain(line), soft_wrap=True)


def _row(draft: Draft) -> tuple[str, str, str, str]:
    keys = draft.keys
    media = keys.get("video") or keys.get("frames") or keys.get("features") or "-"
    files = dict.fromkeys(each.entry["file"] for each in draft.labels if each.is_new)
    return (
        keys["id"],
        keys["split"],
        " + ".join(media) if isinstance(media, list) else media,
        ", ".join(files),
    )


def _shortened(line: str, report: InitReport) -> str:
    folder = report.found.setting.folder
    return line.replace(f"{folder}{os.sep}", "") if folder.is_absolute() else line


def _procedure(report: InitReport) -> Iterator[str]:
    procedure = report.procedure
    if report.written is None:
        return
    if report.found.known:
        yield f"Recognised: {', '.join(each.title for each in report.found.known)}"
    lists = {"Phases": procedure.phases, "Instruments": procedure.instruments, "Actions": procedure.actions}
    lists |= {f"Station {name}": held for name, held in procedure.stations.items()}
    yield from (f"{title}: {', '.join(names)}" for title, names in lists.items() if names)
    yield from (f"New {track}: {', '.join(names)}" for track, names in report.new_names.items())


def _assumptions(report: InitReport, crop: bool) -> Iterator[str]:
    procedure = report.procedure
    for typo in report.typos:
        is_kept = typo.name in procedure.phases + procedure.instruments + procedure.actions
        fate = "Both were kept" if is_kept else "It was not added; if it is new, add it to the procedure"
        yield (
            f"{typo.name!r} in {typo.file} may be a slip for {typo.meant!r}. {fate}. If it is a slip, "
            "correct the file, or make it an alias under [procedure.aliases]."
        )
    yield from gathered(note for draft in report.cases for note in draft.notes)
    if crops := Counter(draft.crop for draft in report.cases if draft.crop):
        option = "--crop " + " ".join(map(str, crops.most_common(1)[0][0]))
        state = "They are cropped" if crop else "A crop is proposed for each; remove its # to use it"
        yield (
            f"{counted(crops.total(), 'recording')} with black borders. {state}. A model that is trained on "
            f"crops must be run on them, as with {option}."
        )


def _left_out(report: InitReport) -> Iterator[str]:
    found = report.found
    yield from dict.fromkeys(found.left_out)
    for title, paths in (
        ("No label file fits", found.unlabelled),
        ("Test cases with no recording", found.unfilmed),
        ("A model's predictions, until they are corrected and saved", found.predictions),
        ("In no label format", found.not_labels),
    ):
        if paths:
            yield f"{title}: {_some(paths)}"


def _some(paths: Sequence[Path]) -> str:
    more = len(paths) - _MOST_NAMED
    return ", ".join(map(str, paths[:_MOST_NAMED])) + (f" and {more} more" if more > 0 else "")


def _ending(report: InitReport) -> Iterator[str]:
    own = report.found.setting.folder / FILE_NAME
    if report.written is None:
        yield f"{own} is unchanged: there is nothing to add to it."
        return
    splits = Counter(draft.keys["split"] for draft in report.cases if draft.is_new)
    shares = ", ".join(f"{splits[split]} {split}" for split in SPLITS if splits[split])
    yield f"Wrote {report.written} with {counted(splits.total(), 'new case')}{f': {shares}' * bool(shares)}."
    if report.written != own:
        yield f"{own} is your own, so it is unchanged. If the proposal is right, put it in its place."
    path = subprocess.list2cmdline([report.written]) if os.name == "nt" else shlex.quote(str(report.written))
    yield f"Next: surgicue check {path} --sheet sheet.html"
    yield f"Then: surgicue train {path} -o model.surgicue"
