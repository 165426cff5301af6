"""What a user can tell the tracker."""

from dataclasses import dataclass
from enum import StrEnum
from numbers import Integral, Real
from pathlib import Path

from mien.errors import InputError

MAX_FACES = 32
MAX_SIDE_PX = 16_384


def require_within(name: str, value: float | None, low: float, high: float) -> None:
    """Refuse a setting outside `low` to `high`, or NaN. `None` stands for the default."""
    if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
        shown = repr(value) if isinstance(value, str) else value
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {shown}")


def require_count(name: str, value: int, low: int, high: int) -> None:
    """The same for a whole number, which must be given."""
    if not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    require_within(name, value, low, high)


def require_choice(choices: type[StrEnum], value: str) -> None:
    if value not in list(choices):
        raise InputError(f"{value!r} is none of {', '.join(choices)}")


@dataclass(frozen=True)
class Optics:
    """What is known about the camera and the subject."""

    fov_deg: float | None = None
    """Field of view across the picture's longer side. By default that side is the focal length."""
    pixel_aspect: float = 1.0
    """A stored pixel's width over its height."""
    eye_distance_mm: float | None = None
    """Between the pupils. By default an average adult's."""

    def __post_init__(self) -> None:
        require_within("the field of view in degrees", self.fov_deg, 1, 160)
        require_within("the pixel aspect", self.pixel_aspect, 0.2, 5)
        require_within("the eye distance in millimetres", self.eye_distance_mm, 20, 100)


class Solver(StrEnum):
    """The forms of the weight equations that name a face (Chugan et al., section 4.2)."""

    NEAREST = "nearest"
    OVERDETERMINED = "overdetermined"
    PARALLEL = "parallel"
    BIASED = "biased"


DEFAULT_SOLVER = Solver.OVERDETERMINED


class PoseTracker(StrEnum):
    """Orozco et al.'s appearance model, or Chugan et al.'s sparse eigentracker."""

    APPEARANCE = "appearance"
    EIGEN = "eigen"


class Lids(StrEnum):
    """What measures the lids' gap: the eye reader, Orozco et al.'s lid model, or both."""

    JOINED = "joined"
    READER = "reader"
    MODEL = "model"


@dataclass(frozen=True)
class Method:
    """Choices within the method. The defaults are the ones that measured best."""

    mesh: Path | str | None = None
    """A Candide-3 `.wfm` file to use in place of the shipped mesh."""
    texture_px: int = 48
    """Width of the head model's shape-free texture."""
    eye_pixels: bool = False
    """Let the head model see the eyes. Blinks then move the head (Orozco et al., Fig. 3)."""
    head_places_eyes: bool = True
    """If false, each eye must follow its own corners, which works worse (their section 4.2)."""
    tracker: PoseTracker = PoseTracker.APPEARANCE
    """What finds the pose."""
    solver: Solver = DEFAULT_SOLVER
    """How a gallery's entries are weighed."""
    photometric_adjustment: bool = False
    """Move each entry into the light of the face before weighing it (Chugan's Eq. 2)."""
    sub_images: bool = False
    """Let the eyes, the nose and the mouth each weigh who it is (their section 3.1)."""
    correlation_check: bool = False
    """Name only from frames that the eigenface explains well (c of their section 4.2)."""
    hand_over: bool = True
    """Let the tracker take up the shape and texture that a gallery infers (their section 2.1)."""
    lids: Lids = Lids.JOINED
    """The lid model alone still needs the reader to say when the eye is open."""

    def __post_init__(self) -> None:
        require_choice(PoseTracker, self.tracker)
        require_choice(Solver, self.solver)
        require_choice(Lids, self.lids)
        require_count("the texture width in pixels", self.texture_px, 32, 160)
