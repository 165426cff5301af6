"""Films the portrait through the tracker's own camera model."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mien.actions import ACTION_NAMES
from mien.arrays import Doubles, Pixels
from mien.face import Face
from mien.mesh.camera import Camera, to_picture
from mien.settings import Optics
from mien.synthesis.acting import Pose
from mien.synthesis.painting import paint_flat, paint_mesh, softened
from mien.synthesis.puppet import astronaut

Script = Callable[[float], Pose | Sequence[Pose]]
"""From a time in seconds to the face, or the faces, in view."""

_NECK_MM = np.array([[0.0], [85.0], [55.0]], np.float32)  # where the head sits on the body
_IRIS_REACH_MM = 11.0  # from the centre of the eyeball
_BACKDROP_TOP, _BACKDROP_BOTTOM = (182, 194, 210), (112, 126, 150)


class Shot(NamedTuple):
    """One frame of a film, with the right answer."""

    time_s: float
    image: Pixels
    """RGB, (height, width, 3)."""
    faces: tuple[Face, ...]
    """A face's `track` is its place in the script's list."""


class Studio:
    """A camera in front of a plain backdrop. Turns of up to about 40 degrees look right."""

    def __init__(self, width: int = 640, height: int = 480, optics: Optics | None = None) -> None:
        self._camera = Camera.for_picture(width, height, optics)
        shades = np.linspace(_BACKDROP_TOP, _BACKDROP_BOTTOM, height, dtype=np.uint8)
        self._backdrop = np.repeat(shades[:, None], width, axis=1)
        self._portrait = astronaut()

    def render(self, *poses: Pose) -> Pixels:
        """An RGB picture with a face for each pose. Nearer ones hide the others."""
        canvas = self._backdrop.copy()
        for pose in sorted(poses, key=lambda pose: -pose.z_mm):
            self._paint(canvas, pose)
        return canvas

    def truth(self, pose: Pose, track: int = 0) -> Face:
        """What a perfect tracker reports for a pose."""
        portrait = self._portrait
        corners = portrait.vertices(np.zeros(len(ACTION_NAMES)))[:, portrait.eye_corners]
        x_px, y_px, _ = to_picture(np.zeros((3, 1), np.float32), _state(pose), self._camera)[:, 0]
        left_mm, right_mm = (lid.aperture_px * portrait.mm_per_px for lid in portrait.lids)
        return Face(
            track=track,
            confidence=1.0,
            x_px=float(x_px),
            y_px=float(y_px),
            size_px=float(np.linalg.norm(np.diff(corners))) * self._camera.focal_y / pose.z_mm,
            aperture_left_mm=left_mm * (1 - pose.lid_left),
            aperture_right_mm=right_mm * (1 - pose.lid_right),
            **{name: value for name, value in pose._asdict().items() if name in Face._fields},
        )

    def film(self, script: Script, duration_s: float, fps: float = 30.0) -> Iterator[Shot]:
        """The frames of a script, from time 0."""
        for index in range(round(duration_s * fps)):
            cast = script(index / fps)
            poses = [cast] if isinstance(cast, Pose) else cast
            faces = tuple(self.truth(pose, track) for track, pose in enumerate(poses))
            yield Shot(index / fps, self.render(*poses), faces)

    def _paint(self, canvas: Pixels, pose: Pose) -> None:
        portrait, state = self._portrait, _state(pose)
        neck = to_picture(_NECK_MM, state, self._camera)[:, 0]
        scale = np.array(self._camera[:2], np.float32) * portrait.mm_per_px / neck[2]
        shift_px = neck[:2] - scale * portrait.locate(_NECK_MM)[:, 0]
        paint_flat(canvas, softened(portrait.body, scale[1]), scale, shift_px)

        actions = np.array([getattr(pose, action) for action in ACTION_NAMES])
        vertices = portrait.vertices(actions, pose.left_strength, pose.right_strength)
        points = to_picture(vertices, state, self._camera)
        # Teeth belong to the skull: the lips move over them and do not stretch them.
        behind_lips = portrait.locate(vertices)
        mouth = softened(portrait.mouth, scale[1])
        paint_mesh(canvas, mouth, behind_lips, points, portrait.mouth_triangles)

        head = portrait.head.copy()
        for lid, closure in zip(portrait.lids, (pose.lid_left, pose.lid_right), strict=True):
            if pose.eye_yaw_deg:
                lid.turn(
                    head,
                    -_IRIS_REACH_MM * math.sin(math.radians(pose.eye_yaw_deg)) / portrait.mm_per_px,
                )
            if closure > 0:
                lid.draw(head, min(closure, 1.0))
        head = softened(head, scale[1])
        paint_mesh(canvas, head, portrait.texture_px, points, portrait.triangles)


def _state(pose: Pose) -> Doubles:
    angles = np.radians([pose.pitch_deg, pose.yaw_deg, pose.roll_deg])
    return np.array([*angles, pose.x_mm, pose.y_mm, pose.z_mm])
