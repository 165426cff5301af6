"""Lets the user correct saved results in a browser, and keeps all their files in step."""

import hashlib
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from mien.analysis.corrections import Correction
from mien.errors import InputError, MienError
from mien.jobs.conclusion import write_findings
from mien.jobs.recording import suffixes_of
from mien.jobs.saved.assessment import Assessment, table_of
from mien.jobs.saved.footage import ClipPictures
from mien.jobs.saved.results import SavedResults
from mien.jobs.study.table import entry_of, update_tables_of
from mien.output import index, overlay, report
from mien.output.corrections import decode_correction, save_corrections
from mien.output.exports.elan import media_of
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.exports.openface import revise_openface
from mien.output.files import ResultFiles
from mien.output.pages import template
from mien.output.records import Origin, Record
from mien.output.report.pictures import SavedPictures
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
        self._saving, self._judging, self._writing = (threading.Lock() for _ in range(3))
        self._written: list[Correction] | None = None
        """The corrections that the files have, once that is known."""
        self._latest: tuple[object, Assessment] | None = None
        self._shown: tuple[report.Footage, SavedPictures | ClipPictures] | None = None
        self._is_corrected = False

    @cached_property
    def pictures(self) -> ClipPictures:
        return ClipPictures(self.saved)

    def correct(self, correction: Correction | None) -> int:
        """Saves one more correction, or with `None` takes back the last. Returns their number."""
        with self._saving:
            corrections = self.saved.corrections()
            corrections = [*corrections, correction] if correction else corrections[:-1]
            save_corrections(self.saved.stem, self.saved.record.content, corrections)
            self._is_corrected = True
        return len(corrections)

    def prepare(self) -> None:
        """Begins to judge the table with its corrections, while the browser is still drawing."""

        def work() -> None:
            with suppress(MienError, OSError):  # the page meets the same fault, and shows it
                _ = self._assess(self.saved.corrections()).ending

        threading.Thread(target=work, name="mien-review").start()

    def page(self) -> str:
        """The report with every correction so far. The other files follow first, if they lag."""
        self.update_files()
        saved, corrections = self._reloaded(), self.saved.corrections()
        if _is_of_this_version(saved) and saved.record.holds(report.SUFFIX):
            page = saved.record.path(report.SUFFIX).read_text("utf-8")
            self.prepare()
        else:
            page = "".join(self._assess(corrections).report())
        tools = template("review.html")
        has_clip = self.pictures.video is not None
        return page + tools.render(has_clip=has_clip, grouping=_grouping_of(corrections))

    def changes(self, grouping: str) -> dict[str, str]:
        """What a page needs to show every correction. `grouping` tells which curves it has."""
        corrections = self.saved.corrections()
        assessment, now = self._assess(corrections), _grouping_of(corrections)
        curves = "".join(assessment.curves) if now != grouping else ""
        return {"grouping": now, "curves": curves, "ending": assessment.ending}

    def strip(self, track: int, onset_s: float, duration_s: float) -> list[dict[str, object]]:
        """For an event of which the report has no pictures."""
        with self._judging:
            rows = table_of(self.saved).rows
        return self.pictures.strip(rows.take(rows["track"] == track), onset_s, duration_s)

    def update_files(self) -> None:
        """Writes them again, if they lag behind the corrections."""
        with self._writing:
            saved, corrections = self._reloaded(), self.saved.corrections()
            if self._written is None:
                counted = saved.summary.get("corrections", 0)
                lags = self._is_corrected or len(corrections) != counted
            else:
                lags = corrections != self._written
            if lags:
                self._write(saved, self._assess(corrections))
            self._written = corrections

    def finish(self) -> None:
        """A page that was closed at once may not have asked for its last correction."""
        if self._is_corrected:
            self.update_files()

    def _reloaded(self) -> SavedResults:
        saved = SavedResults(self.saved.table, self._clips)
        saved.clip = self.saved.clip
        return saved

    def _assess(self, corrections: list[Correction]) -> Assessment:
        with self._judging:
            saved = self._reloaded()
            key = corrections, table_of(saved)
            if not self._shown:
                self._shown = saved.footage(saved.stem), saved.pictures() or self.pictures
            if not self._latest or self._latest[0] != key:
                self._latest = key, Assessment(saved, corrections, *self._shown)
            return self._latest[1]

    def _write(self, saved: SavedResults, assessment: Assessment) -> None:
        record, found = saved.record, assessment.findings
        formats, has_report = self._exports(record), record.holds(report.SUFFIX)
        suffixes = [report.SUFFIX] * has_report + suffixes_of(formats, with_table=False)
        with ResultFiles(saved.stem, suffixes, Origin(record.place, record.content)) as files:
            (eaf,), (openface,) = SUFFIXES[Format.ELAN], SUFFIXES[Format.OPENFACE]
            media = media_of(record.path(eaf)) if Format.ELAN in formats else None
            write_findings(files, formats, found, assessment.figures, media)
            if has_report:
                files.write(report.SUFFIX, assessment.report())
            if Format.OPENFACE in formats:
                with record.path(openface).open(encoding="utf-8") as lines:
                    files.write(openface, revise_openface(lines, found.events))
            if not _is_of_this_version(saved):
                kept = files.keep_copy()
                self._notify(f"{saved.stem}: another version's results are kept in {kept}")
            files.commit(record.job)
        update_tables_of(saved.stem)

    def _exports(self, record: Record) -> list[Format]:
        """Those that were asked for. One that the user has edited is theirs."""
        there = [name for name in _WITH_EVENTS if record.path(SUFFIXES[name][0]).exists()]
        ours = [name for name in there if all(map(record.holds, SUFFIXES[name]))]
        for name in set(there) - set(ours):
            self._notify(f"{record.path(SUFFIXES[name][0])}: it was edited, so it is not corrected")
        return ours


def _is_of_this_version(saved: SavedResults) -> bool:
    return "corrections" in saved.summary and saved.summary["version"] == version("mien")


def _grouping_of(corrections: Sequence[Correction]) -> str:
    """Changes with the corrections that give a subject other rows."""
    regrouping = [c for c in corrections if c.action in ("unusable", "join", "split")]
    return hashlib.sha256(ascii(regrouping).encode()).hexdigest()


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
        if len(self._reviews) == 1:
            next(iter(self._reviews.values())).prepare()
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
        case "POST", {"ask": "correct" | "undo" as action}:
            count = review.correct(decode_correction(request.body) if action == "correct" else None)
            review.prepare()
            return Reply.of_data(count)
        case "POST", {"ask": "files"}:
            review.update_files()
            return Reply.of_data(None)
        case "GET", {"ask": "changes", "grouping": grouping}:
            return Reply.of_data(review.changes(grouping))
        case "GET", {"ask": "strip", "track": track, "onset_s": onset_s, "duration_s": duration_s}:
            return Reply.of_data(review.strip(int(track), float(onset_s), float(duration_s)))
        case "GET", {"ask": "video"}:
            return review.pictures.video
        case "GET", {"ask": "still", "time_s": time_s}:
            jpeg = review.pictures.still(float(time_s))
            return Reply(jpeg, "image/jpeg") if jpeg else None
        case "GET", _:
            return Reply.of_page(review.page())
    return None
