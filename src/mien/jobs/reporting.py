"""Sets up the report of one clip."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from mien.analysis.stream import Analysis
from mien.media.clip import Clip
from mien.media.folders import is_video
from mien.output import report
from mien.output.files import ResultFiles
from mien.output.records import Origin
from mien.output.report.writer import Report
from mien.output.summary import ClipFacts


@contextmanager
def open_report(
    files: ResultFiles, name: str, analysis: Analysis, footage: report.Footage | None
) -> Iterator[Report | None]:
    """The report to give to a `Recording`. Without `footage` none is wanted."""
    if footage is None:
        yield None
        return
    with files.open(report.SUFFIX) as file:
        yield Report(file, name, footage, analysis.thresholds)


def facts_of(clip: Clip) -> ClipFacts:
    times = (clip.duration_s, clip.time_scale)
    return ClipFacts(*clip.upright_size, clip.pixel_aspect, *times, clip.filmed)


def footage_of(
    stem: Path, content: str, original: Path | None, overlay: tuple[Path, Path] | None
) -> report.Footage:
    """`content` is the original's digest. `overlay` is where that video is and will be."""
    links = _links(original.absolute(), stem.parent) if original and is_video(original) else []
    if overlay is None:
        return report.Footage(content, links)
    now, later = overlay
    with Clip(now, threads=1) as clip:
        link = _url(Path(os.path.relpath(later, stem.parent)).as_posix())
        drawn = report.OverlayVideo(link, Origin.of(now).content, clip.duration_s)
    return report.Footage(content, links, drawn)


def _links(source: Path, folder: Path) -> list[str]:
    """Where the page may find the clip. No folder is named, since folders name patients."""
    folders = [folder.resolve(), *folder.resolve().parents]
    home = source.parent.resolve()
    above = ["../" * folders.index(home)] if home in folders[1:] else []
    return [_url(prefix + source.name) for prefix in (*above, "")]


def _url(path: str) -> str:
    return quote(os.fsencode(path))
