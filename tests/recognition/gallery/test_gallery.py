import cv2
import numpy as np
import pytest
from cast import ADA, BO, CY, EXPRESSIONS, STRANGER, crop, photo, photos

from mien import Gallery, InputError, Match, Method, Tracker
from mien.recognition.features.local import describe
from mien.recognition.features.texture import Texture, pixels_in
from mien.regions import Region
from mien.settings import Solver


@pytest.mark.parametrize("solver", Solver)
def test_every_solver_names_the_enrolled_and_no_stranger(known, solver):
    for name, person in {"Ada": ADA, "Bo": BO, "Cy": CY}.items():
        assert known.identify(photo(person, 9), solver=solver).person == name
    for stranger in range(STRANGER, STRANGER + 6):
        match = known.identify(photo(stranger), solver=solver)
        assert match.person is None
        assert match.best in ("Ada", "Bo", "Cy")


def test_expressions_have_the_users_names(known):
    for name, expression in EXPRESSIONS.items():
        assert known.identify(photo(ADA, 9, **expression)).expression == name
    assert known.identify(photo(BO, 9)).expression is None


def test_a_left_wink_is_not_a_right_one(tmp_path):
    gallery = Gallery(tmp_path / "winks.mien")
    for lid in ("lid_left", "lid_right"):
        gallery.add("Ada", photos(ADA, 2, **{lid: 1}), lid)
    for take in range(5, 9):
        for lid in ("lid_left", "lid_right"):
            assert gallery.identify(photo(ADA, take, **{lid: 1})).expression == lid


def test_one_photo_of_one_person_is_enough_and_names_nobody_else(tmp_path):
    gallery = Gallery(tmp_path / "one.mien")
    gallery.add("Ada", photos(ADA, 1))
    assert gallery.identify(photo(ADA, 9)).person == "Ada"
    assert [gallery.identify(photo(other)).person for other in range(2, 8)] == [None] * 6


def test_tight_crops_need_no_detection(tmp_path):
    gallery = Gallery(tmp_path / "crops.mien")
    for name, person in {"Ada": ADA, "Bo": BO}.items():
        gallery.add(name, map(crop, photos(person, 4)), cropped=True)
    assert gallery.identify(crop(photo(BO, 0)) // 2, cropped=True).person == "Bo"
    noise = np.random.default_rng(0).integers(0, 255, (80, 70), np.uint8)
    for other in (crop(photo(STRANGER)), noise, noise * 0, noise[:1, :1]):
        assert gallery.identify(other, cropped=True).person is None


def test_the_dominant_face_is_taken_and_two_equal_ones_are_not(known):
    small = cv2.copyMakeBorder(photo(BO)[::2, ::2], 50, 50, 0, 0, cv2.BORDER_REPLICATE)
    assert known.identify(np.hstack([small, photo(ADA, 9), small])).person == "Ada"
    assert known.identify(np.hstack([photo(BO), photo(ADA)])) == Match()
    assert known.identify(np.full((90, 90), 128, np.uint8)) == Match()


def test_any_array_of_the_picture_gives_its_answer(known):
    grey = photo(BO, 9)
    backward = np.dstack([grey[:, ::-1]] * 3)[:, ::-1]
    backward.flags.writeable = False
    assert known.identify(backward) == known.identify(grey)
    assert known.identify(np.pad(cv2.resize(grey, None, fx=9, fy=9), 200)).person == "Bo"
    assert known.identify(np.pad(grey, 250, "edge")).person == "Bo"


@pytest.mark.parametrize("part", [Region.MOUTH, Region.LEFT_EYE])
def test_leaving_a_covered_part_out_keeps_another_face_from_counting(known, part):
    recogniser, texture = known.recogniser(), known.portrait(photo(BO, 9)).sample().texture
    grey = texture.grey.copy()
    grey[pixels_in(part.value.cover)] = (
        known.portrait(photo(CY)).sample().texture.grey[pixels_in(part.value.cover)]
    )
    covered = Texture(grey, texture.visibility)
    naive, partial = (describe(seen) for seen in (covered, covered.without([part])))
    assert recogniser.people[recogniser.candidate(partial, Method()).number] == "Bo"
    cy = recogniser.people.index("Cy")
    scores = [recogniser.candidate(face, Method(), cy).score for face in (partial, naive)]
    assert scores[0] < scores[1] - 0.05


def test_one_person_under_two_names_is_reported_and_can_be_merged(tmp_path):
    gallery = Gallery(tmp_path / "twins.mien")
    for name, picture in {"Ada": photo(ADA), "Bo": photo(BO), "Eda": photo(ADA, 1)}.items():
        gallery.add(name, [picture])
    assert gallery.duplicates() == [("Ada", "Eda")]
    with pytest.raises(InputError, match="enrolled already"):
        gallery.rename("Eda", "Ada")
    gallery.rename("Eda", "Ada", merge=True)
    assert gallery.people() == [("Ada", 2, ()), ("Bo", 1, ())]
    assert gallery.identify(photo(ADA, 9)).person == "Ada"


@pytest.mark.parametrize("name", ["李雷", "Søren O'Hara", "عائشة", '"); DROP TABLE people; --'])
def test_names_in_any_script_are_kept(tmp_path, name):
    gallery = Gallery(tmp_path / "100% a?b#c.mien")
    gallery.add(name, [crop(photo(ADA))], name, cropped=True)
    assert gallery.people() == [(name, 1, (name,))]


def test_two_spellings_of_an_accent_are_one_person_and_a_picture_counts_once(tmp_path):
    gallery, pictures = Gallery(tmp_path / "g.mien"), [crop(photo(ADA))]
    assert [gallery.add(name, pictures, cropped=True) for name in ("Zoe\u0308", "Zoë")] == [1, 0]


@pytest.mark.parametrize(
    ("name", "images", "cause"),
    [
        ("", [photo(ADA)], "a name is text"),
        (None, [photo(ADA)], "a name is text"),
        ("a\nb", [photo(ADA)], "control character"),
        ("Ada", [], "no picture"),
        ("Ada", [photo(ADA), photo(ADA) * 0], "no face"),
        ("Ada", [photo(ADA) / 255], "uint8"),
        ("Ada", photo(ADA), r"\(height, width\)"),
    ],
)
def test_a_refused_enrolment_names_its_cause_and_writes_nothing(tmp_path, name, images, cause):
    with pytest.raises(InputError, match=cause):
        Gallery(tmp_path / "g.mien").add(name, images)
    assert not list(tmp_path.iterdir())


def test_an_unknown_solver_is_refused(known):
    with pytest.raises(InputError, match="none of nearest"):
        known.identify(photo(ADA), solver="best")


def painted(image, shade, *ellipses):
    """Each ellipse is its centre's offset from between the eyes and its radii, in eye distances."""
    (face,), image = Tracker().update(image, 0), image.copy()
    for ellipse in ellipses:
        x, y, *radii = (round(face.size_px * value) for value in ellipse)
        cv2.ellipse(
            image, (round(face.x_px) + x, round(face.y_px) + y), radii, 0, 0, 360, [shade] * 3, -1
        )
    return image


def test_dark_glasses_are_not_learnt_as_part_of_a_face(tmp_path):
    gallery = Gallery(tmp_path / "shades.mien")
    lenses = (-0.37, 0.03, 0.31, 0.22), (0.37, 0.03, 0.31, 0.22)
    ada, *others = (painted(photo(person), 20, *lenses) for person in (ADA, *range(2, 8)))
    visibility = gallery.portrait(ada).sample().texture.visibility
    assert not visibility[pixels_in(Region.LEFT_EYE.value.cover)].any()
    assert visibility[pixels_in(Region.MOUTH.value.cover)].any()
    gallery.add("Ada", [ada])
    assert [gallery.identify(other).person for other in others] == [None] * 6


def test_a_masked_face_and_a_whole_photo_given_as_a_crop_are_not_enrolled(tmp_path):
    gallery = Gallery(tmp_path / "refused.mien")
    with pytest.raises(InputError, match="masked"):
        gallery.add("Ada", [painted(photo(ADA), 170, (0, 0.72, 0.42, 0.27))])
    with pytest.raises(InputError, match="not a tight crop"):
        gallery.add("Ada", [photo(ADA)], cropped=True)


def test_everyone_in_a_group_photo_gets_a_box_and_no_name_is_given_twice(known):
    group = np.hstack([photo(CY, 9), photo(STRANGER), photo(ADA, 9), photo(BO, 9), photo(BO, 8)])
    found = known.identify_all(np.pad(group, ((300, 300), (0, 0))))
    assert [face.person for face in found[:3]] == ["Cy", None, "Ada"]
    assert {face.person for face in found[3:]} == {"Bo", None}
    for index, face in enumerate(found):
        middle = face.left_px + face.width_px / 2, face.top_px + face.height_px / 2
        assert middle == pytest.approx((100 + 200 * index, 415), abs=15)
        assert 70 < face.width_px < face.height_px < 130
    assert len(known.identify_all(group, 2)) == 2
    assert known.identify_all(group * 0) == []
    with pytest.raises(InputError, match="number of faces"):
        known.identify_all(group, 0)
