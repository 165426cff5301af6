"""A run that is stopped leaves the earlier results whole, and nothing that looks finished."""

import os
import resource
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from footage import cards, write_clip

COMMAND = [sys.executable, "-m", "mien", "track"]
# A shell's background job ignores Ctrl-C, and would pass that on.
HEED_CTRL_C = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)


def results():
    return {path: path.read_bytes() for path in Path("mien-results").glob("[!.]*")}


@pytest.mark.parametrize(
    ("stop", "clips"),
    [(signal.SIGINT, 1), (signal.SIGKILL, 1), (signal.SIGINT, 2), (signal.SIGKILL, 2)],
)
def test_a_signal(mien, tmp_path, stop, clips):
    names = [f"{number}.ts" for number in range(clips)]
    for name in names:
        short = write_clip(tmp_path / name, cards()).read_bytes()
    mien("track", *names, "-j", 1)
    before = results()
    for name in names:
        Path(name).write_bytes(short * 3000)
    with subprocess.Popen(
        [*COMMAND, *names, "-j", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=HEED_CTRL_C,
    ) as run:
        # Until rows flow: stopped within an import, Python itself exits by the signal.
        while sum(p.stat().st_size > 0 for p in tmp_path.rglob("journal.*")) < clips:
            assert run.poll() is None
            time.sleep(0.02)
        # A terminal sends Ctrl-C to the workers too. They hold the pipe open until they end.
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        said = run.communicate(timeout=30)[1]
    assert run.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in said
    assert results() == before
    assert mien("track", *names, "-j", 1, "--end", 0.1)[0] == 0
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("options", [[], ["--video", "--end", "0.5"]])
def test_a_full_disk(mien, blinking_clip, options):
    mien("track", blinking_clip, "--end", 1)
    before = results()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (6000, usual[1]))
    try:
        status, said = mien("track", blinking_clip, *options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (status, said.count("\n")) == (1, 1)
    assert "cannot be written" in said
    assert results() == before
