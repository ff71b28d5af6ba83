"""Where decoding can start in a file, and give frames the numbers that reading in order gives."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import av

from jaxpedseg.io.video.decoding import Decoder


class Keyframe(NamedTuple):
    frame: int
    """Its place as it is shown."""
    packet: int
    """Its place as it is stored."""
    leading: int = 0
    """In an open GOP, how many frames are stored after it, but shown before it."""


class Index(NamedTuple):
    length: int
    keyframes: list[Keyframe]
    starts_whole: bool
    """If not, some of the first packets may give no frame, and the numbers need `recounted`."""


def read_index(decoder: Decoder, reorders: bool) -> Index:
    """From the packets alone. Key frames are left out from where the count cannot be trusted."""
    length, whole, keyframes = 0, True, list[Keyframe]()
    trusted = not reorders or decoder.has_display_times
    key_time: int | None = None
    last_time: int | None = None
    for place, packet in enumerate(filter(None, decoder.packets())):
        joined = packet.dts is not None and last_time is not None and packet.dts < last_time
        if trusted and (decoder.damaged or (reorders and (joined or packet.pts is None))):
            trusted, keyframes = False, keyframes[:-1]
        whole &= place > 0 or packet.is_keyframe
        last_time = packet.dts
        if packet.is_discard:
            continue
        early = packet.pts is not None and key_time is not None and packet.pts < key_time
        if trusted and packet.is_keyframe:
            key_time = packet.pts
            keyframes.append(Keyframe(length, place))
        elif trusted and reorders and early:
            frame, stored, leading = keyframes[-1]
            keyframes[-1] = Keyframe(frame + 1, stored, leading + 1)
            whole &= stored > 0
        length += 1
    return Index(length, keyframes, whole)


def display_stamps(decoder: Decoder, reorders: bool) -> list[float | None] | None:
    """The frames' time stamps in the order shown, if the packets can be trusted for that."""
    base, ticks, last = decoder.stream.time_base, [], None
    for packet in filter(None, decoder.packets()):
        joined = packet.dts is not None and last is not None and packet.dts < last
        if packet.pts is None or (reorders and (joined or not decoder.has_display_times)):
            return None
        ticks += [packet.pts] * (not packet.is_discard)
        last = packet.dts
    if base is None or decoder.damaged:
        return None
    return [float(tick * base) for tick in (sorted(ticks) if reorders else ticks)]


def recounted(decoder: Decoder, index: Index) -> Index:
    """For a recording that was cut inside a GOP: decodes up to its second key frame, and counts."""
    second = index.keyframes[1] if len(index.keyframes) > 1 else None
    count = 0
    for frame in decoded(decoder, placed(decoder)):
        if second and frame.pts == second.packet:
            lost = second.frame - count
            keyframes = [key._replace(frame=key.frame - lost) for key in index.keyframes[1:]]
            return Index(index.length - lost, keyframes, True)
        count += 1
    return Index(count, [], True)


def placed(decoder: Decoder) -> Iterator[av.Packet | None]:
    """The packets with their places for time stamps, which the decoder hands on to their frames."""
    for place, packet in enumerate(decoder.packets()):
        if packet is not None:
            packet.pts = place
        yield packet


def decoded(decoder: Decoder, packets: Iterator[av.Packet | None]) -> Iterator[av.VideoFrame]:
    return itertools.chain.from_iterable(map(decoder.decode, packets))
