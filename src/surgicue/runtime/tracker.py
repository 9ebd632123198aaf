"""A model's state while it follows one case."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surgicue.domain.cue import Cue, View
from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import Frame, last_step_by, steps_served
from surgicue.runtime.inputs import prepare_input
from surgicue.runtime.manifest import Manifest
from surgicue.runtime.sessions import Session
from surgicue.runtime.view import ViewWatch
from surgicue.runtime.workflow import Workflow


@dataclass(slots=True)
class _Newest:
    """The newest frame. It is encoded once, and only if a step uses it."""

    time_s: float
    data: NDArray[Any]
    observation: NDArray[np.float32] | None = None
    view: View | None = None


class Tracker:
    """Use one tracker for one case, from one thread."""

    def __init__(self, manifest: Manifest, perception: Session, workflow: Workflow) -> None:
        self._manifest = manifest
        self._rate_hz = manifest.procedure.rate_hz
        self._perception = perception
        self._workflow = workflow
        self._watch = ViewWatch(manifest.view) if manifest.view else None
        self._origin_s = 0.0
        self._next_step = 0
        self._newest: _Newest | None = None
        self._latest_cue: Cue | None = None

    def step(self, frame: NDArray[Any], time_s: float) -> Cue:
        """Take a frame (RGB uint8, height x width x 3, any size) or a row of features; give the latest cue.

        Steps lie 1 / rate_hz apart from the first call's time. Each uses the newest frame not after it.
        """
        if not math.isfinite(time_s):
            raise SurgicueError(f"time_s is {time_s}; give the frame's time in seconds.")
        earlier = self._newest
        if earlier is None:
            self._origin_s = float(time_s)
        newest = self._accept(np.asarray(frame), float(time_s) - self._origin_s)
        if earlier is not None:
            self._serve(earlier, newest.time_s)
        self._serve(newest, (last_step_by(newest.time_s, self._rate_hz) + 1) / self._rate_hz)
        assert self._latest_cue is not None
        return self._latest_cue

    def follow(self, frames: Iterable[Frame]) -> Iterator[Cue]:
        """Every cue for a source's frames."""
        for frame in frames:
            yield from self._serve(self._accept(frame.data, frame.time_s), frame.until_s)

    def _accept(self, data: NDArray[Any], time_s: float) -> _Newest:
        if self._newest is not None and time_s < self._newest.time_s:
            raise SurgicueError(
                f"Time went backwards, from {self._origin_s + self._newest.time_s:.3f} s "
                f"to {self._origin_s + time_s:.3f} s; start a new tracker for a new case."
            )
        prepared = prepare_input(data, self._manifest.input_kind, self._manifest.input_size)
        self._newest = _Newest(time_s, prepared)
        return self._newest

    def _serve(self, frame: _Newest, until_s: float) -> list[Cue]:
        steps = steps_served(frame.time_s, until_s, self._rate_hz)
        cues = []
        for step in range(max(steps.start, self._next_step), steps.stop):
            held = frame.observation is not None
            if frame.observation is None:
                frame.observation, frame.view = self._perceive(frame)
            time_s = self._origin_s + step / self._rate_hz
            if frame.view in (None, "ok"):
                self._latest_cue = self._workflow.cue(frame.observation, time_s, held, frame.view)
            else:
                self._latest_cue = self._blind_cue(time_s, held, frame.view)
            self._next_step = step + 1
            cues.append(self._latest_cue)
        return cues

    def _perceive(self, frame: _Newest) -> tuple[NDArray[np.float32], View | None]:
        feed = {"input": frame.data[None]}
        if self._watch is None:
            return self._perception.run(["observation"], feed)[0], None
        observation, look = self._perception.run(["observation", "look"], feed)
        return observation, self._watch.judge(frame.data, look[0], frame.time_s)

    def _blind_cue(self, time_s: float, held: bool, view: View | None) -> Cue:
        """The state waits. What was known is held, but nothing is in view and nothing is due."""
        last = self._latest_cue or Cue(time_s, None, None)
        return replace(
            last,
            time_s=time_s,
            held=held,
            view=view,
            instruments=last.instruments and dict.fromkeys(last.instruments, 0.0),
            actions=last.actions and dict.fromkeys(last.actions, 0.0),
            next=last.next
            and {name: replace(each, fetch=False, due=0.0) for name, each in last.next.items()},
        )
