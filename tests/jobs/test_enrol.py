import cast
from PIL import Image

from mien import Gallery
from mien.jobs.enrol import enrol_folder


def test_every_page_of_a_picture_file_is_enrolled(tmp_path):
    first, *rest = map(Image.fromarray, cast.photos(cast.ADA))
    (tmp_path / "people/Ada").mkdir(parents=True)
    first.save(tmp_path / "people/Ada/pages.tif", save_all=True, append_images=rest)
    (enrolment,) = enrol_folder(tmp_path / "people", Gallery(tmp_path / "a.mien"))
    assert (enrolment.added, enrolment.errors) == (1 + len(rest), []) and rest
