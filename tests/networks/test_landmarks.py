import numpy as np
import pytest

from mien.networks.detector import Detector
from mien.networks.landmarks import FaceLandmarker
from mien.synthesis import Pose, Studio


@pytest.mark.parametrize("reach", ["near", "far"])
@pytest.mark.parametrize("rows", [480, 360])
def test_each_face_is_found_once_and_its_eye_corners_are_placed(reach, rows):
    studio = Studio(640, rows)
    poses = Pose(x_mm=120, z_mm=560, roll_deg=20), Pose(x_mm=-150, z_mm=700)
    image = studio.render(*poses)
    detections = Detector(reach).detect(image)
    for detection, pose in zip(detections, poses, strict=True):
        points, presence = FaceLandmarker().settle(image, detection.square)
        truth = studio.truth(pose)
        assert presence > 0
        assert points[[33, 263], :2].mean(0) == pytest.approx([truth.x_px, truth.y_px], abs=2)


def test_noise_holds_no_face_and_the_networks_print_nothing(capfd):
    noise = np.random.default_rng(0).integers(0, 256, (120, 160), np.uint8)
    assert Detector("near").detect(noise) == []
    assert capfd.readouterr() == ("", "")
