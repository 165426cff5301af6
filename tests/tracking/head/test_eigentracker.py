import numpy as np
import pytest
from cast import ADA, footage

import mien

EIGEN = mien.Method(tracker="eigen")


def test_it_follows_turns_under_changing_light_and_repeats_itself(blinking_shots):
    def poses(method):
        tracker, ramp = mien.Tracker(method=method), np.linspace(-1, 1, 320)[:, None]
        found = []
        for time_s, image, _ in blinking_shots[:60]:
            lit = image * (0.6 + 0.35 * np.sin(2 * time_s) * ramp)
            (face,) = tracker.update(lit.astype(np.uint8), time_s)
            found.append((face.pitch_deg, face.yaw_deg, face.x_px))
        return np.array(found)

    truth = [(s.faces[0].pitch_deg, s.faces[0].yaw_deg, s.faces[0].x_px) for s in blinking_shots]
    found = poses(EIGEN)
    errors = found - truth[:60]
    assert (np.abs(errors - errors.mean(0)).mean(0) < (2, 2, 1)).all()
    assert np.array_equal(found, poses(EIGEN))
    assert not np.allclose(found, poses(None), atol=0.1)


def test_it_keeps_its_face_after_taking_up_a_gallerys_template(known):
    tracker = mien.Tracker(gallery=known, method=EIGEN)
    faces = [tracker.update(frame, i / 30)[0] for i, frame in enumerate(footage(ADA, 30))]
    assert {(face.track, face.person) for face in faces[3:]} == {(0, "Ada")}
    moved = [face.x_px - faces[0].x_px for face in faces]
    assert moved == pytest.approx(4 * np.sin(np.arange(30) / 8), abs=1.5)


def test_an_unknown_tracker_is_refused():
    with pytest.raises(mien.InputError, match="none of appearance, eigen"):
        mien.Method(tracker="best")
