"""The cost of the solvers, and of galleries of 1 to 10,000 people.

Usage: uv run benchmarks/gallery_sizes.py DATA
DATA holds `lfw/<person>/`. The people are made up, from parts of three photos each.
"""

import resource
import time
import timeit
from functools import partial

import cv2
import numpy as np
from galleries import data_folder, temporary_gallery

import mien
from mien.media.clip import read_photo
from mien.recognition.identity import LIGHTING_RANK, MOST_DIMENSIONS
from mien.recognition.lighting import LightingSubspaces
from mien.recognition.portrait import Portrait, resized
from mien.recognition.recogniser import one_thread
from mien.recognition.weights import weigh
from mien.settings import Solver

ENTRIES = (10, 100, 250, 1000, 10_000)
PEOPLE = (1, 100, 1000, 10_000)
rng = np.random.default_rng(0)


def best_ms(work, repeat: int = 15) -> float:
    return 1e3 * min(timeit.repeat(work, number=1, repeat=repeat))


def time_solvers() -> None:
    print("Adjustment and weights, ms".ljust(28), *(f"{count:8}" for count in ENTRIES))
    pictures = rng.normal(size=(max(ENTRIES), LIGHTING_RANK + 1, MOST_DIMENSIONS)).astype("f4")
    entries = LightingSubspaces.fit(list(pictures), LIGHTING_RANK)
    s = pictures[0, 0] + pictures[1, 0]

    def solve(some: LightingSubspaces, solver: Solver) -> None:
        weigh(some.adjust(s), s, solver)

    for solver in Solver:
        works = [partial(solve, entries.select(slice(count)), solver) for count in ENTRIES]
        print(solver.ljust(28), *(f"{best_ms(work):8.3f}" for work in works))


def made_up(faces: list[Portrait]) -> Portrait:
    """One face's landmarks, on bands from three."""
    first, *others = (faces[index] for index in rng.integers(len(faces), size=3))
    pixels, third = first.pixels.copy(), len(first.pixels) // 3
    for band, other in enumerate(others, 1):
        pixels[band * third :] = cv2.resize(other.pixels, pixels.shape[::-1])[band * third :]
    return Portrait(pixels, first.landmarks)


def main() -> None:
    paths = sorted((data_folder(__doc__) / "lfw").glob("*/*_0001.jpg"))
    with one_thread():
        time_solvers()
    photos, finder = [read_photo(path) for path in paths], mien.Gallery("unused")
    faces = [finder.portrait(photo) for photo in photos]
    print("people  store s  learn s  open ms  identify ms  file MB  peak MB")
    for count in PEOPLE:
        began_s = time.perf_counter()
        with temporary_gallery({f"p{n}": [made_up(faces)] for n in range(count)}) as gallery:
            store_s = time.perf_counter() - began_s
            learn_s = best_ms(gallery.recogniser, 1) / 1e3
            open_ms = best_ms(lambda: mien.Gallery(gallery.path).recogniser(), 3)
            identify_ms = best_ms(partial(gallery.identify, photos[0]))
            size_mb = gallery.path.stat().st_size / 1e6
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
            figures = (store_s, learn_s, open_ms, identify_ms, size_mb, peak_mb)
            print(f"{count:6}", *(f"{figure:9.1f}" for figure in figures))
    for scale in (1, 4, 16):
        photo = resized(photos[0], scale)
        print(
            f"finding the face in {photo.shape}: {best_ms(partial(finder.portrait, photo)):.1f} ms"
        )


if __name__ == "__main__":
    main()
