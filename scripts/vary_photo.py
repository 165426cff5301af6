"""Turns one studio portrait into what a camera might see of that face in everyday life."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from mien.arrays import Doubles, Floats, Pixels
from mien.mesh.wireframe import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS

RELIEF_STEP_PX = 6
GLASSES_SHARE = 0.3
FRINGE_SHARE = 0.3
FOREHEAD_TOP, BETWEEN_BROWS = 10, 9  # landmarks


def relief(image: Pixels, landmarks: Floats) -> Floats:
    """A depth in pixels for every pixel, level outside the face."""
    height, width = image.shape
    rows, columns = np.mgrid[0:height:RELIEF_STEP_PX, 0:width:RELIEF_STEP_PX] + RELIEF_STEP_PX / 2
    surface = RBFInterpolator(landmarks[:, :2], landmarks[:, 2], smoothing=30)
    depth = surface(np.column_stack([columns.ravel(), rows.ravel()])).reshape(rows.shape)
    depth = np.clip(depth, landmarks[:, 2].min(), landmarks[:, 2].max()).astype(np.float32)
    return cv2.resize(depth, (width, height), interpolation=cv2.INTER_CUBIC)


def vary(image: Pixels, landmarks: Floats, depth: Floats, rng: np.random.Generator) -> Pixels:
    """Other light, perhaps a fringe or glasses, another pose and a worse camera."""
    picture = image * _light(depth, rng)
    if rng.random() < FRINGE_SHARE:
        picture = _with_fringe(picture, landmarks, rng)
    if rng.random() < GLASSES_SHARE:
        picture = _with_glasses(picture, landmarks, rng)
    return _through_camera(_turned(picture, depth, rng), rng)


def _light(depth: Floats, rng: np.random.Generator) -> Floats:
    """The shading of one or two lamps, with some sheen."""
    slope_y, slope_x = np.gradient(cv2.GaussianBlur(depth, (0, 0), 1.5))
    normals = np.dstack([slope_x, slope_y, np.ones_like(depth)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    shading = np.full_like(depth, rng.uniform(0.1, 0.9))
    for _ in range(rng.integers(1, 3)):
        lamp = _unit(rng.normal((0, -0.2, 0.7), (0.8, 0.7, 0.4)))
        sheen = np.maximum(normals @ _unit(lamp + np.array([0, 0, 1])), 0.5) ** 30
        shading += rng.uniform(0.2, 0.9) * (
            np.maximum(normals @ lamp, 0) + rng.random() * sheen / 2
        )
    return shading * np.float32(rng.uniform(0.5, 1.6) / np.quantile(shading, 0.9))


def _unit(vector: Doubles) -> Floats:
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def _with_fringe(picture: Floats, landmarks: Floats, rng: np.random.Generator) -> Floats:
    """Dark hair or a cap, down to a slanted, ragged line on the forehead."""
    top, brows = landmarks[FOREHEAD_TOP], landmarks[BETWEEN_BROWS]
    rows, columns = np.indices(picture.shape, np.float32)
    strands = cv2.GaussianBlur(rng.normal(0, rng.uniform(0, 14), columns[:1].shape), (0, 0), 1)
    edge = rng.uniform(top[1] - 10, brows[1]) + rng.normal(0, 0.4) * (columns - top[0]) + strands
    cover = np.clip((np.minimum(edge, brows[1] + 5) - rows) / 4, 0, 1).astype(np.float32)
    return picture * (1 - cover * np.float32(rng.uniform(0.4, 0.85)))


def _with_glasses(picture: Floats, landmarks: Floats, rng: np.random.Generator) -> Floats:
    eyes = landmarks[np.array([LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS]), :2].mean(1)
    apart = np.linalg.norm(eyes[0] - eyes[1])
    half = apart * rng.uniform((0.36, 0.2), (0.45, 0.38))
    turn = np.linspace(0, 2 * np.pi, 48)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    rim = np.sign(circle) * np.abs(circle) ** rng.uniform(0.4, 1) * half
    eyes = eyes + np.array([0, rng.uniform(0, 0.13) * apart])
    up = np.array([0, half[1] / 2])
    across = np.array([half[0], 0])
    lines = [eyes[0] + rim, eyes[1] + rim, [eyes[0] - across - up, eyes[1] + across - up]]
    lines += [[eye + side * across - up, eye + 1.7 * side * across - up]
              for eye, side in zip(eyes, (1, -1), strict=True)]  # fmt: skip
    frame = np.zeros(picture.shape, np.uint8)
    curves = [np.round(line).astype(np.int32) for line in lines]
    cv2.polylines(frame, curves, False, 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    cover = frame * np.float32(rng.uniform(0.4, 1) / 255)
    return picture * (1 - cover) + cover * np.float32(rng.choice([20, 40, 60, 220]))


def _turned(picture: Floats, depth: Floats, rng: np.random.Generator) -> Floats:
    """A shear by depth, which is a turn but for a foreshortening that the mesh undoes anyway."""
    across, down = np.tan(np.radians(rng.normal(0, (14, 16)).clip(-30, 30))).astype(np.float32)
    rows, columns = np.indices(picture.shape, np.float32)
    seen = np.zeros_like(depth)
    for _ in range(6):
        x, y = columns - across * seen, rows - down * seen
        seen = (seen + cv2.remap(depth, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)) / 2
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _through_camera(picture: Floats, rng: np.random.Generator) -> Pixels:
    picture = 255 * np.minimum(picture / 255, 1) ** np.float32(rng.uniform(0.6, 1.4))
    scale = rng.uniform(0.35, 1)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.2, 1))
    small = (small + rng.normal(0, rng.uniform(0, 4), small.shape)).clip(0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))])
    return cv2.resize(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), picture.shape[::-1])
