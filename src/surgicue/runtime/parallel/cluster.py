"""Tasks on a Dask cluster that the user runs. This only connects: it starts no server and no dashboard."""

import io
import pickle
import re
import time
from collections.abc import Iterable
from concurrent.futures import CancelledError
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

from surgicue.domain.errors import SurgicueError
from surgicue.domain.progress import Progress
from surgicue.runtime.parallel.work import Failure, Outcomes, Receive, Work, attempt

# Given less than a host and a port, Dask guesses a host by its route to the internet, or starts a cluster.
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_CONNECT_S = 10
_POLL_S = 0.1


def on_cluster[Task, Result](
    work: Work[Task, Result], tasks: Iterable[Task], receive: Receive, address: str, progress: Progress
) -> Outcomes[Result]:
    """What a task sends comes all at once when it ends, since Dask runs it again if its worker dies."""
    waiting, running = enumerate(tasks), dict[Any, int]()
    is_drained = was_empty = False
    with _connected(address) as client:
        while running or not is_drained:
            slots = _slots(client, address)
            if not slots and not was_empty:
                progress.note(f"The scheduler at {address} has no worker. Waiting for one.")
            was_empty = not slots
            # Results wait in the workers' memory, so no more tasks are out than there are threads.
            while len(running) < max(slots, 1) and not is_drained:
                if (drawn := next(waiting, None)) is None:
                    is_drained = True
                else:
                    packed = version("surgicue"), _packed((work, drawn[1]))
                    running[client.submit(_unpack_and_run, *packed, key=f"surgicue-{uuid4().hex}")] = drawn[0]
            if not (ended := [future for future in running if future.done()]):
                time.sleep(_POLL_S)
            for future in ended:
                position = running.pop(future)
                sent, outcome = _fetched(future, address)
                while sent:
                    receive(position, sent.pop(0))
                yield position, outcome


def _connected(address: str) -> Any:
    if not _ADDRESS.fullmatch(address):
        raise SurgicueError(f"--scheduler is {address!r}; give its host and port, as in tcp://10.0.0.5:8786.")
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError, OverflowError) as error:
        raise SurgicueError(
            f"No Dask scheduler answers at {address} ({error}); check that `dask scheduler` runs there."
        ) from error


def _slots(client: Any, address: str) -> int:
    # Dask would try to connect again, but it has cancelled every task by then.
    if client.status != "running":
        raise _lost(address)
    try:
        return sum(client.nthreads().values())
    except Exception as error:  # A client without a scheduler fails in a different way at each stage.
        raise _lost(address) from error


def _fetched(future: Any, address: str) -> tuple[list[Any], Any]:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return [], Failure("Each Dask worker that took it died; check the workers' memory and their logs.")
    except (CancelledError, OSError) as error:
        raise _lost(address) from error
    except Exception as error:  # Whatever went wrong, it did so before the task began.
        raise SurgicueError(
            f"The cluster at {address} cannot run Surgicue ({error}); install Surgicue "
            f"{version('surgicue')}, with the same extras, for its scheduler and every worker."
        ) from error
    finally:
        future.release()


def _lost(address: str) -> SurgicueError:
    return SurgicueError(f"The scheduler at {address} has gone; start it, and run the same command again.")


class _Packer(pickle.Pickler):
    """Paths are made absolute, since a worker has a working folder of its own."""

    def reducer_override(self, value: object) -> Any:
        return (Path, (str(value.absolute()),)) if isinstance(value, Path) else NotImplemented


def _packed(value: object) -> bytes:
    packed = io.BytesIO()
    _Packer(packed).dump(value)
    return packed.getvalue()


def _unpack_and_run(clients_version: str, packed: bytes) -> tuple[list[Any], Any]:
    if (own := version("surgicue")) != clients_version:
        raise RuntimeError(f"a worker has version {own}")
    sent: list[Any] = []
    work, task = pickle.loads(packed)
    return sent, attempt(work, task, sent.append)
