"""Everything that is read from one face once its head has been followed onto a frame."""

import math
from typing import Any

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Doubles, Pixels
from mien.face import Face
from mien.mesh.fitting import STATE
from mien.mesh.wireframe import Wireframe
from mien.networks.landmarks import EyeLandmarker
from mien.regions import Region
from mien.settings import Method
from mien.tracking.baseline import Baseline
from mien.tracking.eyes.eye import Eye
from mien.tracking.head.kernels import COVERED_MATCH
from mien.tracking.head.model import HeadModel
from mien.tracking.view import TrackView

_REGIONS = tuple(Region)
_ACTIONS = [(a.name, a.region, -math.inf if a.is_signed else 0.0) for a in ACTIONS]


class Measurer:
    """Measures one track. It outlives the track's head models, and so does what it learns."""

    def __init__(
        self, mesh: Wireframe, method: Method, eye_distance_mm: float | None, pixel_aspect: float
    ) -> None:
        self._mesh, self._given_mm = mesh, eye_distance_mm
        self.baseline = Baseline()
        landmarker, placed = EyeLandmarker(pixel_aspect), method.head_places_eyes
        self._eyes = [
            Eye(not side, landmarker, placed, self.baseline.gaps[side]) for side in (0, 1)
        ]

    def place(self, head: HeadModel) -> None:
        """Go on with a new head model."""
        self._head = head
        for eye in self._eyes:
            eye.place(self._mesh, head)
        if self._given_mm:
            left, right = head.surface.rest[:, self._mesh.eye_corners].mean(2).T
            self.baseline.scale = self._given_mm / float(np.linalg.norm(left - right))

    def measure(self, track: int, image: Pixels, state: Doubles, elapsed_s: float) -> Face:
        """The face on the frame that the head was just followed onto, reported in `state`."""
        head, scale = self._head, self.baseline.scale
        matches = dict(zip(_REGIONS, head.part_matches, strict=True))
        left = self._eyes[0].measure(image, head, matches[Region.LEFT_EYE], elapsed_s)
        right = self._eyes[1].measure(image, head, matches[Region.RIGHT_EYE], elapsed_s)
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
            left.lid,
            right.lid,
            left.gap_mm and left.gap_mm * scale,
            right.gap_mm and right.gap_mm * scale,
            **actions,
        )

    def sees_unmatched_region(self, image: Pixels) -> bool:
        """Whether a region that fails to match is plain to see: the model then holds its cover."""
        return any(
            match < COVERED_MATCH and eye.is_plain_to_see(image, self._head)
            for eye, match in zip(self._eyes, self._head.part_matches, strict=False)
        )

    def view(self, track: int) -> TrackView:
        """The mesh and the models on the latest frame."""
        head = self._head
        left, right = (eye.view(head) for eye in self._eyes)
        vertices = np.ascontiguousarray(head.points()[:2].T)
        return TrackView(track, vertices, self._mesh.triangles, head.view(), left, right)
