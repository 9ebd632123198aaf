"""Where each hand holds its instrument at any moment."""

import cmath
import math
from dataclasses import dataclass

from surgicue.domain.timeline import Interval
from surgicue.simulator.camera import View
from surgicue.simulator.chance import Drift, random_for
from surgicue.simulator.paint import Placement, ease, ramp
from surgicue.simulator.script import ARRIVAL_S, RIGHT, Script, Stay
from surgicue.simulator.site import Site

_BLEND_S = 0.5
_PULL_BACK_S = 0.6
_EXIT_S = 0.2
# How far from its edge of the frame a tip is, when drawn back and when first or last seen.
_WAITING_INSET = (0.31, 0.25)
_EDGE_INSET = 0.09


@dataclass(frozen=True, slots=True)
class Pose:
    instrument: str
    placement: Placement
    opening: float
    raised: float
    """0 on the skin, 1 when drawn back."""


def carried_to(site: Site, share: float) -> complex:
    """Where the tumour is, after a share of the lift."""
    return site.pad * ease(ramp(share, 0.2, 0.85))


class HandMotion:
    """An instrument works from its lower corner, and is drawn back high towards its own side.

    Arrival and withdrawal thus differ in place and in angle, and one frame tells them apart.
    """

    def __init__(self, script: Script, site: Site, station: str) -> None:
        random = random_for(script.seed, f"{station} motion")
        self._script, self._site, self._station = script, site, station
        self._side = 1 if station == RIGHT else -1
        self._slope = random.uniform(0.45, 0.7)
        self._waiting_y = random.uniform(-0.27, -0.21)
        self._sway = Drift(random, 3, (1.5, 7))

    def pose(self, time_s: float, view: View) -> Pose | None:
        if (stay := self._script.stay_at(self._station, time_s)) is None:
            return None
        sway_x, sway_y, sway_slope = self._sway.at(time_s)
        point, opening = self._work(stay, min(time_s, stay.withdraws_s))
        tip = view.to_frame(point)
        arriving = (1 - ramp(time_s, stay.arrives_s, stay.arrives_s + ARRIVAL_S)) ** 3
        tip += arriving * (self._inside_edge(view, _EDGE_INSET, 0.36) - tip)
        raised = 0.0
        if time_s > stay.withdraws_s:
            raised = ease(ramp(time_s, stay.withdraws_s, stay.withdraws_s + _PULL_BACK_S))
            near, far = _WAITING_INSET
            inset = near + (far - near) * ramp(time_s, stay.withdraws_s, stay.leaves_s)
            inset += (_EDGE_INSET - inset) * ramp(time_s, stay.leaves_s - _EXIT_S, stay.leaves_s) ** 2
            tip += raised * (self._inside_edge(view, inset, self._waiting_y) - tip)
        tip += complex(sway_x, sway_y) * view.unit_px * (0.005 + 0.015 * raised)
        slope = self._slope + (-0.1 - self._slope) * raised + 0.1 * sway_slope
        axis = cmath.rect(abs(view.axis_px) * (1 + 0.12 * raised), slope)
        mirrored = self._side < 0
        placement = Placement(tip, -axis.conjugate() if mirrored else axis, mirrored)
        return Pose(stay.instrument, placement, opening, raised)

    def _inside_edge(self, view: View, inset: float, y: float) -> complex:
        width, height = view.size
        return complex(
            width / 2 + self._side * (width / 2 - inset * view.unit_px), height / 2 + y * view.unit_px
        )

    def _work(self, stay: Stay, time_s: float) -> tuple[complex, float]:
        """The tip's place on the phantom and the jaws' opening, passing smoothly between actions."""
        point, opening = complex(0.17 * self._side, 0.1), 1.0
        for action in stay.actions:
            if (share := ease(ramp(time_s, action.start_s - _BLEND_S, action.start_s))) > 0:
                target, gape = self._perform(action, time_s)
                point, opening = point + share * (target - point), opening + share * (gape - opening)
        return point, opening

    def _perform(self, action: Interval, time_s: float) -> tuple[complex, float]:
        site, done = self._site, ramp(time_s, action.start_s, action.end_s)
        elapsed_s = time_s - action.start_s
        match action.label:
            case "mark" | "cut":
                return site.margin(done), 0
            case "inject":
                # Five punctures, with a quick move between each and the next.
                puncture, within = divmod(done * 5, 1)
                return 1.1 * site.margin((puncture + 0.5 + ease(ramp(within, 0.88, 1))) / 5), 0
            case "dissect":
                snip = 0.5 + 0.5 * math.sin(7 * elapsed_s)
                return 0.55 * site.margin(0.5 + 0.25 * math.sin(0.6 * elapsed_s)), snip
            case "swab":
                return 0.06 * self._side + cmath.rect(0.07, 3.3 * elapsed_s), 0
            case "irrigate":
                return 0.5 * site.margin(0.12 * math.sin(1.5 * elapsed_s)), 0
            case "lift":
                return carried_to(site, done) - 0.03, 0.3
            case _:
                return site.margin(0) * (1.05 + 0.06 * math.sin(1.1 * elapsed_s)), 0.3
