"""From the class names in annotation files to those of the procedure."""

from collections.abc import Mapping, Sequence

from surgicue.domain.annotations import IGNORED
from surgicue.domain.procedure import Procedure, spelling_key
from surgicue.formats.annotations.findings import Findings
from surgicue.formats.annotations.png_masks import PixelKey
from surgicue.formats.text import located
from surgicue.formats.vocabulary import check_length


class Classes:
    """Each unknown name is one fault, at the place where it is first met."""

    def __init__(self, procedure: Procedure, names: Sequence[str], kind: str, faults: Findings) -> None:
        self._procedure, self._names, self._kind, self._faults = procedure, names, kind, faults
        self._met: dict[str, str | None] = {}

    def name(self, spelling: str, where: object) -> str | None:
        """None for a class that is ignored or unknown."""
        if spelling not in self._met:
            self._met[spelling] = None
            if spelling_key(spelling):
                with self._faults.catching("unknown classes"), located(where):
                    check_length(spelling)
                    self._met[spelling] = self._procedure.resolve_class(self._names, self._kind, spelling)
        return self._met[spelling]

    def value(self, spelling: str, where: object) -> int:
        name = self.name(spelling, where)
        return IGNORED if name is None else self._names.index(name)

    def pixel_key(
        self, values: Mapping[int, str] | None, colours: Mapping[int, str], where: object
    ) -> PixelKey:
        """`values` names the pixel values, if they are not simply places in the list of regions."""
        named = (values or dict(enumerate(self._names))).items()
        return PixelKey(
            dict.fromkeys(self._procedure.ignored_values, IGNORED)
            | {value: self.value(name, where) for value, name in named},
            {colour: self.value(name, where) for colour, name in colours.items()},
        )
