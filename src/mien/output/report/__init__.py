"""`<stem>.html`: one page for a clip, which works offline."""

from collections.abc import Sequence
from dataclasses import dataclass

SUFFIX = ".html"


@dataclass(frozen=True)
class OverlayVideo:
    url: str
    content: str
    length_s: float | None


@dataclass(frozen=True)
class Footage:
    """Videos that the page may play. URLs are from the report's folder."""

    content: str = ""
    """The clip's digest, as `Origin` has it, by which the page knows a file that is chosen."""
    urls: Sequence[str] = ()
    overlay: OverlayVideo | None = None
