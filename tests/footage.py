"""Writes clips as cameras and editors do, and makes faces without a tracker."""

import csv
from fractions import Fraction

import av
import numpy as np

from mien.face import Face, Frame
from mien.shapes import SHAPE_NAMES, BlendShapes


def card(number, width=96, height=64):
    """A grey picture that no turn or flip leaves alone, with a bar at a place for its number."""
    image = np.full((height, width), 60, np.uint8)
    image[: height // 4, : width // 4] = 230
    image[height // 2 :, (number % 12) * width // 12 : (number % 12 + 1) * width // 12] = 160
    return image


def cards(count=12, **size):
    return [card(number, **size) for number in range(count)]


def looks_like(image, wanted):
    """Equal but for compression and the range of the levels."""
    same_shape = image.shape == wanted.shape
    return same_shape and np.corrcoef(image.ravel(), wanted.ravel())[0, 1] > 0.98


def write_clip(
    path,
    images,
    *,
    codec="libx264",
    pixels="yuv420p",
    fps=30,
    ticks=None,
    container=None,
    muxing=None,
    before=lambda file: None,
    prepare=lambda stream: None,
):
    """`ticks` are the frames' times in frame periods. `before` may add streams ahead of ours."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", container, container_options=muxing) as file:
        finish = before(file)
        options = (
            {"crf": "14", "preset": "veryfast"}
            if "26" in codec
            else {"qmin": "2", "qmax": "3", "b": "2M"}
        )
        if codec == "libx265":
            options["x265-params"] = "log-level=none"
        stream = file.add_stream(codec, fps, options=options)
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        prepare(stream)
        if finish:
            finish()
        for tick, image in zip(ticks or range(len(images)), images, strict=True):
            rgb = image if image.ndim == 3 else np.dstack([image] * 3)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, fps)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def face(lid_left=0.0, lid_right=0.0, track=0, **changes):
    gaps = [None if lid is None else 10 * (1 - lid) for lid in (lid_left, lid_right)]
    pose = (0.9, 160.0, 120.0, 58.0, 5.0, -10.0, 2.0, 1.0, 2.0, 500.0)
    actions = (0.2, 0.0, 0.0, -0.4, 0.0, 0.0)
    return Face(track, *pose, lid_left, lid_right, *gaps, *actions)._replace(**changes)


def shapes(**amounts):
    """The others are 0, and the tongue is not measured."""
    amounts = {"tongueOut": np.nan} | amounts
    return BlendShapes(np.float32([amounts.get(name, 0) for name in SHAPE_NAMES]))


def frames_of(script, duration_s, fps=30):
    """`script` gives the faces at a time."""
    return [Frame(i, i / fps, tuple(script(i / fps))) for i in range(round(duration_s * fps))]


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def tell_if_first(is_first):
    """A worker can import this module, and not a test's own."""
    print(f"{is_first()} ", end="", flush=True)
