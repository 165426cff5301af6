"""Reads Ahlberg's Candide-3 from a `.wfm` file, as a wireframe in our axes and units."""

import re
from pathlib import Path

import numpy as np

from mien.actions import ACTIONS
from mien.arrays import Doubles
from mien.errors import InputError
from mien.mesh.wireframe import NO_LANDMARK, Wireframe, shipped_wireframe, wind_clockwise

MAX_FILE_BYTES = 1_000_000
MAX_SHAPE_UNITS = 100
_VERTICES = 113
# Candide's vertex: the landmark on it. Its x runs to the subject's left, like ours.
_LANDMARKS = {
    **{2: 151, 3: 9, 94: 197, 5: 4, 6: 2, 7: 0, 87: 13, 40: 14, 8: 17, 10: 152},
    **{15: 300, 48: 70, 16: 334, 49: 105, 17: 285, 50: 55, 18: 282, 51: 52},
    **{20: 263, 53: 33, 23: 362, 56: 133, 97: 387, 98: 160, 105: 385, 106: 158},
    **{99: 373, 100: 144, 107: 380, 108: 153, 26: 358, 59: 129, 111: 327, 112: 98},
    **{31: 291, 64: 61, 79: 269, 80: 39, 81: 311, 82: 81, 83: 402, 84: 178, 85: 405, 86: 181},
    **{27: 346, 60: 117, 29: 389, 62: 162, 28: 361, 61: 132, 30: 397, 63: 172, 32: 400, 65: 176},
}
_SHAPE_SPREAD = 0.5  # Candide's shape parameters run from -1 to 1
_SECTION = re.compile(r"^#\s*(VERTEX|FACE|ANIMATION UNITS|SHAPE UNITS) LIST:|^#[A-Z ]+:\s*$", re.M)


def read_candide(path: Path | str) -> Wireframe:
    """The wireframe in a Candide-3 file. Raises `InputError` for anything else."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES} bytes")
        # Only comments hold anything but ASCII, in whichever encoding.
        with np.errstate(all="raise"):
            return _parse(content.decode("ascii", "ignore"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, FloatingPointError) as error:
        raise InputError(f"{path}: not a Candide-3 mesh: {error}") from error


def _parse(text: str) -> Wireframe:
    pieces = _SECTION.split("\n".join(text.splitlines()))
    sections = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    for name in ("VERTEX", "FACE", "ANIMATION UNITS", "SHAPE UNITS"):
        if name not in sections:
            raise ValueError(f"it has no {name} LIST")
    vertices, triangles = (
        _table(sections["VERTEX"], 3),
        _vertex_numbers(_table(sections["FACE"], 3)),
    )
    if len(vertices) != _VERTICES:
        raise ValueError(f"it has {len(vertices)} vertices, not {_VERTICES}")
    shapes = [_unit(block) for block in _blocks(sections["SHAPE UNITS"])]
    if not 0 < len(shapes) <= MAX_SHAPE_UNITS or not len(triangles):
        raise ValueError(f"it must have triangles, and 1 to {MAX_SHAPE_UNITS} shape units")
    animations = _blocks(sections["ANIMATION UNITS"])
    actions = [_unit(_animation(animations, action.candide_unit)) for action in ACTIONS]
    return _in_our_axes(vertices, np.array(shapes), np.array(actions), triangles)


def _blocks(section: str) -> list[str]:
    """The units of a list, each with the comment lines that name it."""
    return re.findall(r"(?:^#.*\n)+(?:^[ \t]*[-\d].*\n?)+", section, re.M)


def _animation(blocks: list[str], number: int) -> str:
    for block in blocks:
        if re.match(rf"#\s*AUV{number}\b", block):
            return block
    raise ValueError(f"it has no animation unit AUV{number}")


def _table(block: str, columns: int) -> Doubles:
    """A count, followed by so many rows."""
    numbers = np.array(re.sub(r"#.*", "", block).split(), float)
    if (
        not np.isfinite(numbers).all()
        or not len(numbers)
        or len(numbers) != 1 + numbers[0] * columns
    ):
        raise ValueError("a list does not hold as many finite numbers as its count says")
    return numbers[1:].reshape(-1, columns)


def _vertex_numbers(numbers: Doubles) -> np.ndarray:
    if not np.isin(numbers, np.arange(_VERTICES)).all():
        raise ValueError("it refers to a vertex that does not exist")
    return numbers.astype(np.int32)


def _unit(block: str) -> Doubles:
    rows, unit = _table(block, 4), np.zeros((_VERTICES, 3))
    unit[_vertex_numbers(rows[:, 0])] = rows[:, 1:]
    return unit


def _in_our_axes(
    vertices: Doubles, shapes: Doubles, actions: Doubles, triangles: np.ndarray
) -> Wireframe:
    """Turn and scale the mesh onto ours, so that angles, millimetres and actions mean the same."""
    ours, shared = shipped_wireframe(), list(_LANDMARKS)
    twins = [ours.vertex_at(landmark) for landmark in _LANDMARKS.values()]
    source, target = vertices[shared], ours.mean.T[twins]
    source, target = source - source.mean(0), target - target.mean(0)
    u, strengths, vt = np.linalg.svd(source.T @ target)
    to_ours = u @ vt * strengths.sum() / (source**2).sum()
    if np.linalg.norm(source @ to_ours - target) > 0.3 * np.linalg.norm(target):
        raise ValueError("its vertices do not form Candide's face")

    landmarks = np.full(_VERTICES, NO_LANDMARK, np.int32)
    landmarks[shared] = list(_LANDMARKS.values())
    mean = (vertices - vertices[np.isin(landmarks, (33, 263))].mean(0)) @ to_ours
    if abs(mean).max() > 3 * abs(ours.mean).max():
        raise ValueError("a vertex lies far outside the face")
    actions = actions @ to_ours
    theirs, wanted = actions[:, shared, :2], ours.action_units.transpose(0, 2, 1)[:, twins, :2]
    actions *= ((theirs * wanted).sum((1, 2)) / (theirs**2).sum((1, 2)))[:, None, None]
    mean_, shapes_, actions_ = (
        np.ascontiguousarray(np.swapaxes(array, -1, -2), np.float32)
        for array in (mean, _SHAPE_SPREAD * shapes @ to_ours, actions)
    )
    return Wireframe(mean_, shapes_, actions_, wind_clockwise(mean_, triangles), landmarks)
