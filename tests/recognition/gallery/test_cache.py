import shutil
from pathlib import Path

import pytest

import mien
from mien.recognition.gallery import cache


@pytest.mark.parametrize(
    ("changed", "matters"),
    [
        ("recognition/models/background.npz", True),
        ("recognition/features/local.py", True),
        ("regions.py", True),
        ("cli/track.py", False),
    ],
)
def test_the_key_follows_all_that_learning_depends_on(tmp_path, monkeypatch, changed, matters):
    ignored = shutil.ignore_patterns("__pycache__", "*.tflite")
    copy = shutil.copytree(Path(mien.__file__).parent, tmp_path / "mien", ignore=ignored)
    monkeypatch.setattr(cache, "files", lambda _: copy)
    monkeypatch.setattr(cache, "_method_digest", cache._method_digest.__wrapped__)
    before = cache.key_for([])
    (copy / changed).write_bytes(b"other")
    assert (cache.key_for([]) != before) == matters
