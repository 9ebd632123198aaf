"""Pictures that are no operation: test cards and screens of text."""

import string

import numpy as np
from PIL import Image, ImageDraw


def colour_bars(rng):
    """Bars of the primaries and their mixtures, over a grey ramp."""
    colours = rng.permutation(np.indices((2, 2, 2)).reshape(3, -1).T) * rng.integers(150, 256)
    card = np.tile(colours.repeat(80, 0), (480, 1, 1))
    card[rng.integers(300, 480) :] = np.linspace(0, 255, 640)[:, None]
    return card.astype(np.uint8)


def text_screen(rng):
    paper, ink = rng.permutation([rng.integers(35, 90, 3), rng.integers(200, 256, 3)]).tolist()
    screen, size = Image.new("RGB", (640, 480), tuple(paper)), int(rng.integers(12, 40))
    lines = [
        "".join(row) for row in rng.choice(list(string.ascii_letters + " " * 10), (rng.integers(1, 30), 80))
    ]
    ImageDraw.Draw(screen).multiline_text((10, 10), "\n".join(lines), tuple(ink), font_size=size)
    return np.asarray(screen)
