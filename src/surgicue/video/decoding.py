"""Running the decoder, and noticing when it fails."""

from collections.abc import Iterable, Iterator

import av

from surgicue.video.container import Packet
from surgicue.video.damage import GARBLED, Damage

Shown = tuple[float, float, av.VideoFrame]
"""A decoded frame, after its time and the next frame's."""


def decoded(
    decoder: av.VideoCodecContext, packets: Iterable[Packet], threads: int
) -> Iterator[av.VideoFrame]:
    """Sound frames in the order they are shown."""
    decoder.thread_count = threads
    decoder.thread_type = "AUTO"
    for packet in _then_drain(packets):
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError as error:
            raise Damage(GARBLED) from error
        for frame in frames:
            if frame.is_corrupt:
                raise Damage(GARBLED)
            yield frame


def _then_drain(packets: Iterable[Packet]) -> Iterator["Packet | None"]:
    try:
        yield from packets
    except Damage:
        yield None
        raise
    yield None
