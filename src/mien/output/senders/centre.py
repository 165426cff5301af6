"""The head's pose relative to a chosen resting pose."""

from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles
from mien.face import Face
from mien.mesh.camera import rotation_matrix


class HeadPose(NamedTuple):
    """In the axes of the resting head: x to the subject's left, y down, z backward."""

    rotation: Doubles
    position_mm: Doubles


class Centre:
    """At first, rest is where the face first appears, turned along the camera's axis."""

    def __init__(self) -> None:
        self._rest: HeadPose | None = None
        self._asked = False

    def reset(self) -> None:
        """Take the next pose as the resting one."""
        self._asked = True

    def relative(self, face: Face) -> HeadPose:
        angles = np.radians([face.pitch_deg, face.yaw_deg, face.roll_deg])
        rotation = rotation_matrix(angles).astype(float)
        position_mm = np.array([face.x_mm, face.y_mm, face.z_mm])
        if self._asked:
            self._rest, self._asked = HeadPose(rotation, position_mm), False
        rest = self._rest = self._rest or HeadPose(np.eye(3), position_mm)
        to_rest = rest.rotation.T
        return HeadPose(to_rest @ rotation, to_rest @ (position_mm - rest.position_mm))
