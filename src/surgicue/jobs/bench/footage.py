"""Simulated footage, encoded as a recorder would."""

from fractions import Fraction
from pathlib import Path

import av

from surgicue.domain.progress import Advance
from surgicue.metrics.figures import Json
from surgicue.simulator.operation import SimulatedOperation

_FPS = 25
# The usual rate for 1080p at this frame rate is 8 Mbit/s. Left to choose, x264 would give a phantom less
# than real tissue needs, and fewer bits decode faster.
_BITS_A_PIXEL = 8e6 / (1920 * 1080 * _FPS)
_STARTS_S = 20


def write_clip(path: Path, size: tuple[int, int], duration_s: float, advance: Advance) -> None:
    """H.264 with x264's default settings, which have B-frames and a keyframe every 250 frames at most."""
    operation, count = SimulatedOperation(0, size), round(duration_s * _FPS)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", _FPS)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = size
        stream.cctx.pix_fmt = "yuv420p"
        stream.cctx.bit_rate = round(_BITS_A_PIXEL * size[0] * size[1] * _FPS)
        # PyAV's own default would cut every frame into slices, which x264 does not.
        stream.cctx.thread_type = "FRAME"
        for number in range(count):
            picture = av.VideoFrame.from_ndarray(operation.render(_STARTS_S + number / _FPS), format="rgb24")
            picture.pts = number
            container.mux(stream.encode(picture))
            advance(number / count)
        container.mux(stream.encode())


def write_repeats(clip: Path, path: Path, times: int) -> None:
    """One long file of the clip's packets, over and over."""
    with av.open(str(path), "w") as container:
        for index in range(times):
            with av.open(str(clip)) as source:
                original = source.streams.video[0]
                if not index:
                    stream = container.add_stream_from_template(original)
                shift = int(index * Fraction(original.frames, _FPS) / (original.time_base or 1))
                for packet in source.demux(original):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        container.mux(packet)


def describe_video(path: Path, duration_s: float) -> Json:
    """Without its name, which can name a patient."""
    with av.open(str(path.resolve())) as container:
        stream = container.streams.video[0]
        return {
            "codec": stream.cctx.name,
            "size": [stream.cctx.width, stream.cctx.height],
            "fps": float(stream.average_rate or 0),
            "duration_s": duration_s,
            "mbit_per_s": 8 * path.stat().st_size / duration_s / 1e6,
        }
