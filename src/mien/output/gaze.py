"""The gaze as a direction."""

from mien.analysis.episodes import ray_of
from mien.face import Face


def gaze_ray(face: Face) -> tuple[float, float, float] | None:
    """A unit vector in camera axes."""
    if face.gaze_pitch_deg is None or face.gaze_yaw_deg is None:
        return None
    return ray_of(face.gaze_pitch_deg, face.gaze_yaw_deg)
