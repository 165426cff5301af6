"""BIDS events: a tab-separated table and its JSON sidecar."""

import json
from collections.abc import Iterable

from mien.analysis.events import Event
from mien.output.tables import events as event_table
from mien.output.tables.cells import encode_cell

_KINDS = {
    "blink": "Either eye closed.",
    "partial": "The lids went down and up without closing.",
    "long": "An eye stayed closed.",
    "wink_left": "The subject's left eye closed alone.",
    "wink_right": "The subject's right eye closed alone.",
}
_MEANINGS = {
    "peak": "Greatest closure: 0 is the relaxed open eye, 1 the lids touching.",
    "complete": "1 if the lids touched, else 0.",
    "min_aperture": "Smallest gap between the lids.",
    "closing_speed": "Fastest closing, in full closures a second.",
    "reopening_speed": "Fastest reopening, in full closures a second.",
    "closing": "Time that the lid took to go down.",
    "closed": "Time that the lid stayed down.",
    "reopening": "Time that the lid took to go up.",
    "amplitude": "Closure at the peak, less that at rest around the event.",
    "half_duration": "Duration at half the amplitude.",
    "interval": "Time since this eye's last peak.",
}
_UNITS = {"_per_s": "1/s", "_s": "s", "_mm": "mm"}
_EYE_COLUMNS = event_table.COLUMNS[4:]


def encode_events(events: Iterable[Event]) -> str:
    lines = [["onset", "duration", "trial_type", "track", *_EYE_COLUMNS]]
    for event in sorted(events, key=lambda event: event.onset_s):
        onset, duration, track, kind, *eyes = event_table.row_of(event)
        lines.append([encode_cell(x) or "n/a" for x in (onset, duration, kind, track, *eyes)])
    return "".join("\t".join(line) + "\n" for line in lines)


def encode_sidecar() -> str:
    sidecar: dict[str, dict[str, object]] = {
        "onset": {"Description": "From the video's first frame.", "Units": "s"},
        "duration": {"Description": "From open eye to open eye.", "Units": "s"},
        "trial_type": {"Description": "Kind of eyelid event.", "Levels": _KINDS},
        "track": {"Description": "A number that stays with one face."},
    }
    for column in _EYE_COLUMNS:
        eye = "left" if "_left" in column else "right"
        meaning = _MEANINGS[column.partition(f"_{eye}")[0]]
        sidecar[column] = {"Description": f"The subject's {eye} eye. {meaning}"}
        if unit := next((unit for end, unit in _UNITS.items() if column.endswith(end)), None):
            sidecar[column]["Units"] = unit
    return json.dumps(sidecar, indent=2) + "\n"
