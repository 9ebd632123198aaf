"""`surgicue demo`"""

from typing import Annotated

from typer import Option

from surgicue.cli.console import results


def demo(
    seed: Annotated[int, Option(help="Each seed is a different simulated operation.")] = 29000,
    speed: Annotated[float, Option(help="Times real time; inf does not wait at all.")] = 6,
) -> None:
    """Watch a small bundled model follow a simulated operation. Needs no network and no PyTorch."""
    from surgicue.cli import demo_text
    from surgicue.cli.demo_view import show_live
    from surgicue.jobs.demo import Demo

    played = Demo(seed, speed)
    results.print(demo_text.introduction(played), soft_wrap=True)
    if results.is_terminal and not results.is_dumb_terminal:
        show_live(played)
    else:
        for line in demo_text.events(played.play()):
            results.print(line, soft_wrap=True)
    results.print(demo_text.conclusion(played.scores()), soft_wrap=True)
