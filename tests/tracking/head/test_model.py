import math

import cv2
import numpy as np
import pytest
from following import ANGLES, columns, errors, follow

import mien
from mien.actions import ACTION_NAMES
from mien.mesh.camera import POSE, rotation_matrix
from mien.mesh.fitting import STATE
from mien.synthesis import Pose, Studio, blink, ease


def swaying(time_s):
    return Pose(
        pitch_deg=12 * math.sin(2.1 * time_s),
        yaw_deg=28 * math.sin(1.7 * time_s),
        roll_deg=15 * math.sin(1.3 * time_s),
        x_mm=50 * math.sin(2.5 * time_s),
        z_mm=500 + 60 * math.sin(time_s),
    )


def steady_error(found, shots):
    """The mean error about each axis in degrees, less one constant turn of the head's own axes.

    Subtracting a mean from each angle would not do: an offset in pitch shows as roll under yaw.
    """
    measured, true = (
        np.radians(columns(faces, *ANGLES)) for faces in (found, [shot.faces for shot in shots])
    )
    between = [
        rotation_matrix(a).T @ rotation_matrix(b) for a, b in zip(measured, true, strict=True)
    ]
    turns = np.degrees([cv2.Rodrigues(rotation)[0].ravel() for rotation in between])
    return np.abs(turns - turns.mean(0)).mean()


@pytest.mark.parametrize(("fps", "duration_s"), [(15, 4), (30, 4), (240, 1.5)])
def test_pose_and_position_follow_the_head(studio, fps, duration_s):
    shots = list(studio.film(swaying, duration_s, fps))
    found = follow(shots)
    assert steady_error(found, shots) < 0.7
    assert np.abs(errors(found, shots, *ANGLES)).max() < 10
    assert np.abs(errors(found, shots, "x_px", "y_px", "size_px")).mean() < 1.5
    assert np.abs(errors(found, shots, "x_mm", "y_mm")).mean() < 3
    assert np.abs(errors(found, shots, "z_mm")).mean() < 25


def test_moving_light_does_not_move_the_head(studio):
    def lit(shot):
        slope = np.linspace(-1, 1, 320)[:, None] * math.sin(3 * shot.time_s)
        light = (0.7 + 0.25 * math.cos(2 * shot.time_s)) * (1 + 0.9 * slope)
        return np.clip(shot.image * light, 0, 255).astype(np.uint8)

    shots = list(studio.film(swaying, 3))
    assert steady_error(follow(shots, edit=lit), shots) < 0.7


def test_a_minute_of_motion_leaves_no_drift(studio):
    there = [shot.image[..., 1].copy() for shot in studio.film(swaying, 2)]
    tracker = mien.Tracker()
    found = [tracker.update(image, i / 30) for i, image in enumerate((there + there[::-1]) * 15)]
    rounds = columns(found, *ANGLES, "lid_left", "z_mm").reshape(15, -1, 5)
    assert (np.abs(rounds[-1] - rounds[1]).mean(0) < [0.7, 0.7, 0.3, 0.04, 5]).all()


@pytest.mark.parametrize("action", ACTION_NAMES)
def test_each_action_is_told_from_the_others(studio, action):
    shots = list(studio.film(lambda t: Pose(**{action: 0.7 * ease(t, 0.2, 0.4)}), 0.8))
    tracker = mien.Tracker()
    found = [tracker.update(shots[0].image, 0)]
    state = tracker._manager.tracks[0].head.state
    before = state[POSE:STATE].copy()
    found += [tracker.update(shot.image, shot.time_s) for shot in shots[1:]]
    change = dict(zip(ACTION_NAMES, state[POSE:STATE] - before, strict=True))
    assert 0.2 < change.pop(action) < 0.85
    assert max(map(abs, change.values())) < 0.2
    assert np.ptp(columns(found, *ANGLES), axis=0).max() < 3


def test_a_blink_moves_the_head_only_if_the_model_sees_the_eyes(studio):
    shots = list(studio.film(lambda t: Pose().with_lids(blink(t, 0.3)), 0.8))
    without, with_eyes = (
        np.ptp(columns(follow(shots, method=mien.Method(eye_pixels=sees)), "pitch_deg"))
        for sees in (False, True)
    )
    assert without < 0.2
    assert with_eyes > 3 * without


def test_optics_set_the_depth_and_the_scale():
    optics = mien.Optics(fov_deg=30, pixel_aspect=1.5)
    studio = Studio(240, 270, optics)
    shots = list(studio.film(lambda t: Pose(roll_deg=10 + 20 * t, z_mm=900), 0.5))
    found = follow(shots, optics=optics)
    assert np.abs(errors(found, shots, "roll_deg")).max() < 1.5
    assert np.abs(errors(found, shots, "z_mm")).max() < 45
    child, adult = (
        columns(follow(shots[:1], optics=mien.Optics(30, 1.5, mm)), "z_mm", "aperture_left_mm")
        for mm in (50, 65)
    )
    assert child / adult == pytest.approx(50 / 65)


@pytest.mark.parametrize("width", [32, 84])
def test_views_show_each_model_at_the_chosen_resolution(blinking_shots, width):
    tracker = mien.Tracker(method=mien.Method(texture_px=width))
    for shot in blinking_shots[:10]:
        tracker.update(shot.image, shot.time_s)
    (view,) = tracker.views()
    assert view.head.current.shape[1] == width
    for model in (view.head, view.left_eye.model, view.right_eye.model):
        assert np.corrcoef(model.current.ravel(), model.estimated.ravel())[0, 1] > 0.9
        assert 0 < model.error < 2
    assert view.left_eye.upper_lid_px[:, 0].min() > view.right_eye.upper_lid_px[:, 0].max()
    assert (view.left_eye.upper_lid_px[1:-1, 1] < view.left_eye.lower_lid_px[1:-1, 1]).all()


def test_a_trial_changes_the_model_only_when_it_is_accepted(studio):
    tracker = mien.Tracker()
    tracker.update(studio.render(Pose()), 0)
    tracker.update(studio.render(Pose(yaw_deg=4)), 1 / 30)
    head, turned = tracker._manager.tracks[0].head, studio.render(Pose(yaw_deg=8))
    learnt = (head.state, head._motion.depth_information, head._motion.last_view)
    before = [array.copy() for array in learnt]
    head.try_at(turned, head.state)
    head.look_ahead(turned, 1 / 30)
    trial = head.find(1 / 30)
    assert all(map(np.array_equal, learnt, before, strict=True))
    head.learn(trial, 1 / 30)
    assert not any(map(np.array_equal, learnt, before, strict=True))
