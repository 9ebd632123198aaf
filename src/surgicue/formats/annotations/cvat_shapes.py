"""One shape in CVAT's XML."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from surgicue.formats.annotations.geometry import Points, Polygon, Rectangle, Runs, number, whole_number
from surgicue.formats.annotations.sheet import DrawnArea, DrawnBox, Sheet

_VALUES = {"box": ("xtl", "ytl", "xbr", "ybr"), "ellipse": ("cx", "cy", "rx", "ry")}
_TURNS = np.linspace(0, 2 * math.pi, 120, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)


@dataclass(frozen=True, slots=True)
class Shape:
    kind: str
    label: str
    z_order: int
    values: tuple[float, ...] = ()
    """Of a box or an ellipse."""
    degrees: float = 0.0
    """Clockwise, about its centre."""
    outline: Polygon | Runs | None = None


def read_shape(element: Element, label: str) -> Shape:
    kind, z_order = element.tag, whole_number(element.get("z_order", "0"), "z_order")
    if kind in _VALUES:
        values = tuple(number(element.get(name), name) for name in _VALUES[kind])
        return Shape(kind, label, z_order, values, number(element.get("rotation", "0"), "rotation"))
    if kind == "polygon":
        texts = element.get("points", "").replace(";", " ").replace(",", " ").split()
        polygon = Polygon.through([number(text, "A coordinate") for text in texts])
        return Shape(kind, label, z_order, outline=polygon)
    if kind == "mask":
        left, top, width, height = (
            whole_number(element.get(name), name) for name in ("left", "top", "width", "height")
        )
        lengths = [whole_number(text, "A run") for text in element.get("rle", "").split(",")]
        return Shape(kind, label, z_order, outline=Runs(np.array(lengths), (width, height), (left, top)))
    return Shape(kind, label, z_order)


def draw(shape: Shape, sheet: Sheet) -> None:
    if shape.outline is not None:
        sheet.areas.append(DrawnArea(shape.label, shape.outline))
    elif shape.kind == "ellipse":
        points = _turned(_CIRCLE * shape.values[2:], shape.degrees) + shape.values[:2]
        sheet.areas.append(DrawnArea(shape.label, Polygon(points), may_overhang=True))
    elif shape.kind == "box" and shape.degrees:
        left, top, right, bottom = shape.values
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        centre = corners.mean(axis=0)
        upright = Rectangle.around(_turned(corners - centre, shape.degrees) + centre)
        sheet.boxes.append(DrawnBox(shape.label, upright, may_overhang=True))
    elif shape.kind == "box":
        sheet.boxes.append(DrawnBox(shape.label, Rectangle(*shape.values)))
    else:
        sheet.unread.append(shape.kind)


def _turned(points: Points, degrees: float) -> Points:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return points @ np.array([[cos, sin], [-sin, cos]])
