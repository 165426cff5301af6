"""The CSV of Epic's Live Link Face app, which Unreal and Blender add-ons import."""

import math
from collections.abc import Collection, Iterable, Iterator

from mien.face import Frame
from mien.output.senders.centre import Centre
from mien.output.senders.opentrack import angles_deg
from mien.output.senders.vmc import ARKIT_NAMES, arkit_amounts
from mien.output.tables.cells import encode_row
from mien.output.tables.faces import encode_numbers

FPS = 60  # Unreal's `LiveLinkFaceImporterFactory.cpp` counts timecodes at this rate
_TURNS = [
    part + axis for part in ("Head", "LeftEye", "RightEye") for axis in ("Yaw", "Pitch", "Roll")
]
_CURVES = (*ARKIT_NAMES, *_TURNS)


def encode_livelink(frames: Iterable[Frame], tracks: Collection[int]) -> Iterator[str]:
    """Of one person. Importers take no empty cell, so an unseen shape is 0 and a turn stays."""
    yield encode_row(["Timecode", "BlendShapeCount", *_CURVES])
    centre, last_tick = Centre(), -1
    head_deg = eye_deg = (0.0, 0.0, 0.0)
    for frame in frames:
        if (tick := round(frame.time_s * FPS)) == last_tick:
            continue
        last_tick = tick
        if face := next((face for face in frame.faces if face.track in tracks), None):
            right_deg, up_deg, left_lean_deg = angles_deg(centre.relative(face))
            head_deg = right_deg, up_deg, -left_lean_deg
            if face.eye_yaw_deg is not None and face.eye_pitch_deg is not None:
                eye_deg = face.eye_yaw_deg, face.eye_pitch_deg, 0.0  # the app's eyes pitch down
        values = [*arkit_amounts(face), *map(math.radians, (*head_deg, *eye_deg, *eye_deg))]
        yield f"{_timecode(tick)},{len(_CURVES)}{encode_numbers(values, 4)}\n"


def _timecode(tick: int) -> str:
    seconds, frame = divmod(tick, FPS)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}.000"
