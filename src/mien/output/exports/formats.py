"""The exports that `--format` adds. This module stays light, since `--help` lists them."""

from enum import StrEnum


class Format(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    OPENFACE = "openface"
    BIDS = "bids"
    ELAN = "elan"


SUFFIXES = {
    Format.CSV: (),  # always written
    Format.PARQUET: (".parquet",),
    Format.OPENFACE: (".openface.csv",),
    Format.BIDS: ("_events.tsv", "_events.json"),
    Format.ELAN: (".eaf",),
}
