"""Accuracy on photos: by step of the method, by the size of the gallery, and with covered faces.

Usage: uv run --with scipy benchmarks/recognition_photos.py DATA
DATA holds `lfw/<person>/`, `yaleb/<person>/` and `london/`.
"""

from pathlib import Path

import numpy as np
from datasets import data_folder
from galleries import background_script, temporary_gallery

import mien
from mien.media.clip import read_photo
from mien.recognition.enrolment.finder import NoFaceError
from mien.recognition.enrolment.portrait import Portrait
from mien.recognition.features.local import Description, describe
from mien.recognition.features.texture import Texture, pixels_in
from mien.recognition.recogniser import Recogniser
from mien.recognition.threads import one_thread
from mien.regions import Region
from mien.settings import Method, Solver

People = dict[str, list[Portrait | None]]
Trial = tuple[str, Description | None]
DEFAULT = Method()
METHODS = {solver.value: Method(solver=solver) for solver in Solver} | {
    "with Eq. 2": Method(photometric_adjustment=True),
    "with sub-images": Method(sub_images=True),
}


def read_people(folder: Path, cropped: bool) -> People:
    finder = mien.Gallery("unused")

    def read(path: Path) -> Portrait | None:
        try:
            return finder.portrait(read_photo(path), cropped)
        except NoFaceError:
            return None

    return {own.name: list(map(read, sorted(own.iterdir()))) for own in sorted(folder.iterdir())}


def learn(people: People, names: list[str], pictures: int) -> Recogniser:
    with temporary_gallery({n: filter(None, people[n][:pictures]) for n in names}) as gallery:
        return gallery.recogniser()


def textures(people: People, names: list[str], pictures: int) -> list[tuple[str, Texture | None]]:
    """Every picture that is not enrolled."""
    rest = {name: own[pictures * (name in names) :] for name, own in people.items()}
    return [(name, p and p.sample().texture) for name, own in rest.items() for p in own]


def trials(seen: list[tuple[str, Texture | None]]) -> list[Trial]:
    return [(name, texture and describe(texture)) for name, texture in seen]


def by_cosine(recogniser: Recogniser) -> Recogniser:
    """The same gallery without the weight equations: a person's score is their plain cosine."""
    identities = recogniser.learnt.identities
    plain = identities._replace(inverse=identities.entries.means)
    return Recogniser(recogniser.entries, recogniser.learnt._replace(identities=plain))


def report(label: str, recogniser: Recogniser, tried: list[Trial], method=DEFAULT) -> None:
    """A photo in which no face was found counts as a miss."""
    known, strangers = [], []
    for name, face in tried:
        candidate = face and recogniser.candidate(face, method)
        right = bool(candidate) and recogniser.people[candidate.number] == name
        named = bool(candidate) and candidate.margin >= 0
        if name in recogniser.people:
            known.append((right, right and named, named and not right))
        else:
            strangers.append(named)
    closest, rightly, wrongly = np.mean(known, axis=0)
    print(
        f"{label:44} closest {closest:6.1%}  named {rightly:6.1%}  misnamed {wrongly:5.1%}  "
        f"of {len(known):4}   strangers named {sum(strangers)} of {len(strangers)}"
    )


def by_solver(label: str, people: People, names: list[str], pictures: int) -> Recogniser:
    recogniser = learn(people, names, pictures)
    tried = trials(textures(people, names, pictures))
    report(f"{label}, cosine", by_cosine(recogniser), tried)
    for step, method in METHODS.items():
        report(f"{label}, {step}", recogniser, tried, method)
    return recogniser


def by_size(people: People, names: list[str]) -> None:
    described = {n: [p and describe(p.sample().texture) for p in own] for n, own in people.items()}
    for size, pictures in ((1, 5), (7, 5), (30, 5), (len(names), 1), (len(people), 1)):
        chosen = (names + [name for name in people if name not in names])[:size]
        chosen = chosen if size < len(people) else chosen[:-40]  # some must stay strangers
        recogniser = learn(people, chosen, pictures)
        rest = ((n, f) for n, own in described.items() for f in own[pictures * (n in chosen) :])
        report(f"lfw, {len(chosen)} people from {pictures}", recogniser, list(rest))


def by_cover(recogniser: Recogniser, clear: list[tuple[str, Texture | None]]) -> None:
    """The cover is a piece of another face, upside down. The mesh stays where it was."""
    clear = [(name, texture) for name, texture in clear if texture]
    for part in (Region.MOUTH, Region.LEFT_EYE):
        covered = []
        for index, (name, texture) in enumerate(clear):
            grey = texture.grey.copy()
            grey[pixels_in(part.value.cover)] = clear[index - 20][1].grey[::-1][
                pixels_in(part.value.cover)
            ]
            covered.append((name, Texture(grey, texture.visibility)))
        marked = trials([(name, texture.without([part])) for name, texture in covered])
        label = f"lfw, {part.name.lower()} covered"
        report(f"{label}, unmarked", recogniser, trials(covered))
        report(f"{label}, left out", recogniser, marked)
        report(f"{label}, and sub-images", recogniser, marked, Method(sub_images=True))


def by_london(folder: Path) -> None:
    """The people who are not in the background: half enrolled from one photo, and tried smiling."""
    finder, numbers = mien.Gallery("unused"), sorted(background_script().LEFT_OUT)
    people = {
        str(n): [finder.portrait(read_photo(p)) for p in sorted(folder.glob(f"*/{n:03}.jpg"))]
        for n in numbers
    }
    names = list(people)[::2]
    report("london", learn(people, names, 1), trials(textures(people, names, 1)))


def main() -> None:
    data = data_folder(__doc__)
    lfw = read_people(data / "lfw", cropped=False)
    names = [name for name, own in lfw.items() if len(own) == 10]
    recogniser = by_solver("lfw", lfw, names, 5)
    by_size(lfw, names)
    by_london(data / "london")
    by_cover(recogniser, textures(lfw, names, 5))

    rng = np.random.default_rng(0)
    yale = read_people(data / "yaleb", cropped=True)
    yale = {name: [own[i] for i in rng.permutation(len(own))] for name, own in yale.items()}
    by_solver("yaleb", yale, list(rng.permutation(list(yale))[:30].tolist()), 24)


if __name__ == "__main__":
    with one_thread():
        main()
