"""Running the decoder, and noticing when it fails."""

from collections.abc import Iterable, Iterator

import av

from surgicue.video.container import Packet
from surgicue.video.damage import GARBLED, Damage

Shown = tuple[float, float, av.VideoFrame]
"""A decoded frame, after its time and the next frame's."""


def decoded(
    decoder: av.VideoCodecContext, packets: Iterable[Packet], threads: int, *, only_gapless: bool = False
) -> Iterator[av.VideoFrame]:
    """Undamaged frames in the order they are shown.

    When the packets break off, lost frames may belong between the last few that the decoder holds.
    `only_gapless` leaves those out.
    """
    decoder.thread_count = threads
    decoder.thread_type = "AUTO"
    remaining = iter(packets)
    while True:
        try:
            packet = next(remaining, None)
        except Damage:
            held = list(_decode(decoder, None))
            yield from held[: max(len(held) - decoder.reorder_depth, 0)] if only_gapless else held
            raise
        yield from _decode(decoder, packet)
        if packet is None:
            return


def _decode(decoder: av.VideoCodecContext, packet: Packet | None) -> Iterator[av.VideoFrame]:
    try:
        frames = decoder.decode(packet)
    except av.FFmpegError as error:
        raise Damage(GARBLED) from error
    for frame in frames:
        if frame.is_corrupt:
            raise Damage(GARBLED)
        yield frame
