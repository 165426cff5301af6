"""Lets the user correct saved results in a browser, and keeps all their files in step."""

import os
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from mien.analysis.corrections import Correction
from mien.errors import InputError, MienError
from mien.jobs.recording import analysis_of, suffixes_of
from mien.jobs.saved.results import SavedResults
from mien.jobs.study.table import entry_of, update_tables_of
from mien.media.folders import is_video
from mien.media.seek import picture_at
from mien.output import index, overlay, report
from mien.output.corrections import decode_correction, save_corrections
from mien.output.exports.elan import media_of
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.exports.openface import revise_openface
from mien.output.files import ResultFiles
from mien.output.pages import jpeg_of, template
from mien.output.records import Origin, Record
from mien.output.report.pictures import SavedCrops, saved_crops
from mien.output.server import PrivateServer, Reply, Request
from mien.output.tables.study import Listing

Notify = Callable[[str], object]

_WITH_EVENTS = (Format.BIDS, Format.ELAN, Format.OPENFACE)


class Review:
    """Of one recording. Looking changes no file. Any thread may call it."""

    def __init__(self, table: Path, clips: Path, notify: Notify) -> None:
        self.saved, self._clips, self._notify = SavedResults(table, clips), clips, notify
        if not table.exists():
            raise InputError(f"{table}: no such file or directory")
        if not self.saved.summary:
            raise InputError(
                f"{table}: it is not among results as `mien track` left them, with their hidden "
                "`.mien` folder; `mien blinks --report` reads any table"
            )
        self._saving, self._writing = threading.Lock(), threading.Lock()
        self._written: list[Correction] | None = None
        self._crops: SavedCrops | None = None
        self._is_corrected = False

    def correct(self, correction: Correction | None) -> int:
        """Saves one more correction, or with `None` takes back the last. Returns their number."""
        with self._saving:
            corrections = self.saved.corrections()
            corrections = [*corrections, correction] if correction else corrections[:-1]
            save_corrections(self.saved.stem, self.saved.record.content, corrections)
            self._is_corrected = True
        return len(corrections)

    def page(self) -> str:
        """The report with every correction so far. The other files follow first, if they lag."""
        with self._writing:
            saved = SavedResults(self.saved.table, self._clips)
            saved.clip, corrections = self.saved.clip, saved.corrections()
            if self._written is None:
                self._crops = saved.crops()
                lags = len(corrections) != saved.summary.get("corrections", 0)
            else:
                lags = corrections != self._written
            page = self._rewrite(
                saved, commit=lags or (self._written is None and self._is_corrected)
            )
            self._written = corrections
            if self._crops is None:
                self._crops = saved_crops(page.split("\n"))
        return page + template("review.html").render(has_clip=self.video is not None)

    def finish(self) -> None:
        """A page that was closed at once may not have asked for its last correction."""
        with self._writing:
            lags = self._is_corrected and self.saved.corrections() != self._written
        if lags:
            self.page()

    @property
    def video(self) -> Path | None:
        return self.saved.clip if self.saved.clip and is_video(self.saved.clip) else None

    def still(self, time_s: float) -> bytes | None:
        """For a clip that the browser cannot play."""
        scale = self.saved.facts.time_scale if self.saved.facts else 1
        mirrored = self.saved.settings["reading"]["mirrored"]
        return jpeg_of(picture_at(self.video, scale * time_s, mirrored)) if self.video else None

    def _rewrite(self, saved: SavedResults, commit: bool) -> str:
        record = saved.record
        formats = self._exports(record) if commit else []
        suffixes = [report.SUFFIX] * record.holds(report.SUFFIX) + suffixes_of(formats, False)
        with ResultFiles(saved.stem, suffixes, Origin(record.place, record.content)) as files:
            eaf, openface = (
                record.path(*SUFFIXES[name]) for name in (Format.ELAN, Format.OPENFACE)
            )
            _, findings = saved.rewrite(
                files,
                analysis_of(saved.settings),
                set(formats) - {Format.OPENFACE},
                self._crops,
                with_report=True,
                source=saved.name,
                settings=saved.settings,
                media=media_of(eaf) if Format.ELAN in formats else None,
            )
            if Format.OPENFACE in formats:
                with openface.open(encoding="utf-8") as lines:
                    files.write(
                        SUFFIXES[Format.OPENFACE][0], revise_openface(lines, findings.events)
                    )
            page = files.staged(report.SUFFIX).read_text("utf-8")
            if commit:
                if "corrections" not in saved.summary or saved.summary["version"] != version(
                    "mien"
                ):
                    self._notify(
                        f"{saved.stem}: another version's results are kept in {files.keep_copy()}"
                    )
                files.commit(record.job)
        if commit:
            update_tables_of(saved.stem)
        return page

    def _exports(self, record: Record) -> list[Format]:
        """Those that were asked for. One that the user has edited is theirs."""
        there = [name for name in _WITH_EVENTS if record.path(SUFFIXES[name][0]).exists()]
        ours = [name for name in there if all(map(record.holds, SUFFIXES[name]))]
        for name in set(there) - set(ours):
            self._notify(f"{record.path(SUFFIXES[name][0])}: it was edited, so it is not corrected")
        return ours


class ReviewServer:
    """Serves the reviews of some tables while it is entered. Several get an index."""

    def __init__(self, tables: Sequence[Path], clips: Path, port: int, notify: Notify) -> None:
        reviews = [Review(table, clips, notify) for table in tables]
        self._folder = Path(os.path.commonpath([table.absolute().parent for table in tables]))
        self._reviews = {self._results_of(review): review for review in reviews}
        self._server, self._notify = PrivateServer(port, self._respond), notify
        only = next(iter(self._reviews)) + report.SUFFIX if len(reviews) == 1 else ""
        self.url = self._server.url + quote(only)

    def __enter__(self) -> Self:
        self._server.__enter__()
        return self

    def __exit__(self, *_: Any) -> None:
        self._server.__exit__()
        for review in self._reviews.values():
            review.finish()

    def _results_of(self, review: Review) -> str:
        stem = review.saved.stem.absolute().relative_to(self._folder)
        return stem.as_posix().encode(errors="replace").decode()

    def _respond(self, request: Request) -> Reply | Path | None:
        if not request.path:
            return Reply.of_page(self._index())
        if review := self._reviews.get(request.path.removesuffix(overlay.SUFFIX)):
            record = review.saved.record
            return record.path(overlay.SUFFIX) if record.holds(overlay.SUFFIX) else None
        review = self._reviews.get(request.path.removesuffix(report.SUFFIX))
        try:
            return _answer(review, request) if review else None
        except MienError as error:
            self._notify(f"mien: {error}")
            raise

    def _index(self) -> str:
        entries = (
            entry_of(self._folder, Listing(results, results, None)) for results in self._reviews
        )
        return index.encode_index([entry._replace(has_report=True) for entry in entries])


def _answer(review: Review, request: Request) -> Reply | Path | None:
    match request.method, request.query:
        case "POST", {"ask": "correct"}:
            return Reply.of_data(review.correct(decode_correction(request.body)))
        case "POST", {"ask": "undo"}:
            return Reply.of_data(review.correct(None))
        case "GET", {"ask": "video"}:
            return review.video
        case "GET", {"ask": "still", "time_s": time_s}:
            jpeg = review.still(float(time_s))
            return Reply(jpeg, "image/jpeg") if jpeg else None
        case "GET", _:
            return Reply.of_page(review.page())
    return None
