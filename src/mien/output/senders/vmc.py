"""A frame of the Virtual Motion Capture protocol (https://protocol.vmc.info), as an OSC bundle."""

from collections.abc import Iterable

import cv2
import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

from mien.actions import ACTIONS
from mien.face import Face
from mien.output.senders.centre import HeadPose

PORT = 39539
# Each blend shape, the measure that drives it, and that measure's sign. An avatar that has both
# sets would move twice as far if it got both.
_DRIVERS = [(names, (a.name, sign)) for a in ACTIONS for sign, names in a.directions]
VRM_SHAPES = {"Blink_L": ("lid_left", 1), "Blink_R": ("lid_right", 1)} | {
    shape: driver for names, driver in _DRIVERS for shape in names.vrm
}
ARKIT_SHAPES = {"eyeBlinkLeft": ("lid_left", 1), "eyeBlinkRight": ("lid_right", 1)} | {
    shape: driver for names, driver in _DRIVERS for shape in names.arkit
}
# A bone's position counts from its parent. Receivers that apply it would sink the head at zero.
_HEAD_ABOVE_NECK_M = (0.0, 0.08, 0.0)
_LOADED, _CALIBRATED, _NORMAL_MODE = 1, 3, 0


def blend_values(face: Face | None, arkit: bool, expressions: Iterable[str]) -> dict[str, float]:
    """Values from 0 to 1, with 0 for what is not seen. Of `expressions`, the face's own is 1."""
    values = dict.fromkeys(expressions, 0.0)
    for shape, (measure, sign) in (ARKIT_SHAPES if arkit else VRM_SHAPES).items():
        values[shape] = float(min(1, max(0, sign * ((face and getattr(face, measure)) or 0))))
    if face and face.expression:
        values[face.expression] = 1.0
    return values


def encode(time_s: float, pose: HeadPose | None, blends: dict[str, float]) -> bytes:
    """Without a pose, the head stays where it was and tracking is reported as lost."""
    messages: list[tuple[str, list[str | float]]] = [
        ("OK", [_LOADED, _CALIBRATED, _NORMAL_MODE, int(pose is not None)]),
        ("T", [float(time_s)]),
    ]
    if pose:
        messages.append(("Bone/Pos", ["Head", *_HEAD_ABOVE_NECK_M, *_quaternion(pose)]))
    messages += [("Blend/Val", [name, value]) for name, value in blends.items()]
    messages.append(("Blend/Apply", []))
    bundle = OscBundleBuilder(IMMEDIATELY)
    for address, arguments in messages:
        bundle.add_content(build_msg(f"/VMC/Ext/{address}", arguments))
    return bundle.build().dgram


def _quaternion(pose: HeadPose) -> list[float]:
    """x, y, z, w. Unity's axes are ours with all three reversed, which leaves a rotation as is."""
    vector = cv2.Rodrigues(pose.rotation)[0].ravel()
    half_angle = float(np.linalg.norm(vector)) / 2
    return [*(vector * np.sinc(half_angle / np.pi) / 2).tolist(), float(np.cos(half_angle))]
