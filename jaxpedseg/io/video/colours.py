"""A decoded frame as the RGB that a player would show on an ordinary screen."""

import functools
import threading

import av
import av.filter
from av.video.reformatter import Colorspace, VideoReformatter

# The numbers of H.273.
_UNSPECIFIED, _BT2020, _PQ, _HLG = 2, 9, 16, 18
# This intent keeps colours up to paper white as they are. The perceptual one dims them by a third.
_TO_BT709 = "out_primaries=bt709:out_transfer=bt709:intent=relative_colorimetric"
_mapping = threading.Lock()


def as_rgb(
    frame: av.VideoFrame, reformatter: VideoReformatter, size: tuple[int, int]
) -> av.VideoFrame:
    """At this width and height."""
    if frame.color_trc in (_PQ, _HLG) or frame.color_primaries == _BT2020:
        tags = frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc
        with _mapping:
            graph = _tone_mapper(frame.width, frame.height, frame.format.name, tags)
            graph.vpush(frame)
            frame = graph.vpull()
    # Players take untagged video for BT.709 if it is high definition, and else for BT.601.
    is_hd = frame.colorspace == _UNSPECIFIED and (frame.width >= 1280 or frame.height > 576)
    matrix = Colorspace.ITU709 if is_hd else None
    return reformatter.reformat(frame, *size, "rgb24", src_colorspace=matrix, threads=1)


@functools.lru_cache(4)
def _tone_mapper(width: int, height: int, format: str, tags: tuple[int, ...]) -> av.filter.Graph:
    """Shared, since FFmpeg takes seconds to build its table for each set of `tags`."""
    graph = av.filter.Graph()
    source = f"video_size={width}x{height}:pix_fmt={format}:time_base=1/1"
    graph.link_nodes(
        graph.add("buffer", f"{source}:colorspace={tags[0]}:range={tags[1]}"),
        graph.add("scale", _TO_BT709),
        graph.add("format", "rgb24"),
        graph.add("buffersink"),
    ).configure()
    return graph
