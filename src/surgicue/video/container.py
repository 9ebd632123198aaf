"""Opening a local video file and reading its packets."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from surgicue.domain.errors import SurgicueError
from surgicue.video.damage import CUT_SHORT, GARBLED, Damage
from surgicue.video.files import check_readable
from surgicue.video.layout import Layout

type Packet = av.Packet[av.VideoStream]

# FFmpeg would also follow a playlist to other files and hosts, and render a text file as a video.
# The sound formats are here only so that they can be refused by name.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg,nut,ivf,dv,gif,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mjpeg,wav,mp3,flac,aac"
)
_STILL_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".avif"}
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_USUAL_RATE = Fraction(25)


class Track:
    """The video stream of an open file."""

    def __init__(self, path: Path, container: InputContainer, layout: Layout) -> None:
        footage = [each for each in container.streams.video if not each.disposition & _NOT_FOOTAGE]
        if not footage and container.streams.audio:
            raise SurgicueError(f"{path} holds sound but no video; give the recording itself.")
        if not footage:
            raise SurgicueError(f"{path} holds no video, or is cut short; give the whole recording.")
        self.stream = max(footage, key=lambda each: bool(each.disposition & Disposition.default))
        if self.stream.cctx is None or self.stream.time_base is None:
            raise SurgicueError(f"{path} uses a codec that cannot be decoded; convert it to H.264.")
        self.decoder = self.stream.cctx
        self.tick_s = Fraction(self.stream.time_base.numerator, self.stream.time_base.denominator)
        self.format_name = container.format.name
        self._container = container
        self._layout = layout

    @property
    def usual_frame_ticks(self) -> int:
        rate = self.stream.guessed_rate or _USUAL_RATE
        return max(round(Fraction(rate.denominator, rate.numerator) / self.tick_s), 1)

    @property
    def header_duration_s(self) -> float | None:
        if self.stream.duration:
            return float(self.stream.duration * self.tick_s)
        return self._container.duration / av.time_base if self._container.duration else None

    def packets(self) -> Iterator[Packet]:
        """Whole packets in decoding order, and then Damage if they are not all there."""
        try:
            yield from self._transported() if self.format_name == "mpegts" else self._stored()
        except av.FFmpegError as error:
            self._layout.check_rest()
            raise Damage(GARBLED) from error

    def _demuxed(self) -> Iterator[Packet]:
        return (packet for packet in self._container.demux(self.stream) if packet.size)

    def _stored(self) -> Iterator[Packet]:
        for packet in self._demuxed():
            if packet.is_corrupt:
                raise Damage(CUT_SHORT)
            self._layout.check_to((packet.pos or 0) + 1)
            yield packet
        self._layout.check_rest()
        index = self.stream.index_entries
        if len(index) and index[-1].pos >= self._layout.size:
            raise Damage(CUT_SHORT)

    def _transported(self) -> Iterator[Packet]:
        # A transport stream does not say how long a packet is, so a cut leaves a part of the last one.
        # It also marks a packet as corrupt at every harmless join, so the decoder is left to judge those.
        held = None
        for packet in self._demuxed():
            if held is not None:
                yield held
            held = packet
        self._layout.check_rest()
        if held is not None:
            yield held


@contextmanager
def open_track(path: Path) -> Iterator[Track]:
    check_readable(path)
    if path.suffix.lower() in _STILL_SUFFIXES:
        raise SurgicueError(f"{path} is a still picture; give a video, or the folder that holds the frames.")
    try:
        container = av.open(
            f"file:{path.absolute()}",
            container_options={"protocol_whitelist": "file", "format_whitelist": _FORMATS},
        )
    except (av.FFmpegError, EOFError) as error:
        raise SurgicueError(_why_unopened(path)) from error
    with container, path.open("rb") as file:
        yield Track(path, container, Layout(file, container.format.name))


def _why_unopened(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(8)
    if start[4:] == b"ftyp":
        return (
            f"{path} is cut short or damaged: its index (the moov box) is missing or unreadable, as when a "
            "recording or a copy is interrupted. Copy it again, or repair it with a tool such as untrunc."
        )
    return (
        f"{path} is not a video, or its start is damaged; give a video file such as MP4, MKV, AVI or "
        "MPEG-TS, a folder of frames or a .npy file."
    )
