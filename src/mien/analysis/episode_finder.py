"""Finds smiles, yawns, looks away and nods. They follow from the table's columns alone."""

import math
from collections import deque
from operator import itemgetter
from typing import Any

import numpy as np

from mien.analysis.episodes import EPISODE_KINDS, Episode, EpisodeKind, EpisodeRules
from mien.analysis.rows import Rows, whole_or_none
from mien.arrays import Doubles, Mask

STEP_S = 0.025  # episodes are slow, so faster video is thinned to this
MAX_UNSEEN_S = 0.3  # a blink or a passing hand does not end an episode
RELEASE_SHARE = 0.75  # of the level: noise about the level must not split an episode
SINKING_MM_PER_DEG = 0.7  # of the eyes: half of what the neck's lever gives; a grimace gives none
FULL_GAP_MM = 40.0  # between the lips at a `jaw_open` of 1, at the least: a hand can fake the jaw
EDGE_SHARE = 0.15  # of a nod's depth: it begins and ends this near the head's higher places

_Moment = tuple[Any, ...]
"""The values of `_OF_A_MOMENT` on one frame. A named tuple would take five times as long."""
_OF_A_MOMENT = ("time_s", "frame", "subject", "person", "pitch_deg", "yaw_deg", "roll_deg", "y_mm")
_TIME, _FRAME, _SUBJECT, _PERSON, _PITCH, _YAW, _ROLL, _Y = range(len(_OF_A_MOMENT))
_Span = tuple[_Moment, _Moment, float]
"""The first and the last moment, and the peak."""
_pitch_of = itemgetter(_PITCH)


def shows_head(rows: Rows) -> Mask:
    """A frozen face keeps its pose, and nothing else."""
    parts = [np.isfinite(rows[name]) for name in ("lid_left", "lid_right", "smile", "brow_raise")]
    shows: Mask = np.isfinite(rows["pitch_deg"]) & np.any(parts, axis=0)
    return shows


class _Hold:
    """Finds where a measure stays at a level."""

    def __init__(self, level: float, least_s: float) -> None:
        self._level, self._least_s = level, least_s
        self._span: _Span | None = None

    def add(self, value: float, now: _Moment) -> _Span | None:
        if self._span is None:
            if value >= self._level:
                self._span = now, now, value
            return None
        first, last, peak = self._span
        if now[_TIME] - last[_TIME] > MAX_UNSEEN_S or value < RELEASE_SHARE * self._level:
            return self.finish()
        if not math.isnan(value):
            self._span = first, now, max(peak, value)
        return None

    def finish(self) -> _Span | None:
        span, self._span = self._span, None
        return span if span and span[1][_TIME] - span[0][_TIME] >= self._least_s else None


class _Nod:
    """Finds where the pitch rises and falls back within a short time."""

    def __init__(self, depth: float, longest_s: float) -> None:
        self._depth, self._longest_s = depth, longest_s
        self._recent: deque[_Moment] = deque()
        self._ceiling = -math.inf  # no recent pitch is above it, which spares most searches

    def add(self, value: float, now: _Moment) -> _Span | None:
        recent = self._recent
        if math.isnan(value):
            recent.clear()
            return None
        recent.append(now)
        while now[_TIME] - recent[0][_TIME] > self._longest_s:
            recent.popleft()
        if value > self._ceiling:
            self._ceiling = value
        if self._ceiling - value < RELEASE_SHARE * self._depth:
            return None
        top = max(recent, key=_pitch_of)
        self._ceiling = highest = top[_PITCH]
        before = [moment for moment in recent if moment[_TIME] <= top[_TIME]]
        depth = highest - min(map(_pitch_of, before))
        if depth < self._depth or highest - value < RELEASE_SHARE * depth:
            return None
        first = [m for m in before if highest - m[_PITCH] >= (1 - EDGE_SHARE) * depth][-1]
        self._recent = deque([now])
        others = np.nan_to_num([(m[_YAW], m[_ROLL]) for m in recent if m[_TIME] >= first[_TIME]])
        is_swing = np.ptp(others, axis=0).max() > depth
        sinks = top[_Y] - first[_Y] >= SINKING_MM_PER_DEG * depth
        return (first, now, depth) if sinks and not is_swing else None

    def finish(self) -> _Span | None:
        """A nod that has not come back is none."""
        return None


class EpisodeFinder:
    """Of one track, for as long as every frame has it. It appends to `found`."""

    def __init__(self, track: int, rules: EpisodeRules, found: list[Episode]) -> None:
        self._track, self._rules, self._found = track, rules, found
        self._time_s = -math.inf
        self._finders: tuple[_Hold | _Nod, ...] = (
            _Hold(rules.smile, rules.smile_s),
            _Hold(rules.yawn, rules.yawn_s),
            _Hold(rules.away_deg, rules.away_s),
            _Nod(rules.nod_deg, rules.nod_s),
        )

    def add(self, rows: Rows) -> None:
        rows = rows.take(np.array(self._thin(rows["time_s"].tolist()), int))
        moments = list(zip(*(rows[name].tolist() for name in _OF_A_MOMENT), strict=True))
        head = np.where(shows_head(rows), [_away_deg(rows, self._rules), rows["pitch_deg"]], np.nan)
        measures = (rows["smile"], _gape(rows), *head)
        for kind, finder, values in zip(EPISODE_KINDS, self._finders, measures, strict=True):
            for span in filter(None, map(finder.add, values.tolist(), moments, strict=True)):
                self._keep(kind, span)

    def finish(self) -> None:
        for kind, finder in zip(EPISODE_KINDS, self._finders, strict=True):
            if span := finder.finish():
                self._keep(kind, span)

    def _thin(self, times_s: list[float]) -> list[int]:
        kept, last_s = [], self._time_s
        for row, time_s in enumerate(times_s):
            if time_s - last_s >= STEP_S:
                kept.append(row)
                last_s = time_s
        self._time_s = last_s
        return kept

    def _keep(self, kind: EpisodeKind, span: _Span) -> None:
        first, last, peak = span
        times_s = first[_TIME], last[_TIME] - first[_TIME]
        frames = int(first[_FRAME]), int(last[_FRAME])
        who = whole_or_none(last[_SUBJECT]), last[_PERSON]
        self._found.append(Episode(*times_s, self._track, kind, peak, *frames, *who))


def _gape(rows: Rows) -> Doubles:
    parted = np.nan_to_num(rows["lip_gap_mm"] / FULL_GAP_MM, nan=np.inf)
    gape: Doubles = np.minimum(rows["jaw_open"], parted)
    return gape


def ray_of(pitch_deg: Doubles | float, yaw_deg: Doubles | float) -> Doubles:
    """(3, ...): where a head or a gaze points, in camera axes. With both 0 it is (0, 0, -1)."""
    pitch, yaw = np.radians(pitch_deg), np.radians(yaw_deg)
    return np.array([-np.sin(yaw), np.sin(pitch) * np.cos(yaw), -np.cos(pitch) * np.cos(yaw)])


def _away_deg(rows: Rows, rules: EpisodeRules) -> Doubles:
    """Where the eyes are not seen, the head's direction stands for the gaze."""
    pitch_deg, yaw_deg = (
        np.where(np.isnan(rows[f"gaze_{name}"]), rows[name], rows[f"gaze_{name}"])
        for name in ("pitch_deg", "yaw_deg")
    )
    depth_mm = np.where(np.abs(rows["z_mm"]) > 0, rows["z_mm"], np.inf)
    below_deg, aside_deg = np.degrees(
        np.arctan2(np.nan_to_num([rows["y_mm"], rows["x_mm"]]), depth_mm)
    )
    ahead = ray_of(rules.ahead_pitch_deg - below_deg, rules.ahead_yaw_deg + aside_deg)
    chord = np.linalg.norm(ray_of(pitch_deg, np.nan_to_num(yaw_deg)) - ahead, axis=0)
    away_deg: Doubles = 2 * np.degrees(np.arcsin(np.minimum(1, chord / 2)))
    return away_deg
