"""Whether a container's bytes are all there.

FFmpeg ends a file that was cut short just as it ends a whole one, and steps silently over a broken stretch
of Matroska or AVI. A header's frame count or duration is too often false to tell by, but chunk sizes are not.
"""

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from surgicue.video.damage import CUT_SHORT, GARBLED, Damage

Walk = Callable[[BinaryIO, int], Iterator[int]]
"""Yields how far the file is known to be intact, and raises Damage where it stops being so."""

_AVI_KNOWN_CHUNK = re.compile(rb".?(\d\d(?:dc|db|wb)|ix\d\d|idx1|LIST|JUNK)", re.DOTALL)
_AVI_ANY_CHUNK = re.compile(rb"\0{0,16}([ -~]{4})")
_SEGMENT = 0x18538067
_CLUSTER = 0x1F43B675
_TS_SYNC = b"\x47"
# The 4 extra bytes of M2TS come before the packet, and the 16 of error correction after it.
_TS_PACKET_AND_STRIDE = ((188, 188), (188, 192), (204, 204))


class Layout:
    """Follows a container's chunks just ahead of the demuxer, so that the disk is read only once."""

    def __init__(self, file: BinaryIO, format_name: str) -> None:
        self.size = file.seek(0, 2)
        walk = _WALKS.get(format_name.split(",")[0])
        self._ends = walk(file, self.size) if walk else iter(())
        self._intact_to = 0

    def check_to(self, offset: int) -> None:
        while self._intact_to < offset and (end := next(self._ends, None)) is not None:
            self._intact_to = end

    def check_rest(self) -> None:
        for end in self._ends:
            self._intact_to = end


def _read(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _walk_mp4(file: BinaryIO, size: int) -> Iterator[int]:
    offset = 0
    while len(header := _read(file, offset, 16)) >= 8:
        length = int.from_bytes(header[:4])
        if length == 1:
            length = int.from_bytes(header[8:])
        if length < 8:
            return
        offset += length
        yield offset
        # Some cameras append notes of their own, which are not boxes.
        if offset > size and header[4:8] in (b"mdat", b"moof"):
            raise Damage(CUT_SHORT)


def _walk_avi(file: BinaryIO, size: int) -> Iterator[int]:
    offset = 0
    while (header := _read(file, offset, 8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little")
        # A writer that could not seek back leaves the length open.
        left_open = length in (0, 0xFFFFFFFF)
        end = size if left_open else offset + 8 + length
        yield from _walk_avi_chunks(file, offset + 12, min(end, size), size)
        # Some writers count the header's own 8 bytes in the length.
        if end > size + 8:
            raise Damage(CUT_SHORT)
        offset = end + end % 2


def _walk_avi_chunks(file: BinaryIO, offset: int, end: int, size: int) -> Iterator[int]:
    while offset + 8 < end:
        # Writers differ in how they pad a chunk, so look a little way ahead for the next.
        ahead = _read(file, offset, 32)
        if (name := _AVI_KNOWN_CHUNK.match(ahead) or _AVI_ANY_CHUNK.match(ahead)) is None:
            if offset + len(ahead) >= end:
                return
            raise Damage(GARBLED)
        length = int.from_bytes(ahead[name.end() : name.end() + 4], "little")
        is_frames = name[1] == b"LIST" and ahead[name.end() + 4 : name.end() + 8] in (b"movi", b"rec ")
        offset += name.end() + 4 + (4 if is_frames else length)
        if offset > size:
            raise Damage(CUT_SHORT)
        yield offset


def _walk_matroska(file: BinaryIO, size: int) -> Iterator[int]:
    offset = 0
    promised = 0
    segment_end = None
    while offset < min(size, segment_end or size):
        element, start, length = _matroska_header(_read(file, offset, 12))
        offset += start
        if element not in (_SEGMENT, _CLUSTER):
            if length is None:
                raise Damage(GARBLED)
            offset += length
        elif length is not None:
            promised = max(promised, offset + length)
            if element == _SEGMENT and length:
                segment_end = offset + length
        if offset > size:
            raise Damage(CUT_SHORT if promised > size or segment_end is None else GARBLED)
        yield offset
    if promised > size:
        raise Damage(CUT_SHORT)


def _matroska_header(data: bytes) -> tuple[int, int, int | None]:
    """An element's id, the size of its header, and the size of its content unless that is left open."""
    id_bytes = 9 - data[0].bit_length()
    if id_bytes > 4 or data[id_bytes : id_bytes + 1] == b"\0":
        raise Damage(GARBLED)
    if len(data) <= id_bytes:
        raise Damage(CUT_SHORT)
    length_bytes = 9 - data[id_bytes].bit_length()
    header_bytes = id_bytes + length_bytes
    left_open = (1 << 7 * length_bytes) - 1
    length = int.from_bytes(data[id_bytes:header_bytes]) & left_open
    return int.from_bytes(data[:id_bytes]), header_bytes, None if length == left_open else length


def _walk_transport_stream(file: BinaryIO, size: int) -> Iterator[int]:
    yield size
    if not any(
        all(_read(file, max(size - packet - back * stride, 0), 1) == _TS_SYNC for back in range(2))
        for packet, stride in _TS_PACKET_AND_STRIDE
    ):
        raise Damage(CUT_SHORT)


_WALKS: dict[str, Walk] = {
    "mov": _walk_mp4,
    "avi": _walk_avi,
    "matroska": _walk_matroska,
    "mpegts": _walk_transport_stream,
}
