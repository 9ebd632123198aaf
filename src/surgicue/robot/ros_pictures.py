"""The pictures of `sensor_msgs`, as RGB."""

import io
import struct
from typing import Any

import av
import numpy as np
from PIL import Image

from surgicue.domain.errors import SurgicueError
from surgicue.robot.ros_types import PackedPicture, RawPicture
from surgicue.video.crop import Pixels
from surgicue.video.picture import as_rgb

_MOST_PIXELS = 8192 * 4320
# Where red, green and blue lie among a pixel's channels, and how many channels it has.
_ORDERS = {
    "rgb": ([0, 1, 2], 3),
    "bgr": ([2, 1, 0], 3),
    "rgba": ([0, 1, 2], 4),
    "bgra": ([2, 1, 0], 4),
    "mono": ([0, 0, 0], 1),
}
_PLAIN = {f"{name}{bits}": (*layout, bits // 8) for name, layout in _ORDERS.items() for bits in (8, 16)}
# FFmpeg's name, and the bytes in a pixel.
_CONVERTED = {
    "yuv422": ("uyvy422", 2),
    "uyvy": ("uyvy422", 2),
    "yuv422_yuy2": ("yuyv422", 2),
    "yuyv": ("yuyv422", 2),
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")},
}


def raw_pixels(cdr: bytes) -> Pixels:
    picture = _decoded(RawPicture, cdr)
    if picture.encoding in _PLAIN:
        order, channels, width = _PLAIN[picture.encoding]
        values = _rows(picture, channels * width).reshape(picture.height, picture.width, channels, width)
        return np.ascontiguousarray(values[..., 0 if picture.is_bigendian else -1][..., order])
    if picture.encoding not in _CONVERTED:
        known = ", ".join([*_PLAIN, *_CONVERTED])
        raise SurgicueError(f"its encoding is {picture.encoding[:40]!a}; publish one of {known}")
    layout, pixel_bytes = _CONVERTED[picture.encoding]
    rows = _rows(picture, pixel_bytes)
    if picture.width % 2 or (pixel_bytes == 1 and picture.height % 2):
        raise SurgicueError(f"{picture.encoding} needs an even size, not {picture.width}×{picture.height}")
    frame = av.VideoFrame(picture.width, picture.height, layout)
    plane = np.frombuffer(frame.planes[0], np.uint8).reshape(picture.height, -1)
    plane[:, : rows.shape[1]] = rows
    return np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)


def packed_pixels(cdr: bytes) -> Pixels:
    picture = _decoded(PackedPicture, cdr)
    try:
        with Image.open(io.BytesIO(picture.data), formats=("JPEG", "PNG")) as image:
            _check_size(*image.size)
            return as_rgb(image)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise SurgicueError(
            f"its format is {picture.format[:40]!a}; publish whole JPEG or PNG files"
        ) from error


def _decoded(kind: Any, cdr: bytes) -> Any:
    try:
        return kind.deserialize(cdr)
    except (UnicodeDecodeError, struct.error) as error:
        raise SurgicueError("a message is damaged; check the publisher") from error


def _rows(picture: RawPicture, pixel_bytes: int) -> Pixels:
    """Without the padding at the end of each."""
    _check_size(picture.width, picture.height)
    used, size = picture.width * pixel_bytes, picture.height * picture.step
    if picture.step < used or len(picture.data) < size:
        raise SurgicueError(
            f"{len(picture.data):,} bytes with a step of {picture.step:,} do not make "
            f"{picture.width}×{picture.height} of {picture.encoding}; correct the publisher"
        )
    return np.frombuffer(picture.data, np.uint8, size).reshape(picture.height, picture.step)[:, :used]


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= _MOST_PIXELS:
        raise SurgicueError(f"its pictures are {width}×{height}; publish 1 to {_MOST_PIXELS:,} pixels")
