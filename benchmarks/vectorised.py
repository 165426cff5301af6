"""Counts the floating-point instructions of each kernel that work on whole vectors (x86 only).

Usage: uv run benchmarks/vectorised.py
"""

import os
import re
import sys
import tempfile

VECTOR = re.compile(r"\tv(?:add|sub|mul|div|sqrt|min|max|fn?m\w+)ps\t.*%[yz]mm")


def main() -> None:
    from numba.extending import is_jitted

    import mien
    from mien.synthesis import Pose, Studio

    tracker, image = mien.Tracker(), Studio().render(Pose())
    for time_s in (0, 0.1):
        tracker.update(image, time_s)
    for name, module in sorted(sys.modules.items()):
        for label, function in vars(module).items() if name.startswith("mien.") else ():
            if is_jitted(function) and function.__module__ == name and function.signatures:
                count = len(VECTOR.findall(function.inspect_asm(function.signatures[0])))
                print(f"{count:5}  {name}.{label}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder  # a cached kernel has no assembly to show
        main()
