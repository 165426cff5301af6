"""`mien track FOLDER` with one job and with two, as whole commands.

Usage: uv run benchmarks/batches.py DATA
DATA holds `zju/`, whose small clips are each tracked several times over.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from files import command

COPIES = 5


def main(data: Path, scratch: Path) -> None:
    (study := scratch / "study").mkdir()
    clips = sorted((data / "zju").glob("*.mp4"))
    for copy in range(COPIES):
        for clip in clips:
            shutil.copyfile(clip, study / f"{copy}_{clip.name}")
    command("track", clips[0], "-o", scratch / "warm")
    one_s, two_s = (command("track", study, "-j", n, "-o", scratch / str(n)).wall_s for n in (1, 2))
    print(
        f"{COPIES * len(clips)} clips: one job {one_s:.1f} s, two jobs {two_s:.1f} s "
        f"({one_s / two_s:.2f} times as fast)"
    )
    print(f"again, with all finished: {command('track', study, '-o', scratch / '2').wall_s:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().data, Path(folder))
