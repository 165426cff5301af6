"""The cost of the solvers, and of galleries of 1 to 10,000 people.

Usage: uv run benchmarks/gallery_sizes.py DATA
DATA holds `lfw/<person>/`. Twenty people are real, with five photos; the rest are made up, each
from parts of three photos of others. The strangers are in none of those.
"""

import resource
import time
import timeit
from contextlib import suppress
from functools import partial

import cv2
import numpy as np
from datasets import data_folder
from galleries import temporary_gallery

import mien
from mien.media.clip import read_photo
from mien.recognition.enrolment.finder import NoFaceError
from mien.recognition.enrolment.portrait import Portrait, resized
from mien.recognition.models.identity import LIGHTING_RANK
from mien.recognition.models.lighting import LightingSubspaces
from mien.recognition.models.weights import weigh
from mien.recognition.threads import one_thread
from mien.settings import Solver

ENTRIES = (10, 100, 250, 1000, 10_000)
PEOPLE = (1, 100, 1000, 10_000)
REAL = 20
DIMENSIONS = 224
rng = np.random.default_rng(0)


def best_ms(work, repeat: int = 15) -> float:
    return 1e3 * min(timeit.repeat(work, number=1, repeat=repeat))


def time_solvers() -> None:
    print("Adjustment and weights, ms".ljust(28), *(f"{count:8}" for count in ENTRIES))
    pictures = rng.normal(size=(max(ENTRIES), LIGHTING_RANK + 1, DIMENSIONS)).astype("f4")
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


def time_gallery(
    people: dict[str, list[Portrait]], photo, trials: list[tuple[str, Portrait]]
) -> None:
    began_s = time.perf_counter()
    with temporary_gallery(people) as gallery:
        figures = (
            time.perf_counter() - began_s,
            best_ms(gallery.recogniser, 1) / 1e3,
            best_ms(lambda: mien.Gallery(gallery.path).recogniser(), 3),
            best_ms(partial(gallery.identify, photo)),
            gallery.path.stat().st_size / 1e6,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
        )
        answers = [(name, gallery.identify_portrait(portrait)) for name, portrait in trials]
    known = [(m.best == name, m.person == name) for name, m in answers if name in people]
    strangers = [bool(match.person) for name, match in answers if name not in people]
    closest, named = np.mean(known, axis=0)
    print(f"{len(people):6}", *(f"{figure:9.1f}" for figure in figures), end="")
    print(f"{closest:9.0%} {named:6.0%}  {sum(strangers)} of {len(strangers)}")


def main() -> None:
    folders = sorted((data_folder(__doc__) / "lfw").iterdir())
    with one_thread():
        time_solvers()
    finder, faces = mien.Gallery("unused"), {folder.name: [] for folder in folders}
    for path in (path for folder in folders for path in sorted(folder.iterdir())):
        with suppress(NoFaceError):
            faces[path.parent.name].append(finder.portrait(photo := read_photo(path)))
    known = [name for name, own in faces.items() if len(own) == 10]
    real, donors = known[:REAL], [face for name in known[REAL:] for face in faces[name]]
    trials = [(name, face) for name in real for face in faces[name][5:]]
    trials += [(name, face) for name in faces if name not in known for face in faces[name]]

    print("people   store s   learn s   open ms  identify ms  file MB  peak MB", end="")
    print("  closest  named  strangers named")
    for count in PEOPLE:
        people = {name: faces[name][:5] for name in real[:count]}
        people |= {f"p{number}": [made_up(donors)] for number in range(count - len(people))}
        time_gallery(people, photo, trials)
    for scale in (1, 4, 16):
        large = resized(photo, scale)
        print(f"finding a face in {large.shape}: {best_ms(partial(finder.portrait, large)):.1f} ms")


if __name__ == "__main__":
    main()
