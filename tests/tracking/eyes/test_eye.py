import math

import cv2
import numpy as np
import pytest
from following import LIDS, columns, errors, events, follow

import mien
from mien.synthesis import Pose, Studio, blink, ease


@pytest.fixture(scope="module")
def close_up():
    return Studio(480, 360)


@pytest.mark.parametrize("fps", [15, 30, 240])
def test_blinks_winks_and_partial_blinks(close_up, fps):
    def script(t):
        both = blink(t, 0.4) + blink(t, 1.0, peak=0.55)
        wink = blink(t, 1.6, closed_s=0.15)
        return Pose(yaw_deg=10 * math.sin(2 * t), lid_left=both + wink, lid_right=both)

    shots = list(close_up.film(script, 2.4, fps))
    found = follow(shots)
    assert [event.kind for event in events(found, shots)] == ["blink", "partial", "wink_left"]
    assert np.abs(errors(found, shots, *LIDS)).mean() < 0.04
    assert (columns(found, *LIDS).max(0) > 0.95).all()
    assert np.abs(errors(found, shots, "aperture_left_mm", "aperture_right_mm")).mean() < 1.5


def test_a_clip_that_starts_with_shut_eyes(close_up):
    shots = list(close_up.film(lambda t: Pose().with_lids(1 - ease(t, 1, 0.2) + blink(t, 2)), 2.6))
    lids = columns(follow(shots), *LIDS)
    assert lids[:30].min() > 0.8
    assert lids[42:60].max() < 0.15
    assert lids[64].min() > 0.9


def test_a_slow_droop_is_not_learnt_as_open(close_up):
    shots = list(close_up.film(lambda t: Pose().with_lids(0.6 * ease(t, 5, 20)), 25, fps=10))
    assert columns(follow(shots), *LIDS)[-1] == pytest.approx(0.6, abs=0.17)


def test_an_eye_that_never_shuts_never_reads_shut(close_up):
    def script(t):
        closure = blink(t % 0.8, 0.3)
        return Pose(lid_left=0.6 * closure, lid_right=closure)

    left, right = columns(follow(close_up.film(script, 4)), *LIDS).max(0)
    assert left < 0.75
    assert right > 0.95


def test_narrow_eyes_are_open_for_their_owner(close_up):
    shots = list(close_up.film(lambda t: Pose().with_lids(0.35 + 0.65 * blink(t, 1)), 2))
    found = follow(shots)
    assert columns(found, *LIDS)[45:].max() < 0.15
    assert [event.kind for event in events(found, shots)] == ["blink"]


@pytest.mark.parametrize("shade", [(215, 165, 140), (30, 30, 30)])
def test_a_covered_eye_is_empty_and_makes_no_event(close_up, shade):
    def covered(shot):
        face, t = shot.faces[0], shot.time_s
        away_px = 160 * (1 - ease(t, 0.3, 0.4) + ease(t, 1.2, 0.4))
        centre = (round(face.x_px + 0.4 * face.size_px), round(face.y_px - away_px))
        return cv2.ellipse(shot.image.copy(), centre, (30, 42), 10, 0, 360, shade, -1)

    shots = list(close_up.film(lambda t: Pose(), 2))
    found = follow(shots, edit=covered)
    left, right = columns(found, *LIDS).T
    assert np.isnan(left[21:36]).all()
    assert right.max() < 0.15
    assert left[-5:].max() < 0.15
    assert events(found, shots) == []


def test_eyes_are_empty_until_the_sunglasses_come_off(close_up):
    def shaded(shot):
        face, lenses = shot.faces[0], np.zeros((360, 480, 1), np.uint8)
        for side in (-0.36, 0.36):
            centre = (round(face.x_px + side * face.size_px), round(face.y_px))
            cv2.ellipse(lenses, centre, (26, 18), 0, 0, 360, 1, -1)
        return np.where(lenses & (shot.time_s < 1), shot.image // 8, shot.image)

    found = follow(close_up.film(lambda t: Pose(x_mm=20 * t), 2.5), edit=shaded)
    lids = columns(found, *LIDS)
    assert all(found)
    assert np.isnan(lids[:30]).all()
    assert lids[-10:].max() < 0.15


def test_the_lid_models_need_the_head_to_place_them(close_up):
    def script(t):
        return Pose(yaw_deg=20 * math.sin(3 * t), x_mm=60 * math.sin(4 * t)).with_lids(blink(t, 1))

    shots = list(close_up.film(script, 1.6))
    placed, alone = (
        np.nan_to_num(np.abs(errors(follow(shots, method=method), shots, *LIDS)), nan=0.5).mean()
        for method in (mien.Method(), mien.Method(head_places_eyes=False))
    )
    assert placed < 0.04
    assert alone > 3 * placed


def test_a_glance_aside_is_measured_and_moves_no_lid(close_up):
    def script(t):
        return Pose(yaw_deg=12 * math.sin(2 * t), eye_yaw_deg=22 * np.sign(math.sin(9 * t)))

    shots = list(close_up.film(script, 2))
    found = follow(shots)
    eye, gaze, head = columns(found, "eye_yaw_deg", "gaze_yaw_deg", "yaw_deg").T
    assert np.abs(errors(found, shots, "eye_yaw_deg")).mean() < 7
    assert gaze == pytest.approx(eye + head, abs=1.5)
    assert columns(found, *LIDS).max() < 0.25
    assert events(found, shots) == []


def test_a_photo_has_irises_and_gaze_but_none_for_a_shut_eye(close_up):
    (ahead,), (aside,), (shut,) = (
        mien.Tracker().update(close_up.render(pose), 0)
        for pose in (Pose(), Pose(eye_yaw_deg=20, lid_right=1), Pose().with_lids(1))
    )
    apart_px = ahead.iris_left_x_px - ahead.iris_right_x_px
    assert apart_px == pytest.approx(63 * 480 / 500, rel=0.06)
    assert ahead.iris_left_x_px - aside.iris_left_x_px == pytest.approx(3.6, abs=1.2)
    assert (aside.iris_right_x_px, shut.iris_left_y_px, shut.gaze_yaw_deg) == (None, None, None)
    assert aside.eye_yaw_deg > 10


def test_apertures_do_not_depend_on_the_first_frame(close_up):
    shots = list(close_up.film(lambda t: Pose(yaw_deg=15 * t).with_lids(0.5 * (t < 0.3)), 1.5))
    whole, later = (
        columns(follow(part), "aperture_left_mm", "aperture_right_mm")[-10:].mean(0)
        for part in (shots, shots[15:])
    )
    assert whole == pytest.approx(later, rel=0.07)


def test_an_eye_covered_from_the_first_frame_is_empty_until_it_shows(close_up):
    def covered(shot):
        centre = (round(shot.faces[0].x_px + 0.4 * shot.faces[0].size_px), 185)
        hand = cv2.ellipse(shot.image.copy(), centre, (30, 45), 10, 0, 360, (215, 165, 140), -1)
        return hand if shot.time_s < 0.5 else shot.image

    left, right = columns(follow(close_up.film(lambda t: Pose(), 1), edit=covered), *LIDS).T
    assert np.isnan(left[:15]).all()
    assert max(left[20:].max(), right[:15].max()) < 0.15


def test_the_lid_model_follows_a_closure_more_closely_than_the_reader_alone(close_up):
    shots = list(close_up.film(lambda t: Pose().with_lids(blink(t, 0.3, 1, 0.15)), 0.8, 120))
    moving = columns([shot.faces for shot in shots], *LIDS) > 0.1
    joined, reader = (
        np.abs(errors(follow(shots, method=mien.Method(lids=lids)), shots, *LIDS))[moving].mean()
        for lids in ("joined", "reader")
    )
    assert joined < reader
