"""What is normal for one person, as far as they have been seen."""

from mien.face import Face
from mien.tracking.eyes.relaxed_gap import RelaxedGap


class Baseline:
    """Small enough to keep for every track of a clip."""

    def __init__(self) -> None:
        self.gaps = RelaxedGap(), RelaxedGap()
        """Left, then right, in the mesh's millimetres."""
        self.scale = 1.0
        """The person's millimetres in one of the mesh's."""

    def revise(self, face: Face) -> Face:
        """An earlier face of this track, measured from the baseline as it is known now."""
        left, right = (
            None if mm is None else max(1 - mm / self.scale / gap.mm, 0.0)
            for mm, gap in zip(
                (face.aperture_left_mm, face.aperture_right_mm), self.gaps, strict=True
            )
        )
        return face._replace(lid_left=left, lid_right=right)
