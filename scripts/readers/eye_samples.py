"""Labelled eye patches: rendered heads, photos as they are, and photos with a painted lid.

All are of right eyes. The left ones come from the mirrored photos.
"""

import math
from random import Random
from typing import NamedTuple

import disturbances
import heads
import numpy as np
from canvas import Canvas, blend, misplaced_axes, misplacement, random_sight
from eye_painting import (
    CUBIC,
    LOWER,
    MIDDLE,
    UPPER,
    eyeball,
    in_shadow,
    with_lashes,
    with_lowered_lid,
)
from photos import Photo

from mien.mesh.landmark_order import RIGHT_EYE
from mien.mesh.wireframe import shipped_wireframe
from mien.tracking.eyes.reader import EYE_GRID

CANVAS = Canvas(EYE_GRID, 3)
MISPLACED_MM = 1.3
IRIS, MID_LIDS = 468, [159, 145]
# The labelling model leaves about 2 mm between shut lids, says little of gaps just above that,
# and is right from 6 mm on. For its gaps: the true gap, and how far that may be off.
LABELLED_GAP_MM = (2.0, 2.6, 3.6, 6.0, 20.0)
TRUE_GAP_MM = (0.0, 1.5, 2.4, 5.6, 18.8)
SLACK_MM = (0.0, 1.5, 1.6, 0.2, 0.2)
EYEBALL_RADIUS_MM, ICT_EYEBALL_RADIUS_MM = 12.0, 14.6
EYEBALL_DEPTH_MM = 6.0  # of its centre, behind the corners
IRIS_DEPTH = 0.92  # the iris's distance from the centre, as a share of the radius
UNSURE_MM = 1.7  # a photo and its mirror image differ by more around one eye in ten
DARK_GLASSES, SHADED = 0.38, 0.56  # an eye's brightest tenth, as a share of its cheek
MOVES = [
    "eyeBlink",
    "eyeLookDown",
    "eyeLookUp",
    "eyeLookIn",
    "eyeLookOut",
    "eyeWide",
    "eyeSquint",
    "cheekSquint",
    "cheekRaiser",
    "browDown",
    "browInnerUp",
    "browOuterUp",
    "noseSneer",
    "mouthSmile",
]


class EyeSample(NamedTuple):
    """Lengths are in the patch's millimetres."""

    image: np.ndarray
    sight: np.ndarray
    points: np.ndarray
    iris: np.ndarray
    gaze: np.ndarray
    """x and y of the unit vector."""
    gap_mm: float
    covered: float
    slack_mm: float = 0.0


def is_frontal(photo: Photo) -> bool:
    return abs(photo.sight()[0]) < 0.3 and abs(photo.sight()[1]) < 0.3


def labelled_gap_mm(photo: Photo) -> float:
    upper, lower = photo.landmarks[MID_LIDS, :2]
    return math.dist(upper, lower) / photo.px_per_mm / math.sqrt(1 - photo.sight()[1] ** 2)


def socket_of(photo: Photo) -> np.ndarray:
    return photo.rest[:, shipped_wireframe().eye_corners[1]].mean(1)


def brightness(photo: Photo) -> float:
    """The eye's brightest tenth over the cheek's median."""
    eye, cheek = (
        CANVAS.cut_from(
            photo.grey, photo.axes(socket_of(photo)[:, None] + np.eye(3, 4, 1) + below)
        )[0]
        for below in (0, np.array([[0], [32], [0]]))
    )
    return np.percentile(eye[22:56, 20:76], 90) / (np.median(cheek[22:56, 20:76]) + 1)


def from_photo(random, photo: Photo, shift_mm=MISPLACED_MM) -> EyeSample:
    turn, scale, shift = misplacement(random, shift_mm, *(() if shift_mm else (0, 0)))
    axes = photo.axes(misplaced_axes(socket_of(photo), turn, scale, shift))
    image, to_patch = CANVAS.cut_from(photo.grey, axes)
    points, (iris,), (upper, lower) = (
        to_patch(photo.landmarks[list(chosen), :2]) for chosen in (RIGHT_EYE, [IRIS], MID_LIDS)
    )
    gap_mm = float(np.interp(lower[1] - upper[1], LABELLED_GAP_MM, TRUE_GAP_MM))
    points[[1, 2]] = blend(points[[5, 4]], points[[1, 2]], gap_mm / max(lower[1] - upper[1], 1))
    sight, slack_mm = (
        turn @ photo.sight(),
        np.interp(lower[1] - upper[1], LABELLED_GAP_MM, SLACK_MM),
    )
    return EyeSample(image, sight, points, iris, np.zeros(2), gap_mm, 0, slack_mm)


class EyeStudio:
    """Makes one random sample after another."""

    def __init__(self, rig: heads.Rig, photos: list[Photo], seed: int):
        self.random, self.noise, self.photos = Random(seed), np.random.default_rng(seed), photos
        sure = [p for p in photos if p.disagreement_mm[[*MID_LIDS, IRIS]].mean() < UNSURE_MM]
        lights = [brightness(photo) for photo in sure]
        self.shaded = [p for p, light in zip(sure, lights, strict=True) if light < DARK_GLASSES]
        self.plain = [p for p, light in zip(sure, lights, strict=True) if light > SHADED]
        self.shut = [p for p in self.plain if labelled_gap_mm(p) < 2.5]
        self.open = [p for p in self.plain if labelled_gap_mm(p) > 6.5]

        self.rig, centre = rig, rig.neutral[rig.points[[36, 39]]].mean(0)
        near = (abs(rig.neutral - centre - (3, 0, 0)) < (42, 38, 60)).all(1)
        self.vertices, self.triangles = rig.part(near & (np.arange(len(near)) < heads.SKIN_END))
        self.six = np.searchsorted(self.vertices, rig.points[36:42])
        moving = [rig.names.index(f"{name}_R") for name in MOVES]
        self.moves = rig.expressions[moving][:, self.vertices]
        travel = np.linalg.norm(self.moves[0], axis=1)
        self.on_lid = np.clip(2.5 * travel / travel.max(), 0, 1)
        self.london = [photo for photo in self.plain if photo.group == "London"]
        ahead = [from_photo(self.random, photo, 0) for photo in self.london]
        self.iris_ahead_mm = np.mean([eye.iris - eye.points[[0, 3]].mean(0) for eye in ahead], 0)
        worn = [p for p in self.open if is_frontal(p)]
        self.heads = [self._dress(photo) for photo in worn]
        self.large_heads = [h for h, p in zip(self.heads, worn, strict=True) if p.group == "London"]

    def takes(self) -> list[EyeSample]:
        """One eye, filmed twice: drawing it costs more than filming it."""
        random, kind, harshness = self.random, self.random.random(), 0.6
        if kind < 0.42:
            sample, harshness = self._rendered(), 1.0
        elif kind < 0.72:
            sample = self._painted()
        elif kind < 0.725:
            sample = from_photo(random, random.choice(self.shaded))._replace(covered=1)
        else:
            among = self.shut if kind < 0.745 else self.london if kind < 0.77 else self.plain
            sample = self._as_it_is(random.choice(among))
        return [
            take._replace(
                image=disturbances.filmed(random, self.noise, CANVAS, take.image, harshness)
            )
            for take in (self._disturbed(sample) for _ in range(2))
        ]

    def _dress(self, photo: Photo):
        rig = self.rig
        lids = [
            i for i, name in enumerate(rig.names) if name.startswith(("eyeBl", "mouthSm", "jawO"))
        ]
        fit = heads.fit_head(rig, photo, lids)
        own = np.tensordot(fit.identity, rig.identities[:, self.vertices], 1)
        uv = heads.texture_coordinates(rig, photo, fit, self.vertices)
        return photo.grey, rig.neutral[self.vertices] + own, uv

    def _closure(self) -> float:
        kind = self.random.random()
        return 1.0 if kind < 0.48 else self.random.uniform(0.1, 1)

    def _gaze(self):
        """Pitch and yaw in degrees, and their unit vector."""
        random = self.random
        pitch = random.gauss(0, 13) if random.random() < 0.8 else random.uniform(18, 48)
        yaw = random.gauss(0, 16) if random.random() < 0.8 else random.uniform(-52, 52)
        angles = min(max(pitch, -35), 48), yaw
        pitch, yaw = np.radians(angles)
        gaze = math.sin(yaw), math.sin(pitch) * math.cos(yaw), -math.cos(pitch) * math.cos(yaw)
        return *angles, np.float32(gaze)

    def _centre(self, sample: EyeSample) -> np.ndarray:
        """Of a photo's eyeball, from its corners. They lie behind the patch's plane."""
        parallax = EYE_GRID.depth_mm * sample.sight[:2] / sample.sight[2]
        middle = sample.points[[0, 3]].mean(0) - parallax + self.iris_ahead_mm
        return np.float32([*middle, EYEBALL_DEPTH_MM])

    def _as_it_is(self, photo: Photo) -> EyeSample:
        """With the gaze that puts an average eyeball's iris where the photo has it."""
        sample = from_photo(self.random, photo)
        centre, reach, sight = self._centre(sample), IRIS_DEPTH * EYEBALL_RADIUS_MM, sample.sight
        offset = np.append(sample.iris, EYE_GRID.depth_mm) - centre
        across = offset - (offset @ sight) * sight
        gaze = across - math.sqrt(max(reach**2 - across @ across, 0.3 * reach**2)) * sight
        return sample._replace(gaze=gaze[:2] / np.linalg.norm(gaze))

    def _painted(self) -> EyeSample:
        random, u = self.random, self.random.uniform
        sample = self._as_it_is(random.choice(self.open))
        scene, sight = (random, self.noise, CANVAS), sample.sight
        closure, ball, sink_mm = self._closure(), None, 0.0
        if random.random() < 0.42:
            pitch, _, gaze = self._gaze()
            radius, centre = EYEBALL_RADIUS_MM + u(-0.5, 0.5), self._centre(sample)
            ball, _ = eyeball(
                *scene, np.percentile(sample.image[::3, ::3], 60), centre, radius, gaze, sight
            )
            iris = CANVAS.flatten((centre + IRIS_DEPTH * radius * gaze)[None], sight)[0]
            sample = sample._replace(iris=iris, gaze=gaze[:2])
            sink_mm = pitch * u(0.03, 0.07)
            closure = min(max(pitch * u(0.005, 0.022), 0) + u(0, 0.4) ** 2, u(0.55, 0.75))
        image, points = with_lowered_lid(
            *scene, sample.image, sample.points, closure, sight, ball, sink_mm
        )
        gap_mm = (1 - closure) * sample.gap_mm
        return sample._replace(image=image, points=points, gap_mm=gap_mm, slack_mm=0)

    def _pose(self, rest):
        """The vertices in a random expression, the gaze, and how far the lid is down."""
        random, u = self.random, self.random.uniform
        pitch, yaw, gaze = self._gaze()
        amounts = dict.fromkeys(MOVES, 0.0)
        amounts["eyeLookDown" if pitch > 0 else "eyeLookUp"] = min(
            abs(pitch) * u(0.005 if pitch > 0 else 0, 0.03), 1.15
        )
        amounts["eyeLookIn" if yaw > 0 else "eyeLookOut"] = abs(yaw) * u(0, 0.03)
        amounts["eyeWide"] = u(0, 0.4) if random.random() < 0.72 else u(0.3, 1.7)
        for name in MOVES[6:]:
            amounts[name] = u(0, 1) if random.random() < 0.17 else 0
        vertices = rest + np.tensordot(np.float32(list(amounts.values())), self.moves, 1)
        closure = self._closure() if random.random() < (0.5 if pitch < 20 else 0.2) else u(0, 0.25)
        blink = _gap(vertices[self.six]) / -_gap(self.moves[0, self.six])
        vertices += (1.06 if closure == 1 else closure) * blink * self.moves[0]
        return vertices, gaze, min(max(1 - (1 - closure) * blink, 0), 1)

    def _rendered(self) -> EyeSample:
        random, noise, u = self.random, self.noise, self.random.uniform
        grey, rest, uv = random.choice(self.large_heads if random.random() < 0.4 else self.heads)
        vertices, gaze, lowered = self._pose(rest)
        gaze = gaze @ self.rig.turn
        corners = rest[self.six[[0, 3]]].mean(0)
        radius = ICT_EYEBALL_RADIUS_MM + u(-0.8, 0.8)
        mean_lids = self.rig.neutral[self.vertices[self.six]].mean(0)
        centre = self.rig.eyeball + rest[self.six].mean(0) - mean_lids + noise.normal(0, 0.25, 3)
        centre[2] += radius - 14

        turn, scale, shift = misplacement(random, MISPLACED_MM)
        vertices, centre = ((x - corners) @ turn.T * scale + shift for x in (vertices, centre))
        centre, radius, gaze, sight = (
            np.float32(centre),
            radius * scale,
            turn @ gaze,
            random_sight(random),
        )
        flat = CANVAS.flatten(vertices, sight)
        normals = heads.vertex_normals(vertices, self.triangles)
        values = np.column_stack([uv, heads.shading(random, normals), self.on_lid])
        points = np.column_stack([CANVAS.to_pixels(flat), vertices[:, 2]])
        *at, shade, on_lid, depth = heads.rasterise(
            np.float32(points), self.triangles, np.float32(values), *CANVAS.shape
        )
        skin = heads.textured(grey, *at)
        level = float(np.percentile(skin[::3, ::3], u(40, 80))) + 1
        bare = lowered * min(u(-0.3, 1.6), 1) * on_lid
        skin = (
            blend(skin, level * (1 + 0.05 * CANVAS.mottle(noise, 5)), np.maximum(bare, 0)) * shade
        )

        six = flat[self.six]
        upper, lower = CUBIC @ six[UPPER], CUBIC @ six[LOWER]
        ball, ball_depth = eyeball(random, noise, CANVAS, level, centre, radius, gaze, sight)
        opening = CANVAS.strokes(np.stack([upper, lower]), 2.5) + CANVAS.filled(
            np.r_[upper, lower[::-1]]
        )
        shown = np.float32((depth > np.minimum(ball_depth + 3, 100)) & (opening > 0))
        ball = in_shadow(random, CANVAS, ball, shown)
        image = blend(np.where(depth > 500, level * u(0.1, 2), skin), ball, shown)
        if random.random() < 0.85:
            image = with_lashes(
                random, noise, CANVAS, np.float32(image), upper, lower, lowered, sight
            )

        iris = CANVAS.flatten((centre + IRIS_DEPTH * radius * gaze)[None], sight)[0]
        column, row = np.clip(CANVAS.to_pixels(upper[MIDDLE]), 0, (95, 71)).astype(int)
        behind_nose = depth[row, column] < vertices[self.six[1:3], 2].mean() - 7
        gap_mm = max(_gap(vertices[self.six]), 0)
        return EyeSample(image, sight, six, iris, gaze[:2], gap_mm, float(behind_nose))

    def _disturbed(self, sample: EyeSample) -> EyeSample:
        random, image, covered = self.random, sample.image, sample.covered
        scene, middle = (random, self.noise, CANVAS), sample.points.mean(0)
        if random.random() < 0.015:
            tint, covered = random.uniform(0, 0.03), 1
            image = disturbances.with_glasses(*scene, image, [middle], sample.sight, tint)
        elif random.random() < 0.3:
            image = disturbances.with_glasses(*scene, image, [middle], sample.sight)
        if random.random() < 0.1:
            image = disturbances.with_hair(*scene, image, random.uniform(-14, 4))
        if random.random() < 0.11:
            image, hidden = disturbances.with_cover(*scene, image, self.photos, middle, 28)
            x, y = np.clip(CANVAS.to_pixels(middle), (18, 6), (78, 66)).astype(int)
            share = hidden[y - 6 : y + 6, x - 18 : x + 18].mean()
            covered = max(covered, float(np.interp(share, (0.2, 0.5), (0, 1))))
        return sample._replace(image=np.float32(image), covered=covered)


def _gap(six: np.ndarray) -> float:
    return float(CUBIC[MIDDLE] @ (six[LOWER, 1] - six[UPPER, 1]))
