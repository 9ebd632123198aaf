"""The look of each instrument in a gloved hand: its point at the origin, its shaft along x."""

from functools import lru_cache

from surgicue.simulator.paint import Sprite
from surgicue.simulator.regions import BACKGROUND, tip_and_shaft
from surgicue.simulator.script import CLAMP, FORCEPS, SCALPEL, SCISSORS, SYRINGE

_STEEL = (188, 198, 208)
_DARK = (45, 50, 60)
_GLOVE = (132, 178, 226)
_GOWN = (52, 96, 138)
_JAW_STEPS = 3


def held_instrument(instrument: str, opening: float, density: float) -> Sprite:
    """`opening` is how far the jaws are apart, from 0 to 1."""
    has_jaws = instrument in (FORCEPS, SCISSORS)
    return _paint(instrument, round(opening * _JAW_STEPS) / _JAW_STEPS if has_jaws else 0, density)


@lru_cache(maxsize=32)
def _paint(instrument: str, opening: float, density: float) -> Sprite:
    sprite = Sprite(-0.08 - 0.2j, 1.6 + 0.42j, density)
    _fingers_behind(sprite)
    _PAINTERS[instrument](sprite, *tip_and_shaft(instrument), opening)
    _hand(sprite)
    return sprite.finish()


def _scalpel(sprite: Sprite, tip: int, shaft: int, _: float) -> None:
    blade = [(0j, 0.002), (0.03 + 0.008j, 0.014), (0.075 + 0.008j, 0.021), (0.13 + 0j, 0.013)]
    sprite.add([blade], (222, 230, 238), tip, 0.5, relief=0.45)
    sprite.add([[(0.07 + 0j, 0.003), (0.13 + 0j, 0.003)]], _DARK, tip)
    sprite.add([[(0.14 + 0j, 0.016), (0.2 + 0j, 0.028), (0.6 + 0j, 0.026)]], (70, 200, 70), shaft, relief=0.7)
    ribs = [[(x - 0.017j, 0.003), (x + 0.017j, 0.003)] for x in (0.21, 0.23, 0.25, 0.27)]
    sprite.add(ribs, (25, 120, 45), shaft)


def _forceps(sprite: Sprite, tip: int, shaft: int, opening: float) -> None:
    for side in (1j, -1j):
        point, neck = side * (0.006 + 0.014 * opening), 0.11 + side * (0.022 + 0.008 * opening)
        sprite.add([[(point, 0.004), (neck, 0.010)]], _STEEL, tip, 0.7)
        arm = [(neck, 0.012), (0.26 + side * 0.034, 0.019), (0.6 + side * 0.008, 0.014)]
        sprite.add([arm], (150, 62, 214), shaft)


def _scissors(sprite: Sprite, tip: int, shaft: int, opening: float) -> None:
    gape, pivot = 0.016 + 0.034 * opening, 0.145 + 0j
    for side in (1j, -1j):
        blade = [(side * gape, 0.003), (0.07 + side * gape * 0.55, 0.013), (pivot, 0.017)]
        sprite.add([blade], _STEEL, tip, 0.7, relief=0.7)
    for side in (1j, -1j):
        arm = [(pivot + 0.015, 0.018), (0.25 + side * 0.02, 0.016), (0.48 + side * (0.03 + gape / 2), 0.013)]
        sprite.add([arm], (244, 186, 30), shaft, 0.6)
    sprite.add([[(pivot, 0.008), (pivot + 0.001, 0.008)]], _DARK, tip)


def _clamp(sprite: Sprite, tip: int, shaft: int, _: float) -> None:
    gauze = [[(0.012 + y, 0.03), (0.062 + y * 0.7, 0.028)] for y in (-0.022j, 0j, 0.022j)]
    sprite.add(gauze, (246, 244, 236), tip, 0, relief=0.5)
    jaws = [[(0.04 + y, 0.008), (0.09 + y, 0.007), (0.14 + 0j, 0.011)] for y in (-0.017j, 0.017j)]
    sprite.add(jaws, (96, 104, 116), tip, 0.7)
    arms = [[(0.14 + 0j, 0.016), (0.21 + 0j, 0.02), (0.5 + y, 0.013)] for y in (-0.04j, 0.04j)]
    sprite.add(arms, _DARK, shaft, 0.7)


def _syringe(sprite: Sprite, tip: int, shaft: int, _: float) -> None:
    orange = (255, 92, 30)
    sprite.add([[(0j, 0.003), (0.08 + 0j, 0.005)]], (225, 232, 240), tip, 0.7)
    sprite.add([[(0.075 + 0j, 0.011), (0.13 + 0j, 0.021)]], orange, tip)
    sprite.add([[(0.175 + 0j, 0.039), (0.56 + 0j, 0.039)]], (196, 240, 244), shaft, 0.6, relief=0.8)
    scale = [
        [(0.18 + 0.022 * k, 0.002), (0.18 + 0.022 * k + 0.03j - k % 2 * 0.012j, 0.002)] for k in range(7)
    ]
    sprite.add(scale, _DARK, shaft, 0)
    sprite.add([[(0.335 - 0.026j, 0.01), (0.335 + 0.026j, 0.01)]], orange, shaft)


def _fingers_behind(sprite: Sprite) -> None:
    fingers = [
        [(0.43 - 0.04j, 0.028), (0.5 - 0.11j, 0.033), (0.63 - 0.1j, 0.04)],
        [(0.51 - 0.06j, 0.027), (0.56 - 0.135j, 0.03), (0.68 - 0.1j, 0.04)],
    ]
    sprite.add(fingers, _GLOVE, BACKGROUND, 0.12)


def _hand(sprite: Sprite) -> None:
    index = [(0.385 - 0.018j, 0.026), (0.46 - 0.052j, 0.031), (0.54 - 0.066j, 0.035), (0.64 - 0.05j, 0.05)]
    thumb = [(0.42 + 0.042j, 0.029), (0.51 + 0.078j, 0.036), (0.67 + 0.075j, 0.058)]
    palm = [(0.68 - 0.01j, 0.108), (0.9 + 0.02j, 0.092)]
    sprite.add([index, thumb, palm], _GLOVE, BACKGROUND, 0.12, relief=0.6)
    sprite.add([[(0.95 + 0.025j, 0.105), (1.6 + 0.04j, 0.14)]], _GOWN, BACKGROUND, 0)


_PAINTERS = {SCALPEL: _scalpel, FORCEPS: _forceps, SCISSORS: _scissors, CLAMP: _clamp, SYRINGE: _syringe}
