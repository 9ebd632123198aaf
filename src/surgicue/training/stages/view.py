"""Fitting the view check to the recorded cases."""

from collections.abc import Sequence

import numpy as np
import torch

from surgicue.runtime.calibration import calibrated, look_of, looks_of
from surgicue.runtime.footage import ENOUGH_RECORDINGS, Looks
from surgicue.runtime.sessions import Session, open_session
from surgicue.runtime.view import Picture, Stillness, ViewCheck, is_dark
from surgicue.training.augmentation import augment
from surgicue.training.recipes import RECIPES
from surgicue.training.recordings import Recording, Store

VIEW_FRAMES = 2000
_ALTERED_FRAMES = 500


def fit_view(perception: bytes, store: Store, recordings: Sequence[Recording], most_frames: int) -> ViewCheck:
    """`perception` is the graph that will run, since int8 rescales the look."""
    session = open_session(perception, torch.get_num_threads())
    # Recordings start and end outside the body, where no phase is labelled.
    cases = [each.phase_rows if len(each.phase_rows) else each.rows for each in recordings]
    cases += [each.rows for case_id, each in store.annotated.items() if case_id not in store.recordings]
    stride = -(-sum(map(len, cases)) // most_frames)
    looks = [looks_of(session, store.inputs[rows[::stride]]) for rows in cases]
    frozen_after_s = float(np.median([_frozen_after_s(store, each) for each in recordings]))
    if not 0 < sum(len(each) > 0 for each in looks) < ENOUGH_RECORDINGS:
        return calibrated(looks, frozen_after_s)
    rows = np.concatenate([rows[::stride] for rows in cases])
    lit = [row for row in rows if not is_dark(store.inputs[row])]
    step = -(-len(lit) // _ALTERED_FRAMES)
    shifts = _altered_looks(session, store.inputs[lit[::step]]) - np.concatenate(looks)[::step]
    return calibrated(looks, frozen_after_s, shifts=shifts)


def _altered_looks(session: Session, pictures: Picture) -> Looks:
    recipe = RECIPES["default"].model_copy(update={"size": pictures.shape[1], "train_size": None})
    batches = (pictures[start : start + recipe.batch] for start in range(0, len(pictures), recipe.batch))
    altered = (augment(batch, recipe, mirror=False)[0].byte().cpu().numpy() for batch in batches)
    return np.array([look_of(session, picture) for batch in altered for picture in batch])


def _frozen_after_s(store: Store, recording: Recording) -> float:
    stillness = Stillness()
    for row, time_s in zip(recording.rows, recording.frame_times_s.tolist(), strict=True):
        stillness.seconds(store.inputs[row], time_s)
    return stillness.frozen_after_s
