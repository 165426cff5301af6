"""The head model: pose, brows and lips from a texture without the eyes (Orozco et al., ABM 2)."""

import math
from functools import lru_cache
from itertools import count

import numpy as np

from mien.actions import ACTIONS, priors_of_all
from mien.arrays import Doubles, Floats, Indices, Pixels
from mien.errors import InputError
from mien.kernels.lanes import LANES, padded, zeros
from mien.mesh.camera import POSE, Camera, Points, place
from mien.mesh.fitting import STATE, Fit
from mien.mesh.texture import TextureLayout, texture_layout
from mien.mesh.wireframe import Wireframe
from mien.regions import Region
from mien.settings import Method
from mien.tracking.appearance import Appearance
from mien.tracking.crop import Crop, Window
from mien.tracking.head.contrast import BandPassedTexture
from mien.tracking.head.kernels import (
    START_VARIANCE,
    Head,
    Memory,
    Motion,
    Trial,
    accept,
    look_ahead,
    register,
)
from mien.tracking.head.registration import Step
from mien.tracking.head.surface import DEPTH_UNITS, person_surface
from mien.tracking.view import ModelView, view_of_model

_RIM_MM = 5.0
# Views err together, so the standard depth counts for this many of them.
_DEPTH_PRIOR_VIEWS = 7.0
# A match that falls by this share, compared with the frames before, starts a wider search.
_SUDDEN_FALL, _SUDDEN_PART_FALL = 0.12, 0.04
_USUAL_MATCH_S, _FIRST_USUAL_MATCH = 0.3, 0.9
_LEARN_FROM_MATCH, _LEARN_FULLY_MATCH = 0.5, 0.75
FADED = 0.75
"""A `sharpness` that another face or expression does not bring about."""
_USUAL_DETAIL_S = 1.0
_HELD, _LOOSE = 1e-3, 3.0  # how free the pose is to leave its prediction, where 1 is usual
_LONG_STEP_S = 0.1
_MIDDLE_MM = 55.0
_LEAST_START_ACTION = np.array(priors_of_all("least_at_start"))
_GOES_BOTH_WAYS = np.array([action.is_signed for action in ACTIONS])


@lru_cache(maxsize=16)
def head_layout(mesh: Wireframe, method: Method) -> TextureLayout:
    """The layout of the head model's texture. Empty rows at its end fill up the last run."""
    layout = texture_layout(mesh, method.texture_px, method.eye_pixels, _RIM_MM)
    height = next(rows for rows in count(layout.height + 1) if rows * layout.width % LANES == 0)
    mask = np.pad(layout.mask, (0, (height - layout.height) * layout.width))
    return layout._replace(height=height, mask=mask)


class HeadModel:
    """Follows one head from the picture on which the landmark network fitted it."""

    def __init__(
        self,
        mesh: Wireframe,
        method: Method,
        camera: Camera,
        image: Pixels,
        fit: Fit,
        rest_actions: Doubles | None = None,
    ) -> None:
        """`rest_actions` is what the fit reads on this person's face at rest, if that is known."""
        self.layout = head_layout(mesh, method)
        self.camera = camera
        fitted = fit.state[POSE:]
        if rest_actions is None:
            size = np.where(_GOES_BOTH_WAYS, abs(fitted), fitted)
            rest_actions = fitted * np.clip(2 - size / _LEAST_START_ACTION, 0, 1)
        self.shape, self.rest_actions = fit.shape, rest_actions
        state = np.concatenate([fit.state[:POSE], fitted - rest_actions, np.zeros(DEPTH_UNITS)])
        self.surface = person_surface(mesh, mesh.vertices(fit.shape, rest_actions), state)
        self._eye_span_mm = math.dist(*self.surface.rest[:, mesh.eye_corners[:, 0]].T.tolist())
        self.state: Doubles = state
        """Pose, actions and depth coefficients on the latest frame."""
        self._depth_prior = np.zeros(DEPTH_UNITS)
        self._motion = Motion.at_rest(state, _DEPTH_PRIOR_VIEWS * np.eye(DEPTH_UNITS))
        self._trial = Trial.starting_at(self._motion)
        self.texture = BandPassedTexture.blank(self.layout.width, self.layout.mask)
        blank, (interior, parts, spans) = (
            zeros(7, len(self.layout.mask)),
            head_regions(mesh, method),
        )
        appearance, scores = (
            Appearance.blank(len(interior), START_VARIANCE),
            np.zeros(len(parts) + 2),
        )
        self.memory = Memory(
            appearance, blank[0], blank[1], blank[2], interior, parts, spans, scores
        )
        self._earlier = Window.empty()
        self.struct = Head(
            np.array(camera, float),
            Points.of(self.surface.rest, self.surface.units, len(state)),
            self.layout.mm_per_px,
            self._motion,
            self.memory,
            self.texture,
            Window.empty(),
            Window.empty(),
            Step.on(self.layout, self.surface.areas),
            np.zeros((len(state), len(state) + 1)),
            blank[3:],
        )

        # With nothing known, registration only takes the texture.
        self.look_ahead(image, 0.0)
        register(self.struct, self._trial, 1e-6, 1.0, False)
        appearance.mean[:] = self.memory.first_sight[:] = self.texture.detail
        self.memory.known[:] = self.memory.seen
        self.match = 1.0
        """The correlation of the latest texture with the model."""
        self.usual_match = _FIRST_USUAL_MATCH
        """The same over the last moments."""
        self.part_matches = [1.0] * (len(parts) - 1)
        """The same for each `Region`."""
        self.grey = float(scores[-2])
        """The face's mean brightness."""
        self.sharpness, self._usual_detail = 1.0, float(scores[-1]) + 1e-3
        """Its detail as a share of the usual. Blur, glare and darkness take that away."""

    @property
    def crop(self) -> Crop:
        """A copy of the latest frame's crop."""
        return self.struct.fine.crop()

    @property
    def earlier_crop(self) -> Crop:
        """And of the one before."""
        return self._earlier.crop()

    def look_ahead(self, image: Pixels, elapsed_s: float) -> None:
        """Predict the state on a new frame, and cut out the crop for it."""
        self._cut_for(self._trial, image, elapsed_s)

    def find(self, elapsed_s: float, pose: Doubles | None = None) -> Trial:
        """Register the crop from `look_ahead`. A given `pose` is kept, and only actions move.

        The trial holds until the next frame.
        """
        head, trial = self.struct, self._trial
        if pose is not None:
            trial.state[:POSE] = self._motion.predicted[:POSE] = pose[:POSE]
        match = register(head, trial, elapsed_s, 1.0 if pose is None else _HELD, False)
        fell = match < self.usual_match * (1 - _SUDDEN_FALL) and pose is None
        # If one part fits as well as before, the others changed, and the head is not astray.
        if fell and self.memory.scores[1:-2].max() < max(self.part_matches) - _SUDDEN_PART_FALL:
            other = Trial.starting_at(self._motion)
            register(head, other, elapsed_s, _LOOSE, True)
            if register(head, other, elapsed_s, _LOOSE, False) > match:
                trial = other
            # Also for the winner: one that has not settled calls for checks that cost far more.
            register(head, trial, elapsed_s, _LOOSE, False)
        self._read_scores()
        return trial

    def try_at(self, image: Pixels, state: Doubles) -> Trial:
        """Register a frame from a fit's pose and actions, as after a loss."""
        start = np.append(state[:STATE], self.state[STATE:])
        start[POSE:STATE] -= self.rest_actions
        trial = Trial.starting_at(Motion.at_rest(start, self._motion.depth_information))
        self._cut_for(trial, image, 0.0)
        for smoothed in (True, False, False):
            register(self.struct, trial, _LONG_STEP_S, _LOOSE, smoothed)
        self._read_scores()
        return trial

    def learn(self, trial: Trial, elapsed_s: float) -> None:
        """Move on to what `find` or `try_at` registered, and learn its texture if it matched."""
        learning = (self.match - _LEARN_FROM_MATCH) / (_LEARN_FULLY_MATCH - _LEARN_FROM_MATCH)
        learning = learning if self.sharpness > FADED else 0.0
        self._usual_detail *= 1 + min(elapsed_s / _USUAL_DETAIL_S, 0.5) * (self.sharpness - 1)
        accept(self.struct, trial, elapsed_s, learning)
        self.usual_match += min(elapsed_s / _USUAL_MATCH_S, 1.0) * (self.match - self.usual_match)

    def take_up_depth(self, depth_mm: Floats) -> None:
        """Start from these depths of the vertices in place of the standard shape's.

        What turning has taught already is kept, by the share of the evidence that it holds.
        """
        units = self.surface.units[-DEPTH_UNITS:, 2]
        rigid = np.vstack([np.ones_like(depth_mm), self.surface.rest[1]])
        offsets = depth_mm - self.surface.rest[2]
        prior = np.linalg.lstsq(np.vstack([units, rigid]).T, offsets)[0][:DEPTH_UNITS]
        upper = np.triu(self._motion.depth_information)
        pull = _DEPTH_PRIOR_VIEWS * (prior - self._depth_prior)
        self.state[STATE:] += np.linalg.solve(upper + np.triu(upper, 1).T, pull)
        self._depth_prior = prior

    def halt(self) -> None:
        """Forget the velocity, as after a jump."""
        self._motion.velocity[:] = 0

    def speed_mm_per_s(self) -> float:
        """How fast the head moved across the view on the frames so far."""
        return math.hypot(*self._motion.velocity[3:5].tolist())

    def turn(self) -> float:
        """The angle between the head's forward axis and the line of sight, in radians."""
        pitch, yaw, _, x, y, z = self.state[:POSE].tolist()
        return math.hypot(yaw - math.atan2(x, z), pitch + math.atan2(y, z))

    def between_eyes(self) -> tuple[float, float, float]:
        """`x_px`, `y_px` and `size_px` of `Face`, nearly."""
        (x, y, z), (focal_x, focal_y, centre_x, centre_y) = self.state[3:POSE].tolist(), self.camera
        return (
            centre_x + focal_x * x / z,
            centre_y + focal_y * y / z,
            focal_y * self._eye_span_mm / z,
        )

    def is_at(self, x: float, y: float) -> bool:
        """Whether a pixel lies near the middle of this face."""
        points = self.points()
        radius = _MIDDLE_MM * self.camera.focal_y / self.state[5]
        return bool(math.dist(points[:2].mean(1), (x, y)) < radius)

    def points(self) -> Floats:
        """The vertices on the latest frame, (3, n): pixels, and depth in millimetres."""
        mesh = self.struct.mesh
        place(mesh, self.state, self.struct.camera, 0)
        return mesh.placed[:, : self.surface.rest.shape[1]].copy()

    def view(self) -> ModelView:
        """The current texture, and the model's in the current light."""
        texture, appearance = self.texture, self.memory.appearance
        estimated = texture.level + texture.contrast * appearance.mean
        sigmas = (texture.detail - appearance.mean) / np.sqrt(appearance.variance)
        return view_of_model(texture.grey, estimated, sigmas, self.memory.seen, texture.width)

    def _cut_for(self, trial: Trial, image: Pixels, elapsed_s: float) -> None:
        head, picture = self.struct, image if image.ndim == 3 else image[..., None]
        head.fine, self._earlier = self._earlier, head.fine
        if size := look_ahead(head, trial, picture, elapsed_s):
            head.fine.make_room(size)
            head.coarse.make_room(max(size, len(head.coarse.pixels) // 2))
            look_ahead(head, trial, picture, elapsed_s)

    def _read_scores(self) -> None:
        scores = self.memory.scores.tolist()
        self.match, self.part_matches, self.grey = scores[0], scores[1:-2], scores[-2]
        self.sharpness = scores[-1] / self._usual_detail


@lru_cache(maxsize=16)
def head_regions(mesh: Wireframe, method: Method) -> tuple[Floats, Floats, Indices]:
    """`interior`, `parts` and `part_spans` of `Memory`."""
    layout = head_layout(mesh, method)
    steps = (0, 1, -1, layout.width, -layout.width)
    interior = np.prod([np.roll(layout.mask, step) for step in steps], axis=0)
    row_and_column = np.divmod(np.arange(len(interior)), layout.width)
    x, y = (row_and_column[::-1] - layout.vertices[:, :1]) * layout.mm_per_px + mesh.mean[:2, :1]
    boxes = [region.value.surround for region in Region]
    regions = [(x > a) & (x < b) & (y > c) & (y < d) for a, b, c, d in boxes]
    parts = np.array([np.ones_like(x), *regions], np.float32)
    if not (parts * layout.mask).any(1).all():
        raise InputError(f"{method.mesh}: its triangles must cover the eyes, brows and mouth")
    spans = [np.flatnonzero(part * layout.mask)[[0, -1]] // LANES + (0, 1) for part in parts]
    return padded(interior), padded(parts), LANES * np.array(spans, np.int32)
