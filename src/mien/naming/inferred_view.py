"""Draws the face that the augmented eigenface infers (Chugan et al., Fig. 4)."""

import math

import cv2
import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Pixels
from mien.mesh.camera import Camera, to_picture
from mien.mesh.wireframe import shipped_wireframe
from mien.recognition.features.texture import layout
from mien.recognition.models.augmented import InferredFace
from mien.synthesis.painting import paint_mesh
from mien.tracking.view import InferredView

_WIDTH, _HEIGHT = 100, 128
_CAMERA = Camera(400.0, 400.0, _WIDTH / 2, _HEIGHT / 2)
_POSITION_MM = (0, -36, 610)  # at which a face with its jaw open just fits
_OBLIQUE_RAD = math.radians(35)


def draw_inferred(face: InferredFace) -> InferredView:
    mesh = shipped_wireframe()
    actions, shape = np.split(face.units, [len(ACTIONS)])
    vertices = mesh.vertices(shape, actions)
    grey = face.texture.clip(0, 255).astype(np.uint8)
    grey = np.where(grey, grey, cv2.dilate(grey, np.ones((3, 3), np.uint8)))  # no black rim
    layer = np.dstack([grey, grey, grey, np.full_like(grey, 255)])

    def seen_from(yaw: float) -> Pixels:
        canvas = np.zeros((_HEIGHT, _WIDTH, 3), np.uint8)
        points = to_picture(vertices, np.array([0, yaw, 0, *_POSITION_MM], float), _CAMERA)
        paint_mesh(canvas, layer, (layout().vertices - 0.5) / 2, points, mesh.triangles)
        return canvas[..., 0]

    return InferredView(seen_from(0), seen_from(_OBLIQUE_RAD), vertices.T)
