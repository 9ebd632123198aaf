"""Cases that cannot share a dataset."""

from collections.abc import Iterator, Sequence

from surgicue.datasets.dataset import Case
from surgicue.datasets.identity import label_marks, media_marks
from surgicue.domain.errors import SurgicueError
from surgicue.video.source import FeatureSource

_LEAK = "A case in two splits makes its scores worthless"


def clashes(entries: Sequence[tuple[str, str]], cases: Sequence[Case]) -> Iterator[str]:
    """`entries` holds the id and split of every case, also of those that could not be read."""
    yield from _repeated_ids(entries)
    yield from _repeated_media(cases)
    yield from _repeated_labels(cases)
    yield from _mixed_inputs(cases)


def _id_key(id: str) -> str:
    # Ids become file names, and Windows and macOS ignore their case.
    return id.strip().casefold()


def _repeated_ids(entries: Sequence[tuple[str, str]]) -> Iterator[str]:
    splits: dict[str, str] = {}
    for id, split in entries:
        if (earlier := splits.get(_id_key(id))) is None:
            splits[_id_key(id)] = split
        elif earlier == split:
            yield f"Two cases have the id {id!r}; remove one, or give each its own id."
        else:
            yield f"Case {id!r} is in both {earlier} and {split}. {_LEAK}; keep it in one."


def _repeated_media(cases: Sequence[Case]) -> Iterator[str]:
    owners: dict[str, Case] = {}
    for case in cases:
        if case.source is None:
            continue
        try:
            marks = media_marks(case)
        except SurgicueError as error:
            yield f"Case {case.id!r}: {error}"
            continue
        for mark, path in zip(marks, case.source.paths, strict=True):
            if (owner := owners.get(mark)) is None:
                owners[mark] = case
                continue
            if owner is case:
                yield f"Case {case.id!r} has the content of {path} twice among its parts; keep one."
            elif _id_key(owner.id) != _id_key(case.id):
                yield _same(owner, case, f"the same recording ({path})")
            break


def _repeated_labels(cases: Sequence[Case]) -> Iterator[str]:
    """A case with labels alone has nothing else to be told apart by."""
    alone = {mark: case for case in reversed(cases) if case.source is None for mark in label_marks(case)}
    for case in cases:
        for owner in (alone[mark] for mark in label_marks(case) if mark in alone):
            if owner.split != case.split and _id_key(owner.id) != _id_key(case.id):
                yield _same(owner, case, "the same phase labels")


def _same(first: Case, second: Case, what: str) -> str:
    harm = "It would count twice" if first.split == second.split else _LEAK
    both = " and ".join(f"{case.id!r} ({case.split})" for case in (first, second))
    return f"Cases {both} have {what}. {harm}; keep one."


def _mixed_inputs(cases: Sequence[Case]) -> Iterator[str]:
    first_with: dict[str, str] = {}
    for case in cases:
        if isinstance(case.source, FeatureSource):
            first_with.setdefault(f"features of width {case.source.width}", case.id)
        elif case.source is not None:
            first_with.setdefault("pixels", case.id)
    if len(first_with) > 1:
        found = ", ".join(f"case {id!r} has {kind}" for kind, id in first_with.items())
        yield f"A model takes one kind of input, but {found}; give every case the same kind."
