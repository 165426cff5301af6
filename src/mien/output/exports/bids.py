"""BIDS events: a tab-separated table and its JSON sidecar."""

import json
from collections.abc import Iterable

from mien.analysis.events import KIND_MEANINGS, Event
from mien.output.tables import events as event_table
from mien.output.tables.cells import encode_cell

_RENAMED = {"onset_s": "onset", "duration_s": "duration", "kind": "trial_type"}
# Each column's place in our own table. Those that BIDS names come first.
_PLACES = sorted(
    range(len(event_table.COLUMNS)), key=lambda at: event_table.COLUMNS[at].name not in _RENAMED
)
_COLUMNS = {
    _RENAMED.get(column.name, column.name): column
    for column in (event_table.COLUMNS[at] for at in _PLACES)
}


def encode_events(events: Iterable[Event]) -> str:
    lines = [list(_COLUMNS)]
    for row in map(event_table.row_of, sorted(events, key=lambda event: event.onset_s)):
        lines.append([encode_cell(row[at]) or "n/a" for at in _PLACES])
    return "".join("\t".join(line) + "\n" for line in lines)


def encode_sidecar() -> str:
    sidecar: dict[str, dict[str, object]] = {
        name: {"Description": column.meaning, **({"Units": column.unit} if column.unit else {})}
        for name, column in _COLUMNS.items()
    }
    sidecar["trial_type"]["Levels"] = KIND_MEANINGS
    return json.dumps(sidecar, indent=2) + "\n"
