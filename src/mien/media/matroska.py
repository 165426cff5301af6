"""Tells whether a Matroska or WebM file was cut off.

A browser's or a live recording states no duration to fall short of, and FFmpeg tells of the cut
only in its log. Listening to that log can deadlock the decoder's threads.
"""

from pathlib import Path
from typing import BinaryIO


def is_cut_off(path: Path) -> bool:
    """Whether an EBML element (RFC 8794) reaches past the end of the file."""
    end = path.stat().st_size
    with path.open("rb") as file:
        while file.tell() < end:
            identifier, size = _read_number(file), _read_number(file)
            if not identifier:  # padding
                return False
            if not size or file.tell() > end:
                return True
            marker = 1 << 7 * len(size)
            length = int.from_bytes(size) - marker
            if length != marker - 1:  # all ones is an unknown length: the children follow
                file.seek(length, 1)
        return file.tell() > end


def _read_number(file: BinaryIO) -> bytes:
    """A variable-size integer, whose leading zeros count its further bytes. Empty if invalid."""
    first = file.read(1)
    if first in (b"", b"\0"):
        return b""
    further = 8 - first[0].bit_length()
    rest = file.read(further)
    file.seek(further - len(rest), 1)
    return first + rest
