import pickle

import cv2
import numpy as np
import pytest
from following import columns, follow

import mien
from mien.kernels import fixed_types, kernel
from mien.shapes import SHAPE_NAMES, BlendShapes
from mien.synthesis import Pose, Studio, ease
from mien.tracking import baseline


@pytest.fixture(scope="module")
def close_up():
    return Studio(480, 360)


def both_passes(shots, rest=None):
    tracker = mien.Tracker()
    frames = [mien.Frame(0, s.time_s, tuple(tracker.update(s.image, s.time_s))) for s in shots]
    if rest:
        tracker.take_rest(frames[rest])
    return [tracker.revise(frame).faces for frame in frames]


def test_a_photo_has_shapes_points_and_a_box(close_up):
    pose = Pose(smile=0.4, lid_left=1, yaw_deg=15)
    (face,), truth = mien.Tracker().update(close_up.render(pose), 0), close_up.truth(pose)
    assert tuple(face.shapes) == SHAPE_NAMES and len(set(SHAPE_NAMES)) == 52
    assert min(face.smile, face.shapes["mouthSmileLeft"], face.shapes["mouthSmileRight"]) > 0.4
    assert face.shapes["eyeBlinkLeft"] > 0.8 > 0.2 > face.shapes["eyeBlinkRight"]
    assert face.shapes["tongueOut"] is face.shapes["mouthPressLeft"] is None
    assert sum(amount is not None for amount in face.shapes.values()) == 36
    points = np.asarray(face.landmarks)
    assert points[[36, 45]].mean(0) == pytest.approx((truth.x_px, truth.y_px), abs=3)
    for run in (range(17), range(17, 27), (36, 37, 38, 39, 42, 43, 44, 45), range(48, 55)):
        assert (np.diff(points[list(run), 0])[2:-2] > 0).all()
    assert (np.diff(points[[19, 37, 41, 30, 51, 57, 8], 1]) > 0).all()
    left, top, right, bottom = face.box
    assert ((points[17:] > (left, top)) & (points[17:] < (right, bottom))).all()


def test_a_face_is_still_a_value(close_up):
    one, other = (mien.Tracker().update(close_up.render(Pose()), 0)[0] for _ in range(2))
    assert one == other == pickle.loads(pickle.dumps(one))
    assert hash(one) == hash(other)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(one.landmarks)[0] = 0


@pytest.mark.parametrize(("moving", "still"), [("left", "right"), ("right", "left")])
@pytest.mark.parametrize(
    ("action", "name", "true_mm"), [("smile", "smile", 9.6), ("brow_raise", "brow", 7)]
)
def test_each_side_is_measured_apart(close_up, moving, still, action, name, true_mm):
    def script(t):
        return Pose(**{action: 0.8 * ease(t, 0.4, 0.2), f"{still}_strength": 0})

    found = both_passes(close_up.film(script, 0.8), rest=slice(10))
    own_mm, other_mm = columns(found, f"{name}_{moving}_mm", f"{name}_{still}_mm")[-1]
    assert own_mm == pytest.approx(true_mm, rel=0.6)
    assert abs(other_mm) < 0.3 * own_mm


def test_the_lips_gap_follows_the_jaw(close_up):
    shots = close_up.film(lambda t: Pose(jaw_open=0.6 * ease(t, 0.2, 0.3)), 0.6)
    found = both_passes(shots, rest=slice(5))
    (shut_mm, shut), (open_mm, wide) = columns(found, "lip_gap_mm", "jaw_open")[[0, -1]]
    assert open_mm - shut_mm == pytest.approx(0.6 * 30, rel=0.3)
    assert shut < 0.05 < 0.2 < wide


def test_a_clip_that_starts_in_an_expression_reads_as_one_that_does_not(close_up):
    shots = list(close_up.film(lambda t: Pose(brow_raise=1 - ease(t, 0.4, 0.2)), 2, 15))
    whole, later = (columns(both_passes(part), "brow_raise")[:, 0] for part in (shots, shots[12:]))
    assert whole[:5].min() > 0.4
    assert whole[-10:] == pytest.approx(later[-10:], abs=0.08)
    assert whole[-10:].max() < 0.1


def test_a_named_stretch_is_the_rest(close_up):
    shots = list(close_up.film(lambda t: Pose(smile=0.4, jaw_open=0.3).with_lids(0.3), 0.5))
    face, named = (both_passes(shots, rest)[-1][0] for rest in (None, slice(5)))
    assert face.smile > 0.3
    assert max(abs(named.smile), named.jaw_open, named.lid_left) < 0.06


def test_a_named_rest_holds_when_the_person_comes_back(close_up):
    shots = list(close_up.film(lambda t: [] if 1 < t < 5 else Pose(smile=0.4), 6.5, 10))
    (first,), *_, (last,) = both_passes(shots, slice(5))
    assert first.track != last.track
    assert abs(last.smile) < 0.06


def test_frames_of_another_tracker_are_refused(close_up):
    faces = mien.Tracker().update(close_up.render(Pose()), 0)
    for wrong, cause in ((faces, "Frame is needed"), (mien.Frame(0, 0, tuple(faces)), "track 0")):
        with pytest.raises(mien.InputError, match=cause):
            mien.Tracker().revise(wrong)


@pytest.mark.parametrize("shape", [(2, 3), (2, 99), (46,), (0, 0)])
def test_features_of_another_size_are_refused(close_up, shape):
    tracker = mien.Tracker()
    (face,) = tracker.update(close_up.render(Pose()), 0)
    foreign = BlendShapes(np.zeros(52, np.float32), np.zeros(shape, np.float32))
    with pytest.raises(mien.InputError, match="not measured by this tracker"):
        tracker.revise(mien.Frame(0, 0, (face._replace(shapes=foreign),)))


def test_a_whole_number_in_the_first_revision_does_not_round_later_ones(close_up, monkeypatch):
    monkeypatch.setattr(baseline, "_count_from", fixed_types(kernel(baseline.count_from.py_func)))
    tracker = mien.Tracker()
    (face,) = tracker.update(close_up.render(Pose()), 0)
    frames = [mien.Frame(0, 0, (face._replace(aperture_left_mm=mm),)) for mm in (4, 4.9, None)]
    lower, higher, unseen = (tracker.revise(frame).faces[0].lid_left for frame in frames)
    assert lower > higher and unseen is None


def masked(shot):
    centre = (round(shot.faces[0].x_px), round(shot.faces[0].y_px) + 72)
    return cv2.ellipse(shot.image.copy(), centre, (62, 45), 0, 0, 360, (150, 190, 215), -1)


def test_a_rest_named_behind_a_mask_leaves_the_mouths_to_be_learnt(close_up):
    (shot,), smiles = close_up.film(lambda t: Pose(), 0.1, 10), []
    for names_rest in (True, False):
        tracker = mien.Tracker()
        frame = mien.Frame(0, 0, tuple(tracker.update(masked(shot), 0)))
        tracker.take_rest([frame] * names_rest)
        smiles.append([tracker.update(shot.image, t / 30) for t in range(1, 9)][-1][0].smile)
    assert smiles[0] == smiles[1] is not None


def test_a_mask_from_the_first_frame_leaves_the_mouth_empty(close_up):
    found = follow(close_up.film(lambda t: Pose(x_mm=20 * t), 0.5), edit=masked)
    assert np.isnan(columns(found, "smile", "jaw_open", "lip_gap_mm", "smile_left_mm")).all()
    assert np.isfinite(columns(found, "brow_raise", "lid_left")).all()
    (face,) = found[-1]
    assert face.shapes["jawOpen"] is None
    assert np.isnan(np.asarray(face.landmarks)[48:]).all()
