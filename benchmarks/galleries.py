"""What the recognition benchmarks share."""

import importlib
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import mien
from mien.jobs.enrol import enrol_folder
from mien.recognition.enrolment.portrait import Portrait


def background_script() -> ModuleType:
    """It knows who was left out of the background, and how to simulate other conditions."""
    sys.path.append(str(Path(__file__).parents[1] / "scripts"))
    return importlib.import_module("build_background")


@contextmanager
def temporary_gallery(source: Path | Mapping[str, Iterable[Portrait]]) -> Iterator[mien.Gallery]:
    """Enrolled from a folder as `mien enroll` does it, or from each person's portraits."""
    with tempfile.TemporaryDirectory() as scratch:
        gallery = mien.Gallery(Path(scratch, "gallery.mien"))
        if isinstance(source, Path):
            list(enrol_folder(source, gallery))
        else:
            for person, portraits in source.items():
                gallery.add_portraits(person, [("", portrait) for portrait in portraits])
        yield gallery
