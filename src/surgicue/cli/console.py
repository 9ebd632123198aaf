"""Results go to standard output, progress and logs to standard error. Users' text is never markup."""

from rich.console import Console

results = Console(markup=False, highlight=False, emoji=False)
messages = Console(stderr=True, markup=False, highlight=False, emoji=False)
