"""The life of one face: followed on every frame, checked now and then, lost, found again."""

import math
from dataclasses import dataclass

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.face import Face
from mien.mesh.fitting import STATE, fit_landmarks
from mien.mesh.wireframe import Wireframe
from mien.networks.landmarks import EyeLandmarker, FaceLandmarker
from mien.settings import Method
from mien.tracking.checking import examine
from mien.tracking.estimator import estimator_for
from mien.tracking.eye import Eye
from mien.tracking.head import HeadModel
from mien.tracking.head_kernels import COVERED_MATCH
from mien.tracking.scene import Scene
from mien.tracking.view import TrackView

# The network checks every so often. After an alarm it checks at once, and then at intervals that
# double, because a model soon learns whatever has come over the face and matches well again.
_CHECK_S, _RECHECK_S, _LEAST_WAIT_S = 3.0, 0.3, 0.1
_ALARMING_FALL, _GOOD_MATCH, _BAD_MATCH = 0.22, 0.7, 0.45
_MOST_OBJECTIONS = 2  # in a row, against a model that matches well
# Two people's textures correlate by up to 0.8. So a match that drops to these shares within a
# frame, on the whole and in its best part, may be another face.
_BROKEN_SHARE, _BROKEN_PART_SHARE = 0.85, 0.91
_SLIGHT_SHARE = 0.94  # after a smaller drop it is not worth asking whether there was a cut
# But a face that moved or changed a lot, or was only just found, may be blurred or grimacing. If
# there is a face within reach a moment later, it is the same.
_STEADY_MATCH, _STEADY_MM_PER_S, _SETTLING_S = 0.88, 150.0, 0.2
_MOMENT_S, _REACH_MM, _REACH_DEPTH_SHARE = 0.5, 70.0, 0.25
# A model begun on a turned head is begun again when a view this much more frontal comes.
_BETTER_VIEW_RAD = math.radians(20)
_NETWORK_FAILS_RAD = math.radians(40)  # turned further, a face may be there that it does not see
_PROVEN_S = 0.5
_BRIDGE_S = 0.4  # the time over which the step from such a restart is let in


@dataclass(frozen=True)
class Kit:
    """What the tracks of one tracker share."""

    mesh: Wireframe
    method: Method
    face_landmarker: FaceLandmarker
    eye_landmarker: EyeLandmarker
    eye_distance_mm: float | None


class Track:
    """The models of one face."""

    def __init__(self, number: int, kit: Kit, head: HeadModel, time_s: float) -> None:
        self.number, self._kit = number, kit
        placed = kit.method.head_places_eyes
        self._eyes = [Eye(is_left, kit.eye_landmarker, placed) for is_left in (True, False)]
        self.seen_s = time_s
        """When the face was last followed."""
        self._bridge: Doubles | None = None
        self._scale, self._was_restless = 1.0, False
        self._objections, self._checked_match, self._wait_s = 0, 0.0, _CHECK_S
        self._begin(head, time_s)

    def follow(self, image: Pixels, scene: Scene, time_s: float, elapsed_s: float) -> bool:
        """Follow the head onto a new frame. False if the face is lost."""
        head = self.head
        match, best_part = head.match, max(head.part_matches)
        head.look_ahead(image, elapsed_s)
        head.find(elapsed_s, self.estimator.pose(elapsed_s))
        if head.match < _SLIGHT_SHARE * match:
            everywhere = max(head.part_matches) < _BROKEN_PART_SHARE * best_part
            if (head.match < _BROKEN_SHARE * match and everywhere) or scene.has_cut():
                return self._lose(time_s, was_changing=match < _STEADY_MATCH)
        if head.match < _BAD_MATCH:
            return self._lose(time_s)
        head.learn(elapsed_s)

        if min(head.part_matches) > COVERED_MATCH:
            self._whole_s = time_s
        self._checked_match = max(self._checked_match, head.usual_match)
        gain = self._first_turn - head.turn() if self._first_turn > _BETTER_VIEW_RAD else 0
        better_view = gain > _BETTER_VIEW_RAD
        if head.match < self._checked_match - _ALARMING_FALL:
            wait_s = _LEAST_WAIT_S
        else:
            wait_s = _RECHECK_S if better_view else self._wait_s
        if time_s - self._checked_s >= wait_s:
            self._wait_s = min(max(2 * wait_s, _RECHECK_S), _CHECK_S)
            if not self._check(image, time_s, better_view):
                return self._lose(time_s)
        self.seen_s = time_s
        return True

    def is_continued_by(self, state: Doubles, time_s: float) -> bool:
        """Whether a face in `state` can only be this one, lost a moment ago while restless."""
        last = self.head.state
        nearer = last[5] / state[5]
        return bool(
            self._was_restless
            and time_s - self.seen_s <= _MOMENT_S
            and math.dist(state[3:5] * nearer, last[3:5]) < _REACH_MM
            and abs(nearer - 1) < _REACH_DEPTH_SHARE
        )

    def restart(self, image: Pixels, landmarks: Floats, time_s: float, refit: bool = False) -> None:
        """Begin the models again. The person's face at rest is kept, unless it is to be `refit`."""
        old, mesh = self.head, self._kit.mesh
        shape, rest = (None, None) if refit else (old.shape, old.rest_actions)
        fit = fit_landmarks(mesh, old.camera, landmarks, shape)
        self._begin(HeadModel(mesh, self._kit.method, old.camera, image, fit, rest), time_s)
        self._wait_s = _RECHECK_S

    def resume(self, time_s: float, elapsed_s: float) -> None:
        """Go on after a loss, from where `HeadModel.try_at` found the face again."""
        self.seen_s = self._checked_s = time_s
        self._objections, self._bridge, self._wait_s = 0, None, _RECHECK_S
        self.head.learn(elapsed_s)
        self.head.halt()

    def measure(self, image: Pixels, elapsed_s: float) -> Face:
        """Read the lids on the frame that the head was just followed onto, and report."""
        head = self.head
        around_left, around_right, on_brows, on_mouth = head.part_matches
        left = self._eyes[0].measure(image, head, around_left, elapsed_s)
        right = self._eyes[1].measure(image, head, around_right, elapsed_s)
        brows, mouth = on_brows > COVERED_MATCH, on_mouth > COVERED_MATCH

        state = head.state
        if self._bridge is not None:
            remaining = 1 - (self.seen_s - self._begun_s) / _BRIDGE_S
            state = state + max(remaining, 0) * self._bridge
            self._bridge = self._bridge if remaining > 0 else None
        pitch, yaw, roll, _, _, _, jaw, lip_raise, stretch, smile, up, down = state[:STATE].tolist()
        x_px, y_px, size_px, x_mm, y_mm, z_mm = head.between_eyes(state)
        scale = self._scale
        return Face(
            self.number,
            min(max(head.match, 0.0), 1.0),
            x_px,
            y_px,
            size_px,
            math.degrees(pitch),
            math.degrees(yaw),
            math.degrees(math.remainder(roll, math.tau)),
            x_mm * scale,
            y_mm * scale,
            z_mm * scale,
            left.lid,
            right.lid,
            left.gap_mm and left.gap_mm * scale,
            right.gap_mm and right.gap_mm * scale,
            max(jaw, 0.0) if mouth else None,
            max(lip_raise, 0.0) if mouth else None,
            max(stretch, 0.0) if mouth else None,
            smile if mouth else None,
            max(up, 0.0) if brows else None,
            max(down, 0.0) if brows else None,
        )

    def view(self) -> TrackView:
        """The mesh and the models on the latest frame."""
        head = self.head
        left, right = (eye.view(head) for eye in self._eyes)
        vertices = np.ascontiguousarray(head.points()[:2].T)
        return TrackView(self.number, vertices, self._kit.mesh.triangles, head.view(), left, right)

    def _begin(self, head: HeadModel, time_s: float) -> None:
        self.head = head
        self.estimator = estimator_for(self._kit.method.tracker, self._kit.mesh, head)
        self.seen_s = self._whole_s = self._begun_s = self._checked_s = time_s
        self._first_turn = head.turn()
        self._objections, self._checked_match = 0, 0.0
        self._bridge = None
        mesh, given_mm = self._kit.mesh, self._kit.eye_distance_mm
        for eye in self._eyes:
            eye.place(mesh, head)
        if given_mm:
            left, right = head.surface.rest[:, mesh.eye_corners].mean(2).T
            self._scale = given_mm / float(np.linalg.norm(left - right))

    def _lose(self, time_s: float, was_changing: bool = True) -> bool:
        was_moving = self.head.speed_mm_per_s() > _STEADY_MM_PER_S
        self._was_restless = was_changing or was_moving or time_s - self._begun_s < _SETTLING_S
        return False

    def _check(self, image: Pixels, time_s: float, better_view: bool) -> bool:
        """Ask the landmark network. False if the face is gone."""
        head, mesh = self.head, self._kit.mesh
        self._checked_s, self._checked_match = time_s, head.match
        head.usual_match = min(head.usual_match, head.match)
        verdict = examine(head, mesh, self._kit.face_landmarker, image)
        self._objections = 0 if verdict.agrees else self._objections + 1
        overruled = self._objections > (_MOST_OBJECTIONS if head.match > _GOOD_MATCH else 0)
        if not verdict.agrees:
            self._wait_s = _RECHECK_S
        if verdict.landmarks is None:
            return not overruled and head.turn() > _NETWORK_FAILS_RAD
        if min(head.part_matches) < COVERED_MATCH:
            # The network only guesses at a covered part, and a new model would be of the cover.
            # But if the model never fitted there for long, the cover is what it began with.
            if self._whole_s - self._begun_s > _PROVEN_S or time_s - self._whole_s < _PROVEN_S:
                return True
            better_view = True
        if overruled or better_view:
            self.restart(image, verdict.landmarks, time_s, refit=better_view)
            if head.match > _GOOD_MATCH:
                self._bridge = head.state - self.head.state
                self._bridge[2] = math.remainder(self._bridge[2], math.tau)
        return True
