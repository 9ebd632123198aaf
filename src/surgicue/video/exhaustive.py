"""Decoding every frame, for streams whose packets do not say which frame is shown when."""

from collections.abc import Iterator

import av

from surgicue.video.clock import Clock
from surgicue.video.container import Track
from surgicue.video.damage import Damage
from surgicue.video.decoding import Shown, decoded


def decode_all(track: Track, clock: Clock, trust_pts: bool, threads: int) -> Iterator[Shown]:
    held: tuple[float, av.VideoFrame] | None = None
    try:
        for frame in decoded(track.decoder, track.packets(), threads, only_gapless=True):
            # A frame's dts is that of the packet that pushed it out of the decoder, so it is in order.
            time_s = clock.place(frame.pts if trust_pts else frame.dts, frame.duration)
            if held is not None:
                yield held[0], time_s, held[1]
            held = time_s, frame
    except Damage as damage:
        damage.time_s = clock.end_s
        if held is not None:
            yield held[0], clock.end_s, held[1]
        raise
    if held is not None:
        yield held[0], clock.end_s, held[1]
