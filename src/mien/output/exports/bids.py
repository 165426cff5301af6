"""BIDS events: a tab-separated table and its JSON sidecar."""

import json

from mien.analysis.episodes import EPISODE_MEANINGS
from mien.analysis.events import KIND_MEANINGS
from mien.analysis.findings import Findings
from mien.output.tables import episodes, events
from mien.output.tables.cells import encode_cell

_RENAMED = {"onset_s": "onset", "duration_s": "duration", "kind": "trial_type"}
_OF_EVENTS = {column.name: column for column in events.COLUMNS}
_ALL = _OF_EVENTS | {c.name: c for c in episodes.COLUMNS if c.name not in _OF_EVENTS}
# Those that BIDS names come first.
_COLUMNS = sorted(_ALL.values(), key=lambda column: column.name not in _RENAMED)


def encode_events(findings: Findings) -> str:
    """The lids' events and the episodes, in one order of time."""
    cells = (events.row_of(event, findings.verdicts.get(event)) for event in findings.events)
    rows = [dict(zip(_OF_EVENTS, row, strict=True)) for row in cells]
    rows += [episode._asdict() for episode in findings.episodes]
    onsets_s = [e.onset_s for e in findings.events] + [e.onset_s for e in findings.episodes]
    lines = [[_RENAMED.get(column.name, column.name) for column in _COLUMNS]]
    for _, row in sorted(zip(onsets_s, rows, strict=True), key=lambda pair: pair[0]):
        lines.append([encode_cell(row.get(column.name)) or "n/a" for column in _COLUMNS])
    return "".join("\t".join(line) + "\n" for line in lines)


def encode_sidecar(corrections: int) -> str:
    sidecar: dict[str, dict[str, object]] = {
        _RENAMED.get(column.name, column.name): {
            "Description": column.meaning,
            **({"Units": column.unit} if column.unit else {}),
        }
        for column in _COLUMNS
    }
    levels = dict([*KIND_MEANINGS.items(), *EPISODE_MEANINGS.items()])
    sidecar["trial_type"] = {"Description": "Kind of eyelid event or episode.", "Levels": levels}
    if corrections:
        sidecar["review"]["Description"] = f"{_ALL['review'].meaning} Corrections: {corrections}."
    return json.dumps(sidecar, indent=2) + "\n"
