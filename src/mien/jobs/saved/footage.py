"""Takes a review's pictures from the clip, as they are asked for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from mien.analysis.rows import Rows
from mien.arrays import Pixels
from mien.errors import DamagedClipError
from mien.jobs.saved.results import SavedResults
from mien.media.clip import Clip, Reading
from mien.media.folders import is_video
from mien.media.seek import pictures_at
from mien.output.pages import jpeg_of
from mien.output.report import strips
from mien.output.report.pictures import ROUNDING_S


class ClipPictures:
    """JPEG pictures. If the clip was not found, there are none."""

    def __init__(self, saved: SavedResults) -> None:
        self._clip, self._facts = saved.clip, saved.facts
        self._reading = Reading(**saved.settings["reading"] | {"size": None})
        self._aspect = self._facts.pixel_aspect if self._facts else 1.0
        self.video = self._clip if self._clip and is_video(self._clip) else None
        self.portrait = cache(self._portrait)

    def still(self, time_s: float) -> bytes | None:
        """For a clip that the browser cannot play."""
        return next(map(jpeg_of, self._pictures([time_s], "rgb24")), None)

    def strip(self, rows: Rows, onset_s: float, duration_s: float) -> list[dict[str, object]]:
        """`rows` are those of the event's track."""
        chosen = strips.choose_strip(rows["time_s"], strips.closures_in(rows), onset_s, duration_s)
        rows = rows.take(np.array(chosen, int))
        times_s = rows["time_s"].tolist()
        shots = zip(times_s, strips.spots_of(rows), self._pictures(times_s, "gray"), strict=False)
        return [
            strips.encode_picture(time_s, strips.cut_eyes(grey, spot, self._aspect))
            for time_s, spot, grey in shots
        ]

    def _portrait(self, time_s: float, spot: strips.FaceSpot) -> bytes | None:
        greys = self._pictures([time_s], "gray")
        return next((strips.cut_portrait(grey, spot, self._aspect) for grey in greys), None)

    def _pictures(self, times_s: Sequence[float], to_format: str) -> Iterator[Pixels]:
        """At times that increase."""
        facts, reading = self._facts, self._reading
        if self.video and facts and facts.length_s:
            own_s = [facts.time_scale * time_s for time_s in times_s]
            yield from pictures_at(self.video, own_s, reading.mirrored, to_format)
        elif self._clip and times_s:  # it has no clock to seek by
            waiting_s = [time_s - ROUNDING_S for time_s in times_s]
            part = Reading(reading.fps, max(0, waiting_s[0]), None, reading.mirrored)
            with suppress(DamagedClipError), Clip(self._clip, part, threads=1) as clip:
                pictures = iter(clip)
                for time_s in waiting_s:
                    if found := next((each for each in pictures if each.time_s >= time_s), None):
                        yield found.grey if to_format == "gray" else found.rgb()
