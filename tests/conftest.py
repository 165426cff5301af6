"""Synthetic faces with known answers, for all tests."""

import math

import pytest

from mien.synthesis import Pose, Studio, blink


@pytest.fixture(scope="session")
def studio():
    """320x240. At the default distance, the outer eye corners are about 58 pixels apart."""
    return Studio(320, 240)


@pytest.fixture(scope="session")
def blinking_shots(studio):
    """3 s at 30 fps of a swaying head, with blinks of 0.35 s that start at 1 s and 2 s."""

    def script(time_s):
        pose = Pose(yaw_deg=12 * math.sin(2 * time_s), pitch_deg=5 * math.sin(3 * time_s))
        return pose.with_lids(blink(time_s, 1.0) + blink(time_s, 2.0))

    shots = tuple(studio.film(script, duration_s=3))
    for shot in shots:
        shot.image.flags.writeable = False
    return shots
