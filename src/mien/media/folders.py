"""Which files in a folder are clips and photos."""

import re
from pathlib import Path

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"}
    | {".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm"}
    | {".wmv", ".y4m", ".3g2", ".264", ".265", ".divx", ".f4v", ".m2t", ".m2v", ".mjpg", ".mod"}
    | {".qt", ".rm", ".rmvb", ".tod", ".vro"}
)
PHOTO_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
    | {".apng", ".avif", ".heic", ".heif", ".hif"}
)
_NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)")


def visible_entries(folder: Path) -> list[Path]:
    """A folder's files and folders in order, without the hidden ones that systems leave there."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES and not path.is_dir()


def numbered_frames(folder: Path) -> dict[int, Path]:
    """The photos whose names differ only in a number, in order, if most of the photos are such."""
    photos = [path for path in visible_entries(folder) if is_photo(path)]
    series: dict[tuple[str, str], dict[int, Path]] = {}
    for path in photos:
        if match := _NUMBERED.fullmatch(path.stem):
            series.setdefault((match[1], match[3]), {})[int(match[2])] = path
    longest = max(series.values(), key=len, default={})
    return dict(sorted(longest.items())) if len(longest) > max(1, len(photos) / 2) else {}
