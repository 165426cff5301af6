"""Gives tracks their names and expressions (Chugan et al., section 4.2)."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Doubles, Pixels
from mien.face import Face
from mien.mesh.camera import POSE
from mien.mesh.fitting import STATE, fit_landmarks
from mien.mesh.wireframe import shipped_wireframe
from mien.naming.decision import Decision, Quality, is_usable
from mien.naming.inferred_view import draw_inferred
from mien.naming.schedule import BUSY_WAIT_S, CALM_WAIT_S, RecognitionSchedule
from mien.recognition.features.local import describe
from mien.recognition.features.texture import Texture, sample_texture
from mien.recognition.gallery.gallery import Gallery
from mien.recognition.models.augmented import InferredFace
from mien.recognition.models.identity import Descriptor
from mien.recognition.recogniser import Recogniser, one_thread
from mien.regions import Region
from mien.tracking.head.model import HeadModel
from mien.tracking.tracks.track import Toolkit, Track
from mien.tracking.tracks.verification import landmarks_at
from mien.tracking.view import TrackView

_MOST_EXPRESSION_TURN_DEG = 50.0
_RIVAL_SHARE = 0.7  # an expression is unclear if another has this much of its weight


class _Observation(NamedTuple):
    texture: Texture
    descriptor: Descriptor
    actions: Doubles
    covered: Sequence[Region]


class Namer:
    """Names the tracks of one tracker."""

    def __init__(self, gallery: str | os.PathLike[str], kit: Toolkit) -> None:
        opened = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
        self._recogniser = opened.recogniser()
        self._kit = kit
        self._names: dict[Track, TrackName] = {}

    def name(
        self, tracks: Sequence[Track], faces: Sequence[Face], image: Pixels, time_s: float
    ) -> list[Face]:
        """The tracks' faces with names. A track that was missing from a frame starts afresh."""
        before, self._names, named = self._names, {}, []
        for track, face in zip(tracks, faces, strict=True):
            name = self._names[track] = before.get(track) or TrackName(
                self._recogniser, self._kit, RecognitionSchedule(track.head, face, time_s)
            )
            named.append(name.update(track, face, image, time_s))
        return named

    def view(self, track: Track) -> TrackView:
        """The track's view, with the inferred face if it has a name."""
        inferred = self._names[track].inferred()
        return replace(track.view(), inferred=inferred and draw_inferred(inferred))


class TrackName:
    """Looks at one face now and then, and keeps what the looks said."""

    def __init__(self, recogniser: Recogniser, kit: Toolkit, schedule: RecognitionSchedule) -> None:
        self._recogniser, self._kit, self._schedule = recogniser, kit, schedule
        self._decision = Decision()
        self._expression: str | None = None
        self._weighed: tuple[Texture, Doubles] | None = None
        self._inferred: InferredFace | None = None
        self._taken_up: tuple[HeadModel, int] | None = None

    def update(self, track: Track, face: Face, image: Pixels, time_s: float) -> Face:
        schedule, decision = self._schedule, self._decision
        schedule.see(track.head, face, time_s)
        if decision.person is None:
            due = schedule.is_due_unnamed()
        else:
            expressive = self._recogniser.has_expressions(decision.person)
            due = schedule.is_due_named(decision.is_in_doubt, expressive)
        if due:
            with one_thread():
                self._recognise(track.head, _covered_parts(face), image)
            schedule.note_recognition()
        if (person := decision.person) is None:
            return face
        if self._taken_up != (track.head, person) and (inferred := self.inferred()):
            self._taken_up = track.head, person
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

    def _recognise(self, head: HeadModel, covered: Sequence[Region], image: Pixels) -> None:
        decision, was_named = self._decision, self._decision.person is not None
        observation = self._observe(
            head, covered, image, afresh=self._kit.mesh is not shipped_wireframe()
        )
        turn_deg = math.degrees(head.turn())
        usable = is_usable(turn_deg, observation.descriptor.seen)
        if not was_named and usable:
            self._vote(observation)
        if (person := decision.person) is None:
            return
        observation, margin, expression, weights = self._read(person, observation, head, image)
        if was_named and self._schedule.jumped:
            decision.confirm_at_once(margin)
        elif was_named and usable:
            decision.confirm(
                margin, observation.descriptor.seen, min(self._schedule.waited_s, BUSY_WAIT_S)
            )
        self._schedule.be_eager()
        readable = Region.MOUTH not in observation.covered and turn_deg <= _MOST_EXPRESSION_TURN_DEG
        self._expression = expression if readable else None
        self._weighed, self._inferred = (observation.texture, weights), None

    def _vote(self, observation: _Observation) -> None:
        candidate = self._recogniser.candidate(observation.descriptor, self._kit.method.solver)
        correlation = self._recogniser.learnt.augmented.correlation(observation.texture)
        quality = self._decision.classify(candidate.margin, correlation)
        self._decision.vote(candidate.number, quality, min(self._schedule.waited_s, CALM_WAIT_S))
        if quality is Quality.EFFECTIVE:
            self._schedule.be_eager()

    def _read(
        self, person: int, observation: _Observation, head: HeadModel, image: Pixels
    ) -> tuple[_Observation, float, str | None, Doubles]:
        """The observation to go by, the person's margin in it, their expression and its weights.

        The head model's six actions cannot puff cheeks or pucker lips, and a grimace can pass for
        a cover. So in doubt the mesh is fitted afresh, as it was on the enrolled pictures.
        """
        recogniser = self._recogniser
        _, margin = recogniser.margin(observation.descriptor, person)
        expression, weights = recogniser.expression(
            person, observation.descriptor, observation.actions
        )
        unclear = np.count_nonzero(weights > _RIVAL_SHARE * weights.max()) > 1
        if recogniser.has_expressions(person) and (unclear or margin < 0 or observation.covered):
            fresh = self._observe(head, (), image, afresh=True)
            _, fresh_margin = recogniser.margin(fresh.descriptor, person)
            if not observation.covered or fresh_margin > margin:
                return (
                    fresh,
                    fresh_margin,
                    *recogniser.expression(person, fresh.descriptor, fresh.actions),
                )
        return observation, margin, expression, weights

    def _observe(
        self, head: HeadModel, covered: Sequence[Region], image: Pixels, afresh: bool
    ) -> _Observation:
        """The face under the head model's mesh, or under the shipped mesh fitted `afresh`."""
        points, actions = head.points(), head.rest_actions + head.state[POSE:STATE]
        if afresh:
            landmarks, _ = landmarks_at(points, self._kit.mesh, self._kit.face_landmarker, image)
            state, _, points = fit_landmarks(shipped_wireframe(), head.camera, landmarks)
            actions = state[POSE:]
        texture = sample_texture(image, points).without(covered)
        descriptor = self._recogniser.learnt.identities.project(describe(texture))
        return _Observation(texture, descriptor, actions, covered)


def _covered_parts(face: Face) -> list[Region]:
    """What the tracker could not measure, it could not see."""
    readings = {
        Region.LEFT_EYE: face.lid_left,
        Region.RIGHT_EYE: face.lid_right,
        Region.BROWS: face.brow_raise,
        Region.MOUTH: face.jaw_open,
    }
    return [part for part, reading in readings.items() if reading is None]
