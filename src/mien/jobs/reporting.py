"""Sets up the report of one clip."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from mien.jobs.options import TrackOptions
from mien.media.clip import Clip
from mien.media.folders import is_video
from mien.output import overlay, report
from mien.output.files import ResultFiles

if TYPE_CHECKING:
    from mien.output.report.writer import Report


@contextmanager
def open_report(files: ResultFiles, clip: Clip, options: TrackOptions) -> Iterator["Report | None"]:
    """The report to give to a `Recording`, if the options ask for one."""
    if not options.report:
        yield None
        return
    from mien.output.report.writer import Footage, Report  # a tenth of a second to import

    source = Path(clip.name).absolute()
    footage = Footage(
        overlay=_url(files.path(overlay.SUFFIX).name) if options.video else None,
        originals=[] if clip.is_live or not is_video(source) else _links(source, files.stem.parent),
        retimed_s=options.reading.fps and clip.duration_s,
    )
    name = clip.name if clip.is_live else source.name
    with files.open(report.SUFFIX) as file:
        yield Report(file, name, options.thresholds, footage)


def _links(source: Path, folder: Path) -> list[str]:
    """Where the page may find the clip. No folder is named, since folders name patients."""
    folders = [folder.resolve(), *folder.resolve().parents]
    home = source.parent.resolve()
    above = ["../" * folders.index(home)] if home in folders[1:] else []
    return [_url(prefix + source.name) for prefix in (*above, "")]


def _url(path: str) -> str:
    return quote(os.fsencode(path))
