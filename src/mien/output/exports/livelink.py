"""The CSV of Epic's Live Link Face app, which Unreal and Blender add-ons import."""

from collections.abc import Collection

import numpy as np

from mien.arrays import Doubles
from mien.mesh.camera import rotation_matrix
from mien.output.senders.centre import HeadPose
from mien.output.senders.opentrack import angles_deg
from mien.output.senders.vmc import ARKIT_NAMES
from mien.output.tables.cells import encode_row
from mien.output.tables.faces import Block
from mien.output.tables.numbers import encode_numbers

FPS = 60  # Unreal's `LiveLinkFaceImporterFactory.cpp` counts timecodes at this rate
_TURNS = [
    part + axis for part in ("Head", "LeftEye", "RightEye") for axis in ("Yaw", "Pitch", "Roll")
]
_CURVES = (*ARKIT_NAMES, *_TURNS)
HEADER = encode_row(["Timecode", "BlendShapeCount", *_CURVES])
_ORIGIN_MM = np.zeros(3)


class LiveLinkEncoder:
    """Of one person. Importers take no empty cell, so an unseen shape is 0 and a turn stays."""

    def __init__(self, tracks: Collection[int]) -> None:
        self._tracks, self._last_tick = list(tracks), -1
        self._turns_deg: Doubles = np.zeros(len(_TURNS))

    def encode(self, block: Block) -> str:
        rows = block.rows
        ticks = np.rint(rows.times_s * FPS).astype(int)
        is_kept, self._last_tick = np.diff(ticks, prepend=self._last_tick) != 0, ticks[-1]
        own = np.flatnonzero(np.isin(rows["track"], self._tracks) & is_kept[rows["order"]])
        places, face = rows["order"][own], rows.take(own)
        amounts = np.zeros((len(ARKIT_NAMES), len(ticks)))
        amounts[:, places] = np.nan_to_num(block.amounts[:, own])
        angles = np.radians(np.column_stack([face[f"{a}_deg"] for a in ("pitch", "yaw", "roll")]))
        rotations = np.array(list(map(rotation_matrix, angles)), float)
        head_deg = [angles_deg(HeadPose(rotation, _ORIGIN_MM)) for rotation in rotations]
        eye_deg = face["eye_yaw_deg"], face["eye_pitch_deg"], np.zeros(len(own))  # pitch is down
        turns_deg = np.full((len(_TURNS), len(ticks)), np.nan)
        turns_deg[:, places] = [*(np.reshape(head_deg, (-1, 3)) * (1, 1, -1)).T, *eye_deg * 2]
        values = np.vstack([amounts, np.radians(self._held(turns_deg))])[:, is_kept]
        lines = encode_numbers((values, 4)).splitlines(keepends=True)
        starts = (f"{_timecode(tick)},{len(_CURVES)}," for tick in ticks[is_kept].tolist())
        return "".join(map(str.__add__, starts, lines, strict=True))

    def _held(self, turns_deg: Doubles) -> Doubles:
        """With the last value that was seen in place of each NaN."""
        known = np.column_stack([self._turns_deg, turns_deg])
        latest = np.maximum.accumulate(np.isfinite(known) * np.arange(known.shape[1]), axis=1)
        held = np.take_along_axis(known, latest[:, 1:], axis=1)
        self._turns_deg = held[:, -1]
        return held


def _timecode(tick: int) -> str:
    seconds, frame = divmod(tick, FPS)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}.000"
