"""The gaze as a direction."""

import math

from mien.face import Face


def gaze_ray(face: Face) -> tuple[float, float, float] | None:
    """A unit vector in camera axes. Looking back along the camera's axis is (0, 0, -1)."""
    if face.gaze_pitch_deg is None or face.gaze_yaw_deg is None:
        return None
    pitch, yaw = math.radians(face.gaze_pitch_deg), math.radians(face.gaze_yaw_deg)
    return -math.sin(yaw), math.sin(pitch) * math.cos(yaw), -math.cos(pitch) * math.cos(yaw)
