"""Teaching the view check what good footage is, from frames with no labels."""

from collections.abc import Iterable, Sequence

import numpy as np

from surgicue.domain.errors import SurgicueError
from surgicue.runtime.footage import Looks, learn_footage
from surgicue.runtime.sessions import Session
from surgicue.runtime.view import FROZEN_AFTER_S, Picture, ViewCheck, is_dark


def look_of(perception: Session, picture: Picture) -> Looks:
    return perception.run(["look"], {"input": picture[None]})[0][0]


def looks_of(perception: Session, pictures: Iterable[Picture]) -> Looks:
    """Of the prepared pictures that are not dark."""
    return np.array([look_of(perception, picture) for picture in pictures if not is_dark(picture)])


def calibrated(
    looks: Sequence[Looks],
    frozen_after_s: float = FROZEN_AFTER_S,
    earlier: ViewCheck | None = None,
    shifts: Looks | None = None,
) -> ViewCheck:
    """`looks` has an array for each recording. What `earlier` accepts stays accepted."""
    if not any(len(each) for each in looks):
        raise SurgicueError("Every frame is dark, so there is nothing to learn from; check the crop.")
    if earlier is None:
        return ViewCheck((learn_footage(looks, shifts=shifts),), frozen_after_s)
    footage = (*earlier.footage, learn_footage(looks, like=earlier.footage[0]))
    return ViewCheck(footage, max(frozen_after_s, earlier.frozen_after_s))
