"""Gives tracks their names and expressions (Chugan et al., section 4.2)."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.face import Face
from mien.mesh.camera import POSE
from mien.mesh.fitting import STATE, fit_landmarks
from mien.mesh.wireframe import ACTIONS, shipped_wireframe
from mien.recognition.augmented import InferredFace
from mien.recognition.decision import Decision, Quality, is_usable
from mien.recognition.features import describe
from mien.recognition.gallery import Gallery
from mien.recognition.identity import Probe
from mien.recognition.recogniser import Recogniser, one_thread
from mien.recognition.texture import Part, Texture, sample_texture
from mien.tracking.checking import landmarks_at
from mien.tracking.head import HeadModel
from mien.tracking.inferred_view import draw_inferred
from mien.tracking.track import Kit, Track
from mien.tracking.view import TrackView

# The waits between looks: while a name is near; while the face changes or is in doubt; otherwise.
_EAGER_WAIT_S, _BUSY_WAIT_S, _CALM_WAIT_S = 0.025, 0.12, 0.45
_EAGER_S = 1.0  # for so long after a face appears, or after an effective frame
# Two people's textures in the head model correlate by up to 0.8. So a fall below this from one
# frame to the next may be a cut, unless the frame before was about as unsteady: that is noise.
_JUMP, _SUDDEN_SHARE = 0.87, 0.95
# The expression may be new when, since the last look, the fall in that correlation plus half the
# movement of actions and lids comes to this.
_CHANGE = 0.085
_MOST_EXPRESSION_TURN_DEG = 50.0


class _Sight(NamedTuple):
    texture: Texture
    probe: Probe
    actions: Doubles


class Namer:
    """Names the tracks of one tracker."""

    def __init__(self, gallery: str | os.PathLike[str], kit: Kit) -> None:
        opened = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
        self._recogniser = opened.recogniser()
        self._kit = kit
        self._names: dict[Track, TrackName] = {}

    def name(
        self, tracks: Sequence[Track], faces: Sequence[Face], image: Pixels, time_s: float
    ) -> list[Face]:
        """The tracks' faces with names. A track that was missing from a frame starts afresh."""
        self._names = {
            track: self._names.get(track) or TrackName(self._recogniser, self._kit, time_s)
            for track in tracks
        }
        return [
            self._names[track].update(track, face, image, time_s)
            for track, face in zip(tracks, faces, strict=True)
        ]

    def view(self, track: Track) -> TrackView:
        """The track's view, with the inferred face if it has a name."""
        inferred = self._names[track].inferred()
        return replace(track.view(), inferred=inferred and draw_inferred(inferred))


class TrackName:
    """Decides when to look at one face, and keeps what the looks said."""

    def __init__(self, recogniser: Recogniser, kit: Kit, time_s: float) -> None:
        self._recogniser, self._kit = recogniser, kit
        self._decision = Decision()
        self._expression: str | None = None
        self._weighed: tuple[Texture, Doubles] | None = None
        self._inferred: InferredFace | None = None
        self._eager_until_s, self._looked_s = time_s + _EAGER_S, -math.inf
        self._last_detail: Floats | None = None
        self._taken_up: tuple[HeadModel, int] | None = None
        self._steadiness = 1.0
        self._looked_detail: Floats = np.zeros(0, np.float32)
        self._looked_movement: list[float] = []

    def update(self, track: Track, face: Face, image: Pixels, time_s: float) -> Face:
        head = track.head
        detail = head.texture.detail * head.memory.seen
        detail /= math.sqrt(detail @ detail + 1e-9)
        movement = [face.lid_left or 0.0, face.lid_right or 0.0, *head.state[POSE:STATE].tolist()]
        jumped = self._has_jumped(detail) and self._decision.person is not None
        if jumped or self._is_due(detail, movement, time_s):
            elapsed_s = min(time_s - self._looked_s, _CALM_WAIT_S)
            self._looked_s, self._looked_detail, self._looked_movement = time_s, detail, movement
            with one_thread():
                self._look(head, face, image, elapsed_s, jumped)
        if (person := self._decision.person) is None:
            return face
        if self._taken_up != (head, person) and (inferred := self.inferred()):
            self._taken_up = head, person
            self._hand_over(inferred, track)
        return face._replace(person=self._recogniser.people[person], expression=self._expression)

    def inferred(self) -> InferredFace | None:
        if self._decision.person is None or self._weighed is None:
            return None
        if self._inferred is None:
            with one_thread():
                self._inferred = self._recogniser.learnt.augmented.infer(*self._weighed)
        return self._inferred

    def _hand_over(self, inferred: InferredFace, track: Track) -> None:
        """The tracker takes up the inferred texture, and the shape if the mesh is the same."""
        track.estimator.take_up(inferred)
        if (mesh := self._kit.mesh) is shipped_wireframe():
            track.head.take_up_depth(mesh.vertices(inferred.units[len(ACTIONS) :])[2])

    def _has_jumped(self, detail: Floats) -> bool:
        before = self._steadiness
        if self._last_detail is not None:
            self._steadiness = float(detail @ self._last_detail)
        self._last_detail = detail
        return self._steadiness < min(_JUMP, _SUDDEN_SHARE * before)

    def _is_due(self, detail: Floats, movement: Sequence[float], time_s: float) -> bool:
        waited_s, person = time_s - self._looked_s, self._decision.person
        if waited_s >= _CALM_WAIT_S:
            return True
        if person is None:
            return waited_s >= _EAGER_WAIT_S and time_s <= self._eager_until_s
        if waited_s < _BUSY_WAIT_S or self._decision.is_in_doubt:
            return waited_s >= _BUSY_WAIT_S
        change = 1 - float(detail @ self._looked_detail)
        if not self._recogniser.has_expressions(person):
            return 1 - change < _JUMP
        return change + math.dist(movement, self._looked_movement) / 2 > _CHANGE

    def _look(
        self, head: HeadModel, face: Face, image: Pixels, elapsed_s: float, jumped: bool
    ) -> None:
        recogniser, decision = self._recogniser, self._decision
        was_named = decision.person is not None
        texture, probe, actions = self._sight(head, face, image)
        usable = is_usable(math.degrees(head.turn()), probe.seen)
        if decision.person is not None:
            _, margin = recogniser.margin(probe, decision.person)
            if jumped:
                decision.confirm_at_once(margin)
            elif usable:
                decision.confirm(margin, probe.seen, min(elapsed_s, _BUSY_WAIT_S))
            self._eager_until_s = self._looked_s + _EAGER_S
        elif usable:
            candidate = recogniser.candidate(probe, self._kit.method.solver)
            correlation = recogniser.learnt.augmented.correlation(texture)
            quality = decision.classify(candidate.margin, correlation)
            decision.vote(candidate.number, quality, elapsed_s)
            if quality is Quality.EFFECTIVE:
                self._eager_until_s = self._looked_s + _EAGER_S
        if decision.person is None:
            return
        if not was_named and recogniser.has_expressions(decision.person):
            texture, probe, actions = self._sight(head, face, image)
        expression, weights = recogniser.expression(decision.person, probe, actions)
        readable = (
            face.jaw_open is not None and math.degrees(head.turn()) <= _MOST_EXPRESSION_TURN_DEG
        )
        self._expression = expression if readable else None
        self._weighed, self._inferred = (texture, weights), None

    def _sight(self, head: HeadModel, face: Face, image: Pixels) -> _Sight:
        kit, person = self._kit, self._decision.person
        points, actions = head.points(), head.state[POSE:STATE]
        # The head model's six actions cannot puff cheeks or pucker lips. To tell expressions
        # apart, the shipped mesh is fitted afresh, as it was on the enrolled pictures.
        expressive = person is not None and self._recogniser.has_expressions(person)
        if expressive or kit.mesh is not shipped_wireframe():
            landmarks, _ = landmarks_at(points, kit.mesh, kit.face_landmarker, image)
            state, _, points = fit_landmarks(shipped_wireframe(), head.camera, landmarks)
            actions = state[POSE:]
        texture = sample_texture(image, points).without(_covered_parts(face))
        probe = self._recogniser.learnt.identities.probe(describe(texture))
        return _Sight(texture, probe, actions)


def _covered_parts(face: Face) -> list[Part]:
    """What the tracker could not measure, it could not see."""
    readings = {
        Part.LEFT_EYE: face.lid_left,
        Part.RIGHT_EYE: face.lid_right,
        Part.BROWS: face.brow_raise,
        Part.MOUTH: face.jaw_open,
    }
    return [part for part, reading in readings.items() if reading is None]
