"""A simulated operation: its frames, and the boxes and masks that go with them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from surgicue.domain.annotations import Box
from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import Frame, step_times
from surgicue.domain.procedure import MAX_RATE_HZ
from surgicue.simulator.camera import Camera, View
from surgicue.simulator.instruments import held_instrument
from surgicue.simulator.motion import HandMotion, Pose
from surgicue.simulator.paint import Sprite
from surgicue.simulator.phantom import Phantom
from surgicue.simulator.regions import tip_and_shaft
from surgicue.simulator.script import Course, Script, write_script
from surgicue.simulator.site import Site

DEFAULT_SIZE = (320, 240)
# Sprites are painted finer than the frame, since turning them blurs them.
_SPRITE_DETAIL = 1.4


@dataclass(frozen=True, slots=True)
class Annotation:
    boxes: tuple[Box, ...]
    """Round each instrument's tip, hidden parts included."""
    mask: NDArray[np.uint8]
    """(height, width) indices into `regions.REGIONS`."""


class SimulatedOperation:
    """Every frame is a pure function of the script, the size and the time."""

    def __init__(
        self, seed: int | Script, size: tuple[int, int] = DEFAULT_SIZE, course: Course = "varied"
    ) -> None:
        """`seed` may be a script already written, which has its own course."""
        self.script = script = seed if isinstance(seed, Script) else write_script(seed, course)
        self.size = size
        site = Site.from_seed(script.seed)
        self._camera = Camera(script.seed, size)
        self._phantom = Phantom(script, site, self._camera.reach, self._camera.unit_px)
        self._hands = [HandMotion(script, site, station) for station in script.stays]

    def render(self, time_s: float) -> NDArray[np.uint8]:
        """RGB pixels, (height, width, 3)."""
        view = self._view(time_s)
        scene = self._phantom.draw(time_s, view)
        for sprite, pose in self._held(time_s, view):
            sprite.draw(scene, pose.placement, view.axis_px * (0.006 + 0.016j) * (1 + 3 * pose.raised))
        return self._camera.expose(scene, time_s)

    def annotate(self, time_s: float) -> Annotation:
        view = self._view(time_s)
        mask = self._phantom.label(time_s, view)
        width, height = self.size
        boxes = []
        for sprite, pose in self._held(time_s, view):
            sprite.label(mask, pose.placement)
            alone = Image.new("L", self.size)
            sprite.label(alone, pose.placement)
            tip = Image.fromarray(np.asarray(alone) == tip_and_shaft(pose.instrument)[0])
            if (bounds := tip.getbbox()) is not None:
                left, top, right, bottom = bounds
                shares = left / width, top / height, (right - left) / width, (bottom - top) / height
                boxes.append(Box(pose.instrument, *shares))
        return Annotation(tuple(boxes), np.array(mask))

    def frames(self, rate_hz: float) -> Iterator[Frame]:
        check_rate(rate_hz)
        times_s = step_times(self.script.duration_s, rate_hz).tolist()
        ends_s = [*times_s[1:], self.script.duration_s]
        return (Frame(at_s, end_s, self.render(at_s)) for at_s, end_s in zip(times_s, ends_s, strict=True))

    def _view(self, time_s: float) -> View:
        if not 0 <= time_s < self.script.duration_s:
            raise SurgicueError(
                f"Simulated case {self.script.seed} has no frame at {time_s:g} s; "
                f"give a time from 0 up to its end at {self.script.duration_s:g} s."
            )
        return self._camera.view(time_s)

    def _held(self, time_s: float, view: View) -> Iterator[tuple[Sprite, Pose]]:
        for hand in self._hands:
            if (pose := hand.pose(time_s, view)) is not None:
                yield held_instrument(pose.instrument, pose.opening, view.unit_px * _SPRITE_DETAIL), pose


def check_rate(rate_hz: float) -> None:
    if not 1 <= rate_hz <= MAX_RATE_HZ:
        raise SurgicueError(f"Cannot simulate {rate_hz:g} frames a second; give 1 to {MAX_RATE_HZ:g}.")
