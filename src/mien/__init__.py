"""Head pose, brows, lips, eyelids and blinks from ordinary video.

>>> tracker = mien.Tracker()
>>> for time_s, image in my_frames:  # RGB or grey uint8 arrays
...     for face in tracker.update(image, time_s):
...         print(face.yaw_deg, face.lid_left)

Or straight from a file:

>>> for frame in mien.track("talk.mp4"):
...     print(frame.time_s, frame.faces)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mien.blinks.detector import find_events as find_events
    from mien.blinks.events import Event as Event
    from mien.blinks.events import Thresholds as Thresholds
    from mien.blinks.summary import Analysis as Analysis
    from mien.errors import DamagedClipError as DamagedClipError
    from mien.errors import InputError as InputError
    from mien.errors import MienError as MienError
    from mien.face import Face as Face
    from mien.face import Frame as Frame
    from mien.jobs.batch import track_batch as track_batch
    from mien.jobs.options import TrackOptions as TrackOptions
    from mien.jobs.track import track as track
    from mien.media.clip import Reading as Reading
    from mien.output.dataframes import to_dataframe as to_dataframe
    from mien.recognition.gallery import Gallery as Gallery
    from mien.recognition.gallery import Match as Match
    from mien.settings import Method as Method
    from mien.settings import Optics as Optics
    from mien.tracking.tracker import Tracker as Tracker

# Imported on first use, so that `mien --help` loads neither Numba nor the decoders.
_HOMES = {
    "Analysis": "mien.blinks.summary",
    "DamagedClipError": "mien.errors",
    "Event": "mien.blinks.events",
    "Face": "mien.face",
    "Frame": "mien.face",
    "Gallery": "mien.recognition.gallery",
    "InputError": "mien.errors",
    "Match": "mien.recognition.gallery",
    "Method": "mien.settings",
    "MienError": "mien.errors",
    "Optics": "mien.settings",
    "Reading": "mien.media.clip",
    "Thresholds": "mien.blinks.events",
    "TrackOptions": "mien.jobs.options",
    "Tracker": "mien.tracking.tracker",
    "find_events": "mien.blinks.detector",
    "to_dataframe": "mien.output.dataframes",
    "track": "mien.jobs.track",
    "track_batch": "mien.jobs.batch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mien' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value
