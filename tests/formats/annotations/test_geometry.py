import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from surgicue.formats.annotations.geometry import Polygon, Runs

# Off the grid, so that no pixel's centre lies on an edge.
corners = st.lists(st.tuples(st.integers(-4, 16), st.integers(-4, 12)), min_size=3, max_size=9)
NUDGE = (np.pi / 100, np.e / 100)


def painted(outline):
    canvas = np.zeros((8, 12), np.uint8)
    outline.paint(canvas, 1)
    return canvas


@given(corners)
def test_a_polygon_covers_the_centres_that_it_winds_round_an_odd_number_of_times(corners):
    points = np.add(corners, NUDGE)
    y, x = np.mgrid[:8, :12] + 0.5
    rays = (points[:, 0] + 1j * points[:, 1])[:, None, None] - (x + 1j * y)
    turns = np.angle(np.roll(rays, -1, axis=0) / rays).sum(axis=0) / (2 * np.pi)
    assert np.array_equal(painted(Polygon(points)), turns.round() % 2)


def test_a_polygon_of_many_corners_has_its_area():
    turns = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    canvas = np.zeros((200, 200), np.uint8)
    Polygon(100 + 90 * np.stack([np.cos(turns), np.sin(turns)], axis=1)).paint(canvas, 1)
    assert abs(canvas.sum() / (np.pi * 90**2) - 1) < 0.002


@given(left=st.integers(-6, 14), top=st.integers(-6, 10))
def test_runs_are_cut_off_at_the_edge(left, top):
    runs = Runs(np.array([1, 4, 2, 5]), (4, 3), (left, top))
    wide = np.zeros((30, 30), np.uint8)
    wide[top + 6 : top + 9, left + 6 : left + 10] = [[0, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1]]
    assert np.array_equal(painted(runs), wide[6:14, 6:18])
