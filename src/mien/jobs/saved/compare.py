"""Puts several visits' saved results on one page."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mien.analysis.corrections import Corrector
from mien.analysis.findings import BLINKS, peak_s_of, subject_of
from mien.analysis.stream import Analysis
from mien.analysis.summary import longest_seen
from mien.errors import InputError
from mien.face import Frame
from mien.jobs.recording import analysis_of
from mien.jobs.saved.results import SavedResults
from mien.jobs.study.names import relative_names
from mien.output import comparison
from mien.output.comparison import AROUND_PEAK_S, Visit
from mien.output.files import NameTakenError, ResultFiles, numbered
from mien.output.records import Origin
from mien.output.report import curves


def compare(tables: Sequence[Path], folder: Path) -> Path:
    """Returns the page's path. All visits are judged by the first one's thresholds."""
    if len(tables) < 2:
        raise InputError("a comparison needs the results of two or more recordings")
    results = list(map(SavedResults, tables))
    names = [name.with_suffix("").as_posix() for name in relative_names(tables)]
    settings = results[0].settings
    visits = [_visit(*each, analysis_of(settings)) for each in zip(results, names, strict=True)]
    page = comparison.encode_comparison(visits, analysis_of(settings).thresholds)
    # Only the very same page is replaced.
    origin = Origin(comparison.STEM, hashlib.sha256(page.encode(errors="replace")).hexdigest())
    stems = numbered(folder / comparison.STEM)
    while True:
        with (
            suppress(NameTakenError),
            ResultFiles(next(stems), [comparison.SUFFIX], origin) as files,
        ):
            files.write(comparison.SUFFIX, [page])
            files.commit()
            return files.path(comparison.SUFFIX)


def _visit(saved: SavedResults, name: str, analysis: Analysis) -> Visit:
    """Of the person who was seen longest."""
    corrector = Corrector(saved.corrections(), saved.frames)
    for frame in saved.frames():
        analysis.add(corrector.correct_frame(frame))
    analysis.finish()
    findings = corrector.correct_findings(analysis.findings(), analysis.thresholds)
    if (main := longest_seen(subjects := analysis.subjects(findings))) is None:
        raise InputError(f"{saved.table}: it has no face to compare")
    blinks = [e for e in findings.events if e.kind in BLINKS and subject_of(e) == main.subject]
    frames = map(corrector.correct_frame, saved.frames())
    rows = _around(frames, main.subject, sorted(map(peak_s_of, blinks)), analysis.thresholds.closed)
    corrections = len(corrector.applied)
    return Visit(name, saved.summary, main, len(subjects), corrections, blinks, list(rows))


def _around(
    frames: Iterable[Frame], subject: int, peaks_s: Sequence[float], closed_level: float
) -> Iterator[curves.Row]:
    """The rows near the sorted peaks, and a gap at the start of each stretch left out."""
    is_gap = False
    for frame in frames:
        face = next((face for face in frame.faces if subject_of(face) == subject), None)
        ahead = bisect_left(peaks_s, frame.time_s - AROUND_PEAK_S)
        if face and ahead < len(peaks_s) and peaks_s[ahead] <= frame.time_s + AROUND_PEAK_S:
            is_gap = False
            yield curves.row(frame.time_s, face, closed_level)
        elif not is_gap:
            is_gap = True
            yield curves.gap(frame.time_s)
