"""Scores as short tables, headlines first, or as JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.table import Table

from surgicue.cli.console import messages, results
from surgicue.cli.tables import Row, make_table, plain
from surgicue.formats.text import counted

Scores = Mapping[str, Any]

_PHASE_ROWS = {
    "accuracy": "Accuracy, %",
    "precision": "Precision, %",
    "recall": "Recall, %",
    "jaccard": "Jaccard, %",
    "f1": "F1, %",
}
_HANDOVER_ROWS = {
    "named": "Named, %",
    "on_time": "On time, %",
    "early": "Early, %",
    "wrong": "Wrong, %",
    "missed": "Missed, %",
}
_CASE_COLUMNS = {
    "accuracy": "Accuracy",
    "jaccard": "Jaccard",
    "changes": "Changes",
    "instrument_mAP": "mAP",
    "named": "Named",
    "on_time": "On time",
}
_SCENE_TABLES = {
    "boxes": ({"mAP": "Mean, at IoU 0.5 to 0.95", "mAP50": "Mean, at IoU 0.5"}, "AP50", "AP, %"),
    "masks": ({"mIoU": "Mean"}, "IoU", "IoU, %"),
}
_MOST_CASES = 10
_MOST_LABELS = 20
_WIDEST_CONFUSION = 6


def print_scores(scores: dict[str, Any], as_json: bool) -> None:
    """Print what `score_cases` returned. Its warnings, and any under "notes", go to standard error."""
    if as_json:
        results.out(json.dumps(scores, indent=2, allow_nan=False))
    elif "protocol" in scores:
        _print_tables(scores)
    else:
        results.print(*_scene_tables(scores))
    for note in _notes(scores):
        messages.print(plain(note), soft_wrap=True)


def _print_tables(scores: Scores) -> None:
    protocol = scores["protocol"]
    cases, steps = counted(len(scores["cases"]), "case"), counted(scores["steps"], "step")
    results.print(f"{cases}, {steps} at {protocol['rate_hz']:g} Hz. Phase protocol: {protocol['name']}.")
    headlines = list(_headline_groups(scores))
    for table in (_headline_table(headlines), *_scene_tables(scores), *_detail_tables(scores)):
        if table.row_count:
            results.print()
            results.print(table)
    results.print()
    for footnote in _footnotes(scores):
        results.print(plain(footnote))


def _notes(scores: Scores) -> Iterator[str]:
    yield from scores.get("notes", ())
    if count := scores.get("unanswered_steps"):
        yield f"Counted as wrong, for want of a prediction: {counted(count, 'labelled step')}."
    if count := scores.get("unscored_steps"):
        yield f"Not scored, for want of a frame or at a case's very end: {counted(count, 'labelled step')}."


def _footnotes(scores: Scores) -> Iterator[str]:
    if scores["protocol"]["relaxed"]:
        yield "The relaxed protocol keeps the Cholec80 script's faults: for comparison only."
    for station, section in scores.get("handovers", {}).get("stations", {}).items():
        if section["inferred"]:
            yield f"The track of station {station!r} was inferred from the instruments in view."
    if robot := scores.get("robot"):
        yield (
            f"The arm takes {robot['pick_s']:g} s to fetch and {robot['put_back_s']:g} s to put back. "
            f"An instrument is needed {robot['needed_after_s']:g} s after the last one leaves."
        )
    if count := scores["protocol"]["reference_cases"]:
        yield f"Baselines read true labels, and are counted from {counted(count, 'training case')}."
    elif len(scores["cases"]) > 1:
        yield "Baselines read true labels, and are counted from the other scored cases."
    yield "--json has every figure."


def _headline_groups(scores: Scores) -> Iterator[list[Row]]:
    if section := scores.get("phase"):
        changes = f"Changes a case (truth: {_figure(section['true_changes'])})"
        yield _group(
            "Phases", section, {**_PHASE_ROWS, "changes": changes, "delay_s": "Delay of a change, s"}
        )
    for name in ("instruments", "actions"):
        if section := scores.get(name):
            yield _group(
                f"{name.capitalize()}, {counted(section['frames'], 'frame')}", section, {"mAP": "mAP, %"}
            )
    if section := scores.get("handovers"):
        rows = {**_HANDOVER_ROWS, "fetches_after_last_change": "Fetches after the last change"}
        yield _group(f"Next instrument, {counted(section['count'], 'change')}", section, rows)
    if section := scores.get("robot"):
        title, *waits = _group("Simulated robot", section, {"wait_s": "Wait at a change, s"}, digits=2)
        _, *ready = _group("", section, {"ready": "Right instrument ready, %"})
        _, *wasted = _group("", section, {"wasted_trips": "Wasted trips a change"}, digits=2)
        yield [title, *waits, *ready, *wasted]
    if horizons := scores.get("time_to_use"):
        longest = max(horizons, key=float)
        rows = {name: f"{name}, min" for name in ("wMAE", "inMAE", "outMAE", "eMAE")}
        yield _group(f"Time to use, within {longest} min", horizons[longest], rows, digits=2)
    if section := scores.get("time_left"):
        yield _group("Time left", section, {"MAE": "MAE, min"})


def _group(title: str, section: Scores, rows: Mapping[str, str], digits: int = 1) -> list[Row]:
    baseline = section.get("baseline", {})
    return [
        (title, "", "", baseline.get("name", "")),
        *(
            (
                f"  {label}",
                _figure(section[name], digits),
                " to ".join(_figure(edge, digits) for edge in section["intervals"].get(name, ())),
                _figure(baseline[name], digits) if baseline else "",
            )
            for name, label in rows.items()
        ),
    ]


def _headline_table(groups: Sequence[Sequence[Row]]) -> Table:
    rows = [("", "Score", "95 % interval", "Baseline"), *(row for group in groups for row in group)]
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    header, *body = list(zip(*filled, strict=True)) or [()]
    table = make_table(header, body)
    for row, cells in zip(table.rows, body, strict=True):
        row.style = None if cells[0].startswith(" ") else "bold"
    return table


def _scene_tables(scores: Scores) -> Iterator[Table]:
    for name, (means, by_class, title) in _SCENE_TABLES.items():
        if section := scores.get(name):
            rows = [(label, _figure(section[figure])) for figure, label in means.items()]
            found = {label: value for label, value in section[by_class].items() if value is not None}
            if len(found) <= _MOST_LABELS:
                rows += [(f"  {label}", _figure(value)) for label, value in found.items()]
            yield make_table((f"{name.capitalize()}, {counted(section['frames'], 'frame')}", title), rows)


def _detail_tables(scores: Scores) -> Iterator[Table]:
    if section := scores.get("phase"):
        yield _phase_table(section)
    for name, title in (("instruments", "Instrument"), ("actions", "Action")):
        if section := scores.get(name):
            found = {label: value for label, value in section["AP"].items() if value is not None}
            if len(found) <= _MOST_LABELS:
                yield make_table((title, "AP"), [(label, _figure(value)) for label, value in found.items()])
    stations = scores.get("handovers", {}).get("stations", {})
    if len(stations) > 1:
        header = ("Station", "Changes", *(label.removesuffix(", %") for label in _HANDOVER_ROWS.values()))
        yield make_table(header, _rows(stations, ("count", *_HANDOVER_ROWS)))
    for station, section in stations.items():
        if section["count"] and len(section["confusion"]["labels"]) <= _WIDEST_CONFUSION:
            yield _fetch_table(station, section["confusion"])
    if horizons := scores.get("time_to_use"):
        names = ("wMAE", "inMAE", "outMAE", "eMAE")
        by_horizon = {f"within {minutes} min": section for minutes, section in horizons.items()}
        yield make_table(("Time to use", *names), _rows(by_horizon, names, digits=2))
    if len(scores["cases"]) > 1:
        yield _case_table(scores["cases"])


def _phase_table(section: Scores) -> Table:
    labels, rows = section["confusion"]["labels"], []
    for index, (label, counts) in enumerate(zip(labels, section["confusion"]["counts"], strict=True)):
        if not any(counts):
            continue
        count, taken_for = max((count, other) for other, count in enumerate(counts) if other != index)
        name = str(taken_for + 1) if taken_for < len(labels) else "none"
        figures = (_figure(section["per_phase"][label][each]) for each in ("precision", "recall", "jaccard"))
        mistake = f"{name} ({100 * count / sum(counts):.0f} %)" if count else ""
        rows.append((f"{index + 1} {label}", *figures, mistake))
    return make_table(("Phase", "Precision", "Recall", "Jaccard", "Most taken for"), rows)


def _fetch_table(station: str, confusion: Scores) -> Table:
    labels = confusion["labels"]
    rows = [
        (
            f"{index} {label}",
            *(
                f"{count} ({early})" if early else str(count)
                for count, early in zip(whole, resting, strict=True)
            ),
        )
        for index, (label, whole, resting) in enumerate(
            zip(labels, confusion["sequence"], confusion["resting"], strict=True), start=1
        )
    ]
    table = make_table(
        (f"Needed: {station}", *(str(index + 1) for index in range(len(labels))), "none"), rows
    )
    table.title = "Fetched (of which too soon)"
    return table


def _case_table(cases: Scores) -> Table:
    names = [name for name in _CASE_COLUMNS if any(case.get(name) is not None for case in cases.values())]
    if not names:
        return make_table((), ())
    title = "Case"
    if len(cases) > _MOST_CASES:
        ranked = sorted(
            (case[names[0]], case_id) for case_id, case in cases.items() if case[names[0]] is not None
        )
        title, cases = "Weakest cases", {case_id: cases[case_id] for _, case_id in ranked[:3]}
    return make_table((title, *(_CASE_COLUMNS[name] for name in names)), _rows(cases, names))


def _rows(sections: Scores, names: Sequence[str], digits: int = 1) -> list[Row]:
    return [(label, *(_figure(each[name], digits) for name in names)) for label, each in sections.items()]


def _figure(value: float | None, digits: int = 1) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.{digits}f}"
