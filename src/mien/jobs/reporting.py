"""Sets up the report of one clip."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from mien.analysis.events import Thresholds
from mien.jobs.options import TrackOptions
from mien.media.clip import Clip
from mien.media.folders import is_video
from mien.output import overlay, report
from mien.output.files import ResultFiles

if TYPE_CHECKING:
    from mien.output.report.writer import Report


@contextmanager
def open_report(
    files: ResultFiles, name: str, thresholds: Thresholds, footage: report.Footage | None
) -> Iterator["Report | None"]:
    """The report to give to a `Recording`. Without `footage` none is wanted."""
    if footage is None:
        yield None
        return
    from mien.output.report.writer import Report  # a tenth of a second to import

    with files.open(report.SUFFIX) as file:
        yield Report(file, name, thresholds, footage)


def footage_of(files: ResultFiles, clip: Clip, options: TrackOptions) -> report.Footage:
    source = Path(clip.name).absolute()
    return report.Footage(
        overlay=_url(files.path(overlay.SUFFIX).name) if options.video else None,
        originals=[] if clip.is_live or not is_video(source) else _links(source, files.stem.parent),
        retimed_s=options.reading.fps and clip.duration_s,
    )


def _links(source: Path, folder: Path) -> list[str]:
    """Where the page may find the clip. No folder is named, since folders name patients."""
    folders = [folder.resolve(), *folder.resolve().parents]
    home = source.parent.resolve()
    above = ["../" * folders.index(home)] if home in folders[1:] else []
    return [_url(prefix + source.name) for prefix in (*above, "")]


def _url(path: str) -> str:
    return quote(os.fsencode(path))
