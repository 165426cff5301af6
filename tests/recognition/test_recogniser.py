"""Each step of Chugan et al., on faces made of known parts. Without its step, each test fails."""

import numpy as np
import pytest
from cast import ADA, photo

from mien import Method
from mien.recognition.features.local import Description, sub_images
from mien.recognition.features.texture import Texture
from mien.recognition.models.background import background, unit
from mien.recognition.models.identity import Identities
from mien.recognition.models.lighting import LightingSubspaces
from mien.recognition.recogniser import Entry, Learnt, Recogniser
from mien.settings import Solver

TRAITS = np.random.default_rng(0).normal(size=(12, len(background().noise))).astype("f4")
CAMERA = TRAITS[-1]


def features(traits):
    return background().feature_mean + background().noise * traits


def face(traits):
    return Description(features(traits), np.ones(len(traits), bool), traits[:0])


def gallery_of(*people):
    """Each person is the traits of each of their entries, which has one picture."""
    pictures = [[features(traits)[None] for traits in own] for own in people]
    entries = [Entry(str(p), str(e)) for p, own in enumerate(people) for e in range(len(own))]
    return Recogniser(entries, Learnt(Identities.fit(pictures, [1] * len(people)), None, None))


def test_the_weights_explain_a_shared_camera_away_where_the_nearest_neighbour_errs():
    recogniser = gallery_of([TRAITS[0]], *([own + 1.5 * CAMERA] for own in TRAITS[1:9]))
    seen = face(TRAITS[0] + 1.5 * CAMERA)
    assert recogniser.candidate(seen, Method(solver=Solver.NEAREST)).number != 0
    found = recogniser.candidate(seen, Method())
    assert (found.number, found.margin > 0) == (0, True)


def test_a_stranger_before_that_camera_is_like_everyone_and_weighs_on_nobody():
    recogniser = gallery_of(*([own + CAMERA] for own in TRAITS[:9]))
    stranger = recogniser.candidate(face(TRAITS[9] + CAMERA), Method())
    member = recogniser.candidate(face(TRAITS[0] + CAMERA), Method())
    assert stranger.descriptor @ member.descriptor > 0.45
    assert stranger.score < 0.25
    assert stranger.margin < 0 < member.margin


def test_a_face_halfway_between_two_people_gets_neither_name():
    recogniser = gallery_of(*([own] for own in TRAITS[:9]))
    found = recogniser.candidate(face(TRAITS[0] + TRAITS[1]), Method())
    assert (found.score > 0.6, found.margin < 0) == (True, True)


def test_sub_images_outvote_one_striking_part():
    recogniser = gallery_of([TRAITS[0]], [TRAITS[1]])
    seen = face(np.where(sub_images()[0], 2.5 * TRAITS[1], TRAITS[0]))
    found = [recogniser.candidate(seen, Method(sub_images=on)).number for on in (False, True)]
    assert found == [1, 0]


def test_photometric_adjustment_finds_the_person_whose_own_light_explains_the_face():
    means, lights = np.float32([[1, 0, 0], [0, 0.6, 0.8]]), np.float32([[[0, 0, 1]], [[0, 0, 0]]])
    identities = Identities(None, LightingSubspaces(means, lights), np.arange(3), None, None)
    methods = [Method(solver=Solver.NEAREST, photometric_adjustment=on) for on in (False, True)]
    s, solved = unit(np.float32([1, 0, 1.6])), identities._replace(inverse=means)
    assert [solved.weights(s, method)[0].argmax() for method in methods] == [1, 0]


def test_c_is_high_for_a_face_and_low_for_flat_grey_noise_and_nothing(known):
    grey, visibility = known.portrait(photo(ADA, 9)).sample().texture
    correlation = known.recogniser().learnt.augmented.correlation
    noise = np.random.default_rng(0).uniform(100, 156, grey.shape).astype("f4")
    assert correlation(Texture(grey, visibility)) > 0.95
    assert correlation(Texture(grey * 0 + 128, visibility)) == pytest.approx(0, abs=0.01)
    assert correlation(Texture(noise, visibility)) < 0.5
    assert correlation(Texture(grey, visibility * 0)) == 0
