"""What an episode is, and the rules that decide it. `--help` shows them, so this stays light."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from mien.settings import require_within

EpisodeKind = Literal["smile", "yawn", "look_away", "nod"]
EPISODE_MEANINGS: dict[EpisodeKind, str] = {
    "smile": "The corners of the mouth stayed raised.",
    "yawn": "The jaw stayed wide open.",
    "look_away": "The gaze stayed away from straight ahead.",
    "nod": "The head went down and came up again.",
}
EPISODE_KINDS = tuple(EPISODE_MEANINGS)


@dataclass(frozen=True)
class EpisodeRules:
    """Each kind has a level that must be reached, and a time."""

    smile: float = 0.4
    smile_s: float = 0.5
    """`smile` is at least that for at least this long."""
    yawn: float = 0.5
    yawn_s: float = 2.0
    """The same for `jaw_open`. Speech shuts the mouth several times a second."""
    away_deg: float = 25.0
    away_s: float = 0.5
    """The same for the gaze's angle from straight ahead. A screen is narrower than that."""
    nod_deg: float = 6.0
    nod_s: float = 1.0
    """The head pitches down by that, more than it turns or tilts, and back within this time."""
    ahead_pitch_deg: float = 0.0
    ahead_yaw_deg: float = 0.0
    """Straight ahead, from the line to the camera."""

    def __post_init__(self) -> None:
        require_within("the level of a smile", self.smile, 0.05, 1)
        require_within("the level of a yawn", self.yawn, 0.05, 1)
        require_within("the angle of a look away in degrees", self.away_deg, 1, 90)
        require_within("the depth of a nod in degrees", self.nod_deg, 1, 90)
        for time_s in (self.smile_s, self.yawn_s, self.away_s, self.nod_s):
            require_within("the length of an episode in seconds", time_s, 0.1, 60)
        for angle_deg in (self.ahead_pitch_deg, self.ahead_yaw_deg):
            require_within("the angle of straight ahead in degrees", angle_deg, -90, 90)


class Episode(NamedTuple):
    onset_s: Annotated[float, "From the video's first frame."]
    duration_s: Annotated[float, "From its first frame to its last."]
    track: Annotated[int, "A number that stays with one face."]
    kind: Annotated[EpisodeKind, "Kind of episode."]
    peak: Annotated[float, "The greatest smile, jaw opening, or angle in degrees."]
    first_frame: Annotated[int, "The first frame of the episode."]
    last_frame: Annotated[int, "The last frame of the episode."]
    subject: Annotated[int | None, "A number that stays with one person, over tracks."]
    person: Annotated[str | None, "The name in the gallery."]
