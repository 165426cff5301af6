"""A stretch of frames as columns, since arrays are many times as fast as one face at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, pairwise
from operator import attrgetter
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from mien.arrays import Doubles
from mien.columns import columns_of
from mien.face import Face, Frame

BLOCK_FRAMES = 256  # enough to outweigh the fixed cost of NumPy's calls
FACE_NUMBERS = tuple(column.name for column in columns_of(Face) if column.type is not str)

_numbers_of = attrgetter(*FACE_NUMBERS)
_NO_FACE = (math.nan,) * len(FACE_NUMBERS)


@dataclass(frozen=True)
class Rows:
    """The table's rows for some consecutive frames, or a selection of those rows.

    `rows[name]` is `frame`, `time_s` or one of `FACE_NUMBERS`, with NaN for an empty cell. It may
    also be `person`, or `order`: the place of each row's frame in `times_s`.
    """

    times_s: Doubles
    """Of every frame, whichever rows are selected."""
    column: Callable[[str], NDArray[Any]]

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> Self:
        faces = faces_of(frames)
        numbers = np.array([_numbers_of(face) if face else _NO_FACE for face in faces], float)
        times_s, indices = (np.array([f[at] for f in frames], float) for at in (1, 0))
        order = np.repeat(np.arange(len(frames)), [len(frame.faces) or 1 for frame in frames])
        columns = dict(zip(FACE_NUMBERS, numbers.reshape(-1, len(_NO_FACE)).T, strict=True))
        columns |= {"order": order, "frame": indices[order], "time_s": times_s[order]}
        columns["person"] = np.array([face and face.person for face in faces], object)
        return cls(times_s, columns.__getitem__)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.column(name)

    def __len__(self) -> int:
        return len(self["order"])

    @property
    def subjects(self) -> Doubles:
        """A table without subjects counts each track as one."""
        return np.where(np.isnan(self["subject"]), self["track"], self["subject"])

    def take(self, selection: slice | NDArray[Any]) -> Self:
        """A column is cut only when it is asked for."""
        return type(self)(self.times_s, lambda name: self[name][selection])

    def with_columns(self, **new: NDArray[Any]) -> Self:
        return type(self)(self.times_s, lambda name: new[name] if name in new else self[name])

    def between(self, from_s: float, to_s: float) -> Self:
        """The frames of that time, ends included."""
        first, end = self.times_s.searchsorted(from_s), self.times_s.searchsorted(to_s, "right")
        part = self.take(slice(*self["order"].searchsorted([first, end])))
        return type(self)(self.times_s[first:end], part.column).with_columns(
            order=part["order"] - first
        )

    def groups(self, keys: Doubles) -> Iterator[tuple[int, Self]]:
        """The rows of each track, or of each subject."""
        for key in np.unique(keys[np.isfinite(keys)]).tolist():
            own = np.flatnonzero(keys == key)
            is_unbroken = own[-1] - own[0] == len(own) - 1
            yield int(key), self.take(slice(own[0], own[-1] + 1) if is_unbroken else own)


Replay = Callable[[], Iterable[Rows]]
"""Gives a whole clip from its start."""


def faces_of(frames: Iterable[Frame]) -> list[Face | None]:
    """One for each row. A frame without a face has a row too."""
    return [face for frame in frames for face in frame.faces or (None,)]


def in_blocks(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    return map(list, batched(frames, BLOCK_FRAMES, strict=False))


def replay_of(frames: Callable[[], Iterable[Frame]]) -> Replay:
    return lambda: map(Rows.of, in_blocks(frames()))


def whole_or_none(number: float) -> int | None:
    return None if math.isnan(number) else int(number)


def cut_at(starts: NDArray[np.intp], length: int) -> list[slice]:
    """The parts of a sequence, given where each but the first one starts."""
    edges = [0, *starts.tolist(), length]
    return [slice(*pair) for pair in pairwise(edges)]


class Follower(Protocol):
    def add(self, rows: Rows) -> None: ...
    def finish(self) -> None: ...


class Stays[Kind: Follower]:
    """Gives a track or a subject a follower for as long as every frame has it."""

    def __init__(self, begin: Callable[[int], Kind]) -> None:
        self._begin = begin
        self.present: dict[int, Kind] = {}

    def add(self, rows: Rows, keys: Doubles) -> None:
        """`keys` has the track or the subject of each row."""
        if not len(rows.times_s):
            return
        on_first_frame = keys[: rows["order"].searchsorted(1)].tolist()
        for key in sorted(self.present.keys() - set(on_first_frame)):
            self.present.pop(key).finish()
        for key, own in rows.groups(keys):
            order = own["order"]
            for stay in cut_at(np.flatnonzero(np.diff(order) > 1) + 1, len(order)):
                if key not in self.present:
                    self.present[key] = self._begin(key)
                self.present[key].add(own.take(stay))
                if order[stay.stop - 1] < len(rows.times_s) - 1:
                    self.present.pop(key).finish()

    def finish(self) -> None:
        for key in sorted(self.present):
            self.present.pop(key).finish()
