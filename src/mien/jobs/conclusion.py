"""From a finished analysis and the user's corrections, to the findings, figures and their files."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from mien.analysis.corrections import Corrector
from mien.analysis.findings import Findings
from mien.analysis.stream import Analysis
from mien.analysis.summary import TrackSummary
from mien.output import summary
from mien.output.exports import bids
from mien.output.exports.elan import encode_elan
from mien.output.exports.formats import SUFFIXES, Format
from mien.output.files import ResultFiles
from mien.output.summary import ClipFacts, Summary
from mien.output.tables import episodes, events

PHONE_SLOW_MOTION_FPS = 240
REST_S = 0.1  # of open eye on either side, for a blink to be seen whole
MISSING_NOTE = (
    "there are no rates and no PERCLOS, since so many frames are missing that they would be wrong"
)
SLOWED_NOTE = (
    "the events of that stretch are marked as doubtful, and rates that it could falsify are empty"
)
UNSEEN_NOTE = (
    "no blinks were measured: the eyes are hidden or too small, or there are under 4 frames/s"
)


@dataclass(frozen=True)
class Provenance:
    """The fields of a `Summary` that the table does not show."""

    source: str
    settings: dict[str, Any]
    complete: bool
    tracking_notes: Sequence[str]
    clip: ClipFacts | None


def conclude(
    analysis: Analysis, corrector: Corrector, provenance: Provenance
) -> tuple[Findings, Summary]:
    found = corrector.correct_findings(analysis.findings(), analysis.thresholds)
    tracks, frames, fps = analysis.summaries(found), analysis.tally.frames, analysis.tally.fps
    return found, Summary(
        version=version("mien"),
        frames=frames,
        duration_s=frames / fps if fps else 0.0,
        fps=fps,
        tracks=tracks,
        subjects=analysis.subjects(found),
        corrections=len(corrector.applied),
        doubtful_events=len(found.doubtful),
        analysis_notes=list(_notes(analysis, corrector, found, tracks)),
        **vars(provenance),
    )


def write_findings(
    files: ResultFiles,
    formats: Collection[Format],
    found: Findings,
    figures: Summary,
    media: str | None,
) -> None:
    """The events, episodes and summary, and their exports. `media` is ELAN's link to the clip."""
    files.write(events.SUFFIX, events.encode_event_table(found))
    files.write(episodes.SUFFIX, episodes.encode_episodes(found.episodes))
    files.write(summary.SUFFIX, [summary.encode_summary(figures)])
    if Format.BIDS in formats:
        table, sidecar = SUFFIXES[Format.BIDS]
        files.write(table, [bids.encode_events(found)])
        files.write(sidecar, [bids.encode_sidecar(figures.corrections)])
    if Format.ELAN in formats:
        (suffix,) = SUFFIXES[Format.ELAN]
        files.write(suffix, [encode_elan(found, figures, media, datetime.now(UTC))])


def _notes(
    analysis: Analysis, corrector: Corrector, found: Findings, tracks: list[TrackSummary]
) -> Iterator[str]:
    if unplaced := corrector.unplaced:
        yield f"corrections that fit no face of this table were kept, but not used: {unplaced}"
    if not tracks:
        yield "no face was found"
    elif any(t.last_s > t.first_s for t in tracks) and not any(t.observed_s for t in tracks):
        yield UNSEEN_NOTE
    elif analysis.has_missing_frames:
        yield MISSING_NOTE
    if (slowed_s := analysis.slowed_s) and (fps := analysis.tally.fps):
        yield _slowed_note(*slowed_s, fps)
    if found.slowed_s:
        yield SLOWED_NOTE


def _slowed_note(start_s: float, end_s: float, fps: float) -> str:
    scale = fps / PHONE_SLOW_MOTION_FPS
    first_s, last_s = max(0, start_s * scale - REST_S), end_s * scale + REST_S
    return (
        f"the lids move implausibly slowly from {start_s:.1f} to {end_s:.1f} s: if that is slow "
        f"motion, its long closures are blinks; for {PHONE_SLOW_MOTION_FPS} frames/s, add "
        f"--fps {PHONE_SLOW_MOTION_FPS} --start {first_s:.2f} --end {last_s:.2f}"
    )
