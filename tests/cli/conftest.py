import signal
import sys

import pytest
from footage import write_clip

from mien.cli import main


@pytest.fixture
def mien(monkeypatch, capsys, tmp_path):
    """Runs the command in `tmp_path`, in this process. Gives its status and its messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["mien", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, capsys.readouterr().err

    return run


@pytest.fixture(scope="session")
def blinking_clip(tmp_path_factory, blinking_shots):
    path = tmp_path_factory.mktemp("clips") / "talk.mp4"
    images = [shot.image for shot in blinking_shots]
    return write_clip(path, images, muxing={"movflags": "faststart"})
