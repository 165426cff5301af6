"""`<stem>.html`: one page for a clip, which works offline."""

from collections.abc import Sequence
from dataclasses import dataclass

SUFFIX = ".html"


@dataclass(frozen=True)
class Footage:
    """Videos that the page may play, as URLs from the report's folder."""

    overlay: str | None = None
    originals: Sequence[str] = ()
    retimed_s: float | None = None
    """The original's length at the rate that the user gave in place of its own."""
