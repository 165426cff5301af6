"""Cuts NASA's portrait of Eileen Collins into the layers of `src/mien/synthesis/astronaut/`.

    uv run --with scikit-image scripts/build_portrait.py

The networks' landmarks and eye contours are stored beside them, so synthesis runs no network.
"""

from pathlib import Path

import cv2
import numpy as np
from skimage.data import astronaut

from mien.arrays import Floats, Pixels
from mien.networks.detector import Detector
from mien.networks.landmarks import FaceLandmarker

FOLDER = Path(__file__).parents[1] / "src/mien/synthesis/astronaut"
ZOOM = 2  # the lids need finer steps than the photograph's pixels
KEPT = np.s_[: 330 * ZOOM, : 380 * ZOOM]
HEAD_KEPT = np.s_[: 184 * ZOOM, : 308 * ZOOM]
UPPER_LIP = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308]
LOWER_LIP = [324, 318, 402, 317, 14, 87, 178, 88, 95]
THROAT, TONGUE, GUM = (48, 16, 16), (150, 66, 70), (176, 98, 98)


def path(text: str) -> Floats:
    """Points "x,y x,y ..." in the photograph's pixels, in the layers' pixels."""
    return np.array([point.split(",") for point in text.split()], np.float32) * ZOOM


HEAD = path(
    "226,15 243,17 262,22 280,33 293,50 300,70 302,90 297,108 287,121 280,128 276,134 269,137 "
    "267,146 262,157 254,167 243,174 230,178 217,178 205,174 195,167 187,156 183,143 181,132 "
    "175,129 170,119 162,112 155,99 153,82 154,63 163,49 177,40 189,35 194,26 208,19"
)
BODY = path(
    "186,110 262,110 258,160 255,174 272,184 289,203 301,223 305,236 326,249 343,269 353,295 "
    "360,330 34,330 43,290 56,259 78,235 100,219 113,205 115,189 124,178 132,164 149,153 "
    "168,148 185,149"
)


def inside(outline: Floats, shape: tuple[int, ...], softness_px: float = 1.0) -> Floats:
    """(rows, columns, 1): 1 within the outline."""
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.rint(outline * 16).astype(np.int32)], 255, cv2.LINE_AA, shift=4)
    return cv2.GaussianBlur(mask / np.float32(255), (0, 0), softness_px)[..., None]


def head_layer(photo: Pixels, lips: Floats) -> tuple[Floats, Floats]:
    """The head, with a hole between the lips."""
    outline = inside(HEAD, photo.shape, 2.5)
    # The backdrop is paler and greyer than hair and skin, which trims the rough outline.
    saturation = cv2.cvtColor(photo, cv2.COLOR_RGB2HSV)[..., 1:2].astype(np.float32)
    coloured = cv2.GaussianBlur(np.clip((saturation - 25) / 30, 0, 1), (0, 0), 0.8)[..., None]
    alpha = np.clip(2 * outline - 0.6, 0, 1) * np.maximum(coloured, outline > 0.99)
    return photo, alpha * (1 - inside(lips, photo.shape, 0.5))


def body_layer(photo: Pixels) -> tuple[Floats, Floats]:
    """The shoulders, with the neck continued upward behind the chin, fading out below."""
    hidden = inside(HEAD, photo.shape, 3.0)[..., 0] > 0.1
    neck = photo[181 * ZOOM : 184 * ZOOM, 200 * ZOOM : 246 * ZOOM].mean(0, keepdims=True)
    left, right = 185 * ZOOM, 260 * ZOOM
    behind = photo.astype(np.float32)
    behind[:, left:right] = cv2.resize(neck, (right - left, 1))
    share = cv2.GaussianBlur(hidden.astype(np.float32), (0, 0), 1.5)[..., None]
    fade = np.clip(np.linspace(8, 0, len(photo)), 0, 1)[:, None, None]
    return photo + share * (behind - photo), inside(BODY, photo.shape) * fade


def mouth_layer(photo: Pixels, lips: Floats) -> tuple[Floats, Floats]:
    """The photograph's teeth, between a painted gum and tongue."""
    x, y = lips.mean(0)
    rows, columns = np.indices(photo.shape[:2])[..., None]
    tongue = np.exp(-(((columns - x) / 26) ** 4) - ((rows - y - 36) / 17) ** 2)
    mouth = np.array(THROAT) + tongue * np.subtract(TONGUE, THROAT)
    gum = np.concatenate([lips[: len(UPPER_LIP)] + np.array([0, 2]), [(x, y - 60)]])
    mouth += inside(gum, photo.shape) * (GUM - mouth)
    mouth += inside(lips, photo.shape) * (photo - mouth)
    return mouth, np.ones_like(tongue)


def main() -> None:
    photo = cv2.resize(astronaut(), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_LANCZOS4)
    photo = np.ascontiguousarray(photo[KEPT])
    landmarks = FaceLandmarker().settle(photo, Detector("near").detect(photo)[0].square).points
    np.savez_compressed(FOLDER / "points.npz", landmarks=landmarks)

    lips = landmarks[UPPER_LIP + LOWER_LIP, :2]
    layers = {
        "head": head_layer(photo[HEAD_KEPT], lips),
        "body": body_layer(photo),
        "mouth": mouth_layer(photo[HEAD_KEPT], lips),
    }
    for name, (colour, alpha) in layers.items():
        picture = np.rint(np.dstack([colour[..., ::-1], 255 * alpha])).astype(np.uint8)
        cv2.imwrite(str(FOLDER / f"{name}.webp"), picture, [cv2.IMWRITE_WEBP_QUALITY, 95])


if __name__ == "__main__":
    main()
