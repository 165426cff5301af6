"""Writes `<stem>.html` frame by frame: data as it comes, then the page around it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import TextIO

from mien.actions import ACTION_NAMES
from mien.analysis import sides
from mien.analysis.episodes import EpisodeRules
from mien.analysis.events import EYES, Event, Thresholds
from mien.analysis.findings import DOUBTFUL_QUALITY, Findings, Verdict, peak_s_of, subject_of
from mien.analysis.summary import MIN_OBSERVED_S, longest_seen
from mien.face import Face, Frame
from mien.output.pages import LONGEST_DRAWN_STEP_S, data_block, template
from mien.output.report import Footage, curves
from mien.output.report.strips import Cutout, EyeAlbum, encode_picture
from mien.output.summary import Summary

_BLOCK_ROWS = 2048
_KIND_NAMES = {
    "blink": "Blink",
    "partial": "Partial blink",
    "long": "Long closure",
    "wink_left": "Left wink",
    "wink_right": "Right wink",
}
_EPISODE_NAMES = {"smile": "Smiles", "yawn": "Yawns", "look_away": "Looks away", "nod": "Nods"}
_PERIOD_S = 60.0  # rates are by the minute where that gives a curve
_FEWEST_PERIODS = 6  # a shorter clip gets shorter periods,
_SHORTEST_PERIOD_S = 5.0  # down to about one blink each
_SHORTEST_RANGE_S = 0.25  # a photo's charts need a width too
_SHUT_EYE_DEG = 30.0  # in a portrait, a shut eye is as bad as a head turned this far


@dataclass
class _Visit:
    """One subject, for as long as they stay in view."""

    first_s: float
    rows: list[curves.Row] = field(default_factory=list)


class Report:
    """`add` every frame, then `finish`. Memory does not grow with the frames."""

    def __init__(
        self,
        file: TextIO,
        name: str,
        footage: Footage,
        thresholds: Thresholds | None = None,
        rules: EpisodeRules | None = None,
    ) -> None:
        self._file, self._name, self._footage = file, name, footage
        self._thresholds, self._rules = thresholds or Thresholds(), rules or EpisodeRules()
        self._visits: dict[int, _Visit] = {}
        self._albums: dict[int, EyeAlbum] = {}  # by track
        self._portraits: dict[tuple[int, int], tuple[float, float, bytes]] = {}
        self._stays: dict[int, list[tuple[float, float]]] = defaultdict(list)
        self._first_s, self._last_s = math.inf, -math.inf
        file.writelines(template("head.html").generate(name=name, charts=True))

    def add(self, frame: Frame, crops: Mapping[int, Cutout], events: Iterable[Event]) -> None:
        """`crops` are by track. `events` are what `Analysis.add` gave for the frame."""
        self._write_strips(events)
        unbroken = frame.time_s - self._last_s <= LONGEST_DRAWN_STEP_S
        faces = {subject_of(face): face for face in frame.faces}
        for subject in self._visits.keys() - (faces.keys() if unbroken else ()):
            self._leave(subject)
        self._first_s, self._last_s = min(self._first_s, frame.time_s), frame.time_s
        self._albums = {f.track: self._albums.get(f.track) or EyeAlbum() for f in frame.faces}
        for subject, face in faces.items():
            if face.track in crops:
                self._keep_pictures(frame.time_s, face, crops[face.track])
            if subject not in self._visits:
                self._visits[subject] = _Visit(frame.time_s)
            rows = self._visits[subject].rows
            rows.append(curves.row(frame.time_s, face, self._thresholds.closed))
            if len(rows) == _BLOCK_ROWS:
                self._file.write(data_block("curves", subject, curves.encode_block(rows)))
                rows.clear()

    def finish(
        self,
        last_events: Iterable[Event],
        findings: Findings,
        summary: Summary,
        unusable_s: Sequence[tuple[int, float, float]] = (),
    ) -> None:
        """`last_events` are from `Analysis.finish`, and `unusable_s` is a `Corrector`'s."""
        self._write_strips(last_events)
        for subject in list(self._visits):
            self._leave(subject)
        self._write_findings(findings)
        longest = longest_seen(summary.subjects)
        main = longest.subject if longest else None
        page = template("report.html").generate(
            name=self._name,
            clip=self._describe(summary, main) | {"unusable_s": unusable_s},
            summary=summary,
            thresholds=self._thresholds,
            rules=self._rules,
            sides=sides,
            portraits=self._write_portraits(main),
            today=date.today().isoformat(),
        )
        self._file.writelines(page)
        self._file.close()

    def _describe(self, summary: Summary, main_subject: int | None) -> dict[str, object]:
        length_s = max(self._last_s - self._first_s, _SHORTEST_RANGE_S)
        short_periods = min(_FEWEST_PERIODS, math.ceil(length_s / _SHORTEST_PERIOD_S))
        return {
            "range_s": (self._first_s, self._first_s + length_s),
            "periods": max(round(length_s / _PERIOD_S), short_periods),
            "main_subject": main_subject,
            "rated_subjects": [s.subject for s in summary.subjects if s.perclos is not None],
            "stays_s": self._stays,
            "columns": curves.COLUMNS,
            "action_names": {name: name.replace("_", " ").capitalize() for name in ACTION_NAMES},
            "kind_names": _KIND_NAMES,
            "episode_names": _EPISODE_NAMES,
            "min_observed_s": MIN_OBSERVED_S,
            "doubtful_quality": DOUBTFUL_QUALITY,
            "footage": asdict(self._footage),
            "facts": summary.clip and asdict(summary.clip),
            "mirrored": summary.settings.get("reading", {}).get("mirrored", False),
        }

    def _keep_pictures(self, time_s: float, face: Face, crop: Cutout) -> None:
        if crop.eyes:
            self._albums[face.track].add(time_s, face, crop.eyes)
        if crop.portrait:
            lids = (1 if lid is None else lid for lid in (face.lid_left, face.lid_right))
            flaw = math.hypot(face.pitch_deg, face.yaw_deg) + _SHUT_EYE_DEG * max(lids)
            key, new = (subject_of(face), face.track), (flaw, time_s, crop.portrait)
            self._portraits[key] = min(self._portraits.get(key, new), new)

    def _write_portraits(self, main_subject: int | None) -> dict[int, object]:
        """Every track's, the main subject's best one last. Returns each subject's best."""
        best = {}
        for (subject, track), (_, time_s, jpeg) in sorted(
            self._portraits.items(), key=lambda item: (item[0][0] == main_subject, -item[1][0])
        ):
            portrait = encode_picture(time_s, jpeg)
            self._file.write(data_block("portrait", track, portrait))
            best[subject] = portrait["jpeg"]
        return best

    def _leave(self, subject: int) -> None:
        visit = self._visits.pop(subject)
        block = curves.encode_block([*visit.rows, curves.gap(self._last_s)])
        self._file.write(data_block("curves", subject, block))
        self._stays[subject].append((visit.first_s, self._last_s))

    def _write_strips(self, events: Iterable[Event]) -> None:
        for event in events:
            strip = self._albums[event.track].strip(event)
            self._file.write(data_block("strip", event.track, {"strip": strip}))

    def _write_findings(self, findings: Findings) -> None:
        for event in dict.fromkeys([*findings.events, *findings.verdicts]):
            described = _describe_event(event, findings.verdicts.get(event))
            self._file.write(data_block("event", subject_of(event), described))
        for episode in findings.episodes:
            self._file.write(data_block("episode", subject_of(episode), episode._asdict()))


def _describe_event(event: Event, verdict: Verdict | None) -> dict[str, object]:
    eyes = {
        eye: part and {"peak": part.peak, "complete": bool(part.complete)}
        for eye, part in zip(EYES, (event.left, event.right), strict=True)
    }
    own = {
        name: getattr(event, name) for name in ("track", "kind", "onset_s", "duration_s", "quality")
    }
    return own | eyes | {"peak_s": peak_s_of(event), "verdict": verdict}
