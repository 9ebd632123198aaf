"""What other frames can need from a packet, read from its headers without decoding it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av

from surgicue.video.container import Packet
from surgicue.video.damage import GARBLED, Damage

_START_CODE = b"\0\0\1"
_KEYFRAMES_RESET = ("vp9", "av1")

# NAL unit types, from table 7-1 of H.264 and of H.265.
_H264_SLICES = range(1, 6)
_H264_IDR = 5
_H264_SETTINGS = (7, 8, 10, 11, 13, 15)
_HEVC_SLICES = range(32)
_HEVC_IDR = (19, 20)
_HEVC_UNREFERENCED_IN_LAYER = range(0, 15, 2)
_HEVC_SPS = 33
_HEVC_SETTINGS = (32, _HEVC_SPS, 34, 36, 37)


@dataclass(frozen=True, slots=True)
class Role:
    resets: bool
    """Neither this frame nor any later one refers to an earlier one."""
    referenced: bool = True
    """Later frames may refer to this one."""
    configures: bool = False
    """It changes the decoder's settings, which outlast a reset."""


def has_known_roles(decoder: av.VideoCodecContext) -> bool:
    return decoder.codec.canonical_name in ("h264", "hevc", *_KEYFRAMES_RESET) or decoder.codec.intra_only


def role_reader(decoder: av.VideoCodecContext) -> Callable[[Packet], Role]:
    """A function to call on each packet in decoding order."""
    name = decoder.codec.canonical_name
    if name in ("h264", "hevc"):
        return _NalReader(name == "hevc", decoder.extradata or b"").role
    return lambda packet: Role(resets=packet.is_keyframe, configures=_has_new_settings(packet))


def _has_new_settings(packet: Packet) -> bool:
    return packet.has_sidedata("new_extradata") or packet.has_sidedata("palette")


class _NalReader:
    """A container's keyframe flag will not do here: it also marks open groups, which refer back."""

    def __init__(self, is_hevc: bool, extradata: bytes) -> None:
        self._is_hevc = is_hevc
        self._settings = b""
        self._configure(extradata)

    def _configure(self, extradata: bytes) -> None:
        """Read an avcC or hvcC record. Without one, start codes part the units."""
        self._length_bytes = 0
        self._top_layer: int | None = None
        position = 21 if self._is_hevc else 4
        if len(extradata) > position and not extradata.startswith((_START_CODE, b"\0" + _START_CODE)):
            self._length_bytes = (extradata[position] & 3) + 1
            if self._is_hevc and (layers := extradata[position] >> 3 & 7):
                self._top_layer = layers - 1

    def role(self, packet: Packet) -> Role:
        if configures := packet.has_sidedata("new_extradata"):
            self._configure(bytes(packet.get_sidedata("new_extradata")))
            self._settings = b""
        slices: list[Role] = []
        settings = b""
        for unit in self._units(packet):
            kind = unit[0] >> 1 & 63 if self._is_hevc else unit[0] & 31
            if kind in (_HEVC_SLICES if self._is_hevc else _H264_SLICES):
                slices.append(self._slice_role(kind, unit))
            elif kind in (_HEVC_SETTINGS if self._is_hevc else _H264_SETTINGS):
                settings += _START_CODE + unit
                if self._is_hevc and kind == _HEVC_SPS and len(unit) > 2:
                    self._top_layer = unit[2] >> 1 & 7
        # Many encoders repeat the same settings before every keyframe, or every frame.
        if settings and settings != self._settings:
            self._settings = settings
            configures = True
        if not slices:
            return Role(resets=False, configures=configures)
        return Role(slices[0].resets, any(each.referenced for each in slices), configures)

    def _slice_role(self, kind: int, unit: memoryview) -> Role:
        if not self._is_hevc:
            return Role(resets=kind == _H264_IDR, referenced=bool(unit[0] & 0x60))
        # A higher temporal layer may still refer to a frame that its own layer does not.
        on_top = len(unit) > 1 and (unit[1] & 7) - 1 == self._top_layer
        return Role(resets=kind in _HEVC_IDR, referenced=not (on_top and kind in _HEVC_UNREFERENCED_IN_LAYER))

    def _units(self, packet: Packet) -> Iterator[memoryview]:
        if self._length_bytes:
            return _counted_units(memoryview(packet), self._length_bytes)
        return (memoryview(unit) for unit in bytes(packet).split(_START_CODE)[1:] if unit)


def _counted_units(data: memoryview, length_bytes: int) -> Iterator[memoryview]:
    offset = 0
    while (start := offset + length_bytes) < len(data):
        end = start + int.from_bytes(data[offset:start])
        if end > len(data) or end == length_bytes:
            raise Damage(GARBLED)
        if end > start:
            yield data[start:end]
        offset = end
