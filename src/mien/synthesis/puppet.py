"""The portrait as a puppet: its layers, and the wireframe fitted to it and grown over the hair."""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from mien.arrays import Doubles, Floats, Indices, Pixels
from mien.mesh.camera import POSE, Camera, rotation_matrix, to_picture
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import shipped_wireframe, wind_clockwise
from mien.synthesis.lids import PaintedLid

PUPIL_DISTANCE_MM = 63.0
_FOLDER = files("mien.synthesis") / "astronaut"
_MIDDLE_MM = 10.0  # the halves of the face blend within this distance of its midline
_STUDIO_FOCAL_PX = 2400.0  # a portrait lens
# Rings around the face's outline: how far out each lies, and its depth behind the eyes.
_RINGS_MM = ((22.0, 62.0), (105.0, 110.0))
# For the left and the right eye: the upper and the lower margin, from corner to corner.
_LID_LANDMARKS = np.array(
    [
        [
            (263, 466, 388, 387, 386, 385, 384, 398, 362),
            (263, 249, 390, 373, 374, 380, 381, 382, 362),
        ],
        [(33, 246, 161, 160, 159, 158, 157, 173, 133), (33, 7, 163, 144, 145, 153, 154, 155, 133)],
    ]
)
_INNER_LIP_LANDMARKS = (13, 14, 81, 311, 178, 402)


class Puppet:
    """Layers are RGBA with premultiplied alpha; they share their pixel coordinates."""

    def __init__(self) -> None:
        self.head, self.mouth, self.body = map(_read_layer, ("head", "mouth", "body"))
        with (_FOLDER / "points.npz").open("rb") as file, np.load(file) as points:
            landmarks = points["landmarks"]
        self.lids = [PaintedLid(self.head, contour) for contour in landmarks[_LID_LANDMARKS, :2]]
        """Left, then right."""

        mesh = shipped_wireframe()
        self._camera = Camera(
            _STUDIO_FOCAL_PX, _STUDIO_FOCAL_PX, *landmarks[:, :2].mean(0).tolist()
        )
        fit = fit_landmarks(mesh, self._camera, landmarks)
        face = mesh.vertices(fit.shape)
        self.eye_corners = mesh.eye_corners[:, 0]
        origin = face[:, self.eye_corners].mean(1, keepdims=True)
        scale = PUPIL_DISTANCE_MM / float(np.ptp(face[0, mesh.eye_corners].mean(1)))
        self._state = fit.state.copy()
        self._state[3:POSE] = scale * (
            fit.state[3:POSE] + rotation_matrix(fit.state) @ origin[:, 0]
        )
        self.mm_per_px = float(self._state[5]) / _STUDIO_FOCAL_PX

        self._rest, self.triangles = _grow_rings(scale * (face - origin), mesh.triangles)
        added = self._rest.shape[1] - face.shape[1]
        self._action_units = np.pad(scale * mesh.action_units, ((0, 0), (0, 0), (0, added)))
        self.texture_px = self.locate(self.vertices(fit.state[POSE:]))
        """(2, vertices): where the photograph shows each vertex."""
        on_lips = np.isin(mesh.landmarks, _INNER_LIP_LANDMARKS)
        self.mouth_triangles: Indices = mesh.triangles[on_lips[mesh.triangles].any(1)]

    def vertices(self, actions: Doubles, left: float = 1.0, right: float = 1.0) -> Floats:
        """Eq. 1 for this person, (3, vertices) in head axes, with each half's own strength."""
        strength = np.interp(self._rest[0], (-_MIDDLE_MM, _MIDDLE_MM), (right, left))
        moved = strength * np.tensordot(actions, self._action_units, 1)
        return np.asarray(self._rest + moved, np.float32)

    def locate(self, points: Floats) -> Floats:
        """The layers' pixels (2, n) of points in head axes."""
        return to_picture(points, self._state, self._camera)[:2]


@cache
def astronaut() -> Puppet:
    """NASA's public-domain portrait of Eileen Collins."""
    return Puppet()


def _read_layer(name: str) -> Pixels:
    encoded = np.frombuffer((_FOLDER / f"{name}.webp").read_bytes(), np.uint8)
    layer = cv2.cvtColor(
        np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)), cv2.COLOR_BGRA2RGBA
    )
    return np.asarray(cv2.cvtColor(layer, cv2.COLOR_RGBA2mRGBA), np.uint8)


def _grow_rings(face: Floats, triangles: Indices) -> tuple[Floats, Indices]:
    """Add the rest of the head: rings of vertices that recede from the face's outline."""
    edges = {(a, b) for t in triangles.tolist() for a, b in zip(t, t[1:] + t[:1], strict=True)}
    following = {a: b for a, b in sorted(edges) if (b, a) not in edges}
    inner = np.array(list(following))
    after = np.array([list(following).index(vertex) for vertex in following.values()])
    outline = face[:, inner]
    outward = outline[:2] - outline[:2].mean(1, keepdims=True)
    outward /= np.linalg.norm(outward, axis=0)

    vertices = face
    for reach_mm, depth_mm in _RINGS_MM:
        outer = vertices.shape[1] + np.arange(len(inner))
        depth = outline[2] + (depth_mm - outline[2]) * min(1, reach_mm / 50)
        vertices = np.hstack([vertices, np.vstack([outline[:2] + reach_mm * outward, depth])])
        strip = np.hstack([[inner, inner[after], outer], [inner[after], outer[after], outer]])
        triangles, inner = np.vstack([triangles, strip.T]), outer
    return vertices, wind_clockwise(vertices, triangles)
