"""Pictures from anywhere in a video, without decoding all that comes before them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from mien.arrays import Pixels
from mien.errors import InputError
from mien.media.picture import Layout
from mien.media.sources import cause_of, open_file, prepare_video

_ROUNDING_S = 0.001  # Matroska's timestamps are no finer
_NEAR_S = 2.0  # about from one key frame to the next: decoding on is then faster than seeking


def pictures_at(
    path: Path, times_s: Iterable[float], mirrored: bool, to_format: str
) -> Iterator[Pixels]:
    """Upright, of the frames that show at these increasing times on the file's own clock."""
    try:
        with open_file(path) as container:
            stream = prepare_video(container, threads=0, is_file=True)
            frames = container.decode(stream)
            shown = next(frames)
            layout, tick_s = Layout.of(shown, mirrored), float(stream.time_base or 1)
            first, near = _tick_of(shown), round(_NEAR_S / tick_s)
            ahead: av.VideoFrame | None = shown
            for time_s in times_s:
                wanted = first + int((time_s + _ROUNDING_S) / tick_s)
                if wanted - _tick_of(shown) > near:
                    frames = _frames_before(container, stream, wanted, first, near)
                    ahead = next(frames, None)
                while ahead and _tick_of(ahead) <= wanted:
                    shown, ahead = ahead, next(frames, None)
                yield layout.convert(shown, to_format)
    except (OSError, av.FFmpegError, StopIteration, ValueError) as error:
        raise InputError(f"{path.name}: {cause_of(error)}") from None


def _frames_before(
    container: InputContainer, stream: av.VideoStream, wanted: int, first: int, step: int
) -> Iterator[av.VideoFrame]:
    """A file without an index resumes at the next key frame, so then it is tried further back."""
    back = 0
    while True:
        container.seek(wanted - back, stream=stream)
        frames = container.decode(stream)
        frame = next(frames, None)
        if (frame and _tick_of(frame) <= wanted) or wanted - back < first:
            return chain(filter(None, [frame]), frames)
        back = 2 * back + step


def _tick_of(frame: av.VideoFrame) -> int:
    return frame.best_effort_timestamp or 0
