"""Gives tracks their names and expressions (Chugan et al., section 4.2)."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Doubles, Floats, Pixels
from mien.face import Face, with_fields
from mien.mesh.camera import POSE
from mien.mesh.fitting import STATE, fit_landmarks
from mien.mesh.wireframe import shipped_wireframe
from mien.naming.decision import Decision, classify, is_usable
from mien.naming.inferred_view import draw_inferred
from mien.naming.schedule import RecognitionSchedule
from mien.recognition.features.local import Description, describe
from mien.recognition.features.texture import Texture, sample_texture
from mien.recognition.gallery.gallery import Gallery
from mien.recognition.models.augmented import InferredFace
from mien.recognition.models.background import STEADY_SHARE
from mien.recognition.recogniser import Recogniser
from mien.recognition.threads import one_thread
from mien.regions import Region
from mien.tracking.head.model import HeadModel
from mien.tracking.tracks.track import State, Toolkit, Track
from mien.tracking.tracks.verification import landmarks_at
from mien.tracking.view import TrackView

_MOST_EXPRESSION_TURN_DEG = 50.0
_RIVAL_SHARE = 0.7  # an expression is unclear if another has this much of its weight
_NEAR_MARGIN = -0.04  # a face that comes this near a name is worth trying again soon
_SURE_MARGIN = 0.15  # and a named one with less is worth checking soon
_STRANGER_SHARE = 0.85  # of the weight that is safe: a clear view with less speaks against a name
_CLEAR_TURN_DEG = 20.0  # a view that is turned further is not clear,
_CLEAR_ACTION = 0.4  # nor is a grimace,
_CLEAR_SHARE = 0.9  # nor one that shows less of the face
_OTHER_LIKENESS = 0.2  # with less, and half the safe weight, even a poor view shows another
_PATIENCE_S = 0.2  # a name outlasts a passing shadow


class _Observation(NamedTuple):
    texture: Texture
    description: Description
    actions: Doubles


class Namer:
    """Names the tracks of one tracker."""

    def __init__(self, gallery: str | os.PathLike[str], kit: Toolkit) -> None:
        opened = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
        self._recogniser = opened.recogniser()
        self._kit = kit
        self._names: dict[Track, TrackName] = {}
        self._decisions: dict[int, Decision] = {}
        """By track number, and small enough to keep for every track of a clip."""

    def name(self, track: Track, face: Face, image: Pixels, time_s: float) -> Face:
        """The face with its name and expression, if it has them."""
        if track not in self._names:
            self._names = {t: n for t, n in self._names.items() if t.state is not State.ENDED}
            schedule = RecognitionSchedule(track.head, face, time_s)
            self._names[track] = TrackName(self._recogniser, self._kit, schedule)
            self._decisions[track.number] = self._names[track].decision
        face = self._names[track].update(track, face, image, time_s)
        track.person = face.person
        return face

    def revise(self, face: Face, time_s: float) -> Face:
        """An earlier face with the name that its track has been given since, or has lost."""
        person = self._decisions[face.track].person_at(time_s)
        name = None if person is None else self._recogniser.people[person]
        return face if name == face.person else with_fields(face, person=name, expression=None)

    def is_enrolled(self, texture: Texture) -> bool:
        with one_thread():
            return self._recogniser.candidate(describe(texture), self._kit.method).margin > 0

    def view(self, track: Track) -> TrackView:
        """The track's view, with the inferred face if it has a name."""
        inferred = self._names[track].inferred()
        return replace(track.view(), inferred=inferred and draw_inferred(inferred))


class TrackName:
    """Recognises one face now and then, and keeps the answers."""

    def __init__(self, recogniser: Recogniser, kit: Toolkit, schedule: RecognitionSchedule) -> None:
        self._recogniser, self._kit, self._schedule = recogniser, kit, schedule
        self.decision = Decision()
        self._margin, self._is_unclear = -math.inf, False
        self._stranger: tuple[float, Floats] | None = None
        """When the track last clearly showed nobody who is enrolled, and that face."""
        self._best: tuple[float, Floats]
        """The margin and the descriptor of the frame that bore the name out best."""
        self._expression: str | None = None
        self._weighed: tuple[Texture, Doubles] | None = None
        self._inferred: InferredFace | None = None
        self._taken_up: tuple[HeadModel, int] | None = None

    def update(self, track: Track, face: Face, image: Pixels, time_s: float) -> Face:
        schedule, decision, before = self._schedule, self.decision, self.decision.person
        schedule.see(track.head, face, time_s)
        jumped = track.unbroken_s == time_s
        if before is None:
            identifies, reads = (
                schedule.is_name_due(time_s - track.unbroken_s, self._margin > _NEAR_MARGIN),
                False,
            )
        else:
            reads = schedule.is_expression_due(self._is_unclear)
            reads = reads and self._recogniser.has_expressions(before)
            identifies = jumped or schedule.is_check_due(
                decision.is_contradicted, self._margin < _SURE_MARGIN
            )
        if identifies or reads:
            with one_thread():
                covered = _covered_parts(face)
                seen = self._observe(track, covered, image)
                if identifies:
                    self._identify(seen, math.degrees(track.head.turn()), time_s, jumped)
                    schedule.note_identity()
                if decision.person is not None:
                    self._read_expression(decision.person, seen, track.head, covered, image)
                    schedule.note_expression()
        if (person := decision.person) is None:
            return face
        is_new = self._kit.method.hand_over and self._taken_up != (track.head, person)
        if is_new and (inferred := self.inferred()):
            self._taken_up = track.head, person
            self._hand_over(inferred, track)
        return with_fields(
            face, person=self._recogniser.people[person], expression=self._expression
        )

    def inferred(self) -> InferredFace | None:
        if self.decision.person is None or self._weighed is None:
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

    def _identify(self, seen: _Observation, turn_deg: float, time_s: float, jumped: bool) -> None:
        """Vote for a name, or check the one that the track has."""
        decision, recogniser = self.decision, self._recogniser
        share = float(seen.description.seen.mean())
        if not is_usable(turn_deg, share) and not (jumped and decision.person is not None):
            return
        number, score, margin, descriptor = recogniser.candidate(
            seen.description, self._kit.method, decision.person
        )
        is_calm = turn_deg < _CLEAR_TURN_DEG and float(abs(seen.actions).max()) < _CLEAR_ACTION
        safe = score - margin
        is_stranger = is_calm and share > _CLEAR_SHARE and score < _STRANGER_SHARE * safe
        self._margin = margin
        if decision.person is not None:
            # A face that is still like the one that got the name keeps it, whatever its weight.
            likeness = float(descriptor @ self._best[1])
            is_unlike = likeness < STEADY_SHARE
            if jumped or (likeness < _OTHER_LIKENESS and score < safe / 2):
                decision.confirm(is_unlike and margin < 0, time_s, 0)
            else:
                decision.confirm(is_unlike and is_stranger, time_s, _PATIENCE_S)
            if margin > self._best[0]:
                self._best = margin, descriptor
            return
        since_s = -math.inf
        if self._stranger and self._stranger[1] @ descriptor < STEADY_SHARE:
            since_s = self._stranger[0]
        correlation = 1.0
        if self._kit.method.correlation_check and margin > 0:
            correlation = recogniser.learnt.augmented.correlation(seen.texture)
        decision.vote(number, classify(margin, correlation), since_s)
        self._best = margin, descriptor
        if is_stranger:
            self._stranger = time_s, descriptor

    def _read_expression(
        self,
        person: int,
        seen: _Observation,
        head: HeadModel,
        covered: Sequence[Region],
        image: Pixels,
    ) -> None:
        """A grimace can pass for a cover, so a covered face is also fitted afresh."""
        recogniser = self._recogniser
        if covered and recogniser.has_expressions(person):
            fresh = self._observe_afresh(head, image)
            if self._score(person, fresh) > self._score(person, seen):
                seen, covered = fresh, ()
        expression, weights = recogniser.expression(person, self._kit.method, *seen[1:])
        self._is_unclear = bool(np.count_nonzero(weights > _RIVAL_SHARE * weights.max()) > 1)
        is_facing = math.degrees(head.turn()) <= _MOST_EXPRESSION_TURN_DEG
        self._expression = expression if is_facing and Region.MOUTH not in covered else None
        self._weighed, self._inferred = (seen.texture, weights), None

    def _score(self, person: int, seen: _Observation) -> float:
        return self._recogniser.candidate(seen.description, self._kit.method, person).score

    def _observe(self, track: Track, covered: Sequence[Region], image: Pixels) -> _Observation:
        if self._kit.mesh is not shipped_wireframe():  # a gallery knows no other
            return self._observe_afresh(track.head, image, covered)
        texture = track.sample().texture().without(covered)
        actions = track.head.rest_actions + track.head.state[POSE:STATE]
        return _Observation(texture, describe(texture), actions)

    def _observe_afresh(
        self, head: HeadModel, image: Pixels, covered: Sequence[Region] = ()
    ) -> _Observation:
        kit = self._kit
        landmarks, _ = landmarks_at(head.points(), kit.mesh, kit.face_landmarker, image)
        state, _, points = fit_landmarks(shipped_wireframe(), head.camera, landmarks)
        texture = sample_texture(image, points, kit.optics.pixel_aspect).without(covered)
        return _Observation(texture, describe(texture), state[POSE:])


def _covered_parts(face: Face) -> list[Region]:
    """What the tracker could not measure, it could not see."""
    readings = {
        Region.LEFT_EYE: face.lid_left,
        Region.RIGHT_EYE: face.lid_right,
        Region.BROWS: face.brow_raise,
        Region.MOUTH: face.jaw_open,
    }
    return [part for part, reading in readings.items() if reading is None]
