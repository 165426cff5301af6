"""Puts several visits' saved results on one page."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mien.analysis.corrections import Corrector
from mien.analysis.findings import BLINKS, peak_s_of, subject_of
from mien.analysis.rows import Rows, replay_of
from mien.analysis.stream import Analysis
from mien.analysis.summary import longest_seen
from mien.arrays import Doubles
from mien.errors import InputError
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
    replay = replay_of(saved.frames)
    corrector = Corrector(saved.corrections(), replay)
    for rows in replay():
        analysis.add_rows(corrector.correct_rows(rows))
    analysis.finish()
    findings = corrector.correct_findings(analysis.findings(), analysis.thresholds)
    if (main := longest_seen(subjects := analysis.subjects(findings))) is None:
        raise InputError(f"{saved.table}: it has no face to compare")
    blinks = [e for e in findings.events if e.kind in BLINKS and subject_of(e) == main.subject]
    peaks_s, level = np.sort(list(map(peak_s_of, blinks))), analysis.thresholds.closed
    blocks = map(corrector.correct_rows, replay())
    around = np.hstack([_around(rows, main.subject, peaks_s, level) for rows in blocks])
    return Visit(name, saved.summary, main, len(subjects), len(corrector.applied), blinks, around)


def _around(rows: Rows, subject: int, peaks_s: Doubles, closed_level: float) -> Doubles:
    """The curves near the sorted peaks, and a gap at the start of each stretch left out."""
    times_s = rows.times_s
    every = np.full((len(curves.COLUMNS), len(times_s)), np.nan)
    own = rows.take(rows.subjects == subject)
    every[:, own["order"]], every[0] = curves.curves_of(own, closed_level), times_s
    ends = (peaks_s.searchsorted(times_s + side * AROUND_PEAK_S) for side in (-1, 1))
    is_near = np.less(*ends)
    every[1:, ~is_near] = np.nan
    return every[:, is_near | np.append(True, is_near[:-1])]
