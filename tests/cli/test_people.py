import csv
import io
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from cast import ADA, BO, CY, STRANGER, footage, photo
from footage import rows, write_clip

from mien import Gallery


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", image)[1])
    return path


@pytest.fixture
def table(mien, monkeypatch):
    """Like `mien`, with the CSV on standard output as well."""

    def run(*words):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO()))
            status, messages = mien(*words)
        return status, messages, list(csv.reader(io.StringIO(output.buffer.getvalue().decode())))

    return run


def test_photos_and_clips_are_enrolled_and_skipped_files_reported(mien, tmp_path):
    people = tmp_path / "people"
    save(people / "Åda/calm/1.PNG", photo(ADA))
    save(people / "Åda/aah/1.png", photo(ADA, jaw_open=0.8))
    save(people / "Åda/wall.png", photo(ADA) * 0)
    save(people / "Åda/pair.png", np.hstack([photo(BO), photo(CY)]))
    save(people / "Eda/1.png", photo(ADA, 1))
    save(people / "loose.png", photo(CY))
    (people / "Åda/.DS_Store").touch()
    write_clip(people / "Bo/talk.mp4", footage(BO, 30) + footage(STRANGER, 10))
    write_clip(people / "Bo/panel.mp4", [f for who in (5, 6, 7) for f in footage(who, 10)])
    status, messages = mien("enroll", people, "--gallery", "g.mien")
    assert status == 0
    for expected in ("wall.png: no face", "pair.png: no dominant face", "loose.png: not in"):
        assert expected in messages
    assert "panel.mp4: no dominant face" in messages
    assert "talk.mp4: unlike the rest" in messages
    assert "Eda and Åda look like the same person" in messages
    assert "DS_Store" not in messages

    gallery = Gallery("g.mien")
    assert gallery.people() == [("Bo", 6, ()), ("Eda", 1, ()), ("Åda", 2, ("aah", "calm"))]
    assert [gallery.identify(photo(who)).person for who in (BO, STRANGER)] == ["Bo", None]


def test_bad_files_and_empty_people_fail_without_costing_the_rest(mien, tmp_path, known):
    shutil.copy(known.path, "g.mien")
    save(tmp_path / "more/Di/1.png", photo(STRANGER))
    (tmp_path / "more/Di/2.jpg").write_text("not a picture")
    (tmp_path / "more/Al").mkdir()
    status, messages = mien("enroll", "more", "--gallery", "g.mien")
    assert status == 1
    assert "2.jpg: " in messages
    assert "Al: no face to enrol" in messages
    found = [Gallery("g.mien").identify(photo(who, 9)).person for who in (BO, STRANGER)]
    assert found == ["Bo", "Di"]


def test_stray_folders_cost_nobody_their_enrolment(mien, tmp_path, monkeypatch):
    save(tmp_path / "people/Bo/1.png", photo(BO))
    save(tmp_path / "people/Bo/2020/trip/1.png", photo(BO, 1))
    save(tmp_path / "people/__MACOSX/Bo/._1.png", photo(BO))
    status, messages = mien("enroll", "people", "--gallery", "g.mien")
    assert (status, "trip: folders go no deeper" in messages) == (0, True)

    def iterdir(folder, usual=Path.iterdir):  # permissions would not stop root
        if folder.name == "Admin":
            raise PermissionError(13, "Permission denied")
        return usual(folder)

    (tmp_path / "people/Admin").mkdir()
    monkeypatch.setattr(Path, "iterdir", iterdir)
    status, messages = mien("enroll", "people", "--gallery", "h.mien")
    assert (status, "Admin: permission denied" in messages) == (1, True)
    assert Gallery("h.mien").people() == [("Bo", 1, ())]


def test_a_folder_without_people_is_refused(mien, tmp_path):
    save(tmp_path / "flat/1.png", photo(ADA))
    for folder, cause in {"flat": "holds no folder", "gone": "no such file"}.items():
        status, messages = mien("enroll", folder, "--gallery", "g.mien")
        assert (status, cause in messages) == (1, True)
    assert not (tmp_path / "g.mien").exists()


def test_identify_gives_every_photo_a_row(table, tmp_path, known):
    pictures = {"a,b.png": photo(ADA, 9), "=1.png": photo(STRANGER), "wall.png": photo(ADA) * 0}
    for name, picture in pictures.items():
        save(tmp_path / name, picture)
    status, _, (header, ada, stranger, wall) = table("identify", *pictures, "--gallery", known.path)
    assert (status, header) == (0, ["file", "person", "best", "score", "expression"])
    assert ada[:3] + ada[4:] == ["a,b.png", "Ada", "Ada", "calm"]
    assert stranger[:2] == ["'=1.png", ""]
    assert float(stranger[3]) < float(ada[3])
    assert wall == ["wall.png", "", "", "", ""]

    status, messages, found = table("identify", "gone.png", "a,b.png", "--gallery", known.path)
    assert (status, [row[1] for row in found[1:]]) == (1, ["", "Ada"])
    assert "gone.png" in messages
    assert table("identify", "a,b.png", "--gallery", "wall.png")[::2] == (1, [])


def test_gallery_lists_renames_and_removes(table, known):
    shutil.copy(known.path, "g.mien")
    assert table("gallery", "rename", "Bo", "=博", "--gallery", "g.mien")[0] == 0
    assert table("gallery", "remove", "Cy", "--gallery", "g.mien")[0] == 0
    assert table("gallery", "remove", "Cy", "--gallery", "g.mien")[0] == 1
    listed = table("gallery", "list", "--gallery", "g.mien")[2]
    assert listed[1:] == [["'=博", "3", ""], ["Ada", "9", "aah/asleep/calm"]]


def test_track_writes_names_and_expressions(mien, tmp_path, known):
    clip = write_clip(tmp_path / "ada.mp4", footage(ADA, 15))
    options = ("--gallery", known.path, "--solver", "biased", "--tracker", "eigen")
    assert mien("track", clip, "-o", "out", *options)[0] == 0
    last = rows(tmp_path / "out/ada.csv")[-1]
    assert (last["person"], last["expression"]) == ("Ada", "calm")


def test_identify_with_faces_gives_each_face_a_row_and_a_box(table, tmp_path, known):
    save(tmp_path / "pair.png", np.hstack([photo(BO, 9), photo(ADA, 9)]))
    save(tmp_path / "wall.png", photo(ADA) * 0)
    words = ("identify", "pair.png", "wall.png", "--gallery", known.path, "--faces")
    status, _, (header, bo, ada, wall) = table(*words, "5")
    assert (status, header[5:]) == (0, ["left_px", "top_px", "width_px", "height_px"])
    assert (bo[1], ada[1], wall) == ("Bo", "Ada", ["wall.png"] + [""] * 8)
    assert float(bo[5]) < 200 < float(ada[5])
    for bad, cause in ((["0"], "number of faces"), (["2", "--cropped"], "not both")):
        status, messages, _ = table(*words, *bad)
        assert (status != 0, cause in messages) == (True, True)
