import numpy as np
import pytest

from mien.actions import ACTION_NAMES
from mien.mesh.camera import Camera
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import shipped_wireframe
from mien.networks.detector import Detector
from mien.networks.landmarks import FaceLandmarker
from mien.settings import Optics
from mien.synthesis import Pose, Studio, blink


@pytest.fixture(scope="module")
def landmarks_of():
    """The networks are an independent judge of what was drawn."""
    detector, landmarker = Detector("near"), FaceLandmarker()
    return lambda image: landmarker.settle(image, detector.detect(image)[0].square).points


@pytest.mark.parametrize(
    "pose", [Pose(yaw_deg=20), Pose(pitch_deg=15), Pose(roll_deg=20), Pose(x_mm=60, y_mm=-30)]
)
def test_the_networks_see_the_stated_pose(studio, landmarks_of, pose):
    landmarks, truth = landmarks_of(studio.render(pose)), studio.truth(pose)
    fit = fit_landmarks(shipped_wireframe(), Camera.for_picture(320, 240), landmarks)
    corners = landmarks[[33, 263]]
    assert np.degrees(fit.state[:3]) == pytest.approx(pose[:3], abs=7)
    assert corners.mean(0)[:2] == pytest.approx((truth.x_px, truth.y_px), abs=2)
    assert np.linalg.norm(corners[0] - corners[1]) == pytest.approx(truth.size_px, rel=0.08)


def test_a_wink_shuts_the_subjects_own_eye(studio):
    changed = (studio.render(Pose(lid_left=1)) != studio.render(Pose())).any((0, 2))
    assert np.flatnonzero(changed).min() > studio.truth(Pose()).x_px


def test_the_lid_slides_over_a_still_eye():
    studio = Studio()
    pupil = np.s_[:, 358:363]
    opened = studio.render(Pose())[pupil].astype(int)
    lowest_change_px = [
        np.nonzero(np.abs(studio.render(Pose(lid_left=closure))[pupil] - opened).max(2) > 2)[
            0
        ].max()
        for closure in (0.2, 0.4, 0.6, 0.8)
    ]
    aperture_px = studio.truth(Pose()).aperture_left_mm * 640 / Pose().z_mm
    assert np.diff(lowest_change_px) == pytest.approx([aperture_px / 5] * 3, abs=1.5)
    assert studio.truth(Pose(lid_left=1)).aperture_left_mm == 0


@pytest.mark.parametrize("action", ACTION_NAMES)
def test_an_action_moves_its_own_half_of_the_face(studio, action):
    change = np.abs(studio.render(Pose(**{action: 1})).astype(int) - studio.render(Pose())).sum(2)
    above_eyes = change[:120].sum() / change.sum()
    assert above_eyes > 0.9 if action.startswith("brow") else above_eyes < 0.1


def test_a_nearer_face_hides_a_farther_one_and_outsiders_draw_nothing(studio):
    near, far, outside = Pose(), Pose(z_mm=900, yaw_deg=30), Pose(x_mm=2000)
    face = np.s_[100:160, 135:185]
    assert (studio.render(near, far)[face] == studio.render(near)[face]).all()
    assert (studio.render(outside) == studio.render()).all()


def test_a_film_has_any_size_rate_and_cast():
    studio = Studio(177, 145, Optics(pixel_aspect=1.2))
    shots = list(studio.film(lambda t: [Pose(x_mm=-90), Pose(x_mm=90)] if t else [], 0.05, 240))
    assert [shot.time_s for shot in shots] == [index / 240 for index in range(12)]
    assert shots[1].image.shape == (145, 177, 3)
    assert shots[0].faces == ()
    assert [face.track for face in shots[1].faces] == [0, 1]


def test_a_blink_follows_its_phases():
    closures = [blink(time_s, 1.0, peak=0.6) for time_s in (1.0, 1.05, 1.12, 1.25, 1.35)]
    assert closures == pytest.approx([0, 0.3, 0.6, 0.3, 0], abs=1e-9)
