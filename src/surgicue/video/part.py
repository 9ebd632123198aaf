"""One video file."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import Frame
from surgicue.video.clock import Clock
from surgicue.video.container import Packet, Track, open_track
from surgicue.video.crop import Crop, Pixels, cropped
from surgicue.video.damage import Damage
from surgicue.video.decoding import decoded
from surgicue.video.dependence import has_known_roles
from surgicue.video.exhaustive import decode_all
from surgicue.video.schedule import scheduled, shown_packets
from surgicue.video.selective import decode_wanted
from surgicue.video.upright import Orientation, upright_rgb
from surgicue.video.wanted import Wanted

_TRIAL_PACKETS = 8
# These store no time of showing. FFmpeg makes one up, which is wrong once frames are reordered.
_FORMATS_WITHOUT_PTS = ("avi", "asf", "h264", "hevc")


class Part:
    """Opening it decodes the first few frames, to prove that it can be read and to choose how."""

    def __init__(self, path: Path, crop: Crop | None, threads: int) -> None:
        self.path = path
        self._crop = crop
        self._threads = threads
        with self._opened(0.0) as (track, _):
            self.expected_s = track.header_duration_s
            packet_count, frame_stamps = self._try_out(track)
            made_up = track.format_name in _FORMATS_WITHOUT_PTS and track.decoder.has_b_frames
            known = [stamp for stamp in frame_stamps if stamp is not None]
            self._trust_pts = not made_up and frame_stamps == sorted(known)
            # Interlaced H.264, for one, can hold each frame in two packets.
            packet_is_frame = packet_count == len(frame_stamps)
            self._selective = self._trust_pts and packet_is_frame and has_known_roles(track.decoder)

    def frames(self, wanted: Wanted, start_s: float) -> Generator[Frame, None, float]:
        """The wanted frames when this part begins at `start_s`. Returns when it ends."""
        reformatter = VideoReformatter()
        with self._opened(start_s) as (track, clock):
            if self._selective:
                shown = decode_wanted(track, clock, wanted, self._threads)
            else:
                shown = decode_all(track, clock, self._trust_pts, self._threads)
            for time_s, until_s, frame in shown:
                if wanted(time_s, until_s):
                    yield Frame(time_s, until_s, self._pixels(frame, reformatter, time_s))
            return clock.end_s

    def times(self, start_s: float) -> tuple[list[float], float]:
        """Every frame's time, and the end, when this part begins at `start_s`."""
        with self._opened(start_s) as (track, clock):
            if self._selective:
                times = sorted(coded.span[0] for coded in scheduled(track, clock) if coded.span)
            else:
                times = [shown[0] for shown in decode_all(track, clock, self._trust_pts, self._threads)]
            return times, clock.end_s

    def _pixels(self, frame: av.VideoFrame, reformatter: VideoReformatter, time_s: float) -> Pixels:
        try:
            pixels = upright_rgb(frame, self._orientation, reformatter)
        except av.FFmpegError as error:
            raise SurgicueError(
                f"{self.path}: the colours at {time_s:g} s cannot be converted to RGB; convert the video to "
                "H.264 with BT.709 colours."
            ) from error
        return cropped(pixels, self._crop, self.path, time_s)

    def _try_out(self, track: Track) -> tuple[int, list[int | None]]:
        """Decode the first packets. Returns how many there were, and the timestamps of their frames."""
        packet_count = 0
        frame_stamps: list[int | None] = []

        def first_packets() -> Iterator[Packet]:
            nonlocal packet_count
            for packet in shown_packets(track.packets()):
                if not packet.is_discard:
                    packet_count += 1
                yield packet
                if packet_count == _TRIAL_PACKETS:
                    return

        try:
            for frame in decoded(track.decoder, first_packets(), threads=1):
                if not frame_stamps:
                    self._orientation = Orientation.of(frame)
                    stored = frame.width, frame.height
                    self.picture_size = stored[::-1] if self._orientation.transposed else stored
                    self._pixels(frame, VideoReformatter(), 0.0)
                frame_stamps.append(frame.pts)
        except Damage:
            # Reading meets this damage again, after the good frames.
            if not frame_stamps:
                raise
        if not frame_stamps:
            raise SurgicueError(f"{self.path} holds no frame that can be decoded; copy or export it again.")
        return packet_count, frame_stamps

    @contextmanager
    def _opened(self, start_s: float) -> Iterator[tuple[Track, Clock]]:
        try:
            with open_track(self.path) as track:
                yield track, Clock(track.tick_s, track.usual_frame_ticks, start_s)
        except Damage as damage:
            raise SurgicueError(
                f"{self.path} cannot be read past {max(damage.time_s - start_s, 0):.1f} s: {damage.cause}. "
                "Copy it again, or keep what is left with `ffmpeg -i FILE repaired.mp4`."
            ) from damage
