"""Writes a result folder frame by frame, so that whatever stops it, what is there can be read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from jaxpedseg.io.checksums import Journal, checksum, journal_path, read_prefix
from jaxpedseg.io.documents import write_document, write_whole
from jaxpedseg.io.video.movie import MovieWriter
from jaxpedseg.results import pictures
from jaxpedseg.results.folder import OVERLAY, RECORD, mask_path, matte_path
from jaxpedseg.results.frames import FrameResult, draw
from jaxpedseg.results.rows import HEADERS, rows_of

Sink = Callable[[FrameResult], None]
SLIDE = (1280, 960)  # the overlay's width and height for photos


@dataclass
class Summary:
    """What has been written so far."""

    frames: int = 0
    ids: set[int] = field(default_factory=set)
    foreground: float = 0.0
    """The sum over frames of the share of pixels in the mask."""
    overflow_frames: int = 0
    largest_overflow: int = 0

    def add(self, frame: FrameResult) -> None:
        self.frames += 1
        self.ids.update(person.id for person in frame.people)
        self.foreground += np.count_nonzero(frame.mask) / frame.mask.size
        self.overflow_frames += frame.overflow > 0
        self.largest_overflow = max(self.largest_overflow, frame.overflow)


def write_result(
    folder: Path,
    frames: Iterable[FrameResult],
    describe: Callable[[], dict[str, Any]],
    *,
    tables: bool = True,
    overlay_fps: float | None = None,
    pixel_aspect: float = 1,
    slides: bool = False,
    endless: bool = False,
) -> Summary:
    """Write `frames` into a folder that has been `claimed`.

    `describe` gives the rest of run.json, at the start and again at the end. If the frames are
    `endless`, Ctrl-C is how the run finishes. As `slides`, the overlay shows each for a second.
    """
    summary = Summary()
    names = [*(HEADERS if tables else ()), *([OVERLAY] if overlay_fps else [])]

    def write_record(finished: bool, closed: bool) -> None:
        paths = [folder / name for name in names]
        files = {p.name: checksum(p) if closed and p.exists() else None for p in paths}
        counts = {"frames": summary.frames if closed else None}
        if tables and closed:
            counts |= {"people": len(summary.ids), "overflow_frames": summary.overflow_frames}
        record = {"finished": finished, **counts, "files": files} | describe()
        write_document(folder / RECORD, record, sealed=True)
        for path in paths if closed else ():
            journal_path(path).unlink(missing_ok=True)

    write_record(finished=False, closed=False)
    try:
        with ExitStack() as stack:
            sinks = [stack.enter_context(_file_sink(folder, tables, summary))]
            if overlay_fps:
                overlay = _overlay_sink(folder / OVERLAY, overlay_fps, pixel_aspect, slides)
                sinks.append(stack.enter_context(overlay))
            sinks = [stack.enter_context(_in_thread(sink)) for sink in sinks]
            if endless:
                stack.enter_context(suppress(KeyboardInterrupt))
            for frame in frames:
                for sink in sinks:
                    sink(frame)
    except BaseException:
        with suppress(OSError):  # On a full disk, the first record has to do.
            write_record(finished=False, closed=True)
        raise
    write_record(finished=True, closed=True)
    return summary


@contextmanager
def _file_sink(folder: Path, with_tables: bool, summary: Summary) -> Iterator[Sink]:
    def write(frame: FrameResult) -> None:
        for name, text in rows_of(frame).items() if frame.people else ():
            _append(*tables[name], text)
        for person in frame.people:
            if person.matte is not None:
                path = matte_path(folder, frame.number, person.id)
                path.parent.mkdir(exist_ok=True)
                own = frame.mask == person.label
                write_whole(path, pictures.encode_matte(person.matte, person.box, own))
        # Last, so that a frame which has a mask is complete.
        write_whole(mask_path(folder, frame.number), pictures.encode_frame(frame))
        summary.add(frame)

    mask_path(folder, 1).parent.mkdir(exist_ok=True)
    with ExitStack() as stack:
        tables: dict[str, tuple[FileIO, Journal]] = {}
        for name, header in HEADERS.items() if with_tables else ():
            journal = stack.enter_context(closing(Journal(folder / name)))
            tables[name] = stack.enter_context(FileIO(folder / name, "w")), journal
            _append(*tables[name], header)
        yield write


@contextmanager
def _overlay_sink(path: Path, fps: float, pixel_aspect: float, slides: bool) -> Iterator[Sink]:
    def write(frame: FrameResult) -> None:
        if slides:
            movie.write(np.asarray(ImageOps.pad(Image.fromarray(draw(frame)), SLIDE)), frame.number)
        else:
            movie.write(draw(frame), frame.time)
        journal.note(read_prefix(path, journal.latest))

    with closing(Journal(path)) as journal:
        path.touch()
        try:
            with MovieWriter(path, 1 if slides else fps, pixel_aspect=pixel_aspect) as movie:
                yield write
        finally:
            journal.note(read_prefix(path))  # Closing rewrites the file's start.


@contextmanager
def _in_thread(sink: Sink, depth: int = 4) -> Iterator[Sink]:
    """The same sink behind a bounded queue. Ctrl-C cannot stop a thread halfway through a frame."""
    pending: deque[Future[None]] = deque()

    def write(frame: FrameResult, previous: Future[None] | None) -> None:
        if previous is not None:
            previous.result()  # Nothing is written after a failure.
        sink(frame)

    def submit(frame: FrameResult) -> None:
        pending.append(thread.submit(write, frame, pending[-1] if pending else None))
        if len(pending) > depth:
            pending.popleft().result()

    with ThreadPoolExecutor(1) as thread:
        yield submit
        for future in pending:
            future.result()


def _append(file: FileIO, journal: Journal, text: str) -> None:
    """All of the text or, on a full disk, none: half a row would read as wrong numbers."""
    end, content = file.tell(), text.encode()
    journal.note(journal.latest.extended(content))
    try:
        while content:
            content = content[file.write(content) :]
    except OSError:
        file.truncate(end)
        raise
