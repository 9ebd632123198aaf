"""Decoding only the frames that are wanted, and those that they may refer to."""

from collections import deque
from collections.abc import Iterator

from surgicue.domain.timeline import Span
from surgicue.video.clock import Clock
from surgicue.video.container import Packet, Track
from surgicue.video.damage import GARBLED, Damage
from surgicue.video.decoding import Shown, decoded
from surgicue.video.schedule import Coded, scheduled
from surgicue.video.wanted import Wanted

# Past this, packets are decoded in case they are needed, so that memory stays bounded.
_MAX_UNDECIDED_BYTES = 16 * 2**20


def decode_wanted(track: Track, clock: Clock, wanted: Wanted, threads: int) -> Iterator[Shown]:
    awaited: dict[int, Span] = {}
    good_until_s = clock.end_s

    def numbered() -> Iterator[Packet]:
        # Timestamps can repeat, so a number takes their place to tie each frame to its packet.
        for number, (coded, span) in enumerate(needed(scheduled(track, clock), wanted)):
            if span is not None:
                awaited[number] = span
            coded.packet.pts = coded.packet.dts = number
            yield coded.packet

    try:
        for frame in decoded(track.decoder, numbered(), threads):
            if frame.pts is not None and (span := awaited.pop(frame.pts, None)):
                if span[0] < good_until_s or any(other < span for other in awaited.values()):
                    raise Damage(GARBLED)
                good_until_s = span[1]
                yield *span, frame
        if awaited:
            raise Damage(GARBLED)
    except Damage as damage:
        damage.time_s = damage.time_s or good_until_s
        raise


def needed(stream: Iterator[Coded], wanted: Wanted) -> Iterator[tuple[Coded, Span | None]]:
    """The packets to decode, each with its span if its own frame is wanted."""
    undecided: deque[Coded] = deque()
    undecided_bytes = 0
    for position, coded in enumerate(stream):
        if coded.role.resets:
            undecided.clear()
            undecided_bytes = 0
        span = coded.span if coded.span and wanted(*coded.span) else None
        # The first packet can name its encoder, whose quirks the decoder then allows for.
        if span or position == 0 or coded.role.configures or coded.packet.is_corrupt:
            while undecided:
                yield undecided.popleft(), None
            undecided_bytes = 0
            yield coded, span
        elif coded.role.referenced:
            undecided.append(coded)
            undecided_bytes += coded.packet.size
            while undecided_bytes > _MAX_UNDECIDED_BYTES:
                undecided_bytes -= undecided[0].packet.size
                yield undecided.popleft(), None
