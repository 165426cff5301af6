"""What a track's face has looked like, to tell it from another person's.

Samples are cheap to take. One is described only if a question comes up, which is rare.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats
from mien.kernels import kernel
from mien.kernels.lanes import lanes, runs, total
from mien.mesh.camera import place
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import Wireframe, shipped_wireframe
from mien.networks.landmarks import FaceLandmarker
from mien.recognition.features.texture import Texture, sample_texture
from mien.recognition.models.background import STEADY_SHARE, unit
from mien.recognition.models.vectors import descriptor_of
from mien.recognition.threads import one_thread
from mien.tracking.crop import Crop
from mien.tracking.head.kernels import Head
from mien.tracking.head.model import HeadModel
from mien.tracking.tracks.verification import landmarks_at

_STEP_S = 0.2  # between samples
_RECENT = 7  # samples: they span a dissolve and the next three
_NEWEST = 3  # samples that must agree: a grimace or a passing hand seldom holds so still
_STEADY = 0.5  # the likeness of the first and the last, if they do
_MOST_KEPT = 8  # older samples, spread over the track's life
UNCHANGED = 0.88  # textures that correlate so well show one face; two people's reach 0.8
_UNCHANGED_PART = 0.92  # and so do those with one such part
_SETTLED_SHARE = 0.25  # a change is over when the newest samples make less than this share of it
# Two views of one face are less alike as the turn between them grows over this range,
_TURN_RAD = (math.radians(12), math.radians(35))
_STEADINESS_POWER = 1.5  # and much less if the face is lively or noisy


def unit_detail(head: HeadModel) -> Floats:
    """What is seen of the head model's latest texture, of length 1."""
    detail = np.empty_like(head.texture.detail)
    _fill_unit_detail(head.struct, detail)
    return detail


@kernel
def _fill_unit_detail(head: Head, detail: Floats) -> None:
    squares = lanes(0)
    for i in runs(0, len(detail)):
        detail[i] = head.texture.detail[i] * head.memory.seen[i]
        squares += detail[i] * detail[i]
    gain = 1 / math.sqrt(total(squares) + 1e-9)
    for i in runs(0, len(detail)):
        detail[i] *= gain


class HeadSample:
    """A head model on one crop."""

    def __init__(self, mesh: Wireframe, head: HeadModel, state: Doubles, crop: Crop) -> None:
        self._mesh, self._vertices = mesh, head.struct.mesh
        self.state, self._crop = state.copy(), crop

    def texture(self) -> Texture:
        image, camera = self._crop
        place(self._vertices, self.state, np.array(camera), 0)
        points = self._vertices.placed[:, : len(self._mesh.landmarks)].copy()
        aspect = camera.focal_y / camera.focal_x
        if self._mesh is not shipped_wireframe():
            landmarks, _ = landmarks_at(points, self._mesh, FaceLandmarker(aspect), image)
            points = fit_landmarks(shipped_wireframe(), camera, landmarks).points
        return sample_texture(image, points, aspect)

    @cached_property
    def descriptor(self) -> Floats:
        with one_thread():
            return descriptor_of(self.texture())


class _Record(NamedTuple):
    time_s: float
    sample: HeadSample
    detail: Floats
    """The head model's texture, of length 1."""
    energy: float
    """Its strength before that. Blur takes it away."""
    turn: float


class FaceHistory:
    """A track's latest samples, and some from all its life."""

    def __init__(self) -> None:
        self._recent: deque[_Record] = deque(maxlen=_RECENT)
        self._kept: list[_Record] = []
        self._cleared: deque[_Record] = deque(maxlen=_MOST_KEPT)
        """Changes that proved to be the same person, and need not be looked into again."""
        self._count, self._stride = 0, 1
        self.due_s = -math.inf

    def add(self, sample: HeadSample, head: HeadModel, time_s: float) -> None:
        if len(self._recent) == _RECENT:
            if self._count % self._stride == 0:
                self._kept.append(self._recent[0])
            if len(self._kept) > _MOST_KEPT:
                self._kept, self._stride = self._kept[::2], 2 * self._stride
            self._count += 1
        detail, energy = unit_detail(head), float(head.memory.scores[-1])
        self._recent.append(_Record(time_s, sample, detail, energy, head.turn()))
        self.due_s = time_s + _STEP_S - 1e-6

    def centre(self) -> Floats:
        """The mean descriptor. Its squared length is about how like itself the face has been."""
        records = [*self._kept, *list(self._recent)[::-_NEWEST]]
        # A turned or blurred face says less about who it is.
        worth = np.array([(r.energy * math.cos(r.turn)) ** 4 + 1e-9 for r in records], np.float32)
        return np.asarray(worth / worth.sum() @ _descriptors(records))

    def latest_detail(self) -> Floats:
        return self._recent[-1].detail

    def likenesses(self, descriptor: Floats) -> Iterator[float]:
        """To the face as it was last seen, and then, at much greater cost, as it usually is."""
        yield float(descriptor @ self._recent[-1].sample.descriptor)
        yield float(descriptor @ unit(self.centre()))

    def steadiness(self) -> float:
        """How like each other the latest samples are. If they are not, nor will the next be."""
        return _mean_likeness(list(self._recent)[-2:]) if len(self._recent) > 1 else 0.0

    def turn_from(self, state: Doubles) -> float:
        """The angle between a pose and the nearest that was sampled, in radians."""
        return min(_turn(record, state) for record in (*self._kept, *self._recent))

    def other_since_s(self, head: HeadModel, jump_s: float) -> float | None:
        """If the newest samples show someone else than the older, drop them and say since when.

        The head model learns whatever comes slowly, so its own match cannot tell a dissolve.
        `jump_s` is when the track last jumped, as over a cut.
        """
        recent = list(self._recent)
        newest, now = recent[-_NEWEST:], recent[-1]
        if has_jumped := recent[0].time_s < jump_s:
            older = self._kept + [record for record in recent if record.time_s < jump_s]
        else:
            older = self._kept + recent[:1]
        if older[-1].time_s >= newest[0].time_s:
            return None
        if not _has_changed([*self._cleared, *older], newest, head):
            return None
        nearest = min(older, key=lambda record: _turn(record, now.sample.state))
        bar = STEADY_SHARE * np.interp(_turn(nearest, now.sample.state), _TURN_RAD, (1, 0))
        # Describing is costly, so the cheapest ways out come first.
        is_same = bar == 0 or (likeness := _mean_likeness([nearest, now])) > bar
        if not is_same and (steadiness := _mean_likeness([newest[0], now])) < _STEADY:
            return None
        if is_same or likeness > bar * steadiness:
            self._cleared.append(now)
            return None
        comparable = [r for r in older if _turn(r, now.sample.state) < _TURN_RAD[1]]
        old, new = _descriptors(comparable), _descriptors([newest[0], now]).mean(0)
        bar *= (steadiness * max(_mean_likeness(comparable), 0)) ** _STEADINESS_POWER
        if old.mean(0) @ new > bar:
            return None
        first = next(r for r in recent if r.sample.descriptor @ (new - old.mean(0)) > 0)
        self._kept, self._recent = older[:-1], deque(older[-1:])
        return jump_s if has_jumped else first.time_s - _STEP_S / 2


def _descriptors(records: Sequence[_Record]) -> Floats:
    return np.array([record.sample.descriptor for record in records])


def _mean_likeness(records: Sequence[_Record]) -> float:
    """Between two different records. A single one is taken to be just steady."""
    if (count := len(records)) == 1:
        return _STEADY
    return float(np.square(_descriptors(records).sum(0)).sum() - count) / (count * (count - 1))


def _turn(record: _Record, state: Doubles) -> float:
    return math.dist(record.sample.state[:2], state[:2])


def _has_changed(older: Sequence[_Record], newest: Sequence[_Record], head: HeadModel) -> bool:
    """Whether the texture has settled on something unlike all older ones, in every part."""
    now = newest[-1].detail
    unsettled = 1 - float(now.dot(newest[0].detail))
    enough = min(UNCHANGED, 1 - unsettled / _SETTLED_SHARE)
    if any(now.dot(record.detail) > enough for record in reversed(older)):  # as nearly always
        return False
    textures, parts = np.array([record.detail for record in older]), head.memory.parts[1:].T
    lengths = np.sqrt(np.square(textures) @ parts * (np.square(now) @ parts) + 1e-9)
    return bool((textures * now @ parts / lengths).max() < _UNCHANGED_PART)
