"""Catches up with a head that has moved further within a frame than registration reaches."""

import cv2
import numpy as np

from mien.arrays import Doubles, Pixels
from mien.mesh.camera import POSE, sideways_mm
from mien.mesh.fitting import STATE
from mien.recognition.features.texture import grey_of
from mien.tracking.crop import Crop
from mien.tracking.head.kernels import Trial
from mien.tracking.head.model import HeadModel

MIDDLE_MM = 30.0
"""The middle of a face lies this far below the eyes."""
_PIXEL_MM = 5.0  # registration finds its way from this far off
_FACE_PX = 24  # twice as much is searched: a quick head moves 50 mm between frames


def catch_up(head: HeadModel, trial: Trial, before: Crop, image: Pixels) -> Trial:
    """Register a poor `trial` again from where the image looks most like the crop `before`.

    If that matches no better, it goes on from where it was.
    """
    face = _around(head.state, before, _FACE_PX)
    searched = _around(head.state, Crop(image, head.camera), 2 * _FACE_PX)
    *_, best = cv2.minMaxLoc(cv2.matchTemplate(searched, face, cv2.TM_CCOEFF_NORMED))
    moved = head.state.copy()
    moved[3:5] += [_PIXEL_MM * (px - _FACE_PX / 2) for px in best]
    if sideways_mm(moved, trial.state) < _PIXEL_MM:
        return trial
    match = head.match
    for start in (moved, trial.state.copy()):
        start[POSE:STATE] += head.rest_actions  # as a fit has them
        trial = head.try_at(image, start)
        if head.match > match:
            break
    return trial


def _around(state: Doubles, crop: Crop, size: int) -> Pixels:
    (x, y, z), (image, camera) = state[3:POSE].tolist(), crop
    across, down, half = camera.focal_x / z, camera.focal_y / z, _PIXEL_MM * (size - 1) / 2
    affine = [
        [across * _PIXEL_MM, 0, camera.centre_x + across * (x - half)],
        [0, down * _PIXEL_MM, camera.centre_y + down * (y + MIDDLE_MM - half)],
    ]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, np.array(affine), (size, size), None, flags, cv2.BORDER_REPLICATE)
    return grey_of(np.asarray(patch))
