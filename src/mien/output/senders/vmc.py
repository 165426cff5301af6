"""A frame of the Virtual Motion Capture protocol (https://protocol.vmc.info), as an OSC bundle."""

import math
import struct
from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

from mien.arrays import Doubles
from mien.face import Face
from mien.mesh.camera import rotation_matrix
from mien.output.senders.centre import HeadPose
from mien.output.tables.faces import amounts_of
from mien.shapes import SHAPE_NAMES

PORT = 39539
ARKIT_NAMES = tuple(name[0].upper() + name[1:] for name in SHAPE_NAMES)
"""As receivers spell them, and they mind the case."""
PARTED_MM = 4.0  # of lip gap: a smile that shows no teeth is no vowel
# A bone's position counts from its parent. Receivers that apply it would sink the head at zero.
_HEAD_ABOVE_NECK_M = (0.0, 0.08, 0.0)
_EYES_FROM_HEAD_M = {"LeftEye": (-0.02, 0.06, 0.02), "RightEye": (0.02, 0.06, 0.02)}
_BUNDLE_START = OscBundleBuilder(IMMEDIATELY).build().dgram
_FLOAT = struct.Struct(">f")
_LOADED, _CALIBRATED, _NORMAL_MODE = 1, 3, 0


def blend_values(face: Face | None, arkit: bool, expressions: Iterable[str]) -> dict[str, float]:
    """Values from 0 to 1, with 0 for what is not seen. Of `expressions`, the face's own is 1.

    It is ARKit's set or VRM's, since an avatar that has both would move twice as far.
    """
    amounts = (0.0 if math.isnan(amount) else amount for amount in amounts_of(face))
    shapes = dict(zip(ARKIT_NAMES, amounts, strict=True))
    values = dict.fromkeys(expressions, 0.0) | (shapes if arkit else _vrm_values(face, shapes))
    if face and face.expression:
        values[face.expression] = 1.0
    return values


def _vrm_values(face: Face | None, shapes: dict[str, float]) -> dict[str, float]:
    def amount(column: str, full: float = 1) -> float:
        return float(min(1, max(0, (getattr(face, column, None) or 0) / full)))

    # The vowels share the mouth by how open, round and wide it is, so together they stay within 1.
    opened, rounded = amount("jaw_open"), max(shapes["MouthFunnel"], shapes["MouthPucker"])
    wide = max(amount("lip_stretch"), amount("smile") * amount("lip_gap_mm", PARTED_MM))
    return {
        "Blink_L": amount("lid_left"),
        "Blink_R": amount("lid_right"),
        "A": opened * (1 - rounded) * (1 - wide),
        "I": (1 - opened) * (1 - rounded) * wide,
        "U": (1 - opened) * rounded,
        "E": opened * (1 - rounded) * wide,
        "O": opened * rounded,
        "Joy": amount("smile"),
        "LookUp": shapes["EyeLookUpLeft"],
        "LookDown": shapes["EyeLookDownLeft"],
        "LookLeft": shapes["EyeLookOutLeft"],
        "LookRight": shapes["EyeLookInLeft"],
    }


def encode(
    time_s: float, face: Face | None, pose: HeadPose | None, blends: dict[str, float]
) -> bytes:
    """A bone that is not seen stays where it was. Without a pose, tracking is reported as lost."""
    messages: list[tuple[str, list[str | float]]] = [
        ("OK", [_LOADED, _CALIBRATED, _NORMAL_MODE, int(pose is not None)]),
        ("T", [float(time_s)]),
    ]
    if pose:
        messages.append(("Bone/Pos", ["Head", *_HEAD_ABOVE_NECK_M, *_quaternion(pose.rotation)]))
    if face and face.eye_pitch_deg is not None and face.eye_yaw_deg is not None:
        turn = rotation_matrix(np.radians([face.eye_pitch_deg, face.eye_yaw_deg, 0]))
        quaternion = _quaternion(turn.astype(float))
        messages += [("Bone/Pos", [eye, *at, *quaternion]) for eye, at in _EYES_FROM_HEAD_M.items()]
    parts = [_message(*message) for message in messages]
    parts += [_blend_start(name) + _FLOAT.pack(value) for name, value in blends.items()]
    parts.append(_message("Blend/Apply", []))
    return _BUNDLE_START + b"".join(len(part).to_bytes(4) + part for part in parts)


def _message(address: str, arguments: list[str | float]) -> bytes:
    return build_msg(f"/VMC/Ext/{address}", arguments).dgram


@cache
def _blend_start(name: str) -> bytes:
    """All but the value. Building and bundling 52 messages anew takes longer than the tracking."""
    return _message("Blend/Val", [name, 0.0])[: -_FLOAT.size]


def _quaternion(rotation: Doubles) -> list[float]:
    """x, y, z, w. Unity's axes are ours with all three reversed, which leaves a rotation as is."""
    vector = cv2.Rodrigues(rotation)[0].ravel()
    half_angle = float(np.linalg.norm(vector)) / 2
    return [*(vector * np.sinc(half_angle / np.pi) / 2).tolist(), float(np.cos(half_angle))]
