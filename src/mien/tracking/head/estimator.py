"""Who finds a head's pose on each frame."""

from typing import TYPE_CHECKING

from mien.arrays import Doubles

if TYPE_CHECKING:
    from mien.recognition.models.augmented import InferredFace


class PoseEstimator:
    """The default, which leaves the pose to the head model's own registration."""

    def pose(self, elapsed_s: float) -> Doubles | None:
        """The pose in the crop that the head model has just cut out, if it is found here."""
        return None

    def take_up(self, inferred: InferredFace) -> None:
        """Use the texture that a gallery infers. The head model has its own, learnt online."""
