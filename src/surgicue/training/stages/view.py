"""Fitting the view check to the recorded cases."""

from collections.abc import Sequence

import numpy as np
import torch

from surgicue.runtime.calibration import calibrated, looks_of
from surgicue.runtime.sessions import open_session
from surgicue.runtime.view import Stillness, ViewCheck
from surgicue.training.recordings import Recording, Store

VIEW_FRAMES = 2000


def fit_view(perception: bytes, store: Store, recordings: Sequence[Recording], most_frames: int) -> ViewCheck:
    """`perception` is the graph that will run, since int8 rescales the look."""
    session = open_session(perception, torch.get_num_threads())
    # Recordings start and end outside the body, where no phase is labelled.
    cases = [each.phase_rows if len(each.phase_rows) else each.rows for each in recordings]
    cases += [each.rows for case_id, each in store.annotated.items() if case_id not in store.recordings]
    stride = -(-sum(map(len, cases)) // most_frames)
    looks = [looks_of(session, store.inputs[rows[::stride]]) for rows in cases]
    return calibrated(looks, float(np.median([_frozen_after_s(store, each) for each in recordings])))


def _frozen_after_s(store: Store, recording: Recording) -> float:
    stillness = Stillness()
    for row, time_s in zip(recording.rows, recording.frame_times_s.tolist(), strict=True):
        stillness.seconds(store.inputs[row], time_s)
    return stillness.frozen_after_s
