"""Reads the pictures back out of a report, so that it can be made again without its clip."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

from mien.output.report.strips import Cutout

SavedCrops = dict[float, dict[int, Cutout]]
"""By time, as the table rounds it, and by track."""

TIME_DIGITS = 6
ROUNDING_S = 10.0**-TIME_DIGITS
# A report of format 1 has each strip in its event.
_BLOCK = re.compile(
    r'<script type="application/json" data-(?:strip|event|(portrait))="(\d+)">(.*)</'
)
_TAIL_BYTES = 2**20  # portraits come last, before a page's worth of text


class SavedPictures(NamedTuple):
    strips: list[tuple[int, dict[str, Any]]]
    """The track and the data of each block."""
    portraits: list[tuple[int, float, bytes]]
    """The track, the time and the JPEG."""

    @classmethod
    def of(cls, lines: Iterable[str]) -> Self:
        found = cls([], [])
        for block in filter(None, map(_BLOCK.match, lines)):
            is_portrait, track, data = block[1], int(block[2]), json.loads(block[3])
            if is_portrait:
                found.portraits.append((track, data["time_s"], base64.b64decode(data["jpeg"])))
            elif "strip" in data:
                found.strips.append((track, {"strip": data["strip"]}))
        return found

    def crops(self) -> SavedCrops:
        crops: SavedCrops = defaultdict(dict)
        for track, data in self.strips:
            for picture in data["strip"]:
                time_s = round(picture["time_s"], TIME_DIGITS)
                crops[time_s][track] = Cutout(base64.b64decode(picture["jpeg"]))
        for track, time_s, jpeg in self.portraits:
            own = crops[round(time_s, TIME_DIGITS)]
            own[track] = own.get(track, Cutout())._replace(portrait=jpeg)
        return dict(crops)


def saved_portrait(report: Path) -> bytes | None:
    """Of the person who was seen longest."""
    with report.open("rb") as file:
        file.seek(max(0, report.stat().st_size - _TAIL_BYTES))
        lines = file.read().decode(errors="replace").split("\n")
    last = [line for line in lines if (block := _BLOCK.match(line)) and block[1]][-1:]
    return next((jpeg for *_, jpeg in SavedPictures.of(last).portraits), None)
