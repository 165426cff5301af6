"""Writes the exports that have a row for every frame, all in one pass over the frames."""

from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from functools import partial

from mien.analysis.findings import Findings
from mien.analysis.rows import in_blocks
from mien.analysis.summary import longest_seen
from mien.face import Frame
from mien.output.exports import openface
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.files import ResultFiles
from mien.output.summary import Summary
from mien.output.tables import faces
from mien.output.tables.dataframes import import_extra, open_parquet
from mien.output.tables.faces import Block


def require_exporters(formats: Collection[Format]) -> None:
    """A missing extra is better named now than after an hour's work."""
    if Format.PARQUET in formats:
        import_extra("pyarrow", "parquet")


def export_frames(
    files: ResultFiles,
    formats: Collection[Format],
    frames: Iterable[Frame],
    findings: Findings,
    figures: Summary,
) -> None:
    with ExitStack() as stack:
        writers: list[Callable[[Block], object]] = []

        def begin(name: Format, header: str, encode: Callable[[Block], str]) -> None:
            if name in formats:
                file = stack.enter_context(files.open(*SUFFIXES[name]))
                file.write(header)
                writers.append(lambda block: file.write(encode(block)))

        begin(Format.SHAPES, faces.SHAPES_HEADER, faces.encode_shapes)
        begin(Format.LANDMARKS, faces.LANDMARKS_HEADER, faces.encode_landmarks)
        blinks = openface.Blinks(findings.events)
        begin(Format.OPENFACE, openface.HEADER, partial(openface.encode_openface, blinks))
        if Format.LIVELINK in formats:
            from mien.output.exports import livelink  # it loads Numba

            main = longest_seen(figures.subjects)
            encoder = livelink.LiveLinkEncoder(main.tracks if main else ())
            begin(Format.LIVELINK, livelink.HEADER, encoder.encode)
        if Format.PARQUET in formats:
            path = files.staged(*SUFFIXES[Format.PARQUET])
            writers.append(stack.enter_context(open_parquet(path)))
        for block in map(Block, in_blocks(frames if writers else ())):
            for write in writers:
                write(block)
