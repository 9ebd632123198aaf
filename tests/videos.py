"""Writes small real video files for tests."""

from fractions import Fraction

import av
import numpy as np

_BITS = 10


def numbered_frame(number, width=80, height=48):
    """A picture that shows its number as bars, which survive compression, over a moving pattern."""
    y, x = np.mgrid[:height, :width]
    frame = np.stack([(x + 2 * number) * 5 % 256, (y + number) * 7 % 256, (x + y) * 2 % 256], -1)
    frame[: height // 3] = 255 * (number >> (x[0] * _BITS // width) & 1)[:, None]
    return frame.astype(np.uint8)


def number_of(pixels):
    """The number that `numbered_frame` drew."""
    height, width = pixels.shape[:2]
    bars = pixels[height // 6, (2 * np.arange(_BITS) + 1) * width // (2 * _BITS), 1]
    return sum(1 << bit for bit, level in enumerate(bars) if level > 127)


def write(
    path,
    frames=50,
    *,
    fps=25,
    times_s=None,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    format=None,
    container_options=None,
    audio_s=0,
    prepare=None,
):
    """Write RGB arrays, or that many numbered frames, and return the path.

    Frames come at `fps`, or at `times_s` with the last lasting 1 / `fps`. `options` go to the encoder, and
    `prepare` is called with the stream before the first frame, to set a rotation or colour tags.
    """
    if isinstance(frames, int):
        frames = [numbered_frame(number) for number in range(frames)]
    fps = Fraction(fps).limit_denominator(1001)
    tick_s = 1 / fps if times_s is None else Fraction(1, 1000)
    stamps = range(len(frames)) if times_s is None else [round(time_s * 1000) for time_s in times_s]
    with av.open(f"file:{path}", "w", format=format, container_options=container_options or {}) as container:
        stream = container.add_stream(codec, rate=fps, options=options or {})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt = pix_fmt
        stream.cctx.time_base = tick_s
        stream.cctx.thread_count = 1
        if prepare:
            prepare(stream)
        sound = container.add_stream("aac", rate=8000, layout="mono") if audio_s else None
        packets = []
        for stamp, pixels in zip(stamps, frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24").reformat(
                format=pix_fmt,
                dst_colorspace={1: "ITU709", 9: "BT2020"}.get(stream.cctx.colorspace, "ITU601"),
                dst_color_range="JPEG" if stream.cctx.color_range == 2 or "j" in pix_fmt else "MPEG",
            )
            frame.pts, frame.time_base = stamp, tick_s
            packets += stream.encode(frame)
        for packet in packets + stream.encode():
            packet.duration = round(1 / fps / tick_s)
            container.mux(packet)
        if sound:
            write_silence(container, sound, audio_s)
    return path


def write_silence(container, stream, seconds):
    samples = np.zeros((1, round(seconds * stream.cctx.rate)), np.float32)
    frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
    frame.sample_rate, frame.pts = stream.cctx.rate, 0
    container.mux(stream.encode(frame) + stream.encode())
