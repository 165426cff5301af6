"""Finds where to begin decoding for a late start, and counts the frames before it unread.

Frames are numbered as the decoder gives them, so only packets that surely give one each count.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import av
from av.container import InputContainer

IsReached = Callable[[int, float], bool]
"""Whether a frame is past the start, by its number and its time from the first one."""

_ONE_PICTURE_A_PACKET = {"h264", "hevc", "av1", "vp8", "vp9", "mpeg1video", "mpeg2video", "mpeg4"}
_VP8_SHOWN = 0x10  # of a packet's first byte
_MPEG4_UNCODED_BYTES = 8  # a packet that only repeats the last picture is no longer than this


class Landing(NamedTuple):
    """A key frame: its number, its stamp on the stream's clock, and where the file has it."""

    number: int
    tick: int
    byte: int | None


def find_landing(
    container: InputContainer, stream: av.VideoStream, first: av.VideoFrame, is_reached: IsReached
) -> Landing | None:
    """The last key frame that nothing wanted comes before, as far as frames can be counted.

    `first` is the clip's first frame.
    """
    codec, first_tick = stream.cctx.codec, first.best_effort_timestamp
    is_known = codec.intra_only or codec.canonical_name in _ONE_PICTURE_A_PACKET
    if not is_known or first.interlaced_frame or first_tick is None:  # a field can be a packet
        return None
    tick_s = float(stream.time_base or 0)
    is_reordered = stream.cctx.has_b_frames
    landing = key = None
    count, latest, last_decoded = 0, -math.inf, -math.inf
    for packet in container.demux(stream):
        shown = packet.dts if packet.pts is None and not is_reordered else packet.pts
        if shown is None or not _gives_a_frame(packet, codec.canonical_name):
            break
        decoded = last_decoded if packet.dts is None else packet.dts
        if decoded < last_decoded or (packet.is_keyframe and shown <= latest):
            break  # the stamps start again, as in joined files
        latest, last_decoded = max(latest, shown), decoded
        if shown < first_tick or packet.is_discard:
            continue
        if key and shown < key.tick:  # stored after the key frame, but shown before it
            key = key._replace(number=key.number + 1)
        else:
            if key and not is_reached(key.number, (key.tick - first_tick) * tick_s):
                landing = key
            if is_reached(count, (shown - first_tick) * tick_s):
                break
            key = Landing(count, shown, packet.pos) if packet.is_keyframe and count else None
        count += 1
    return landing


def seek(container: InputContainer, stream: av.VideoStream, landing: Landing) -> None:
    """Where stamps may start again, they do not tell a place."""
    may_restart = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
    if may_restart and landing.byte is not None:
        container.seek(landing.byte, unsupported_byte_offset=True)
    else:
        container.seek(landing.tick, stream=stream)


def _gives_a_frame(packet: av.Packet[av.VideoStream], codec: str) -> bool:
    if not packet.size or packet.is_corrupt or packet.has_sidedata("new_extradata"):
        return False
    if codec == "vp8":
        return bool(memoryview(packet)[0] & _VP8_SHOWN)
    return codec != "mpeg4" or packet.size > _MPEG4_UNCODED_BYTES
