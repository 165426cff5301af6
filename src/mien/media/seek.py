"""One picture from anywhere in a video, without decoding all that comes before it."""

from pathlib import Path

import av

from mien.arrays import Pixels
from mien.errors import InputError
from mien.media.picture import Layout
from mien.media.sources import cause_of, open_file

_ROUNDING_S = 0.001  # Matroska's timestamps are no finer


def picture_at(path: Path, time_s: float, mirrored: bool) -> Pixels:
    """Upright RGB, of the frame that shows at a time on the file's own clock."""
    try:
        with open_file(path) as container:
            stream = max(container.streams.video, key=lambda s: s.width * s.height)
            shown = next(container.decode(stream))
            layout, tick_s = Layout.of(shown, mirrored), float(stream.time_base or 1)
            wanted = (shown.best_effort_timestamp or 0) + (time_s + _ROUNDING_S) / tick_s
            container.seek(int(wanted), stream=stream)
            for frame in container.decode(stream):
                if (frame.best_effort_timestamp or 0) > wanted:
                    break
                shown = frame
            return layout.convert(shown, "rgb24")
    except (OSError, av.FFmpegError, StopIteration, ValueError) as error:
        raise InputError(f"{path.name}: {cause_of(error)}") from None
