"""Writes `<stem>.html` as the frames come: first their data, then the page around it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import TextIO

import numpy as np

from mien.actions import ACTION_NAMES
from mien.analysis import sides
from mien.analysis.events import EYES, Event, Thresholds
from mien.analysis.findings import DOUBTFUL_QUALITY, Findings, Verdict, peak_s_of, subject_of
from mien.analysis.rows import Rows
from mien.analysis.stream import Analysis
from mien.analysis.summary import MIN_OBSERVED_S, longest_seen
from mien.output.pages import data_block, template
from mien.output.report import Footage, curves
from mien.output.report.portraits import Portraits
from mien.output.report.strips import Cutout, EyeAlbum, closures_in
from mien.output.summary import Summary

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

Stretches = Sequence[tuple[int, float, float]]
"""As a `Corrector`'s `unusable_s`."""


class Report:
    """`add` every row, then `finish`. Memory does not grow with the frames."""

    def __init__(
        self, file: TextIO, name: str, footage: Footage, thresholds: Thresholds | None = None
    ) -> None:
        self._file, self._name, self._footage = file, name, footage
        self._curves = curves.CurveWriter(file.write, (thresholds or Thresholds()).closed)
        self._albums: dict[int, EyeAlbum] = defaultdict(EyeAlbum)  # by track
        self._portraits = Portraits()
        file.writelines(head_of(name))

    def add(
        self, rows: Rows, crops: Sequence[Mapping[int, Cutout]], events: Iterable[Event]
    ) -> None:
        """`crops` has each frame's by track. `events` are what `Analysis` gave for the rows."""
        self._curves.add(rows)
        columns = (rows["order"], rows["track"], rows["time_s"], closures_in(rows))
        cells = zip(*(column.tolist() for column in columns), strict=True)
        for row, (order, track, time_s, closure) in enumerate(cells):
            if crop := crops[order].get(track):
                if crop.eyes:
                    self._albums[int(track)].add(time_s, closure, crop.eyes)
                if crop.portrait:
                    self._portraits.add(rows.take(np.array([row])), crop.portrait)
        self._write_strips(events)
        if len(rows):
            for track in self._albums.keys() - set(rows["track"][rows["order"] == len(crops) - 1]):
                del self._albums[track]

    def finish(
        self,
        last_events: Iterable[Event],
        analysis: Analysis,
        findings: Findings,
        summary: Summary,
        unusable_s: Stretches,
    ) -> None:
        """`last_events` are from `analysis.finish`."""
        self._write_strips(last_events)
        self._curves.finish()
        page = Page(self._name, self._footage, analysis, self._portraits, self._curves.stays_s)
        self._file.writelines(page.lines(findings, summary, unusable_s))
        self._file.close()

    def _write_strips(self, events: Iterable[Event]) -> None:
        for event in events:
            strip = self._albums[event.track].strip(event)
            self._file.write(data_block("strip", event.track, {"strip": strip}))


def head_of(name: str) -> Iterator[str]:
    return template("head.html").generate(name=name, charts=True)


@dataclass(frozen=True)
class Page:
    """The end of a report, after its curves and strips."""

    name: str
    footage: Footage
    analysis: Analysis
    portraits: Portraits
    stays_s: Mapping[int, Sequence[tuple[float, float]]]

    def lines(self, findings: Findings, summary: Summary, unusable_s: Stretches) -> Iterator[str]:
        for event in dict.fromkeys([*findings.events, *findings.verdicts]):
            described = _describe_event(event, findings.verdicts.get(event))
            yield data_block("event", subject_of(event), described)
        for episode in findings.episodes:
            yield data_block("episode", subject_of(episode), episode._asdict())
        longest = longest_seen(summary.subjects)
        main = longest.subject if longest else None
        yield from self.portraits.lines(main)
        yield from template("report.html").generate(
            name=self.name,
            clip=self._describe(summary, main) | {"unusable_s": unusable_s},
            summary=summary,
            thresholds=self.analysis.thresholds,
            rules=self.analysis.rules,
            sides=sides,
            portraits=self.portraits.by_subject(),
            today=date.today().isoformat(),
        )

    def _describe(self, summary: Summary, main_subject: int | None) -> dict[str, object]:
        first_s, last_s = self.analysis.tally.first_s, self.analysis.tally.last_s
        length_s = max(last_s - first_s, _SHORTEST_RANGE_S)
        short_periods = min(_FEWEST_PERIODS, math.ceil(length_s / _SHORTEST_PERIOD_S))
        return {
            "range_s": (first_s, first_s + length_s),
            "periods": max(round(length_s / _PERIOD_S), short_periods),
            "main_subject": main_subject,
            "rated_subjects": [s.subject for s in summary.subjects if s.perclos is not None],
            "timed_subjects": [
                s.subject for s in summary.subjects if s.blinks_per_minute is not None
            ],
            "stays_s": self.stays_s,
            "columns": curves.COLUMNS,
            "action_names": {name: name.replace("_", " ").capitalize() for name in ACTION_NAMES},
            "kind_names": _KIND_NAMES,
            "episode_names": _EPISODE_NAMES,
            "min_observed_s": MIN_OBSERVED_S,
            "doubtful_quality": DOUBTFUL_QUALITY,
            "footage": asdict(self.footage),
            "facts": summary.clip and asdict(summary.clip),
            "mirrored": summary.settings.get("reading", {}).get("mirrored", False),
        }


def _describe_event(event: Event, verdict: Verdict | None) -> dict[str, object]:
    eyes = {
        eye: part and {"peak": part.peak, "complete": bool(part.complete)}
        for eye, part in zip(EYES, (event.left, event.right), strict=True)
    }
    own = {
        name: getattr(event, name) for name in ("track", "kind", "onset_s", "duration_s", "quality")
    }
    return own | eyes | {"peak_s": peak_s_of(event), "verdict": verdict}
