import resource
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import numpy as np
import pytest

from mien.errors import InputError
from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.gallery.store import open_store, sqlite_uri


def test_a_full_disk_is_not_blamed_on_the_gallery(tmp_path):
    with open_store(path := tmp_path / "a.mien", write=True, create=True):
        pass
    before = path.read_bytes()
    noise = Portrait(np.random.default_rng(0).integers(0, 256, (400, 400), np.uint8), None)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * len(before), usual[1]))
    try:
        with pytest.raises(InputError, match="disk is full"), open_store(path, write=True) as store:
            store.add("Ada", [("", noise)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert path.read_bytes() == before


def test_a_windows_share_is_no_host_to_sqlite(tmp_path):
    assert sqlite_uri(PureWindowsPath(r"\\lab\faces\a #1")) == "file:////lab/faces/a%20%231?mode=rw"
    assert sqlite_uri(PureWindowsPath(r"C:\a")) == "file:///C:/a?mode=rw"
    (tmp_path / "a").touch()
    share = PureWindowsPath(f"/{tmp_path.as_posix()}/a")  # `//tmp/...` is a local path here
    with closing(sqlite3.connect(sqlite_uri(share), uri=True)) as database:
        assert database.execute("PRAGMA page_count").fetchone() == (0,)
