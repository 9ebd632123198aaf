"""When each packet's frame is shown, worked out without decoding it."""

import heapq
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from surgicue.video.clock import Clock
from surgicue.video.container import Packet, Track
from surgicue.video.damage import Damage
from surgicue.video.dependence import Role, role_reader

# H.264 and HEVC let at most this many frames be decoded before a frame and shown after it.
_MAX_REORDER = 16


@dataclass(slots=True)
class Coded:
    """A frame that is not decoded yet."""

    packet: Packet
    role: Role
    span: tuple[float, float] | None = None
    """From its time to the next frame's. None if it is never shown, as when an edit list trims it."""
    settled: bool = False


def shown_packets(packets: Iterator[Packet]) -> Iterator[Packet]:
    """Without the first packets of a stream that was joined midway, which lack their references."""
    first = next((packet for packet in packets if packet.is_keyframe), None)
    if first is None:
        return
    first_pts = first.pts
    yield first
    for packet in packets:
        if packet.pts is None or first_pts is None or packet.pts >= first_pts:
            yield packet
            break
    yield from packets


def scheduled(track: Track, clock: Clock) -> Iterator[Coded]:
    """Every packet in decoding order, with its span."""
    role_of = role_reader(track.decoder)
    depth = track.decoder.reorder_depth
    order = _ShowingOrder(clock, _MAX_REORDER if track.decoder.codec.reorder else 0)
    waiting: deque[Coded] = deque()
    try:
        for packet in shown_packets(track.packets()):
            waiting.append(Coded(packet, role_of(packet), settled=packet.is_discard))
            if not packet.is_discard:
                order.add(waiting[-1])
            while waiting and waiting[0].settled:
                yield waiting.popleft()
        order.finish()
    except Damage as damage:
        # Lost frames may belong between the last few that were read.
        order.finish(leave=depth)
        damage.time_s = clock.end_s
        yield from waiting
        raise
    yield from waiting


class _ShowingOrder:
    """Sorts frames by timestamp within a window, and gives each its span."""

    def __init__(self, clock: Clock, window: int) -> None:
        self._clock = clock
        self._window = window
        self._heap: list[tuple[int, int, Coded]] = []
        self._count = 0
        self._highest = 0
        self._showing: tuple[Coded, float] | None = None

    def add(self, coded: Coded) -> None:
        pts = self._highest if coded.packet.pts is None else coded.packet.pts
        # A keyframe is shown after all that came before it, even if the timestamps start again with it.
        if coded.packet.is_keyframe:
            self._place(leave=0)
        self._highest = max(self._highest, pts) if self._heap else pts
        self._count += 1
        heapq.heappush(self._heap, (pts, self._count, coded))
        self._place(leave=self._window)

    def finish(self, leave: int = 0) -> None:
        self._place(leave)
        self._settle(self._clock.end_s)

    def _place(self, leave: int) -> None:
        while len(self._heap) > leave:
            coded = heapq.heappop(self._heap)[2]
            try:
                time_s = self._clock.place(coded.packet.pts, coded.packet.duration)
            except Damage:
                self._heap.clear()
                raise
            self._settle(time_s)
            self._showing = coded, time_s

    def _settle(self, until_s: float) -> None:
        if self._showing is not None:
            coded, time_s = self._showing
            coded.span = time_s, until_s
            coded.settled = True
