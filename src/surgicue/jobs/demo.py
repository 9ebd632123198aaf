"""The bundled model, following a freshly simulated operation."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.cue import Cue
from surgicue.domain.errors import SurgicueError
from surgicue.domain.timeline import PHASE, station_track
from surgicue.metrics.figures import Json
from surgicue.metrics.summary import ScoredCase, score_cases
from surgicue.runtime.model import Model
from surgicue.simulator.case_ids import case_id
from surgicue.simulator.operation import SimulatedOperation

MODEL_PATH = Path(__file__).with_name("demo.surgicue")

# These two follow from how `make demo-model` calls `surgicue simulate`.
_FRAME_SIZE = (192, 144)
FIRST_TRAINING_SEED = 30_000_000


@dataclass(frozen=True)
class Moment:
    """One step: what the model saw and said, and what the script says."""

    pixels: NDArray[np.uint8]
    cue: Cue
    true_phase: str | None
    true_held: Mapping[str, str | None]
    """The instrument at each station, or None while it is empty."""
    true_remaining_s: float


class Demo:
    def __init__(self, seed: int, speed: float) -> None:
        """`speed` is in simulated seconds a second."""
        if not speed > 0:
            raise SurgicueError(f"--speed is {speed:g}; give a number above 0, or inf not to wait at all.")
        if seed >= FIRST_TRAINING_SEED:
            raise SurgicueError(
                f"--seed is {seed}; give one below {FIRST_TRAINING_SEED}, where the training cases start."
            )
        self._operation = SimulatedOperation(seed, _FRAME_SIZE)
        self._model = Model.load(MODEL_PATH)
        self._speed = speed
        self._cues: list[Cue] = []
        self.case = case_id(seed)
        self.procedure = self._model.procedure
        self.duration_s = self._operation.script.duration_s

    def play(self) -> Iterator[Moment]:
        """Each step, when it is due. The tracker is given the pixels and the time, and nothing else."""
        tracker, self._cues = self._model.tracker(), []
        started_s = time.monotonic()
        for frame in self._operation.frames(self.procedure.rate_hz):
            time.sleep(max(started_s + frame.time_s / self._speed - time.monotonic(), 0))
            cue = tracker.step(frame.data, frame.time_s)
            self._cues.append(cue)
            held = {name: self._truth(station_track(name), frame.time_s) for name in self.procedure.stations}
            phase = self._truth(PHASE, frame.time_s)
            yield Moment(frame.data, cue, phase, held, self.duration_s - frame.time_s)

    def scores(self) -> Json:
        """What was played, scored against the script as `surgicue evaluate` would."""
        played = ScoredCase(self.case, self._operation.script.timeline, self._cues)
        return score_cases([played], self.procedure)

    def _truth(self, track: str, time_s: float) -> str | None:
        intervals = self._operation.script.timeline.tracks[track].intervals
        return next((each.label for each in intervals if each.start_s <= time_s < each.end_s), None)
