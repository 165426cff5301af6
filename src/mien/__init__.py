"""Head pose, gaze, eyelids, expression and blinks from ordinary video.

>>> tracker = mien.Tracker()
>>> for time_s, image in my_frames:  # RGB or grey uint8 arrays
...     for face in tracker.update(image, time_s):
...         print(face.yaw_deg, face.lid_left)

Or straight from a file:

>>> for frame in mien.track("talk.mp4"):
...     print(frame.time_s, frame.faces)
"""

import os

import lazy_loader

# Or a camera can take 20 s to open on Windows. OpenCV must find this set when it loads.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")

# Imported on first use, so that `mien --help` loads neither Numba nor the decoders.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
