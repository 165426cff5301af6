import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from cast import ADA, BO, CY, STRANGER, crop, photo

from mien import Gallery, InputError
from mien.recognition.gallery import store
from mien.recognition.recogniser import Learnt


@pytest.fixture
def copy(known, tmp_path):
    return Gallery(shutil.copy(known.path, tmp_path))


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def test_a_gallery_of_format_1_opens_and_names_its_people(tmp_path):
    """The file stands for what users have stored. Never make it again."""
    gallery = Gallery(shutil.copy(Path(__file__).with_name("format-1.mien"), tmp_path))
    assert gallery.people() == [("Ada", 2, ("aah", "calm")), ("Cy", 1, ()), ("Бо", 1, ())]
    match = gallery.identify(photo(ADA, 9, jaw_open=0.8))
    assert (match.person, match.expression) == ("Ada", "aah")
    assert gallery.identify(photo(BO, 9)).person == "Бо"
    assert gallery.identify(crop(photo(CY)), cropped=True).person == "Cy"
    assert gallery.identify(photo(STRANGER)).person is None


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")
def test_only_the_owner_can_read_it(known, tmp_path):
    (tmp_path / "blank").touch(0o666)
    Gallery(tmp_path / "blank").add("Ada", [crop(photo(ADA))], cropped=True)
    for path in (known.path, tmp_path / "blank"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_reading_and_renaming_learn_nothing_anew(known, copy, monkeypatch):
    expected, before = known.identify(photo(BO, 9)), copy.path.read_bytes()
    monkeypatch.delattr(Learnt, "fit")
    assert copy.identify(photo(BO, 9)) == expected
    assert copy.path.read_bytes() == before
    Gallery(copy.path).rename("Bo", "Aaron")
    assert Gallery(copy.path).identify(photo(BO, 9)) == ("Aaron", "Aaron", expected.score, None)


def test_removal_leaves_no_trace_and_the_answers_of_never_having_enrolled(copy, tmp_path):
    copy.rename("Ada", "Someone Gone")
    secrets = run_sql(copy.path, "SELECT png, landmarks FROM pictures WHERE person = 1")
    ((learnt,),) = run_sql(copy.path, "SELECT npz FROM learnt")
    Gallery(copy.path).remove("Someone Gone")
    left = copy.path.read_bytes()
    pieces = [blob[200:232] for row in secrets for blob in row] + [learnt[20_000:20_032]]
    assert not any(piece in left for piece in [b"Someone Gone", b"asleep", *pieces])
    assert list(tmp_path.iterdir()) == [copy.path]

    never = Gallery(tmp_path / "never.mien")
    never.add("Bo", [photo(BO, take) for take in range(3)])
    never.add("Cy", [photo(CY)])
    assert copy.identify(photo(ADA)) == never.identify(photo(ADA))


def test_removing_an_unknown_person_removes_nobody(copy):
    with pytest.raises(InputError, match="nobody called Di"):
        copy.remove("Ada", "Di")
    assert len(copy.people()) == 3
    copy.remove("Ada", "Bo", "Cy")
    with pytest.raises(InputError, match="nobody is enrolled"):
        copy.identify(photo(ADA))


def test_what_was_learnt_from_someone_removed_meanwhile_is_not_kept(copy, monkeypatch):
    copy.remove("Cy")
    opened = store.open_store

    def remove_before_writing(path, write=False):
        if write:
            run_sql(path, "DELETE FROM pictures WHERE person = 2")
        return opened(path, write)

    monkeypatch.setattr("mien.recognition.gallery.gallery.open_store", remove_before_writing)
    copy.recogniser()
    assert run_sql(copy.path, "SELECT key FROM learnt") == []


def test_concurrent_enrolments_all_arrive(tmp_path):
    def enrol(number):
        Gallery(tmp_path / "new.mien").add(f"p{number}", [crop(photo(number))], cropped=True)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(enrol, range(12)))
    assert len(Gallery(tmp_path / "new.mien").people()) == 12


KILLED_MIDWAY = """
import os, pathlib, sys
import numpy as np
from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.gallery.store import open_store

with open_store(pathlib.Path(sys.argv[1]), write=True) as store:
    store.remove("Bo")
    noise = np.random.default_rng(0).integers(0, 255, (200, 160, 160), np.uint8)
    store.add("Di", [("", Portrait.cropped(image)) for image in noise])
    os._exit(9)
"""


def test_a_write_that_is_killed_changes_nothing(known, copy):
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, copy.path]).returncode == 9
    assert copy.path.read_bytes() != known.path.read_bytes()
    assert copy.people() == known.people()
    assert copy.identify(photo(BO, 9)) == known.identify(photo(BO, 9))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("a letter\n" * 99), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "malformed"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "newer version of mien"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "another program's"),
    ],
)
def test_a_file_that_is_no_usable_gallery_is_refused_and_left_alone(copy, spoil, cause):
    spoil(copy.path)
    before = copy.path.read_bytes()
    for use in (copy.people, copy.recogniser, lambda: copy.add("Di", [photo(STRANGER)])):
        with pytest.raises(InputError, match=f"known.mien: .*{cause}"):
            use()
    assert copy.path.read_bytes() == before


def test_a_missing_or_empty_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Gallery(tmp_path / "typo.mien").identify(photo(ADA) * 0)
    assert not list(tmp_path.iterdir())
    (tmp_path / "empty.mien").touch()
    with pytest.raises(InputError, match="it is empty"):
        Gallery(tmp_path / "empty.mien").people()


def test_damage_to_what_was_learnt_is_mended_and_to_a_picture_reported(known, copy):
    run_sql(copy.path, "UPDATE learnt SET npz = substr(npz, 1, 5000)")
    assert copy.identify(photo(BO, 9)) == known.identify(photo(BO, 9))
    run_sql(copy.path, "UPDATE pictures SET png = substr(png, 1, 99) WHERE person = 2")
    copy.remove("Cy")
    with pytest.raises(InputError, match="a picture of Bo is damaged"):
        copy.recogniser()
    copy.remove("Bo")
    assert copy.identify(photo(ADA, 9)).person == "Ada"


def test_an_enrolment_past_the_limit_is_refused_whole(known, copy, monkeypatch):
    monkeypatch.setattr(store, "MAX_PICTURES", 14)
    with pytest.raises(InputError, match="the limit is 14 pictures"):
        copy.add("Di", [photo(STRANGER), photo(STRANGER, 1)])
    assert copy.people() == known.people()
