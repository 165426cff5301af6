"""What is normal for one person, and the measures that count from it."""

import math
from collections.abc import Sequence
from typing import Any

from mien.arrays import Floats
from mien.face import Face
from mien.shapes import BlendShapes
from mien.tracking.expression.blend import COLUMNS, express
from mien.tracking.expression.rest import Rest
from mien.tracking.eyes.relaxed_gap import RelaxedGap

Gaps = tuple[float | None, float | None]
_FIELDS = ("lid_left", "lid_right", *COLUMNS)


class Baseline:
    """The relaxed eyes and the face at rest, as far as they have been seen."""

    def __init__(self) -> None:
        self.gaps = RelaxedGap(), RelaxedGap()
        """Left, then right, in the mesh's millimetres."""
        self.rest = Rest()
        self._taken: Sequence[Face] = ()
        self.scale = 1.0
        """The person's millimetres in one of the mesh's."""

    def measures(
        self,
        gaps_mm: Gaps,
        eye_pitch_deg: float | None,
        eye_yaw_deg: float | None,
        features: Floats,
    ) -> dict[str, Any]:
        """The fields of `Face` that count from the baseline."""
        left_mm, right_mm = (math.nan if mm is None else mm for mm in gaps_mm)
        beyond_mm = left_mm - self.gaps[0].mm, right_mm - self.gaps[1].mm
        lids = max(-beyond_mm[0] / self.gaps[0].mm, 0.0), max(-beyond_mm[1] / self.gaps[1].mm, 0.0)
        pitch, yaw = (math.nan if deg is None else deg for deg in (eye_pitch_deg, eye_yaw_deg))
        shapes, columns = express(
            features, self.rest.features, lids, beyond_mm, pitch, yaw, self.scale
        )
        values = [
            x if x == x else None for x in (*lids, *columns.tolist())
        ]  # NaN differs from itself
        return dict(zip(_FIELDS, values, strict=True), shapes=BlendShapes(shapes, features))

    def revise(self, face: Face) -> Face:
        """An earlier face of this person, measured from the baseline as it is known now."""
        if face.shapes is None or face.shapes.features is None:
            return face
        gaze = face.eye_pitch_deg, face.eye_yaw_deg
        return face._replace(**self.measures(self._gaps_of(face), *gaze, face.shapes.features))

    def take(self, faces: Sequence[Face]) -> None:
        """These earlier faces are at rest, whatever else has been or will be seen."""
        if faces is self._taken:
            return
        self._taken = faces
        readings = [face.shapes.features for face in faces if face.shapes]
        self.rest.take([features for features in readings if features is not None])
        for side, gap in enumerate(self.gaps):
            gap.take([mm for face in faces if (mm := self._gaps_of(face)[side]) is not None])

    def _gaps_of(self, face: Face) -> Gaps:
        left_mm, right_mm = face.aperture_left_mm, face.aperture_right_mm
        return left_mm and left_mm / self.scale, right_mm and right_mm / self.scale
