"""The exports that `--format` adds. This module stays light, since `--help` lists them."""

from enum import StrEnum


class Format(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    OPENFACE = "openface"
    BIDS = "bids"
    ELAN = "elan"
    SHAPES = "shapes"
    LANDMARKS = "landmarks"
    LIVELINK = "livelink"


SUFFIXES = {
    Format.CSV: (),  # always written
    Format.PARQUET: (".parquet",),
    Format.OPENFACE: (".openface.csv",),
    Format.BIDS: ("_events.tsv", "_events.json"),
    Format.ELAN: (".eaf",),
    Format.SHAPES: (".shapes.csv",),
    Format.LANDMARKS: (".landmarks.csv",),
    Format.LIVELINK: (".livelink.csv",),
}
BEYOND_THE_TABLE = frozenset({Format.SHAPES, Format.LANDMARKS, Format.LIVELINK})
"""These need the clip, since `<stem>.csv` does not hold what they are made from."""
