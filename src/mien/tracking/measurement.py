"""Everything that is read from one face once its head has been followed onto a frame."""

import math

import numpy as np

from mien.arrays import Doubles, Pixels
from mien.face import Face
from mien.mesh.wireframe import Wireframe
from mien.points import FacePoints
from mien.settings import Method
from mien.tracking.baseline import Baseline
from mien.tracking.expression.reader import read_face
from mien.tracking.eyes.eye import EyeState
from mien.tracking.eyes.pair import EyePair
from mien.tracking.head.kernels import COVERED_MATCH
from mien.tracking.head.model import HeadModel
from mien.tracking.view import TrackView

_FIRST_STEP_S = 0.001
_LONGEST_STEP_S = 0.1  # a frame after a pause teaches no more than this


class Measurer:
    """Measures one track. It outlives the track's head models, and so does what it learns."""

    def __init__(self, mesh: Wireframe, method: Method, eye_distance_mm: float | None) -> None:
        self._mesh, self._given_mm = mesh, eye_distance_mm
        self.baseline = Baseline()
        self._eyes = EyePair(self.baseline.gaps, method)
        self._longest_step_s = _FIRST_STEP_S

    def place(self, head: HeadModel) -> None:
        """Go on with a new head model."""
        self._head = head
        self._eyes.place(head, self._mesh.eye_corners)
        if self._given_mm:
            left, right = head.surface.rest[:, self._mesh.eye_corners].mean(2).T
            self.baseline.scale = self._given_mm / float(np.linalg.norm(left - right))

    def measure(self, track: int, image: Pixels, state: Doubles, elapsed_s: float) -> Face:
        """The face on the frame that the head was just followed onto, reported in `state`."""
        head, eyes, baseline, scale = self._head, self._eyes, self.baseline, self.baseline.scale
        eyes.measure(elapsed_s)
        features, lip_gap_mm, points = read_face(head, eyes.readings, eyes.points_px)
        # One picture cannot show what is rest, so a photo is measured by the readers' guess.
        step_s, self._longest_step_s = min(elapsed_s, self._longest_step_s), _LONGEST_STEP_S
        baseline.rest.observe(features, step_s)

        (left_mm, left_error), (right_mm, right_error) = (eye.gap() for eye in eyes.eyes)
        (left_x, left_y), (right_x, right_y) = eyes.iris_px(0), eyes.iris_px(1)
        eye_pitch, eye_yaw, gaze_pitch, gaze_yaw = eyes.gaze_deg or (None,) * 4
        pitch, yaw, roll = state[:3].tolist()
        x_px, y_px, size_px, x_mm, y_mm, z_mm = head.between_eyes(state)
        return Face(
            track,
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
            aperture_left_mm=left_mm and left_mm * scale,
            aperture_right_mm=right_mm and right_mm * scale,
            iris_left_x_px=left_x,
            iris_left_y_px=left_y,
            iris_right_x_px=right_x,
            iris_right_y_px=right_y,
            eye_pitch_deg=eye_pitch,
            eye_yaw_deg=eye_yaw,
            gaze_pitch_deg=gaze_pitch,
            gaze_yaw_deg=gaze_yaw,
            lip_gap_mm=None if math.isnan(lip_gap_mm) else lip_gap_mm * scale,
            lid_error_left=left_error,
            lid_error_right=right_error,
            landmarks=FacePoints(points),
            box=head.box(),
            **baseline.measures((left_mm, right_mm), eye_pitch, eye_yaw, features),
        )

    def sees_unmatched_region(self, image: Pixels) -> bool:
        """Whether a region that fails to match is plain to see: the model then holds its cover."""
        left, right, *_ = (match < COVERED_MATCH for match in self._head.part_matches)
        left_shows, right_shows = (eye.state is EyeState.OPEN for eye in self._eyes.eyes)
        return (left and left_shows) or (right and right_shows)

    def view(self, track: int) -> TrackView:
        """The mesh and the models on the latest frame."""
        head = self._head
        left, right = self._eyes.view(0), self._eyes.view(1)
        vertices = np.ascontiguousarray(head.points()[:2].T)
        return TrackView(track, vertices, self._mesh.triangles, head.view(), left, right)
