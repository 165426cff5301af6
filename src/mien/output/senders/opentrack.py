"""The datagram of opentrack's "UDP over network" input."""

import math
import struct

from mien.output.senders.centre import HeadPose

PORT = 4242


def angles_deg(pose: HeadPose) -> tuple[float, float, float]:
    """Yaw to the subject's right, then pitch upward, then roll to their left shoulder."""
    r = pose.rotation
    yaw = math.atan2(r[0, 2], r[2, 2])
    pitch = math.atan2(r[1, 2], math.hypot(r[0, 2], r[2, 2]))
    roll = math.atan2(r[1, 0], r[1, 1])
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)


def encode(pose: HeadPose) -> bytes:
    """Centimetres to the subject's left, up and back, then the angles.

    Signs and order of rotation are those of opentrack's own webcam tracker: see
    `NeuralNetTracker::data` in its `tracker-neuralnet/ftnoir_tracker_neuralnet.cpp`.
    """
    left_cm, down_cm, back_cm = pose.position_mm / 10
    return struct.pack("<6d", left_cm, -down_cm, back_cm, *angles_deg(pose))
