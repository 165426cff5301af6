"""Which face gets which track, place and subject."""

from itertools import groupby

import cv2
import numpy as np
import pytest
from cast import ADA, BO, SIDE, STRANGER, footage, photo

import mien
from mien.networks.network import Network
from mien.synthesis import Pose, ease

WALL = np.full((SIDE, SIDE), 120, np.uint8)


def run(frames, faces=1, **options):
    """The tracker, its frames as they came, and as the second pass has them."""
    tracker = mien.Tracker(faces, **options)
    live = [mien.Frame(i, i / 30, tuple(tracker.update(f, i / 30))) for i, f in enumerate(frames)]
    return tracker, live, [tracker.revise(frame) for frame in live]


def course(frames, field):
    """The values that the first face has, one after another."""
    return [value for value, _ in groupby(getattr(f.faces[0], field) for f in frames if f.faces)]


def beside(*columns):
    return [np.hstack(row) for row in zip(*columns, strict=True)]


def shrunk(frame, scale):
    small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.pad(small, (SIDE - len(small)) // 2, constant_values=120)


def test_a_cut_to_another_person_in_the_same_place_starts_a_track_and_a_subject():
    _, live, _ = run(footage(ADA, 15) + footage(BO, 10))
    assert [(f.faces[0].track, f.faces[0].subject) for f in live] == [(0, 0)] * 15 + [(1, 1)] * 10


def test_a_cut_to_the_same_person_keeps_the_subject():
    other_shot = [np.pad(frame[20:, 30:], ((0, 20), (0, 30))) for frame in footage(ADA, 10)]
    assert course(run(footage(ADA, 15) + other_shot)[2], "subject") == [0]


@pytest.fixture
def network_runs(monkeypatch):
    runs, original = [], Network.run
    monkeypatch.setattr(Network, "run", lambda *given: runs.append(1) or original(*given))
    return runs


def test_a_head_that_leaps_between_frames_is_followed_without_the_networks(studio, network_runs):
    poses = [Pose(x_mm=x, y_mm=y) for x, y in [(0, 0), (0, 0), (35, 10), (-5, -15), (30, -15)]]
    tracker = mien.Tracker()
    for index, pose in enumerate(poses):
        (face,), truth = tracker.update(studio.render(pose), index / 30), studio.truth(pose)
        assert (face.x_px, face.y_px) == pytest.approx((truth.x_px, truth.y_px), abs=2)
        assert bool(network_runs) == (index == 0)
        network_runs.clear()


def test_a_face_that_stays_as_it_was_needs_no_check(network_runs):
    frames = footage(ADA, 200)
    run(frames[:1])
    at_start = len(network_runs)
    assert course(run(frames)[1], "track") == [0]
    assert len(network_runs) == 2 * at_start


def test_a_dissolve_parts_two_people_and_the_second_pass_moves_the_border_into_it():
    shares = np.clip((np.arange(100) - 40) / 15, 0, 1)
    pairs = zip(footage(ADA, 100), footage(BO, 100), shares, strict=True)
    _, live, revised = run([cv2.addWeighted(a, 1 - share, b, share, 0) for a, b, share in pairs])
    assert course(live, "subject") == course(revised, "subject") == [0, 1]
    assert 40 < [frame.faces[0].track for frame in revised].index(1) < 56


def test_someone_who_comes_back_is_the_same_subject_and_a_newcomer_is_not():
    away = [WALL] * 100
    _, live, revised = run(footage(ADA, 20) + away + footage(BO, 20) + away + footage(ADA, 20))
    assert course(revised, "track") == [0, 1, 2]
    assert course(live, "subject") == course(revised, "subject") == [0, 1, 0]


def test_twins_seen_together_are_two_subjects_even_if_they_first_seemed_one():
    left = footage(ADA, 10) + [WALL] * 110 + footage(ADA, 60)
    _, _, revised = run(beside(left, [WALL] * 110 + footage(ADA, 70)), faces=2)
    assert len({face.subject for face in revised[-1].faces}) == 2


@pytest.mark.parametrize("away_s", [0.5, 4])
def test_a_turn_to_the_profile_and_back_keeps_the_subject(studio, away_s):
    def script(t):
        return Pose(yaw_deg=85 * (ease(t, 0.5, 0.6) - ease(t, 1.1 + away_s, 0.6)))

    _, _, revised = run([shot.image for shot in studio.film(script, 3.5 + away_s)])
    assert revised[-1].faces
    assert course(revised, "subject") == [0]


def test_a_person_takes_over_from_a_picture_of_the_same_size():
    tracker, live, _ = run(beside([photo(BO)] * 70, [WALL] * 40 + footage(ADA, 30)))
    assert live[39].faces[0].x_px < SIDE < live[55].faces[0].x_px
    assert course(live, "subject") == [0, 1]
    assert tracker.faces_left_out == 1


@pytest.mark.parametrize(("scale", "tracks"), [(0.5, [0, 1]), (0.8, [0])])
def test_only_a_much_larger_face_takes_over_from_a_living_one(scale, tracks):
    first = [shrunk(frame, scale) for frame in footage(BO, 110)]
    assert course(run(beside(first, [WALL] * 40 + footage(ADA, 70)))[1], "track") == tracks


@pytest.mark.parametrize("arrival", [0, 40])
def test_an_enrolled_person_takes_over_from_a_larger_stranger(known, arrival):
    bo = [WALL] * arrival + [shrunk(frame, 0.8) for frame in footage(BO, 110 - arrival)]
    _, live, _ = run(beside(footage(STRANGER, 110), bo), gallery=known)
    assert course(live[arrival + 35 :], "person") == ["Bo"]


@pytest.mark.parametrize("faces", [1, 2])
def test_the_user_gets_the_avatar_back_from_a_bystander(faces):
    user = footage(ADA, 150) + [WALL] * 110 + footage(ADA, 25)
    bystander = [WALL] * 140 + footage(BO, 145)
    tracker, on_the_left = mien.Tracker(faces), []
    for index, frame in enumerate(beside(user, bystander)):
        tracker.update(frame, index / 30)
        on_the_left.append(tracker.primary and tracker.primary.x_px < SIDE)
    assert [on_the_left[index] for index in (145, 200, -1)] == [True, False, True]


def test_a_lone_face_leaves_nobody_out():
    assert run(footage(ADA, 10))[0].faces_left_out == 0


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_track_begins_the_right_way_up_on_the_first_frame(turns):
    (face,) = mien.Tracker().update(np.rot90(photo(ADA), turns), 0)
    assert (face.roll_deg + 90 * turns + 180) % 360 == pytest.approx(180, abs=10)
