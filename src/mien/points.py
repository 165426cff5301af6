"""A face's landmarks as a value: it cannot be changed, and it compares and hashes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mien.arrays import Floats


class FacePoints(Sequence[tuple[float, float]]):
    """x and y in pixels, NaN where not seen. `np.asarray` gives them as (68, 2)."""

    __slots__ = ("_bytes",)

    def __init__(self, points: Floats) -> None:
        self._bytes = points.tobytes()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(np.frombuffer(self._bytes, np.float32).reshape(-1, 2), dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        return tuple(map(tuple, np.asarray(self).tolist()))[index]

    def __len__(self) -> int:
        return len(np.asarray(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FacePoints) and self._bytes == other._bytes

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __repr__(self) -> str:
        return f"FacePoints({np.asarray(self).tolist()})"
