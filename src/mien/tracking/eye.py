"""One eye: its lid model, placed by the head model, and what counts as open for this person."""

import math
from typing import NamedTuple

import numpy as np

from mien.arrays import Doubles, Floats, Pixels
from mien.mesh.camera import NO_JACOBIAN, Camera, project
from mien.mesh.wireframe import ACTIONS, Wireframe
from mien.networks.landmarks import EyeLandmarker
from mien.tracking.appearance import Appearance
from mien.tracking.eye_sighting import Sighting, shows_lashes, sight_eye
from mien.tracking.head import HeadModel
from mien.tracking.lid_kernels import SLIP_MM, START_VARIANCE, Lid, follow_lid
from mien.tracking.lid_patch import COLUMNS, MARGIN, OPENING, ROWS
from mien.tracking.relaxed_gap import RelaxedGap
from mien.tracking.view import EyeView, view_of_model

_EDGE_ON_RAD = math.radians(65)
# The nose hides an eye: its ridge is this far from the iris sideways, stands this far before it at
# the bridge, and rises with this slope toward the tip.
_TO_NOSE_MM, _BRIDGE_MM, _NOSE_SLOPE = 24.0, 20.0, 0.7
_LEAST_PX_PER_MM = 0.2
_DARK_GLASSES = 0.3  # an eye this much darker than the face is behind them
_COVERED_MATCH = 0.45  # of the head model around the eye
_LEAST_MATCH = 0.4
# A shut lid looks little like the open eye that it is drawn from. It is believed all the same if
# it shows lashes and nothing has come over its surroundings.
_SHUT, _CLEAR_MATCH = 0.8, 0.7
_WIDER_THAN_MODEL = -0.25
_CHANGED_MATCH, _CHANGED_CLOSURE = 0.9, 0.15
_CLOSED = 0.55
# The network is asked when a doubt has lasted this long; then less and less often.
_DOUBT_S, _LONG_CLOSURE_S, _MOST_PATIENCE_S = 0.06, 0.6, 2.0
_SAME_GAP = 0.2  # the network's gap is this unsteady
_FREE_MM = 1e3


class Reading(NamedTuple):
    """One eye on one frame."""

    lid: float | None = None
    gap_mm: float | None = None


_HIDDEN = Reading()


class Eye:
    """Measures one lid on every frame, and asks the network when its model cannot be right."""

    def __init__(self, is_left: bool, landmarker: EyeLandmarker, placed_by_head: bool) -> None:
        self._is_left, self._landmarker, self._placed_by_head = is_left, landmarker, placed_by_head
        self._relaxed = RelaxedGap()
        self._lid: Lid | None = None
        self._reading = _HIDDEN

    def place(self, mesh: Wireframe, head: HeadModel) -> None:
        """Take this eye's position from a new head model. The lid model starts again."""
        corners = mesh.eye_corners[0 if self._is_left else 1]
        outer, inner = head.surface.rest[:, corners].T
        inward = (inner - outer) / np.linalg.norm(inner - outer)
        directions = np.array([(0, 0, 0), inward, (0, 1, 0), (0, 0, 1)], np.float32)
        self._axes = np.ascontiguousarray(((outer + inner) / 2 + directions).T)
        self._units = np.repeat(head.surface.units[:, :, corners].mean(2, keepdims=True), 4, 2)
        self._units[: len(ACTIONS)] = 0
        self._lid, self._model_gap_mm, self._model_openness = None, 0.0, 0.0
        self._doubt_s, self._patience_s = math.inf, _DOUBT_S
        self._closure, self._pose = 0.0, head.state

    def measure(
        self, image: Pixels, head: HeadModel, surround_match: float, elapsed_s: float
    ) -> Reading:
        """Read the lid on the frame that `head` has just followed."""
        self._reading = _HIDDEN
        if not self._is_in_sight(head.state, head.camera):
            return _HIDDEN
        window, camera = head.window
        axes = self._axes_in(camera, self._pose)
        (x, *_), (y, *_), _ = axes.tolist()
        if not (0 <= x < window.shape[1] and 0 <= y < window.shape[0]):
            return _HIDDEN
        if surround_match < _COVERED_MATCH:
            return _HIDDEN

        closure, match, grey = 0.0, 0.0, head.grey
        if self._lid is not None:
            slip_mm = SLIP_MM if self._placed_by_head else _FREE_MM
            closure, match, grey = follow_lid(window, axes, self._lid, slip_mm, elapsed_s)
            if (
                closure > _SHUT
                and surround_match > _CLEAR_MATCH
                and shows_lashes(self._lid.current)
            ):
                match = max(match, _LEAST_MATCH)
        if self._doubt_has_lasted(closure, match, elapsed_s):
            if not self._placed_by_head and self._lid is None:
                self._pose = head.state.copy()
            in_image = self._axes_in(head.camera, self._pose)
            sighting = sight_eye(self._landmarker, image, in_image, window, axes, self._is_left)
            if self._is_better(sighting):
                self._adopt(sighting)
                closure, match = 0.0, 1.0
        if match < _LEAST_MATCH or grey < _DARK_GLASSES * head.grey:
            return _HIDDEN

        self._closure = min(closure, 1.0)
        gap_mm = self._model_gap_mm * (1 - self._closure)
        if self._model_openness == 1:
            self._relaxed.observe(gap_mm, elapsed_s)
        self._reading = Reading(max(1 - gap_mm / self._relaxed.mm, 0.0), gap_mm)
        return self._reading

    def view(self, head: HeadModel) -> EyeView | None:
        """The lid model on the latest frame, or `None` if the eye was hidden."""
        lid = self._lid
        if lid is None or self._reading.lid is None:
            return None
        points = lid.points.reshape(3, ROWS, COLUMNS)
        upper, lower = points[:, MARGIN], points[:, MARGIN + OPENING]
        gap = (lower - upper) * (1 - self._closure) * self._model_openness
        axes = self._axes_in(head.camera, self._pose)[:2]
        slipped = np.stack([lower - gap, lower]) + np.append(lid.slip, 0)[:, None]
        curves = (axes[:, :1] + (axes[:, 1:] - axes[:, :1]) @ slipped).astype(np.float32)
        sigmas = (lid.current - lid.estimated) / np.sqrt(lid.appearance.variance)
        current, estimated = 128 * np.exp([lid.current, lid.estimated])
        model = view_of_model(current, estimated, sigmas, np.ones_like(sigmas), COLUMNS)
        return EyeView(model, curves[0].T, curves[1].T)

    def _axes_in(self, camera: Camera, state: Doubles) -> Floats:
        return project(self._axes, self._units, state, camera, NO_JACOBIAN)

    def _is_in_sight(self, state: Doubles, camera: Camera) -> bool:
        pitch, yaw, roll, x, y, z = state[:6].tolist()
        across, down = yaw - math.atan2(x, z), pitch + math.atan2(y, z)
        if math.hypot(across, down) > _EDGE_ON_RAD or camera.focal_y < _LEAST_PX_PER_MM * z:
            return False
        # The way from the eye to the camera: toward the nose and toward the chin, per unit forward.
        noseward = math.tan(across * math.cos(roll) - down * math.sin(roll))
        chinward = math.tan(-down * math.cos(roll) - across * math.sin(roll))
        noseward = -noseward if self._is_left else noseward
        return (
            noseward <= 0
            or noseward * _BRIDGE_MM + _NOSE_SLOPE * _TO_NOSE_MM * max(chinward, 0) < _TO_NOSE_MM
        )

    def _doubt_has_lasted(self, closure: float, match: float, elapsed_s: float) -> bool:
        """Whether to ask the network now."""
        if self._lid is not None and self._model_openness < 1:
            # The model is of an eye that may be shut, so any change may be its opening.
            changed = match < _CHANGED_MATCH or abs(closure) > _CHANGED_CLOSURE
            wait_s = 0.0 if changed else max(self._patience_s, _LONG_CLOSURE_S)
        elif match < _LEAST_MATCH or closure < _WIDER_THAN_MODEL:
            wait_s = self._patience_s
        elif closure > _CLOSED:
            wait_s = max(self._patience_s, _LONG_CLOSURE_S)
        else:
            self._doubt_s, self._patience_s = 0.0, max(self._patience_s - elapsed_s, _DOUBT_S)
            return False
        self._doubt_s += elapsed_s
        if self._doubt_s < wait_s:
            return False
        self._doubt_s, self._patience_s = 0.0, min(2 * self._patience_s, _MOST_PATIENCE_S)
        return True

    def _is_better(self, sighting: Sighting) -> bool:
        if self._model_openness < 1:
            return sighting.is_eye
        is_open = sighting.openness == 1 and sighting.gap_mm > (1 - _SAME_GAP) * self._relaxed.mm
        return sighting.is_eye and is_open

    def _adopt(self, sighting: Sighting) -> None:
        """Start the lid model from the eye as it is now."""
        patch = sighting.patch
        contrast = float(patch.var()) + 1e-3
        appearance = Appearance.from_texture(patch, START_VARIANCE * contrast)
        self._lid = Lid(
            sighting.points, np.zeros(2), appearance, patch, patch.copy(), patch.copy(), contrast
        )
        self._model_openness = sighting.openness
        self._model_gap_mm = sighting.gap_mm * sighting.openness
        if sighting.openness == 1:
            self._relaxed.suggest(sighting.gap_mm)
            if abs(sighting.gap_mm / self._relaxed.mm - 1) < _SAME_GAP:
                self._model_gap_mm = self._relaxed.mm
