"""Smiles, yawns, looks away and nods. They follow from the table's columns alone."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from mien.settings import require_within

if TYPE_CHECKING:  # `--help` shows the rules, and must not load NumPy
    from mien.face import Face, Frame

EpisodeKind = Literal["smile", "yawn", "look_away", "nod"]
EPISODE_MEANINGS: dict[EpisodeKind, str] = {
    "smile": "The corners of the mouth stayed raised.",
    "yawn": "The jaw stayed wide open.",
    "look_away": "The gaze stayed away from straight ahead.",
    "nod": "The head went down and came up again.",
}
EPISODE_KINDS = tuple(EPISODE_MEANINGS)

STEP_S = 0.025  # episodes are slow, so faster video is thinned to this
MAX_UNSEEN_S = 0.3  # a blink or a passing hand does not end an episode
RELEASE_SHARE = 0.75  # of the level: noise about the level must not split an episode
SINKING_MM_PER_DEG = 0.7  # of the eyes: half of what the neck's lever gives; a grimace gives none
FULL_GAP_MM = 40.0  # between the lips at a `jaw_open` of 1, at the least: a hand can fake the jaw
EDGE_SHARE = 0.15  # of a nod's depth: it begins and ends this near the head's higher places


@dataclass(frozen=True)
class EpisodeRules:
    """Each kind has a level that must be reached, and a time."""

    smile: float = 0.4
    smile_s: float = 0.5
    """`smile` is at least that for at least this long."""
    yawn: float = 0.5
    yawn_s: float = 2.0
    """The same for `jaw_open`. Speech shuts the mouth several times a second."""
    away_deg: float = 25.0
    away_s: float = 0.5
    """The same for the gaze's angle from straight ahead. A screen is narrower than that."""
    nod_deg: float = 6.0
    nod_s: float = 1.0
    """The head pitches down by that, more than it turns or tilts, and back within this time."""
    ahead_pitch_deg: float = 0.0
    ahead_yaw_deg: float = 0.0
    """Straight ahead, from the line to the camera."""

    def __post_init__(self) -> None:
        require_within("the level of a smile", self.smile, 0.05, 1)
        require_within("the level of a yawn", self.yawn, 0.05, 1)
        require_within("the angle of a look away in degrees", self.away_deg, 1, 90)
        require_within("the depth of a nod in degrees", self.nod_deg, 1, 90)
        for time_s in (self.smile_s, self.yawn_s, self.away_s, self.nod_s):
            require_within("the length of an episode in seconds", time_s, 0.1, 60)
        for angle_deg in (self.ahead_pitch_deg, self.ahead_yaw_deg):
            require_within("the angle of straight ahead in degrees", angle_deg, -90, 90)


class Episode(NamedTuple):
    onset_s: Annotated[float, "From the video's first frame."]
    duration_s: Annotated[float, "From its first frame to its last."]
    track: Annotated[int, "A number that stays with one face."]
    kind: Annotated[EpisodeKind, "Kind of episode."]
    peak: Annotated[float, "The greatest smile, jaw opening, or angle in degrees."]
    first_frame: Annotated[int, "The first frame of the episode."]
    last_frame: Annotated[int, "The last frame of the episode."]
    subject: Annotated[int | None, "A number that stays with one person, over tracks."]
    person: Annotated[str | None, "The name in the gallery."]


def shows_mouth(face: Face) -> bool:
    return face.smile is not None


def shows_head(face: Face) -> bool:
    """A frozen face keeps its pose, and nothing else."""
    parts = (face.lid_left, face.lid_right, face.smile, face.brow_raise)
    return face.pitch_deg is not None and parts != (None, None, None, None)


class _Reading(NamedTuple):
    value: float
    time_s: float
    frame: int
    face: Face


_Span = tuple[_Reading, _Reading, float]
"""The first and the last reading, and the peak."""
_value_of = attrgetter("value")


class _Hold:
    """Finds where a measure stays at a level."""

    def __init__(self, level: float, least_s: float) -> None:
        self._level, self._least_s = level, least_s
        self._span: _Span | None = None

    def add(self, value: float | None, frame: Frame, face: Face) -> _Span | None:
        if self._span is None:
            if value is not None and value >= self._level:
                first = _Reading(value, frame.time_s, frame.index, face)
                self._span = first, first, value
            return None
        first, last, peak = self._span
        if frame.time_s - last.time_s > MAX_UNSEEN_S:
            return self.finish()
        if value is not None:
            if value < RELEASE_SHARE * self._level:
                return self.finish()
            self._span = first, _Reading(value, frame.time_s, frame.index, face), max(peak, value)
        return None

    def finish(self) -> _Span | None:
        span, self._span = self._span, None
        return span if span and span[1].time_s - span[0].time_s >= self._least_s else None


class _Nod:
    """Finds where the pitch rises and falls back within a short time."""

    def __init__(self, depth: float, longest_s: float) -> None:
        self._depth, self._longest_s = depth, longest_s
        self._recent: deque[_Reading] = deque()

    def add(self, value: float | None, frame: Frame, face: Face) -> _Span | None:
        recent = self._recent
        if value is None:
            recent.clear()
            return None
        recent.append(last := _Reading(value, frame.time_s, frame.index, face))
        while frame.time_s - recent[0].time_s > self._longest_s:
            recent.popleft()
        top = max(recent, key=_value_of)
        if top.value - value < RELEASE_SHARE * self._depth:
            return None
        before = [reading for reading in recent if reading.time_s <= top.time_s]
        depth = top.value - min(map(_value_of, before))
        if depth < self._depth or top.value - value < RELEASE_SHARE * depth:
            return None
        first = [r for r in before if top.value - r.value >= (1 - EDGE_SHARE) * depth][-1]
        self._recent = deque([last])
        faces = [reading.face for reading in recent if reading.time_s >= first.time_s]
        others = ([f.yaw_deg or 0 for f in faces], [f.roll_deg or 0 for f in faces])
        is_swing = any(max(angles) - min(angles) > depth for angles in others)
        sinks = (top.face.y_mm or 0) - (first.face.y_mm or 0) >= SINKING_MM_PER_DEG * depth
        return (first, last, depth) if sinks and not is_swing else None

    def finish(self) -> _Span | None:
        """A nod that has not come back is none."""
        return None


class _FaceEpisodes:
    def __init__(self, rules: EpisodeRules, face: Face, found: list[Episode]) -> None:
        self._rules, self._face, self._found = rules, face, found
        self._time_s = -math.inf
        self._finders: tuple[_Hold | _Nod, ...] = (
            _Hold(rules.smile, rules.smile_s),
            _Hold(rules.yawn, rules.yawn_s),
            _Hold(rules.away_deg, rules.away_s),
            _Nod(rules.nod_deg, rules.nod_s),
        )

    def add(self, frame: Frame, face: Face) -> None:
        if frame.time_s - self._time_s < STEP_S:
            return
        self._time_s, self._face = frame.time_s, face
        head = (_away_deg(face, self._rules), face.pitch_deg) if shows_head(face) else (None, None)
        values = (face.smile, _gape(face), *head)
        for kind, finder, value in zip(EPISODE_KINDS, self._finders, values, strict=True):
            if span := finder.add(value, frame, face):
                self._keep(kind, span)

    def finish(self) -> None:
        for kind, finder in zip(EPISODE_KINDS, self._finders, strict=True):
            if span := finder.finish():
                self._keep(kind, span)

    def _keep(self, kind: EpisodeKind, span: _Span) -> None:
        (first, last, peak), face = span, self._face
        times_s, frames = (first.time_s, last.time_s - first.time_s), (first.frame, last.frame)
        self._found.append(
            Episode(*times_s, face.track, kind, peak, *frames, face.subject, face.person)
        )


class EpisodeStream:
    """`add` every frame, and then one without faces."""

    def __init__(self, rules: EpisodeRules) -> None:
        self.found: list[Episode] = []
        self._rules = rules
        self._faces: dict[int, _FaceEpisodes] = {}

    def add(self, frame: Frame) -> None:
        gone, self._faces = self._faces, {}
        for face in frame.faces:
            finder = gone.pop(face.track, None) or _FaceEpisodes(self._rules, face, self.found)
            self._faces[face.track] = finder
            finder.add(frame, face)
        for finder in gone.values():
            finder.finish()


def _gape(face: Face) -> float | None:
    if face.jaw_open is None or face.lip_gap_mm is None:
        return face.jaw_open
    return min(face.jaw_open, face.lip_gap_mm / FULL_GAP_MM)


def ray_of(pitch_deg: float, yaw_deg: float) -> tuple[float, float, float]:
    """Where a head or a gaze points, in camera axes. With both 0 it is (0, 0, -1)."""
    pitch, yaw = math.radians(pitch_deg), math.radians(yaw_deg)
    return -math.sin(yaw), math.sin(pitch) * math.cos(yaw), -math.cos(pitch) * math.cos(yaw)


def _away_deg(face: Face, rules: EpisodeRules) -> float:
    """Where the eyes are not seen, the head's direction stands for the gaze."""
    pitch_deg = face.pitch_deg if face.gaze_pitch_deg is None else face.gaze_pitch_deg
    yaw_deg = face.yaw_deg if face.gaze_yaw_deg is None else face.gaze_yaw_deg
    below_deg, aside_deg = (
        math.degrees(math.atan2(mm or 0, face.z_mm or math.inf)) for mm in (face.y_mm, face.x_mm)
    )
    ahead = ray_of(rules.ahead_pitch_deg - below_deg, rules.ahead_yaw_deg + aside_deg)
    chord = math.dist(ray_of(pitch_deg, yaw_deg or 0), ahead)
    return 2 * math.degrees(math.asin(min(1, chord / 2)))
