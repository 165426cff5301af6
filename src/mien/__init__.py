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
    from mien.errors import MienError as MienError
    from mien.face import Face as Face
    from mien.face import Frame as Frame
    from mien.settings import Method as Method
    from mien.settings import Optics as Optics
    from mien.tracking.tracker import Tracker as Tracker

# Imported on first use, so that `mien --help` loads neither Numba nor the decoders.
_HOMES = {
    "Face": "mien.face",
    "Frame": "mien.face",
    "Method": "mien.settings",
    "MienError": "mien.errors",
    "Optics": "mien.settings",
    "Tracker": "mien.tracking.tracker",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mien' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value
