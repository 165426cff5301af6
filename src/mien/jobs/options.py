"""Everything that decides a clip's results."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from mien.analysis.episodes import EpisodeRules
from mien.analysis.events import Thresholds
from mien.errors import InputError
from mien.media.clip import Reading
from mien.output.exports.formats import Format
from mien.settings import MAX_FACES, Method, Optics, require_choice, require_count


@dataclass(frozen=True)
class TrackOptions:
    """The options of `mien track`. They can be sent to another process or machine."""

    faces: int = 1
    gallery: Path | str | None = None
    optics: Optics = field(default_factory=Optics)
    method: Method = field(default_factory=Method)
    reading: Reading = field(default_factory=Reading)
    thresholds: Thresholds = field(default_factory=Thresholds)
    formats: tuple[Format, ...] = ()
    video: bool = False
    """Also write the overlay."""
    report: bool = False
    """Also write the HTML report."""
    episodes: EpisodeRules = field(default_factory=EpisodeRules)
    rest_s: tuple[float, float] | None = None
    """From when to when the face is at rest. By default the rest is learnt from the whole clip."""

    def __post_init__(self) -> None:
        require_count("the number of faces", self.faces, 1, MAX_FACES)
        for name in self.formats:
            require_choice(Format, name)
        if self.rest_s is not None:
            from_s, to_s = self.rest_s
            if not self.reading.start_s <= from_s < to_s <= (self.reading.end_s or math.inf):
                raise InputError("the rest must end after it begins, and lie in what is tracked")

    @property
    def loads_files(self) -> bool:
        """Whether the tracker needs a gallery or a mesh, either of which may be refused."""
        return bool(self.gallery or self.method.mesh)
