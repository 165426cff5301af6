"""Everything that is read from one face once its head has been followed onto a frame."""

import math
from typing import Any

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Doubles, Pixels
from mien.face import Face
from mien.mesh.fitting import STATE
from mien.mesh.wireframe import Wireframe
from mien.regions import Region
from mien.settings import Method
from mien.tracking.baseline import Baseline
from mien.tracking.eyes.eye import EyeState
from mien.tracking.eyes.pair import EyePair
from mien.tracking.head.kernels import COVERED_MATCH
from mien.tracking.head.model import HeadModel
from mien.tracking.view import TrackView

_REGIONS = tuple(Region)
_ACTIONS = [(a.name, a.region, -math.inf if a.is_signed else 0.0) for a in ACTIONS]


class Measurer:
    """Measures one track. It outlives the track's head models, and so does what it learns."""

    def __init__(self, mesh: Wireframe, method: Method, eye_distance_mm: float | None) -> None:
        self._mesh, self._given_mm = mesh, eye_distance_mm
        self.baseline = Baseline()
        self._eyes = EyePair(self.baseline.gaps, method)

    def place(self, head: HeadModel) -> None:
        """Go on with a new head model."""
        self._head = head
        self._eyes.place(head, self._mesh.eye_corners)
        if self._given_mm:
            left, right = head.surface.rest[:, self._mesh.eye_corners].mean(2).T
            self.baseline.scale = self._given_mm / float(np.linalg.norm(left - right))

    def measure(self, track: int, image: Pixels, state: Doubles, elapsed_s: float) -> Face:
        """The face on the frame that the head was just followed onto, reported in `state`."""
        head, scale = self._head, self.baseline.scale
        matches = dict(zip(_REGIONS, head.part_matches, strict=True))
        eyes = self._eyes
        eyes.measure(elapsed_s)
        (lid_left, left_mm, left_error), (lid_right, right_mm, right_error) = map(self._lid, (0, 1))
        (left_x, left_y), (right_x, right_y) = eyes.iris_px(0), eyes.iris_px(1)
        eye_pitch, eye_yaw, gaze_pitch, gaze_yaw = eyes.gaze_deg or (None,) * 4
        pitch, yaw, roll, _, _, _, *amounts = state[:STATE].tolist()
        actions: dict[str, Any] = {
            name: max(amount, least) if matches[region] > COVERED_MATCH else None
            for (name, region, least), amount in zip(_ACTIONS, amounts, strict=True)
        }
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
            lid_left,
            lid_right,
            left_mm,
            right_mm,
            **actions,
            iris_left_x_px=left_x,
            iris_left_y_px=left_y,
            iris_right_x_px=right_x,
            iris_right_y_px=right_y,
            eye_pitch_deg=eye_pitch,
            eye_yaw_deg=eye_yaw,
            gaze_pitch_deg=gaze_pitch,
            gaze_yaw_deg=gaze_yaw,
            lid_error_left=left_error,
            lid_error_right=right_error,
        )

    def sees_unmatched_region(self, image: Pixels) -> bool:
        """Whether a region that fails to match is plain to see: the model then holds its cover."""
        return any(
            match < COVERED_MATCH and eye.state is EyeState.OPEN
            for eye, match in zip(self._eyes.eyes, self._head.part_matches, strict=False)
        )

    def view(self, track: int) -> TrackView:
        """The mesh and the models on the latest frame."""
        head = self._head
        left, right = self._eyes.view(0), self._eyes.view(1)
        vertices = np.ascontiguousarray(head.points()[:2].T)
        return TrackView(track, vertices, self._mesh.triangles, head.view(), left, right)

    def _lid(self, side: int) -> tuple[float, float, float] | tuple[None, None, None]:
        """One eye's closure, its aperture, and the closure's error."""
        eye, relaxed_mm = self._eyes.eyes[side], self.baseline.gaps[side].mm
        if eye.state is EyeState.COVERED:
            return None, None, None
        closure = max(1 - eye.gap_mm / relaxed_mm, 0.0)
        return closure, eye.gap_mm * self.baseline.scale, eye.error_mm / relaxed_mm
