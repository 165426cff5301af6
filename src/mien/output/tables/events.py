"""`<stem>.blinks.csv`: a row per event."""

from collections.abc import Callable, Iterator
from operator import attrgetter

from mien.analysis.events import EYES, Event
from mien.analysis.findings import Findings, Verdict
from mien.columns import Column, columns_of
from mien.output.tables.cells import encode_row

SUFFIX = ".blinks.csv"
# Without the eye's place, each name is a field of `EyeEvent`.
_EYE_COLUMNS = (
    Column("peak_{}", float, "Greatest closure: 0 is the relaxed open eye, 1 the lids touching."),
    Column("complete_{}", bool, "1 if the lids touched, else 0."),
    Column("min_aperture_{}_mm", float, "Smallest gap between the lids."),
    Column("closing_{}_s", float, "Time that the lid took to go down."),
    Column("closed_{}_s", float, "Time that the lid stayed down."),
    Column("reopening_{}_s", float, "Time that the lid took to go up."),
    Column("closing_speed_{}_per_s", float, "Fastest closing, in full closures a second."),
    Column("reopening_speed_{}_per_s", float, "Fastest reopening, in full closures a second."),
    Column("amplitude_{}", float, "Closure at the peak, less that at rest around the event."),
    Column("half_duration_{}_s", float, "Duration at half the amplitude."),
    Column("interval_{}_s", float, "Time since this eye's last peak."),
)
_BEFORE_THE_EYES = 4  # later fields of `Event` follow the eyes' columns, which keep their places

_Source = tuple[Column, Callable[[Event], object]]


def _of_eye(eye: str, column: Column) -> _Source:
    field = column.name.replace("_{}", "")
    meaning = f"The subject's {eye} eye. {column.meaning}"
    return (
        Column(column.name.format(eye), column.type, meaning),
        lambda event: getattr(getattr(event, eye), field, None),
    )


def _sources() -> Iterator[_Source]:
    own = [(column, attrgetter(column.name)) for column in columns_of(Event)]
    yield from own[:_BEFORE_THE_EYES]
    yield from (_of_eye(eye, column) for eye in EYES for column in _EYE_COLUMNS)
    yield from own[_BEFORE_THE_EYES:]


_SOURCES = dict(_sources())
_REVIEW = Column("review", str, "`confirmed`, `changed` or `added` by the user in `mien review`.")
COLUMNS = (*_SOURCES, _REVIEW)
HEADER = encode_row(column.name for column in COLUMNS)


def row_of(event: Event, verdict: Verdict | None = None) -> tuple[object, ...]:
    """The event's values, in the order of `COLUMNS`."""
    return (*(value_of(event) for value_of in _SOURCES.values()), verdict)


def encode_event_table(findings: Findings) -> Iterator[str]:
    yield HEADER
    yield from (encode_row(row_of(e, findings.verdicts.get(e))) for e in findings.events)
