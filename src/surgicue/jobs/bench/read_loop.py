"""The peer for whole files, as a program: OpenCV decodes, and the published form runs once a second.

Its arguments are `read` or `grab`, the graph, its preprocessing as JSON, a number of threads, and the video.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2

from surgicue.jobs.bench.published_form import Preprocessing, PublishedForm


def each_second(video: str, method: str) -> Iterator[cv2.typing.MatLike]:
    """`read` is the usual loop, which converts every frame. `grab` converts only those that are wanted."""
    capture = cv2.VideoCapture(video)
    second = 0
    while True:
        more, frame = capture.read() if method == "read" else (capture.grab(), None)
        if not more:
            return
        if capture.get(cv2.CAP_PROP_POS_MSEC) > 1000 * second - 1:
            yield capture.retrieve()[1] if frame is None else frame
            second += 1


def main(method: str, graph: str, preprocessing: str, threads: str, video: str) -> None:
    form = PublishedForm(Path(graph).read_bytes(), Preprocessing(**json.loads(preprocessing)), int(threads))
    for second, frame in enumerate(each_second(video, method)):
        chances = form.step(frame, bgr=True)
        cue = {"time_s": second, "phase": int(chances.argmax()), "phase_confidence": float(chances.max())}
        print(json.dumps(cue), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
