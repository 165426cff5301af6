"""The life of one face: followed on every frame, checked now and then, lost, found again."""

import math
from dataclasses import dataclass

from mien.arrays import Doubles, Floats, Pixels
from mien.face import Face
from mien.mesh.camera import sideways_mm
from mien.mesh.fitting import fit_landmarks
from mien.mesh.wireframe import Wireframe
from mien.networks.landmarks import FaceLandmarker
from mien.settings import Method, Optics, PoseTracker
from mien.tracking.head.estimator import PoseEstimator
from mien.tracking.head.kernels import Trial
from mien.tracking.head.model import FADED, HeadModel
from mien.tracking.measurement import Measurer
from mien.tracking.tracks.cuts import CutDetector
from mien.tracking.tracks.supervision import GOOD_MATCH, Remedy, Supervisor
from mien.tracking.tracks.verification import examine
from mien.tracking.view import TrackView

_BAD_MATCH, _DOUBTFUL_MATCH = 0.45, 0.6
# Two people's textures correlate by up to 0.8. So a match that drops to these shares within a
# frame, on the whole and in its best part, may be another face.
_BROKEN_SHARE, _BROKEN_PART_SHARE = 0.85, 0.91
_SLIGHT_SHARE = 0.94  # after a smaller drop it is not worth asking whether there was a cut
# But a face that moved or changed a lot, or was only just found, may be blurred or grimacing. If
# there is a face within reach a moment later, it is the same.
_STEADY_MATCH, _STEADY_MM_PER_S, _SETTLING_S = 0.88, 150.0, 0.2
_MOMENT_S, _REACH_MM, _REACH_DEPTH_SHARE = 0.5, 70.0, 0.25
_FASTEST_MM_PER_S = 2500.0
_ESTABLISHED_S = 1.5
_BRIDGE_S = 0.4  # the time over which the step from a restart is let in


@dataclass(frozen=True)
class Toolkit:
    """What the tracks of one tracker share."""

    mesh: Wireframe
    method: Method
    face_landmarker: FaceLandmarker
    optics: Optics


class Track:
    """The models of one face."""

    def __init__(self, number: int, kit: Toolkit, head: HeadModel, time_s: float) -> None:
        self.number, self._kit = number, kit
        optics = kit.optics
        self.measurer = Measurer(kit.mesh, kit.method, optics.eye_distance_mm, optics.pixel_aspect)
        self.first_s = self.seen_s = time_s
        """When the face was first and last followed."""
        self._bridge: Doubles | None = None
        self._supervisor: Supervisor
        self._was_restless, self._was_cut = False, False
        self._begin(head, time_s)

    def follow(self, image: Pixels, cuts: CutDetector, time_s: float, elapsed_s: float) -> bool:
        """Follow the head onto a new frame. False if the face is lost."""
        head = self.head
        match, best_part = head.match, max(head.part_matches)
        head.look_ahead(image, elapsed_s)
        trial = head.find(elapsed_s, self.estimator.pose(elapsed_s))
        if head.match < _SLIGHT_SHARE * match:
            was_steady = match > _STEADY_MATCH and head.sharpness > FADED
            broken = (
                head.match < _BROKEN_SHARE * match
                and max(head.part_matches) < _BROKEN_PART_SHARE * best_part
                and (was_steady or head.match < _DOUBTFUL_MATCH)
            )
            if broken or cuts.has_cut():
                return self._lose(time_s, was_steady)
        if head.match < _BAD_MATCH:
            return self._lose(time_s)
        head.learn(trial, elapsed_s)
        if self._supervisor.is_due(time_s) and not self._check(image, time_s):
            return self._lose(time_s)
        self.seen_s = time_s
        return True

    def can_reach(self, state: Doubles, time_s: float) -> bool:
        """Whether this face, since it was lost, could have moved to where `state` is."""
        way_mm = sideways_mm(state, self.head.state)
        return self._was_cut or way_mm < _REACH_MM + _FASTEST_MM_PER_S * (time_s - self.seen_s)

    def is_continued_by(self, state: Doubles, time_s: float) -> bool:
        """Whether a face in `state` can only be this one, lost a moment ago while restless."""
        last = self.head.state
        return bool(
            self._was_restless
            and time_s - self.seen_s <= _MOMENT_S
            and sideways_mm(state, last) < _REACH_MM
            and abs(last[5] / state[5] - 1) < _REACH_DEPTH_SHARE
        )

    def note_cut(self) -> None:
        """After a cut, only a match as good as a perfect model's shows that a face is this one."""
        self._was_cut, self._was_restless, self.head.usual_match = True, False, 1.0

    def standing(self) -> tuple[bool, float]:
        """Orders two tracks on one face: a new model matches well whatever it is on."""
        return self.seen_s - self._supervisor.begun_s > _ESTABLISHED_S, self.head.match

    def restart(self, image: Pixels, landmarks: Floats, time_s: float, refit: bool = False) -> None:
        """Begin the models again. The person's face at rest is kept, unless it is to be `refit`."""
        old, mesh = self.head, self._kit.mesh
        shape, rest = (None, None) if refit else (old.shape, old.rest_actions)
        fit = fit_landmarks(mesh, old.camera, landmarks, shape)
        self._begin(HeadModel(mesh, self._kit.method, old.camera, image, fit, rest), time_s)
        self._supervisor.suspect(time_s)

    def resume(self, trial: Trial, time_s: float, elapsed_s: float) -> None:
        """Go on after a loss, from where `HeadModel.try_at` found the face again."""
        self.seen_s, self._bridge = time_s, None
        self._supervisor.suspect(time_s)
        self.head.learn(trial, elapsed_s)
        self.head.halt()

    def measure(self, image: Pixels, elapsed_s: float) -> Face:
        """Read the lids on the frame that the head was just followed onto, and report."""
        state = self.head.state
        if self._bridge is not None:
            remaining = 1 - (self.seen_s - self._supervisor.begun_s) / _BRIDGE_S
            state = state + max(remaining, 0) * self._bridge
            self._bridge = self._bridge if remaining > 0 else None
        return self.measurer.measure(self.number, image, state, elapsed_s)

    def view(self) -> TrackView:
        """The mesh and the models on the latest frame."""
        return self.measurer.view(self.number)

    def _begin(self, head: HeadModel, time_s: float) -> None:
        self.head = head
        self.estimator = _estimator_for(self._kit.method.tracker, self._kit.mesh, head)
        self._supervisor, self.seen_s, self._bridge = Supervisor(head, time_s), time_s, None
        self.measurer.place(head)

    def _lose(self, time_s: float, was_steady: bool = False) -> bool:
        was_moving = self.head.speed_mm_per_s() > _STEADY_MM_PER_S
        was_new = time_s - self._supervisor.begun_s < _SETTLING_S
        self._was_cut = False
        self._was_restless = was_moving or was_new or not was_steady
        return False

    def _has_been_uncovered(self, image: Pixels, time_s: float) -> bool:
        """Whether an eye that has long counted as covered is plain to see, as after sunglasses."""
        was_covered = self._supervisor.has_long_been_covered(time_s)
        return was_covered and self.measurer.sees_unmatched_region(image)

    def _check(self, image: Pixels, time_s: float) -> bool:
        """Ask the landmark network. False if the face is gone."""
        head = self.head
        verdict = examine(head, self._kit.mesh, self._kit.face_landmarker, image)
        remedy = self._supervisor.judge(verdict, time_s)
        if verdict.landmarks is None:
            return remedy is not Remedy.GIVE_UP
        if remedy is not Remedy.NONE or self._has_been_uncovered(image, time_s):
            self.restart(image, verdict.landmarks, time_s, refit=remedy is Remedy.REFIT)
            if head.match > GOOD_MATCH:
                self._bridge = head.state - self.head.state
                self._bridge[2] = math.remainder(self._bridge[2], math.tau)
        return True


def _estimator_for(choice: PoseTracker, mesh: Wireframe, head: HeadModel) -> PoseEstimator:
    if choice == PoseTracker.EIGEN:
        from mien.tracking.head.eigentracker import Eigentracker  # it loads recognition

        return Eigentracker(mesh, head)
    return PoseEstimator()
