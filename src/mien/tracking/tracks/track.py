"""The life of one face: its states, and what moves it from one to the next."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from mien.arrays import Doubles, Floats, Pixels
from mien.face import Face
from mien.mesh.camera import sideways_mm
from mien.mesh.fitting import Fit, fit_landmarks
from mien.mesh.wireframe import Wireframe
from mien.networks.landmarks import FaceLandmarker
from mien.recognition.models.background import same_face_bar
from mien.settings import Method, Optics, PoseTracker
from mien.tracking.crop import Crop
from mien.tracking.head.estimator import PoseEstimator
from mien.tracking.head.model import FADED, HeadModel
from mien.tracking.measurement import Measurer
from mien.tracking.tracks.changes import CutDetector
from mien.tracking.tracks.history import UNCHANGED, FaceHistory, HeadSample
from mien.tracking.tracks.jumps import catch_up
from mien.tracking.tracks.supervision import GOOD_MATCH, NETWORK_FAILS_RAD, Remedy, Supervisor
from mien.tracking.tracks.verification import examine
from mien.tracking.view import TrackView

_BAD_MATCH = 0.45  # the model is on no face, unless two parts of it still match well
_USABLE_MATCH = 0.55  # a model that is surely this face's goes on if it matches this well
_SURE_DROP = 0.07  # a match that drops so far within a frame, in every part, may be a cut
_STEADY_MATCH = 0.8  # below this the face was changing anyway
_BRIDGE_S = 0.4  # the time over which the step from a restart is let in
_REMEMBER_S = 3.0  # a lost face that is found again within this time keeps its number
_REMEMBER_TURNED_S = 15.0  # one that turned away is likely to be still there
_LIFELESS_S = 1.0  # a face that neither moves nor blinks for this long may be a picture
_ALIVE_MM = 2.0  # a picture's measured place strays less
_ALIVE_LID = 0.5  # and so do its lids


class State(Enum):
    """FOLLOWED and LOST may take turns. ENDED is final."""

    FOLLOWED = auto()
    """Measured on every frame."""
    LOST = auto()
    """Gone, hidden or displaced. It keeps its models, and resumes if its face is found."""
    ENDED = auto()
    """Lost for too long, or its face has become someone else's."""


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
        self.measurer = Measurer(kit.mesh, kit.method, kit.optics.eye_distance_mm)
        self.first_s = self.seen_s = self.unbroken_s = time_s
        """When the face was first and last followed, and since when without a jump."""
        self.other_since_s: float | None = None
        """If the track ended because its face had become someone else's, since when it was."""
        self.person: str | None = None
        self.history = FaceHistory()
        self._birthplace: Doubles | None = head.state.copy()
        """Until the face shows that it is alive."""
        self._bridge: Doubles | None = None
        self._after_jump: list[HeadSample] = []
        """The face after the last jump, which need not be described again."""
        self.supervisor: Supervisor
        self.estimator: PoseEstimator
        self._begin(head, time_s)
        self.history.add(self.sample(), head, time_s)

    @property
    def is_lifeless(self) -> bool:
        return self._birthplace is not None and self.seen_s - self.first_s >= _LIFELESS_S

    def is_forgotten(self, time_s: float) -> bool:
        has_turned_away = self.head.turn() > NETWORK_FAILS_RAD
        return time_s - self.seen_s > (_REMEMBER_TURNED_S if has_turned_away else _REMEMBER_S)

    def sample(self) -> HeadSample:
        return HeadSample(self._kit.mesh, self.head, self.head.state, self.head.crop)

    def follow(self, image: Pixels, cuts: CutDetector, time_s: float, elapsed_s: float) -> None:
        """Follow the head onto a new frame, or leave the state FOLLOWED."""
        head = self.head
        match, best_part = head.match, max(head.part_matches)
        head.look_ahead(image, elapsed_s)
        trial = head.find(elapsed_s, self.estimator.pose(elapsed_s))
        self.state = State.LOST
        dropped = max(min(match - _SURE_DROP, UNCHANGED), _BAD_MATCH)
        if head.match < dropped:
            crop = head.earlier_crop
            if max(head.part_matches) < UNCHANGED:
                trial = catch_up(head, trial, crop, image)
            if head.match < _BAD_MATCH and sorted(head.part_matches)[-2] < GOOD_MATCH:
                return
            # Blur or a grimace takes the match away too, and leaves nothing to know a face by.
            is_clear = head.sharpness > FADED and match > _STEADY_MATCH
            is_all_new = max(head.part_matches) < best_part - _SURE_DROP
            if head.match < dropped and ((is_clear and is_all_new) or cuts.has_cut()):
                if not self._is_same_face(crop, trial.state, same_face_bar(match**2, match**2)):
                    return
                self.unbroken_s = time_s
        head.learn(trial, elapsed_s)
        if self.supervisor.is_due(time_s) and not self._verify(image, time_s):
            return
        if time_s >= self.history.due_s:
            self.history.add(self.sample(), self.head, time_s)
            self.supervisor.vouch(self.history.latest_detail(), time_s)
            self.other_since_s = self.history.other_since_s(self.head, self.unbroken_s)
            if self.other_since_s is not None:
                self.state = State.ENDED
                return
        self.state, self.seen_s = State.FOLLOWED, time_s

    def resume(self, image: Pixels, landmarks: Floats, fit: Fit, time_s: float) -> None:
        """Go on after a loss, with the old model if it still fits the face."""
        trial = self.head.try_at(image, fit.state)
        if self.head.match < _USABLE_MATCH:
            self._restart(image, landmarks, time_s)
        else:
            self.head.learn(trial, _BRIDGE_S / 10)
            self.head.halt()
            self.supervisor.suspect(time_s)
        self.state, self.seen_s, self.unbroken_s = State.FOLLOWED, time_s, time_s
        self._bridge = None

    def measure(self, subject: int | None, elapsed_s: float) -> Face:
        """Read the frame that the head was just followed onto."""
        state = self.head.state
        if self._bridge is not None:
            remaining = 1 - (self.seen_s - self.supervisor.begun_s) / _BRIDGE_S
            state = state + max(remaining, 0) * self._bridge
            self._bridge = self._bridge if remaining > 0 else None
        face = self.measurer.measure(self.number, subject, state, elapsed_s)
        if self._birthplace is not None and min(self.head.part_matches) > GOOD_MATCH:
            has_blinked = min(face.lid_left or 0, face.lid_right or 0) > _ALIVE_LID
            if has_blinked or sideways_mm(state, self._birthplace) > _ALIVE_MM:
                self._birthplace = None
        return face

    def view(self) -> TrackView:
        """The mesh and the models on the latest frame."""
        return self.measurer.view(self.number)

    def _is_same_face(self, before: Crop, state: Doubles, bar: float) -> bool:
        """Whether the latest crop, in `state`, shows the face that was on the crop `before`."""
        mesh, head = self._kit.mesh, self.head
        now = HeadSample(mesh, head, state, head.crop)
        earlier = [*self._after_jump, HeadSample(mesh, head, head.state, before)]
        is_same = any(sample.descriptor @ now.descriptor >= bar for sample in earlier)
        self._after_jump = [now] if is_same else []
        return is_same

    def _begin(self, head: HeadModel, time_s: float) -> None:
        self.head, self.state = head, State.FOLLOWED
        self.estimator = _estimator_for(self._kit.method.tracker, self._kit.mesh, head)
        self.supervisor, self._bridge = Supervisor(head, time_s), None
        self.measurer.place(head)

    def _restart(
        self, image: Pixels, landmarks: Floats, time_s: float, refit: bool = False
    ) -> None:
        """Begin the models again. The person's face at rest is kept, unless it is to be `refit`."""
        old, mesh = self.head, self._kit.mesh
        shape, rest = (None, None) if refit else (old.shape, old.rest_actions)
        fit = fit_landmarks(mesh, old.camera, landmarks, shape)
        self._begin(HeadModel(mesh, self._kit.method, old.camera, image, fit, rest), time_s)
        self.supervisor.suspect(time_s)

    def _verify(self, image: Pixels, time_s: float) -> bool:
        """Ask the landmark network. False if the face is gone."""
        head, supervisor = self.head, self.supervisor
        verdict = examine(head, self._kit.mesh, self._kit.face_landmarker, image)
        remedy = supervisor.judge(verdict, time_s)
        if verdict.landmarks is None:
            return remedy is not Remedy.GIVE_UP
        # A region that is plain to see but does not match was learnt with a cover on it.
        if remedy is not Remedy.NONE or (
            supervisor.has_long_been_covered(time_s) and self.measurer.sees_unmatched_region()
        ):
            self._restart(image, verdict.landmarks, time_s, refit=remedy is Remedy.REFIT)
            if head.match > GOOD_MATCH:
                self._bridge = head.state - self.head.state
                self._bridge[2] = math.remainder(self._bridge[2], math.tau)
        return True


def _estimator_for(choice: PoseTracker, mesh: Wireframe, head: HeadModel) -> PoseEstimator:
    if choice == PoseTracker.EIGEN:
        from mien.tracking.head.eigentracker import Eigentracker  # few ever choose it

        return Eigentracker(mesh, head)
    return PoseEstimator()
