"""CSV cells: an unknown is empty, and a name stays text in a spreadsheet."""

from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_NEEDS_QUOTES = frozenset(',;"\t\r\n')  # some spreadsheets split at semicolons and tabs too
FIGURE_DIGITS = 4


def encode_text(text: str) -> str:
    if text.startswith(_FORMULA_STARTS):
        text = "'" + text
    return text if _NEEDS_QUOTES.isdisjoint(text) else '"' + text.replace('"', '""') + '"'


def decode_text(cell: str) -> str:
    """Takes off the mark that `encode_text` put before a would-be formula."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def encode_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return encode_text(value)
    if isinstance(value, float):
        return f"{value:z.{FIGURE_DIGITS}f}"
    return str(int(value) if isinstance(value, bool) else value)


def encode_row(values: Iterable[object]) -> str:
    return ",".join(map(encode_cell, values)) + "\n"
