"""Training on as many frames as Cholec80 has at 1 Hz: its real labels, over simulated footage.

The decoded frames take 17 GB of the temporary folder. The labels do not fit the pictures.
"""

import math
import resource
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
from common import OUTPUT, cholec80, model_path, run_chosen

from surgicue.datasets.dataset import Case
from surgicue.jobs.train import train
from surgicue.simulator.operation import SimulatedOperation
from surgicue.training.loader import Loader
from surgicue.training.loop import Loop
from surgicue.training.recipes import choose_recipe
from surgicue.training.request import Request
from surgicue.video.source import open_source

SIZE = (192, 144)


def whole() -> None:
    """All 80 operations."""
    measure(80)


def tenth() -> None:
    measure(8)


def measure(count: int) -> None:
    dataset = cholec80("workflow-32-8-40")
    cases = [with_footage(case, number) for number, case in enumerate(dataset.cases[:count])]
    cases = [replace(case, split="train" if number % 8 else "val") for number, case in enumerate(cases)]
    request = Request(choose_recipe("default", {"epochs": 0.2}))
    waits_s, fits_s = [], []
    with timing(Loader, "read", waits_s), timing(Loop, "fit", fits_s):
        made = train(replace(dataset, cases=tuple(cases)), request, model_path("large")).training
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{made['frames']:,} frames on {made['device']}: {made['minutes']} minutes, {peak_mb:.0f} MB. "
        f"The encoder's {len(waits_s)} steps took {fits_s[0]:.1f} s, "
        f"of which {sum(waits_s) / fits_s[0]:.2%} was waiting for frames."
    )


def timing(owner: type, name: str, times_s: list[float]):
    method = getattr(owner, name)

    def timed(*arguments, **options):
        started_s = time.perf_counter()
        result = method(*arguments, **options)
        times_s.append(time.perf_counter() - started_s)
        return result

    return patch.object(owner, name, timed)


def with_footage(case: Case, seed: int) -> Case:
    if not (path := OUTPUT / "large" / f"{case.id}.mp4").exists():
        path.parent.mkdir(exist_ok=True)
        write_footage(draft := path.with_stem("draft"), math.ceil(case.timeline.end_s), seed)
        draft.replace(path)
    return replace(case, source=open_source(path))


def write_footage(path: Path, seconds: int, seed: int) -> None:
    """A frame a second, drawn at random from 30 that are each encoded on their own."""
    operation = SimulatedOperation(seed, SIZE)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 1, {"g": "1"}, width=SIZE[0], height=SIZE[1])
        pictures = [av.VideoFrame.from_ndarray(operation.render(3.0 * each)) for each in range(30)]
        encoded = [bytes(packet) for picture in (*pictures, None) for packet in stream.encode(picture)]
        for second, index in enumerate(np.random.default_rng(seed).integers(len(encoded), size=seconds)):
            packet = av.Packet(encoded[index])
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1), True
            packet.pts = packet.dts = second
            container.mux(packet)


if __name__ == "__main__":
    run_chosen(__doc__, whole, tenth)
