"""Who finds a head's pose on each frame."""

from typing import TYPE_CHECKING

from mien.arrays import Doubles
from mien.mesh.wireframe import Wireframe
from mien.settings import PoseTracker
from mien.tracking.head import HeadModel

if TYPE_CHECKING:
    from mien.recognition.augmented import InferredFace


class PoseEstimator:
    """The default, which leaves the pose to the head model's own registration."""

    def pose(self, elapsed_s: float) -> Doubles | None:
        """The pose in the window that the head model has just cut out, if it is found here."""
        return None

    def take_up(self, inferred: "InferredFace") -> None:
        """Use the texture that a gallery infers. The head model has its own, learnt online."""


def estimator_for(choice: PoseTracker, mesh: Wireframe, head: HeadModel) -> PoseEstimator:
    if choice == PoseTracker.EIGEN:
        from mien.tracking.eigentracker import Eigentracker  # it loads recognition

        return Eigentracker(mesh, head)
    return PoseEstimator()
