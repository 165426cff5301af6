"""Films the portrait, tracks the film, and compares the result with the script."""

import math
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mien.face import Frame
from mien.jobs.options import TrackOptions
from mien.jobs.outcome import Outcome
from mien.jobs.study.names import name_results
from mien.jobs.track import Progress, result_suffixes, track_to_files
from mien.media.writer import VideoWriter
from mien.output.files import ResultFiles
from mien.output.records import Origin
from mien.output.tables import frames as table
from mien.output.tables.reader import read_frames
from mien.synthesis import Pose, Studio, blink

DURATION_S = 15.0
FPS = 30.0
STEM = "demo"


class Cue(NamedTuple):
    """One scripted lid movement, and the kind of event that it is."""

    kind: str
    onset_s: float
    peak_left: float = 1.0
    peak_right: float = 1.0
    closed_s: float = 0.05


CUES = (
    Cue("blink", 1.2),
    Cue("blink", 3.4),
    Cue("partial", 5.3, 0.55, 0.55),
    Cue("blink", 7.0, peak_left=0.6),  # as with a weak left eye
    Cue("wink_right", 9.0, peak_left=0, closed_s=0.2),
    Cue("long", 11.2, closed_s=0.8),
    Cue("blink", 13.8),
)


class Demonstration(NamedTuple):
    """The errors are means over the frames with a face."""

    outcome: Outcome
    angle_error_deg: float
    """Once each angle's constant offset is removed."""
    lid_error: float
    """While the lid is not at rest."""


def script(time_s: float) -> Pose:
    """She looks around, glances, talks, smiles on one side, frowns and blinks in every way."""

    def gesture(onset_s: float, peak: float, hold_s: float = 0.4, move_s: float = 0.7) -> float:
        return blink(time_s, onset_s, peak, move_s, hold_s, move_s)

    def lid(peaks: list[float]) -> float:
        cued = zip(CUES, peaks, strict=True)
        return sum(blink(time_s, cue.onset_s, peak, closed_s=cue.closed_s) for cue, peak in cued)

    yaw_deg = gesture(1.6, 25) - gesture(3.3, 25) + 3 * math.sin(0.9 * time_s)
    return Pose(
        pitch_deg=gesture(4.8, 12, 0.1) - gesture(6.1, 9, 0.1) + gesture(11.0, 7),
        yaw_deg=yaw_deg,
        roll_deg=gesture(8.3, -9) + 1.5 * math.sin(1.3 * time_s),
        x_mm=-0.9 * yaw_deg,
        y_mm=-12.0,
        z_mm=440 - gesture(7.5, 40, 1.5, 1.2),
        lid_left=lid([cue.peak_left for cue in CUES]),
        lid_right=lid([cue.peak_right for cue in CUES]),
        jaw_open=0.05 + gesture(5.8, 0.45, 0.1, 0.3) + gesture(12.6, 0.6, 0.2, 0.4),
        smile=0.2 + gesture(8.2, 0.6, 0.9, 0.4) - gesture(10.1, 0.3, 1.2, 0.4),
        brow_raise=gesture(12.5, 0.8, 0.4, 0.3),
        brow_lower=gesture(10.1, 0.6, 0.3, 0.3),
        eye_yaw_deg=gesture(0.3, 20, 0.5, 0.08) - gesture(4.1, 20, 0.7, 0.08) - 0.4 * yaw_deg,
        left_strength=1 - gesture(7.7, 0.9, 1.9, 0.4),
    )


def demonstrate(folder: Path, progress: Progress | None = None) -> Demonstration:
    """Writes `folder/demo.mp4`, and beside it everything that `mien track` makes of it."""
    show = progress or (lambda done_s, total_s: None)
    clip = folder / f"{STEM}.mp4"
    with ResultFiles(clip, [""], Origin(STEM, STEM)) as files:
        with VideoWriter(files.staged(""), FPS) as video:
            for shot in Studio().film(script, DURATION_S, FPS):
                video.write(shot.image, shot.time_s)
                show(shot.time_s, 2 * DURATION_S)
        files.commit()
    options = TrackOptions(video=True, report=True)
    (naming,) = name_results([clip], folder, result_suffixes(options))
    outcome = track_to_files(
        clip,
        naming.stem,
        options,
        progress=lambda done_s, _: show(DURATION_S + done_s, 2 * DURATION_S),
    )
    return Demonstration(
        outcome, *_errors(list(read_frames(Path(f"{outcome.stem}{table.SUFFIX}"))))
    )


def _errors(frames: list[Frame]) -> tuple[float, float]:
    compared = attrgetter("pitch_deg", "yaw_deg", "roll_deg", "lid_left", "lid_right")
    pairs = [(compared(face), compared(script(f.time_s))) for f in frames for face in f.faces]
    measured, scripted = np.array(pairs, float).reshape(-1, 2, 5).transpose(1, 0, 2)
    angles, lids = np.hsplit(measured - scripted, [3])
    moving = lids[scripted[:, 3:] > 0]
    return float(np.abs(angles - angles.mean(0)).mean()), float(np.nanmean(np.abs(moving)))
