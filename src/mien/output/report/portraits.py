"""Chooses the picture by which a report shows each face."""

from collections.abc import Iterator

import numpy as np

from mien.analysis.rows import Rows
from mien.arrays import Doubles
from mien.output.pages import data_block
from mien.output.report.strips import encode_picture

_SHUT_EYE_DEG = 30.0  # a shut eye is as bad as a head turned this far


def flaws_of(rows: Rows) -> Doubles:
    """In degrees: how badly each row would do for a portrait."""
    lids = np.nan_to_num([rows["lid_left"], rows["lid_right"]], nan=1).max(axis=0)
    flaws: Doubles = np.hypot(rows["pitch_deg"], rows["yaw_deg"]) + _SHUT_EYE_DEG * lids
    return flaws


class Portraits:
    """Keeps the best one of each subject on each track."""

    def __init__(self) -> None:
        self._best: dict[tuple[int, int], tuple[float, float, bytes]] = {}

    def add(self, row: Rows, jpeg: bytes) -> None:
        key = int(row.subjects[0]), int(row["track"][0])
        new = float(flaws_of(row)[0]), float(row["time_s"][0]), jpeg
        self._best[key] = min(self._best.get(key, new), new)

    def by_subject(self) -> dict[int, object]:
        """Each one's best, in Base64."""
        return {subject: picture["jpeg"] for subject, _, picture in self._in_order(None)}

    def lines(self, main_subject: int | None) -> Iterator[str]:
        """Every track's, the main subject's best one last."""
        for _, track, picture in self._in_order(main_subject):
            yield data_block("portrait", track, picture)

    def _in_order(self, last: int | None) -> Iterator[tuple[int, int, dict[str, object]]]:
        ranked = sorted(self._best.items(), key=lambda item: (item[0][0] == last, -item[1][0]))
        for (subject, track), (_, time_s, jpeg) in ranked:
            yield subject, track, encode_picture(time_s, jpeg)
