"""A clip's reports, held back until each person's left and right are settled."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import jax
import numpy as np
from isal import isal_zlib as zlib

from jaxpedseg.io.video.source import Clip
from jaxpedseg.pipeline.sides import Chains
from jaxpedseg.pipeline.tracking import Report

LONGEST_WAIT, MOST_FRAMES = 10.0, 600  # seconds, and frames
HELD_BYTES = 64 << 20
"""Beyond this, a frame's mask is compressed, and its image is read again when its turn comes."""
TURN = 8  # frames between two looks at what is settled


def with_sides_settled(reports: Generator[Report], clip: Clip) -> Generator[Report]:
    chains, held, wanted = Chains(), deque[Report](), list[int]()
    images = clip.pick(iter(wanted.pop, None))
    room = HELD_BYTES // (4 * clip.width * clip.height)
    most = min(round(LONGEST_WAIT * clip.fps), MOST_FRAMES)

    def release(count: int) -> Iterator[Report]:
        for _ in range(count):
            report, odds = held.popleft(), chains.pop()
            if isinstance(report.owners, bytes):
                wanted.append(report.number - 1)
                frame = report.frame._replace(image=next(images))
                owners = np.frombuffer(zlib.decompress(report.owners), np.uint8)
                report = report._replace(frame=frame, owners=owners.reshape(frame.image.shape[:2]))
            yield report._replace(
                sides=np.array([odds.get(id, 0) for id in report.people.ids.tolist()], float)
            )

    with closing(reports):
        for count, report in enumerate(reports, 1):
            if len(held) >= room:
                packed: Any = zlib.compress(report.owners.tobytes(), 1)
                nothing: Any = None
                report = report._replace(frame=report.frame._replace(image=nothing), owners=packed)
            # A copy, which lets go of the scan's buffers.
            held.append(report._replace(people=jax.tree.map(np.array, report.people)))
            chains.add(held[-1].people, clip.height)
            if count % TURN == 0:
                yield from release(max(chains.settled(), len(held) - most))
    chains.settled()
    yield from release(len(held))
