"""What an event is, and the thresholds that decide it."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from mien.settings import require_within

Kind = Literal["blink", "partial", "long", "wink_left", "wink_right"]
KIND_MEANINGS: dict[Kind, str] = {
    "blink": "Either eye closed.",
    "partial": "The lids went down and up without closing.",
    "long": "An eye stayed closed.",
    "wink_left": "The subject's left eye closed alone.",
    "wink_right": "The subject's right eye closed alone.",
}
KINDS = tuple(KIND_MEANINGS)
EYES = ("left", "right")


@dataclass(frozen=True)
class Thresholds:
    """Levels are on the lid scale: 0 at the relaxed open eye, 1 when the lids touch."""

    closed: float = 0.8
    """An eye counts as closed from here on, as in PERCLOS."""
    touching: float = 0.9
    """A closure is complete from here on. Below 1, to leave room for the error of measuring."""
    min_amplitude: float = 0.25
    """A smaller movement is no event: five times the noise of a poor recording."""
    wink_other: float = 0.15
    """In a wink the other eye moves less than this."""
    long_s: float = 0.5
    """Closed for this long is a long closure."""
    glance_s: float = 0.35
    """A lid held part of the way down for longer, at half height, is following the gaze."""

    def __post_init__(self) -> None:
        require_within("the closed level", self.closed, 0.3, 1)
        require_within("the touching level", self.touching, 0.3, 1)
        require_within("the least amplitude", self.min_amplitude, 0.05, 1)
        require_within("the other eye's movement in a wink", self.wink_other, 0, 1)
        require_within("the length of a long closure in seconds", self.long_s, 0.05, 60)
        require_within("the length of a glance in seconds", self.glance_s, 0.05, 60)


class EyeEvent(NamedTuple):
    """One eye's part in an event. The times are `None` if this eye hardly moved."""

    peak: float
    complete: bool
    """The lids touched."""
    min_aperture_mm: float | None
    amplitude: float
    """From the resting level around the event to the peak."""
    onset_s: float | None = None
    duration_s: float | None = None
    """Base to base."""
    half_duration_s: float | None = None
    """At half the amplitude."""
    closing_s: float | None = None
    closed_s: float | None = None
    reopening_s: float | None = None
    """The three parts of the duration. One that was not seen to its base is `None`."""
    closing_speed_per_s: float | None = None
    reopening_speed_per_s: float | None = None
    """The fastest, in lid units a second."""
    interval_s: float | None = None
    """From this eye's last peak, unless the eye was out of sight in between."""


class Event(NamedTuple):
    """A blink, wink or closure, base to base. An eye that was not seen is `None`."""

    onset_s: Annotated[float, "From the video's first frame."]
    duration_s: Annotated[float, "From open eye to open eye."]
    track: Annotated[int, "A number that stays with one face."]
    kind: Annotated[Kind, "Kind of eyelid event."]
    left: EyeEvent | None
    right: EyeEvent | None
    first_frame: Annotated[int | None, "The first frame of the event."] = None
    peak_frame: Annotated[int | None, "The frame on which the lid is lowest."] = None
    last_frame: Annotated[int | None, "The last frame of the event."] = None
    quality: Annotated[float | None, "0 to 1: lower where the event may be wrong."] = None
    subject: Annotated[int | None, "A number that stays with one person, over tracks."] = None
    person: Annotated[str | None, "The name in the gallery."] = None
