import sys

import cv2
import numpy as np
import pytest

from mien.errors import InputError
from mien.media import camera
from mien.media.clip import Clip, Reading


class Webcam:
    """Gives the mode that it is asked for, once `refusals` attempts have failed."""

    def __init__(self, refusals=0):
        self.refusals, self.mode = refusals, {}
        self.set, self.get = self.mode.__setitem__, self.mode.get

    def isOpened(self):
        self.refusals -= 1
        return self.refusals < 0

    def read(self):
        sides = map(self.get, (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH))
        return True, np.zeros((*sides, 3), np.uint8)

    def release(self):
        pass


@pytest.mark.parametrize(
    ("reading", "mode"),
    [(Reading(), ((1280, 720), 60)), (Reading(fps=0.01, size=(320, 240)), ((320, 240), 0.01))],
)
def test_a_camera_is_asked_for_its_mode_and_keeps_its_own_time(monkeypatch, reading, mode):
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: Webcam())
    with Clip(0, reading) as clip:
        _, second = next(iter(clip)), next(iter(clip))
    assert (clip.size, clip.fps) == mode
    assert second.time_s != round(1 / clip.fps, 6)


def test_only_macos_waits_for_permission(monkeypatch):
    webcam = Webcam(refusals=3)
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: webcam)
    monkeypatch.setattr(camera, "PERMISSION_RETRY_S", 0)
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(InputError, match="no such camera"):
        Clip(0)
    monkeypatch.setattr(sys, "platform", "darwin")
    with Clip(0) as clip:
        assert next(iter(clip)).grey.shape == (720, 1280)
