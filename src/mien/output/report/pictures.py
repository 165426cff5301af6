"""Reads the pictures back out of a report, so that it can be made again without its clip."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from mien.output.report.strips import Cutout

SavedCrops = dict[float, dict[int, Cutout]]
"""By time, as the table rounds it, and by track."""

TIME_DIGITS = 6
# A report of format 1 has each strip in its event.
_BLOCK = re.compile(
    r'<script type="application/json" data-(?:strip|event|(portrait))="(\d+)">(.*)</'
)
_TAIL_BYTES = 2**20  # portraits come last, before a page's worth of text


def saved_crops(lines: Iterable[str]) -> SavedCrops:
    crops: SavedCrops = defaultdict(dict)
    for block in filter(None, map(_BLOCK.match, lines)):
        is_portrait, track, data = block[1], int(block[2]), json.loads(block[3])
        for picture in [data] if is_portrait else data.get("strip", []):
            own, jpeg = (
                crops[round(picture["time_s"], TIME_DIGITS)],
                base64.b64decode(picture["jpeg"]),
            )
            old = own.get(track, Cutout())
            own[track] = old._replace(portrait=jpeg) if is_portrait else old._replace(eyes=jpeg)
    return dict(crops)


def saved_portrait(report: Path) -> bytes | None:
    """Of the person who was seen longest."""
    with report.open("rb") as file:
        file.seek(max(0, report.stat().st_size - _TAIL_BYTES))
        lines = file.read().decode(errors="replace").split("\n")
    last = [line for line in lines if (block := _BLOCK.match(line)) and block[1]][-1:]
    return next(
        (crop.portrait for own in saved_crops(last).values() for crop in own.values()), None
    )
