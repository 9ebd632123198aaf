"""The demo on a terminal: the picture, and the cue beside the script."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rich import box
from rich.color import Color
from rich.live import Live
from rich.panel import Panel
from rich.style import Style
from rich.table import Table
from rich.text import Text

from surgicue.cli.console import results
from surgicue.cli.demo_text import clock
from surgicue.jobs.demo import Demo, Moment

# Fixed widths keep the view still while its words change. A frame and gaps take the rest.
_COLUMNS = {"": 10, "Model": 21, "Script": 16}
_TEXT_WIDTH = sum(_COLUMNS.values()) + 8
_PICTURE_WIDTHS = range(24, 49)
_BAR_WIDTH = 10


def show_live(demo: Demo) -> None:
    with Live(console=results, auto_refresh=False) as live:
        for moment in demo.play():
            live.update(_view(demo, moment), refresh=True)


def _view(demo: Demo, moment: Moment) -> Panel:
    parts: list[Text | Table] = [_cue_table(moment)]
    room = min(results.width - _TEXT_WIDTH, _PICTURE_WIDTHS[-1])
    if room in _PICTURE_WIDTHS and _shows_pictures():
        parts.insert(0, _picture(moment.pixels, room))
    row = Table.grid(padding=(0, 2))
    row.add_row(*parts)
    title = f"SIMULATED operation  {clock(moment.cue.time_s)} / {clock(demo.duration_s)}"
    return Panel(row, box.ROUNDED, title=title, title_align="left", expand=False)


def _shows_pictures() -> bool:
    colours = results.color_system in ("256", "truecolor") and not results.no_color
    return colours and not results.options.ascii_only


def _picture(pixels: NDArray[np.uint8], width: int) -> Text:
    """Each character is two pixels: its ink above and its background below."""
    lines = round(width * pixels.shape[0] / pixels.shape[1] / 2)
    small = np.asarray(Image.fromarray(pixels).resize((width, 2 * lines), Image.Resampling.BOX)).tolist()
    return Text("\n", no_wrap=True).join(
        Text.assemble(
            *(
                ("▀", Style.from_color(Color.from_rgb(*above), Color.from_rgb(*below)))
                for above, below in zip(upper, lower, strict=True)
            )
        )
        for upper, lower in zip(small[::2], small[1::2], strict=True)
    )


def _cue_table(moment: Moment) -> Table:
    cue = moment.cue
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for title, width in _COLUMNS.items():
        table.add_column(title, width=width, no_wrap=True, overflow="crop")
    colour = "green" if cue.phase == moment.true_phase else "yellow"
    phase = Text.assemble(
        (cue.phase or "unknown", f"bold {colour}"), (f" {cue.phase_confidence or 0:.0%}", "dim")
    )
    table.add_row("Phase", phase, moment.true_phase)
    if cue.remaining_s is not None:
        table.add_row("Time left", clock(cue.remaining_s), clock(moment.true_remaining_s))
    table.add_row()
    for name, chance in (cue.instruments or {}).items():
        hands = " and ".join(station for station, held in moment.true_held.items() if held == name)
        table.add_row(name, _bar(chance), hands and f"in {hands}")
    table.add_row()
    for station, each in (cue.next or {}).items():
        said = Text.assemble(f"{each.instrument or '':<9}", (f"{each.confidence or 0:>4.0%} ", "dim"))
        if each.fetch:
            said.append(" FETCH ", "bold reverse cyan")
        table.add_row(f"Next {station}", said, f"holds {moment.true_held[station] or 'nothing'}")
    return table


def _bar(chance: float) -> Text:
    full, empty = "#." if results.options.ascii_only else "█·"
    filled = round(chance * _BAR_WIDTH)
    return Text.assemble((full * filled, "cyan"), (f"{empty * (_BAR_WIDTH - filled)} {chance:>4.0%}", "dim"))
