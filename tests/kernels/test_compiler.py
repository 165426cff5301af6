import errno
import os
import subprocess
import sys

import numpy as np
import pytest

from mien.kernels import fixed_types, kernel


@fixed_types
@kernel
def second(values):
    return values[1]


@pytest.mark.parametrize("wrong", [np.arange(8.0)[::2], np.arange(8), np.ones((2, 2)), "text"])
def test_a_call_with_other_types_raises(wrong):
    assert second(np.arange(8.0)) == 1
    with pytest.raises(TypeError):
        second(wrong)


def test_a_constant_from_a_file_without_kernels_is_compiled_in_when_it_changes(tmp_path):
    head = "from mien.kernels import kernel\n"
    (tmp_path / "inner.py").write_text(
        f"{head}from sizes import SIZE\n@kernel\ndef size():\n    return SIZE\n"
    )
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import size\n@kernel\ndef twice():\n    return 2 * size()\n"
    )
    command = [sys.executable, "-B", "-c", "import outer; print(outer.twice())"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for size in (3, 4):
        (tmp_path / "sizes.py").write_text(f"SIZE = {size}\n")
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == 2 * size


def test_a_kernel_runs_after_a_full_disk_cut_its_first_call_short(monkeypatch):
    @fixed_types
    @kernel
    def corner(picture):
        return picture[0, 0, 0]

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("numba.core.caching.Cache.save_overload", fail)
    picture = np.full((2, 2, 3), 7, np.uint8)
    with pytest.raises(OSError, match="No space"):
        corner(picture)
    assert corner(picture) == 7
