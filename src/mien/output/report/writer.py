"""Writes `<stem>.html` frame by frame: data as it comes, then the page around it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TextIO

from jinja2.utils import htmlsafe_json_dumps

from mien.actions import ACTION_NAMES
from mien.analysis.detector import MAX_STEP_S
from mien.analysis.events import EYES, Event, Thresholds
from mien.analysis.summary import subject_of
from mien.face import Frame
from mien.output.pages import template
from mien.output.report import Footage, curves
from mien.output.report.strips import EyeAlbum
from mien.output.summary import Summary

_BLOCK_ROWS = 2048
_KIND_NAMES = {
    "blink": "Blink",
    "partial": "Partial blink",
    "long": "Long closure",
    "wink_left": "Left wink",
    "wink_right": "Right wink",
}
# Rates are by the minute where that gives a curve. A shorter clip gets shorter periods.
_PERIOD_S, _FEWEST_PERIODS, _SHORTEST_PERIOD_S = 60.0, 6, 5.0


@dataclass
class _Visit:
    """One subject, for as long as they stay in view."""

    first_s: float
    rows: list[curves.Row] = field(default_factory=list)


class Report:
    """`add` every frame, then `finish`. Memory does not grow with the clip."""

    def __init__(self, file: TextIO, name: str, thresholds: Thresholds, footage: Footage) -> None:
        self._file, self._name, self._thresholds = file, name, thresholds
        self._footage = footage
        self._visits: dict[int, _Visit] = {}
        self._albums: dict[int, EyeAlbum] = {}  # by track
        self._stays: dict[int, list[tuple[float, float]]] = defaultdict(list)
        self._first_s, self._last_s = math.inf, -math.inf
        file.writelines(template("head.html").generate(name=name))

    def add(self, frame: Frame, eyes: Mapping[int, bytes], events: Iterable[Event]) -> None:
        """`eyes` are from an `EyeCropper`. `events` are what `Analysis.add` gave for the frame."""
        self._write_events(events)
        unbroken = frame.time_s - self._last_s <= MAX_STEP_S
        faces = {subject_of(face): face for face in frame.faces}
        for subject in self._visits.keys() - (faces.keys() if unbroken else ()):
            self._leave(subject)
        self._first_s, self._last_s = min(self._first_s, frame.time_s), frame.time_s
        self._albums = {f.track: self._albums.get(f.track) or EyeAlbum() for f in frame.faces}
        for subject, face in faces.items():
            if face.track in eyes:
                self._albums[face.track].add(frame.time_s, face, eyes[face.track])
            if subject not in self._visits:
                self._visits[subject] = _Visit(frame.time_s)
            rows = self._visits[subject].rows
            rows.append(curves.row(frame.time_s, face))
            if len(rows) == _BLOCK_ROWS:
                self._write("curves", subject, curves.encode_block(rows))
                rows.clear()

    def finish(self, events: Iterable[Event], summary: Summary, warnings: Sequence[str]) -> None:
        """`events` are the last ones, from `Analysis.finish`."""
        self._write_events(events)
        for subject in list(self._visits):
            self._leave(subject)
        length_s = max(self._last_s - self._first_s, MAX_STEP_S)
        short_periods = min(_FEWEST_PERIODS, math.ceil(length_s / _SHORTEST_PERIOD_S))
        main = max(summary.subjects, key=lambda subject: subject.observed_s, default=None)
        clip = {
            "range_s": (self._first_s, self._first_s + length_s),
            "periods": max(round(length_s / _PERIOD_S), short_periods),
            "main_subject": main and main.subject,
            "columns": curves.COLUMNS,
            "action_names": {name: name.replace("_", " ").capitalize() for name in ACTION_NAMES},
            "kind_names": _KIND_NAMES,
            "closed_level": self._thresholds.closed,
            "retimed_s": self._footage.retimed_s,
        }
        page = template("report.html").generate(
            name=self._name,
            clip=clip,
            summary=summary,
            stays=self._stays,
            thresholds=self._thresholds,
            warnings=warnings,
            footage=self._footage,
        )
        self._file.writelines(page)
        self._file.close()

    def _leave(self, subject: int) -> None:
        visit = self._visits.pop(subject)
        rows = [*visit.rows, curves.row(self._last_s, None)]
        self._write("curves", subject, curves.encode_block(rows))
        self._stays[subject].append((visit.first_s, self._last_s))

    def _write_events(self, events: Iterable[Event]) -> None:
        for event in events:
            parts = dict(zip(EYES, (event.left, event.right), strict=True))
            deeper = max(filter(None, parts.values()), key=lambda part: part.amplitude)
            start_s = event.onset_s if deeper.onset_s is None else deeper.onset_s
            described = {
                "kind": event.kind,
                "onset_s": event.onset_s,
                "duration_s": event.duration_s,
                "peak_s": start_s + (deeper.closing_s or 0) + (deeper.closed_s or 0) / 2,
                "strip": self._albums[event.track].strip(event),
            }
            eyes = {
                eye: part and {"peak": part.peak, "complete": bool(part.complete)}
                for eye, part in parts.items()
            }
            self._write("event", subject_of(event), described | eyes)

    def _write(self, kind: str, subject: int, data: object) -> None:
        text = htmlsafe_json_dumps(data)
        self._file.write(
            f'<script type="application/json" data-{kind}="{subject}">{text}</script>\n'
        )
