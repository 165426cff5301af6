import subprocess
import sys

import cv2
import numpy as np
import pytest
from cast import ADA, BO, EXPRESSIONS, STRANGER, footage, photo

import mien
from mien.media.planes import frame_of, rgb_of
from mien.output.overlay import draw_overlay
from mien.recognition.enrolment.portrait import Portrait


def follow(gallery, frames, **options):
    tracker = mien.Tracker(gallery=gallery, **options)
    return [tracker.update(frame, index / 30) for index, frame in enumerate(frames)]


def names(gallery, frames):
    return [faces[0].person if faces else None for faces in follow(gallery, frames)]


def test_a_face_is_named_at_once_and_a_stranger_never(known):
    assert set(names(known.path, footage(BO, 40))[3:]) == {"Bo"}
    found = follow(known, footage(STRANGER, 40))
    assert {(faces[0].person, faces[0].expression) for faces in found} == {(None, None)}


def test_a_name_never_passes_over_a_cut(known):
    found = names(known, footage(BO, 10) + footage(STRANGER, 10) + footage(ADA, 25))
    assert found[9] == "Bo"
    assert found[10:20] == [None] * 10
    assert "Bo" not in found[20:]
    assert found[-1] == "Ada"


def test_a_name_does_not_outlast_a_dissolve(known):
    pairs = enumerate(zip(footage(BO, 75), footage(STRANGER, 75), strict=True))
    frames = [(a + (b - 1.0 * a) * min(i / 45, 1)).astype(np.uint8) for i, (a, b) in pairs]
    found = names(known, frames)
    assert found[3] == "Bo"
    assert found[55:] == [None] * 20


def test_a_name_goes_with_a_quick_dissolve_to_a_grimacing_stranger(known):
    pairs = zip(footage(BO, 60), footage(STRANGER, 60, jaw_open=0.8), strict=True)
    shares = np.clip((np.arange(60) - 15) / 15, 0, 1)
    frames = [cv2.addWeighted(a, 1 - s, b, s, 0) for (a, b), s in zip(pairs, shares, strict=True)]
    found = names(known, frames)
    assert found[14] == "Bo"
    assert found[38:] == [None] * 22


def test_a_face_that_leaves_and_returns_gets_its_name_back(known):
    there = footage(BO, 20)
    found = names(known, there + [there[0] * 0 + 90] * 120 + there)
    assert found[19] == found[-1] == "Bo"
    assert found[20:140] == [None] * 120


def test_two_faces_get_their_own_names(known):
    frames = map(np.hstack, zip(footage(BO, 20), footage(ADA, 20), strict=True))
    faces = sorted(follow(known, frames, faces=2)[-1], key=lambda face: face.x_px)
    assert [face.person for face in faces] == ["Bo", "Ada"]


def test_the_expression_follows(known):
    frames = [frame for look in EXPRESSIONS.values() for frame in footage(ADA, 20, **look)]
    assert [faces[0].expression for faces in follow(known, frames)[19::20]] == list(EXPRESSIONS)


def test_the_view_and_the_overlay_show_the_inferred_face(known):
    def last_view(frames):
        tracker = mien.Tracker(gallery=known)
        faces = [tracker.update(frame, index / 30) for index, frame in enumerate(frames)][-1]
        overlay = rgb_of(draw_overlay(frame_of(frames[-1]), faces, tracker.views()))
        return tracker.views()[0].inferred, overlay

    calm, overlay = last_view(footage(ADA, 5))
    aah, _ = last_view(footage(ADA, 5, **EXPRESSIONS["aah"]))
    assert aah.vertices_mm[:, 1].max() > calm.vertices_mm[:, 1].max() + 5  # the chin
    assert calm.front.std() > 20
    assert np.abs(calm.front - 1.0 * calm.oblique).mean() > 10
    assert overlay[-80:, -150:].mean() > 15
    assert last_view(footage(STRANGER, 5))[0] is None


def test_a_bad_gallery_is_refused_before_any_frame(tmp_path):
    with pytest.raises(mien.InputError, match="no such file"):
        mien.Tracker(gallery=tmp_path / "typo.mien")


def test_tracking_without_a_gallery_loads_none():
    code = "import mien, sys; mien.Tracker(); sys.exit('mien.recognition.gallery' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_covered_mouth_keeps_the_name_and_hides_the_expression(known):
    frames = footage(ADA, 70)
    stripes = np.random.default_rng(0).integers(40, 200, 200, np.uint8).repeat(3)[:200]
    for index, frame in enumerate(frames[10:]):
        frame[max(190 - 6 * index, 128) :] = stripes
    (before,), (after,) = follow(known, frames)[9::60]
    assert (before.person, before.expression) == ("Ada", "calm")
    assert (after.jaw_open, after.person, after.expression) == (None, "Ada", None)


def test_the_second_pass_names_a_track_from_its_start_but_not_the_person_before(known):
    def veiled(frame):
        return cv2.GaussianBlur(frame, (0, 0), 2.6)

    bo = footage(BO, 70)
    frames = footage(STRANGER, 15) + [bo[0] * 0] * 100
    frames += [*map(veiled, bo[:15]), *bo[15:]]
    tracker = mien.Tracker(gallery=known)
    live = [mien.Frame(i, i / 30, tuple(tracker.update(f, i / 30))) for i, f in enumerate(frames)]
    assert live[125].faces[0].person is None
    revised = [face.person for frame in live for face in tracker.revise(frame).faces]
    assert revised == [None] * 15 + ["Bo"] * 70


def test_a_name_does_not_flicker_while_its_weight_wavers(known):
    frames = footage(BO, 150)
    for index in range(20, 150):
        frames[index] = cv2.GaussianBlur(frames[index], (0, 0), 1 + 0.9 * np.sin(index / 9) ** 2)
    assert set(names(known, frames)) == {"Bo"}


def test_c_keeps_a_frame_that_is_not_all_face_from_deciding(known):
    blots = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(200, 200)), (0, 0), 4)
    dappled = (footage(BO, 1)[0] * np.exp(0.2 * blots / blots.std())).clip(0, 255).astype("u1")
    methods = [mien.Method(correlation_check=on) for on in (False, True)]
    assert [follow(known, [dappled], method=m)[0][0].person for m in methods] == ["Bo", None]


def test_the_hand_over_gives_the_tracker_the_enrolled_depth(known, tmp_path):
    """The picture is the same either way, so a deeper face can only come from the gallery."""
    pixels, landmarks = known.portrait(photo(BO))
    gallery = mien.Gallery(tmp_path / "deep.mien")
    gallery.add_portraits("Bo", [("", Portrait(pixels, landmarks * np.float32([1, 1, 1.4])))])

    def depth_mm(hand_over):
        tracker = mien.Tracker(gallery=gallery, method=mien.Method(hand_over=hand_over))
        for index, frame in enumerate(footage(BO, 4)):
            tracker.update(frame, index / 30)
        return np.ptp(tracker._manager.tracks[0].head.points()[2])

    assert depth_mm(True) > depth_mm(False) + 2
