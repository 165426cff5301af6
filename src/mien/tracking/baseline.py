"""What is normal for one person, and the measures that count from it."""

import math
from collections.abc import Sequence

import numpy as np

from mien.arrays import Floats
from mien.errors import InputError
from mien.face import Face
from mien.kernels import Struct, fixed_types, inner_kernel, kernel
from mien.shapes import BlendShapes
from mien.tracking.expression.blend import COLUMNS, Blend, express
from mien.tracking.expression.outputs import MOVEMENTS
from mien.tracking.expression.rest import Rest
from mien.tracking.eyes.relaxed_gap import RelaxedGap

COLUMN_PLACES = tuple(map(Face._fields.index, COLUMNS))
_SHAPES = Face._fields.index("shapes")


class Baseline(Struct):
    """The relaxed eyes and the face at rest, as far as they have been seen."""

    left_gap: RelaxedGap
    right_gap: RelaxedGap
    """In the mesh's millimetres."""
    rest: Rest
    blend: Blend
    scale: float = 1.0
    """The person's millimetres in one of the mesh's."""

    @classmethod
    def unknown(cls) -> Baseline:
        return cls(RelaxedGap.unknown(), RelaxedGap.unknown(), Rest.unknown(), Blend.blank())

    def revise(self, face: Face) -> Face:
        """An earlier face of this person, measured from the baseline as it is known now."""
        if (features := features_of(face)) is None:
            return face
        given = face.aperture_left_mm, face.aperture_right_mm, face.eye_pitch_deg, face.eye_yaw_deg
        # A whole number on the first call would have every later one cut to a whole number.
        _count_from(self, features, *[math.nan if x is None else float(x) for x in given])
        fields = list(face)
        for place, value in zip(COLUMN_PLACES, self.blend.columns.tolist(), strict=True):
            fields[place] = value if value == value else None  # NaN differs from itself
        fields[_SHAPES] = BlendShapes(self.blend.shapes.copy(), features)
        return Face._make(fields)

    def take(self, faces: Sequence[Face]) -> None:
        """These earlier faces are at rest, whatever else has been or will be seen."""
        self.rest.take([features for features in map(features_of, faces) if features is not None])
        apertures = [(face.aperture_left_mm, face.aperture_right_mm) for face in faces]
        for side, gap in enumerate((self.left_gap, self.right_gap)):
            gap.take([mm / self.scale for both in apertures if (mm := both[side]) is not None])


def features_of(face: Face) -> Floats | None:
    """The face comes from outside, and kernels check no bounds."""
    if face.shapes is None or (features := face.shapes.features) is None:
        return None
    if np.shape(features) != (2, len(MOVEMENTS)):
        raise InputError(f"the shapes of track {face.track} were not measured by this tracker")
    return np.require(features, np.float32, ["C", "W"])


@kernel
def count_from(
    baseline: Baseline,
    features: Floats,
    left_mm: float,
    right_mm: float,
    eye_pitch_deg: float,
    eye_yaw_deg: float,
) -> None:
    """Fill `baseline.blend` for one frame's features, apertures and gaze."""
    left_relaxed, right_relaxed, scale = baseline.left_gap.mm, baseline.right_gap.mm, baseline.scale
    beyond_mm = left_mm / scale - left_relaxed, right_mm / scale - right_relaxed
    lids = _closure(beyond_mm[0], left_relaxed), _closure(beyond_mm[1], right_relaxed)
    express(
        baseline.blend,
        features,
        baseline.rest.features,
        lids,
        beyond_mm,
        eye_pitch_deg,
        eye_yaw_deg,
        scale,
    )


_count_from = fixed_types(count_from)


@inner_kernel
def _closure(beyond_relaxed_mm: float, relaxed_mm: float) -> float:
    """NaN stays."""
    return 0.0 if beyond_relaxed_mm >= 0 else -beyond_relaxed_mm / relaxed_mm
