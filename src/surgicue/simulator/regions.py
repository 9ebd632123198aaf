"""The classes of a simulated mask."""

from surgicue.simulator.script import PROCEDURE

REGIONS = (
    "Background",
    "Wound",
    "Tumour",
    *(instrument + part for instrument in PROCEDURE.instruments for part in ("Tip", "Shaft")),
)
"""In the order of their pixel values. Hands are background."""

BACKGROUND, WOUND, TUMOUR = range(3)


def tip_and_shaft(instrument: str) -> tuple[int, int]:
    return REGIONS.index(instrument + "Tip"), REGIONS.index(instrument + "Shaft")
