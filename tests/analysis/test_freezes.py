import numpy as np
import pytest
from footage import card, face

from mien.analysis.freezes import FreezeDetector
from mien.face import Frame

STILL = card(0, 320, 240)


def emptied_s(picture_at, noise=2):
    """The times without lids, live and after the second pass. `picture_at` numbers the pictures."""
    detector, live = FreezeDetector(), []
    frames = [Frame(index, index / 30, (face(1.0, 1.0, person="Ada"),)) for index in range(150)]
    for frame in frames:
        grey = STILL + np.random.default_rng(picture_at(frame.index)).integers(
            0, noise + 1, STILL.shape, np.uint8
        )
        grey[:, :40] = frame.index  # someone else's tile, which goes on
        live.append(detector.update(frame, grey))
    revised = list(map(detector.revise, frames))
    assert all(frame.faces[0].person == "Ada" for frame in revised)
    return [[f.time_s for f in each if f.faces[0].lid_left is None] for each in (live, revised)]


def test_a_frozen_face_is_not_observed():
    live, revised = emptied_s(lambda index: 30 if 30 <= index <= 120 else index)
    assert (live[0], live[-1]) == pytest.approx((1.4, 4), abs=0.04)
    assert 0.6 < revised[0] <= 1 and revised[-1] == 4


def test_a_freeze_from_the_first_frame_is_found_by_the_second_pass():
    assert emptied_s(lambda index: max(index, 60)) == [[], [index / 30 for index in range(61)]]


@pytest.mark.parametrize(("repeats", "noise"), [(1, 2), (4, 2), (1, 0)])
def test_keeping_still_repeated_frames_and_an_animation_are_no_freeze(repeats, noise):
    assert emptied_s(lambda index: index // repeats, noise) == [[], []]


def test_a_freeze_is_found_where_compression_lets_little_noise_through():
    detector, grey, random = FreezeDetector(), STILL, np.random.default_rng(0)
    for index in range(90):
        if index < 45:
            grey = grey + (random.random(STILL.shape) < 0.1).astype(np.uint8)
        last = detector.update(Frame(index, index / 30, (face(),)), grey)
    assert last.faces[0].lid_left is None


@pytest.mark.parametrize(("held_frames", "is_frozen"), [(20, False), (60, True)])
def test_a_face_that_comes_to_rest_under_compression_is_held_only_briefly(held_frames, is_frozen):
    detector, grey, random = FreezeDetector(), STILL, np.random.default_rng(0)
    frames = [Frame(index, index / 30, (face(1.0, 1.0),)) for index in range(240)]
    for frame in frames:
        if frame.index < 60 or frame.index % held_frames == 0:
            grey = grey ^ (random.random(STILL.shape) < 0.15).astype(np.uint8)
        detector.update(frame, grey)
    emptied = [detector.revise(frame).faces[0].lid_left is None for frame in frames[60:]]
    assert emptied == [is_frozen] * 180
