"""What a job reports about one input."""

from dataclasses import dataclass
from pathlib import Path

from mien.output.summary import Summary


@dataclass(frozen=True)
class Outcome:
    """What became of one input. A damaged clip has both results and an `error`."""

    source: Path
    stem: Path
    """The results are `<stem>.csv` and so on."""
    written: bool = False
    skipped: bool = False
    """The same results were there already."""
    error: str | None = None
    notes: tuple[str, ...] = ()
    summary: Summary | None = None
    """Of this run."""

    @property
    def has_results(self) -> bool:
        return self.written or self.skipped
