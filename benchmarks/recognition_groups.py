"""Named and falsely named shares for each FairFace group, in galleries of 1, 100 and 1,000.

Usage: uv run --with scipy benchmarks/recognition_groups.py DATA
DATA holds `fairface/`. Only photos that the background never saw are used. FairFace has one photo
of each person, so people are enrolled from it and tried on a copy in simulated conditions.
"""

from collections import defaultdict
from contextlib import suppress

import numpy as np
from datasets import data_folder, rows_of
from galleries import background_script, temporary_gallery

import mien
from mien.media.clip import read_photo
from mien.recognition.enrolment.finder import FaceFinder, NoFaceError
from mien.recognition.features.local import describe
from mien.recognition.threads import one_thread

# people in a gallery, galleries, strangers tried on each
TRIALS = ((1, 210, 100), (100, 10, 1000), (1000, 3, 1000))


def main() -> None:
    folder, script = data_folder(__doc__) / "fairface", background_script()
    groups = {row["file"]: row["race"] for row in rows_of(folder / "labels.csv")}
    finder, faces = FaceFinder(), {}
    for path in sorted(folder.glob("*.jpg"))[-script.FAIRFACE_KEPT_FOR_TESTS :]:
        with suppress(NoFaceError, IndexError):  # only the far detector found it
            portrait = finder.portrait(read_photo(path))
            views = (portrait.sample(), script.views(path, 2)[1])
            faces[path.name] = portrait, *(describe(view.texture) for view in views)

    rng, method = np.random.default_rng(0), mien.Method()
    for size, galleries, strangers in TRIALS:
        named, falsely = defaultdict(list), defaultdict(list)
        for _ in range(galleries):
            order = rng.permutation(list(faces)).tolist()
            with temporary_gallery({name: faces[name][:1] for name in order[:size]}) as gallery:
                recogniser = gallery.recogniser()
            for index, name in enumerate(order[: size + strangers]):
                found = recogniser.candidate(faces[name][2 if index < size else 1], method)
                given = recogniser.people[found.number] if found.margin >= 0 else None
                if index < size:
                    named[groups[name]].append(given == name)
                    continue
                falsely[groups[name]].append(bool(given))
                if given:  # to look at: a few people are in the set twice
                    print(f"  {name} was named {given}: {found.score:.2f}")
        for group in sorted(named):
            print(
                f"{size:5} {group:16} named {np.mean(named[group]):4.0%} of {len(named[group]):4}"
                f"   strangers named {sum(falsely[group])} of {len(falsely[group])}"
            )


if __name__ == "__main__":
    with one_thread():
        main()
