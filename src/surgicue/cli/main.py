"""The `surgicue` program."""

import sys

import typer

from surgicue.domain.errors import SurgicueError

app = typer.Typer(
    help="Follow an operation on video as it happens.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except SurgicueError as error:
        print(f"surgicue: {error}", file=sys.stderr)
        sys.exit(2)
