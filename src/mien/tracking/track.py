"""The life of one face: followed on every frame, checked now and then, lost, found again."""

import math
from dataclasses import dataclass

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.face import Face
from mien.mesh.camera import Camera
from mien.mesh.fitting import STATE, Fit, fit_landmarks
from mien.mesh.wireframe import NO_LANDMARK, Wireframe
from mien.networks.landmarks import EyeLandmarker, FaceLandmarker
from mien.settings import Method
from mien.tracking.eye import Eye
from mien.tracking.head import HeadModel
from mien.tracking.view import TrackView

LEAST_PRESENCE = 0.0
"""The landmark network's log odds from which there is a face."""
# The network checks every so often; sooner while the match is doubtful; at once if it is bad.
_CHECK_S, _DOUBTFUL_CHECK_S = 2.0, 0.3
_DOUBTFUL_MATCH, _BAD_MATCH = 0.62, 0.4
# A match that drops to this share within a frame, all over the face, is another face or none.
_BROKEN_SHARE, _INTACT_PART_SHARE = 0.72, 0.85
_MISPLACED_MM = 5.0  # root mean square distance from the landmarks at which the model restarts
# A model begun on a turned head is begun again when a view this much more frontal comes.
_BETTER_VIEW_RAD = math.radians(20)
_BRIDGE_S = 0.4  # the time over which the step from such a restart is let in
_COVERED_MATCH = 0.15  # a part of the face that matches less is covered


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
        self._scale = 1.0
        self._begin(head, time_s)

    def follow(self, image: Pixels, time_s: float, elapsed_s: float) -> bool:
        """Follow the head onto a new frame. False if the face is lost."""
        head = self.head
        usual = head.usual_match
        head.look_ahead(image, elapsed_s)
        head.find(elapsed_s)
        if (
            head.match < _BROKEN_SHARE * usual
            and max(head.part_matches) < _INTACT_PART_SHARE * usual
        ):
            return False
        head.learn(elapsed_s)

        wait_s = _CHECK_S if head.match > _DOUBTFUL_MATCH else _DOUBTFUL_CHECK_S
        better_view = self._first_turn - head.turn() > _BETTER_VIEW_RAD
        due = time_s - self._checked_s >= (_DOUBTFUL_CHECK_S if better_view else wait_s)
        if (due or head.match < _BAD_MATCH) and not self._check(image, time_s, better_view):
            return False
        self.seen_s = time_s
        return True

    def resume(self, head: HeadModel | None, time_s: float, elapsed_s: float) -> None:
        """Go on after a loss: with a new `head`, or with the old one where it was found again."""
        self.seen_s = self._checked_s = time_s
        if head is None:
            self.head.learn(elapsed_s)
            self.head.halt()
        else:
            self._begin(head, time_s)

    def measure(self, image: Pixels, elapsed_s: float) -> Face:
        """Read the lids on the frame that the head was just followed onto, and report."""
        head = self.head
        left_side, right_side, brows, mouth = (part > _COVERED_MATCH for part in head.part_matches)
        left = self._eyes[0].measure(image, head, left_side, elapsed_s)
        right = self._eyes[1].measure(image, head, right_side, elapsed_s)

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
        self._begun_s = self._checked_s = time_s
        self._first_turn = head.turn()
        self._bridge = None
        mesh, given_mm = self._kit.mesh, self._kit.eye_distance_mm
        for eye in self._eyes:
            eye.place(mesh, head)
        if given_mm:
            left, right = head.surface.rest[:, mesh.eye_corners].mean(2).T
            self._scale = given_mm / float(np.linalg.norm(left - right))

    def _check(self, image: Pixels, time_s: float, better_view: bool) -> bool:
        """Ask the landmark network. False if the face is gone."""
        self._checked_s = time_s
        head, mesh, landmarker = self.head, self._kit.mesh, self._kit.face_landmarker
        points = head.points()[:2]
        left, right = points[:, mesh.eye_corners[:, 0]].T
        landmarks = landmarker.locate(image, landmarker.square_around(points.T, left - right))
        if landmarks.presence < LEAST_PRESENCE:
            return head.match > _DOUBTFUL_MATCH
        misplaced = _distance_mm(mesh, head.camera, head.state[5], points, landmarks.points)
        if misplaced > _MISPLACED_MM or better_view or head.match < _BAD_MATCH:
            fit = fit_landmarks(mesh, head.camera, landmarks.points)
            self._restart(image, fit, time_s)
        return True

    def _restart(self, image: Pixels, fit: Fit, time_s: float) -> None:
        old = self.head
        self._begin(HeadModel(self._kit.mesh, self._kit.method, old.camera, image, fit), time_s)
        if old.match > _DOUBTFUL_MATCH:
            self._bridge = old.state - self.head.state
            self._bridge[2] = math.remainder(self._bridge[2], math.tau)


def _distance_mm(
    mesh: Wireframe, camera: Camera, depth_mm: float, points: Floats, landmarks: Floats
) -> float:
    offsets = (landmarks[mesh.landmarks, :2] - points.T)[mesh.landmarks != NO_LANDMARK]
    return float(np.sqrt(((offsets / camera[:2]) ** 2).sum(1).mean()) * depth_mm)
