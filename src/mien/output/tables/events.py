"""`<stem>.blinks.csv`: a row per event."""

from mien.analysis.events import EYES, Event
from mien.output.tables.cells import encode_row

SUFFIX = ".blinks.csv"
# Each eye's columns, and the field of `EyeEvent` behind each.
_EYE_COLUMNS = {
    "peak_{}": "peak",
    "complete_{}": "complete",
    "min_aperture_{}_mm": "min_aperture_mm",
    "closing_{}_s": "closing_s",
    "closed_{}_s": "closed_s",
    "reopening_{}_s": "reopening_s",
    "closing_speed_{}_per_s": "closing_speed_per_s",
    "reopening_speed_{}_per_s": "reopening_speed_per_s",
    "amplitude_{}": "amplitude",
    "half_duration_{}_s": "half_duration_s",
    "interval_{}_s": "interval_s",
}
COLUMNS = (*Event._fields[:4], *(name.format(eye) for eye in EYES for name in _EYE_COLUMNS))
HEADER = encode_row(COLUMNS)


def row_of(event: Event) -> tuple[object, ...]:
    """The event's values, in the order of `COLUMNS`."""
    eyes = (event.left, event.right)
    return (*event[:4], *(getattr(eye, f, None) for eye in eyes for f in _EYE_COLUMNS.values()))


def encode_event(event: Event) -> str:
    return encode_row(row_of(event))
