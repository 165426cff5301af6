"""One eye: its lid model, placed by the head model, and what counts as open for this person."""

from typing import NamedTuple

import numpy as np

from mien.arrays import Floats, Pixels
from mien.mesh.camera import NO_JACOBIAN, Camera, project
from mien.mesh.wireframe import Wireframe
from mien.networks.landmarks import EyeLandmarker
from mien.tracking.eyes.lid_doubt import CLOSED, MOVED, LidDoubt
from mien.tracking.eyes.lid_model import SLIP_MM, LidModel, follow_lid
from mien.tracking.eyes.lid_patch import COLUMNS, MARGIN, OPENING, ROWS
from mien.tracking.eyes.relaxed_gap import RelaxedGap
from mien.tracking.eyes.sighting import EyeState, Sighting, sight_eye
from mien.tracking.eyes.socket import Socket, view_socket
from mien.tracking.head.kernels import COVERED_MATCH
from mien.tracking.head.model import FADED, HeadModel
from mien.tracking.view import EyeView, view_of_model

_DARK_GLASSES = 0.3  # an eye this much darker than the face is behind them
# With the head model's match around the eye below this, a closure is more likely the edge of
# something that comes over it.
_CLEAR_MATCH = 0.6
# The lid model's own match. More is asked of an eye that may be partly out of sight.
_LEAST_MATCH, _SURE_MATCH = 0.5, 0.8
# A lowered lid looks little like the open eye that it is drawn from. That is allowed for as long as
# its surroundings are as they should be.
_UNTOUCHED_MATCH, _LOWERED_ALLOWANCE = 0.75, 0.2
_PARTLY_OUT_OF_SIGHT, _OUT_OF_SIGHT = 0.75, 1.1
_SAME_GAP = 0.2  # the network's gap is this unsteady
_NARROWEST_OPEN_MM = 4.5
_NARROWER_MM, _WIDER_MM = 1.0, 2.5  # changes in it that mean that the eye has closed or opened
# On a smaller or more turned face the network calls open eyes shut, and only a blink can tell.
_SHUT_PX_PER_MM, _SHUT_TURN_RAD = 0.55, 0.5
_FREE_MM = 1e3


class EyeMeasures(NamedTuple):
    """One eye on one frame."""

    lid: float | None = None
    gap_mm: float | None = None


_HIDDEN = EyeMeasures()


class Eye:
    """Measures one lid on every frame, and asks the network when its model cannot be right."""

    def __init__(
        self, is_left: bool, landmarker: EyeLandmarker, placed_by_head: bool, relaxed: RelaxedGap
    ) -> None:
        self._is_left, self._landmarker, self._placed_by_head = is_left, landmarker, placed_by_head
        self._relaxed = relaxed
        self._lid: LidModel | None = None
        self._sighting: Sighting | None = None
        self._state, self._model_gap_mm, self._closure = EyeState.UNCLEAR, 0.0, 0.0
        self._reading = _HIDDEN

    def place(self, mesh: Wireframe, head: HeadModel) -> None:
        """Take this eye's position from a new head model. The network will be asked again."""
        self._socket = Socket.between(head.surface, *mesh.eye_corners[0 if self._is_left else 1])
        self._pose = head.state if self._placed_by_head else head.state.copy()
        self._doubt = LidDoubt()

    def measure(
        self, image: Pixels, head: HeadModel, surround_match: float, elapsed_s: float
    ) -> EyeMeasures:
        """Read the lid on the frame that `head` has just followed."""
        self._reading = _HIDDEN
        crop, camera = head.crop
        axes, out_of_sight = view_socket(self._socket, self._pose, camera, crop.shape)
        if out_of_sight > _OUT_OF_SIGHT or surround_match < COVERED_MATCH or head.sharpness < FADED:
            return _HIDDEN

        closure, match, grey, is_open = 0.0, 0.0, head.grey, self._state is EyeState.OPEN
        if self._lid is not None:
            slip_mm = SLIP_MM if self._placed_by_head else _FREE_MM
            closure, match, grey = follow_lid(crop, axes, self._lid, slip_mm, elapsed_s, is_open)
        in_full_sight = out_of_sight < _PARTLY_OUT_OF_SIGHT
        least_match = _LEAST_MATCH if in_full_sight else _SURE_MATCH
        if closure > MOVED and surround_match > _UNTOUCHED_MATCH and in_full_sight:
            least_match -= _LOWERED_ALLOWANCE
        fits = match >= least_match

        if is_open:
            asks = in_full_sight and self._doubt.about_open_model(closure, match, fits, elapsed_s)
        else:
            asks = self._doubt.about_unsure_model(closure, match, elapsed_s)
        if asks:
            sighting = self._sight(image, head)
            if sighting.is_eye and self._is_better(sighting, closure, fits):
                self._adopt(sighting)
                closure, fits, grey = 0.0, True, sighting.grey
        if (
            not fits
            or not self._is_known(head)
            or grey < _DARK_GLASSES * head.grey
            or (closure > MOVED and surround_match < _CLEAR_MATCH)
        ):
            return _HIDDEN

        self._closure = closure if closure < 1 else 1.0
        gap_mm = self._model_gap_mm * (1 - self._closure)
        if self._state is EyeState.OPEN:
            self._relaxed.observe(gap_mm, elapsed_s)
        lid = 1 - gap_mm / self._relaxed.mm
        self._reading = EyeMeasures(lid if lid > 0 else 0.0, gap_mm)
        return self._reading

    def view(self, head: HeadModel) -> EyeView | None:
        """The lid model on the latest frame, or `None` if the eye was hidden."""
        lid = self._lid
        if lid is None or self._reading.lid is None:
            return None
        points = lid.points.reshape(3, ROWS, COLUMNS)
        upper, lower = points[:, MARGIN], points[:, MARGIN + OPENING]
        gap = (lower - upper) * (1 - self._closure) * (self._model_gap_mm > 0)
        axes = self._axes_in(head.camera)
        slipped = np.stack([lower - gap, lower]) + np.append(lid.slip, 0)[:, None]
        curves = (axes[:2, :1] + (axes[:2, 1:] - axes[:2, :1]) @ slipped).astype(np.float32)
        sigmas = (lid.current - lid.estimated) / np.sqrt(lid.appearance.variance)
        current, estimated = 128 * np.exp([lid.current, lid.estimated])
        model = view_of_model(current, estimated, sigmas, np.ones_like(sigmas), COLUMNS)
        return EyeView(model, curves[0].T, curves[1].T)

    def is_plain_to_see(self, image: Pixels, head: HeadModel) -> bool:
        """Whether the network finds an open eye here, whatever the models say."""
        sighting = self._sight(image, head)
        is_open = sighting.is_eye and sighting.state is EyeState.OPEN and sighting.looks_ahead
        is_open &= sighting.gap_mm > (1 - _SAME_GAP) * self._relaxed.mm
        return is_open and sighting.grey > _DARK_GLASSES * head.grey

    def _sight(self, image: Pixels, head: HeadModel) -> Sighting:
        in_image, in_crop = self._axes_in(head.camera), self._axes_in(head.crop.camera)
        return sight_eye(self._landmarker, image, in_image, head.crop.image, in_crop, self._is_left)

    def _axes_in(self, camera: Camera) -> Floats:
        return project(*self._socket, self._pose, camera, NO_JACOBIAN)

    def _is_better(self, sighting: Sighting, closure: float, fits: bool) -> bool:
        """Whether to start the lid model again from a sighting."""
        if self._state is EyeState.OPEN:
            return self._doubt.overrules(sighting, self._relaxed.mm, closure, fits)
        before = self._sighting
        if before is None or closure <= MOVED or not fits:
            return True
        # Only an open eye can close, however narrow it looked.
        was_apart = before.gap_mm > max(_NARROWEST_OPEN_MM, sighting.gap_mm + _NARROWER_MM)
        if closure > CLOSED and was_apart:
            self._set_gap(before.gap_mm, EyeState.OPEN)
        return sighting.gap_mm >= before.gap_mm

    def _adopt(self, sighting: Sighting) -> None:
        """Start the lid model from the eye as it is now."""
        before, state = self._sighting, sighting.state
        if before and state is EyeState.UNCLEAR and sighting.gap_mm > before.gap_mm + _WIDER_MM:
            state = EyeState.LIKELY_OPEN
        self._sighting, self._lid = sighting, LidModel.from_patch(sighting.points, sighting.patch)
        is_opening = (
            before is not None
            and self._state is not EyeState.OPEN
            and (state is EyeState.OPEN or sighting.gap_mm > before.gap_mm + _NARROWER_MM)
        )
        self._doubt.note_new_model(stay_alert=is_opening)
        self._set_gap(sighting.gap_mm, state)

    def _set_gap(self, gap_mm: float, state: EyeState) -> None:
        """Say what closure 0 of the lid model stands for."""
        self._state, self._model_gap_mm = state, 0.0
        if state >= EyeState.LIKELY_OPEN:
            self._relaxed.suggest(gap_mm)
            is_relaxed = abs(gap_mm / self._relaxed.mm - 1) < _SAME_GAP
            self._model_gap_mm = self._relaxed.mm if is_relaxed else gap_mm

    def _is_known(self, head: HeadModel) -> bool:
        """Whether the model's own state is certain enough to measure from."""
        if self._state is not EyeState.SHUT:
            return self._state is not EyeState.UNCLEAR
        is_large = head.camera.focal_y > _SHUT_PX_PER_MM * float(head.state[5])
        return is_large and head.turn() < _SHUT_TURN_RAD
