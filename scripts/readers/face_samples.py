"""Labelled patches of mouths and brows: rendered heads, and photos as they are.

Rendered samples come in groups of one person in one sitting, so that a reader can be taught the
change between them. That is known exactly. What is rest and what is the person's own shape is not.
"""

import math
from random import Random
from typing import ClassVar, NamedTuple

import disturbances
import heads
import numpy as np
from canvas import Canvas, blend, misplaced_axes, misplacement, random_sight
from eye_painting import eyeball
from eye_samples import is_frontal, labelled_gap_mm, socket_of
from face_painting import inside_of_mouth, with_creases, with_mask
from photo_shapes import fitted_amounts
from photos import Photo

from mien.mesh.landmark_order import POINTS_68
from mien.tracking.expression import outputs

UNSURE_MM = 2.2  # between a photo's labels and its mirror image's
GROUP = 4
INNER_LIPS, CORNERS = [62, 66], [54, 48]


class FaceSample(NamedTuple):
    """Lengths are in the patch's millimetres."""

    image: np.ndarray
    sight: np.ndarray
    points: np.ndarray
    movements: np.ndarray
    lip_gap_mm: float
    rendered: bool
    covered: float = 0.0


class Head(NamedTuple):
    grey: np.ndarray
    rest: np.ndarray
    uv: np.ndarray
    marked: np.ndarray
    """The vertex under each of the photo's labelled points."""


class FaceStudio:
    """What mouths and brows have in common. A subclass names its part of the face."""

    canvas: Canvas
    points: tuple[int, ...]
    box_mm: tuple[tuple[int, int], tuple[int, int]]
    misplaced_mm: float
    photo_share: float
    covered_share = 0.09

    def __init__(self, rig: heads.Rig, photos: list[Photo], seed: int):
        self.random, self.noise, self.rig = Random(seed), np.random.default_rng(seed), rig
        self.marks = [POINTS_68[i] for i in self.points]
        self.photos = [p for p in photos if p.disagreement_mm[self.marks].mean() < UNSURE_MM]
        low, high = np.array(self.box_mm)
        near = ((rig.neutral[:, :2] > low) & (rig.neutral[:, :2] < high)).all(1)
        near &= (rig.neutral[:, 2] < 55) & (np.arange(len(near)) < heads.SKIN_END)
        self.vertices, self.triangles = rig.part(near)
        self.own = np.searchsorted(self.vertices, rig.points).clip(max=len(self.vertices) - 1)
        """The rig's own 68 points, as far as they lie in this part."""
        self.moves = np.ascontiguousarray(rig.expressions[:, self.vertices])
        self.point_moves = rig.expressions[:, rig.points, :2]
        self.amounts, self.moved_mm = fitted_amounts(rig, self.photos)
        # Wide mouths are rare in photos, so they are chosen more often.
        apart_mm = [math.dist(*p.landmarks[[13, 14], :2]) / p.px_per_mm for p in self.photos]
        self.chances = np.cumsum(1 + (np.array(apart_mm) / 9) ** 2).tolist()
        worn = [
            p for p, own in zip(self.photos, self.amounts, strict=True) if self.can_wear(p, own)
        ]
        self.heads = [self._dress(photo, heads.fit_head(rig, photo, [])) for photo in worn]
        self.large_heads = [h for h, p in zip(self.heads, worn, strict=True) if p.group == "London"]

    def takes(self) -> list[FaceSample]:
        """A group: photos of several people, or one rendered person, at rest in the first."""
        random = self.random
        if random.random() < self.photo_share:
            chosen = random.choices(range(len(self.photos)), cum_weights=self.chances, k=GROUP)
            return [self._filmed(self.from_photo(index), 0.6) for index in chosen]
        head = random.choice(self.large_heads if random.random() < 0.25 else self.heads)
        placed, sight = misplacement(random, self.misplaced_mm), random_sight(random)
        sitting, samples = random.random(), []
        for at_rest in (True, False, False, random.random() < 0.4):
            # Within one sitting the head model errs much alike, and light and camera mostly stay.
            drift = misplacement(random, 0.35 * self.misplaced_mm, 1.0, 0.01)
            turned = blend(sight, random_sight(random), random.random() ** 2)
            sitting = sitting if random.random() < 0.8 else random.random()
            placing = placed[0] @ drift[0], placed[1] * drift[1], placed[2] + drift[2]
            amounts = self.random_amounts(at_rest)
            self.random = Random(sitting)
            sample = self.rendered(head, amounts, placing, turned / np.linalg.norm(turned))
            samples.append(self._filmed(sample, 0.8, random.random() < self.covered_share))
            self.random = random
        return samples

    def _filmed(self, sample: FaceSample, harshness: float, is_covered=None) -> FaceSample:
        random = self.random
        camera = Random(random.random())
        sample = self.worn(sample)
        if random.random() < self.covered_share if is_covered is None else is_covered:
            sample = self.covered(sample)
        image = disturbances.filmed(camera, self.noise, self.canvas, sample.image, harshness)
        return sample._replace(image=image)

    def from_photo(self, index: int, exact: bool = False) -> FaceSample:
        photo = self.photos[index]
        turn, scale, shift = misplacement(
            self.random, *((0, 0, 0) if exact else (self.misplaced_mm,))
        )
        axes = photo.axes(misplaced_axes(self.origin_of(photo), turn, scale, shift))
        image, to_patch = self.canvas.cut_from(photo.grey, axes)
        points, (upper, lower) = (
            to_patch(photo.landmarks[at, :2]) for at in (self.marks, [13, 14])
        )
        movements = self.movements(self.amounts[index], self.moved_mm[index])
        return FaceSample(
            image, turn @ photo.sight(), points, movements, lower[1] - upper[1], False
        )

    def _dress(self, photo: Photo, fit: heads.HeadFit) -> Head:
        rig = self.rig
        rest = rig.neutral[self.vertices] + np.tensordot(
            fit.identity, rig.identities[:, self.vertices], 1
        )
        uv = heads.texture_coordinates(rig, photo, fit, self.vertices)
        away = np.linalg.norm(uv[:, None] - photo.landmarks[self.marks, :2], axis=2)
        from_own = np.linalg.norm(rest[:, None] - rest[self.own[list(self.points)]], axis=2)
        marked = (away / photo.px_per_mm + 0.3 * from_own).argmin(0)
        # Shut lips lie on each other in the photo, so only the rig knows which is which.
        marked = np.where(np.array(self.points) >= 48, self.own[list(self.points)], marked)
        return Head(photo.grey, np.float32(fit.scale * rest + fit.shift), uv, marked)

    def rendered(self, head: Head, amounts: np.ndarray, placing, sight) -> FaceSample:
        random, canvas = self.random, self.canvas
        moving = np.flatnonzero(amounts)
        vertices = head.rest + np.tensordot(amounts[moving], self.moves[moving], 1)
        origin, (turn, scale, shift) = self.origin_of_head(head), placing

        def placed(points):
            return np.float32((points - origin) @ turn.T * scale + shift)

        vertices = placed(vertices)
        flat = canvas.flatten(vertices, sight)
        shade = heads.shading(random, heads.vertex_normals(vertices, self.triangles))
        points = np.float32(np.column_stack([canvas.to_pixels(flat), vertices[:, 2]]))
        u, v, shade, depth = heads.rasterise(
            points, self.triangles, np.float32(np.column_stack([head.uv, shade])), *canvas.shape
        )
        skin = heads.textured(head.grey, u, v) * shade
        level = float(skin[depth < 500].mean()) + 1
        backdrop = level * random.uniform(0.1, 1.5) * (1 + 0.2 * canvas.mottle(self.noise, 20))
        image = np.where(depth > 500, backdrop, skin)
        image = self.finished(
            image, level, depth, vertices[self.own], placed(head.rest[self.own]), amounts, sight
        )
        movements = self.movements(amounts, np.tensordot(amounts, self.point_moves, 1))
        lip_gap_mm = float(np.diff(vertices[self.own[INNER_LIPS], 1])[0])
        return FaceSample(
            np.float32(image), sight, flat[head.marked], movements, max(lip_gap_mm, 0), True
        )

    def add(self, amounts: np.ndarray, shape: str, amount: float) -> None:
        """Add a shape. A sided one is of one side alone, or of both, alike or not."""
        random, chosen = self.random, self.rig.index(shape)
        kind = random.random()
        weaker = 0 if kind < 0.3 else random.random() if kind < 0.45 else 1
        shares = random.sample([1, weaker], 2) if len(chosen) > 1 and shape != "cheekPuff" else 1
        amounts[chosen] = np.maximum(amounts[chosen], amount * np.array(shares))

    def amount(self, amounts: np.ndarray, shape: str) -> float:
        return float(amounts[self.rig.index(shape)].mean())


class MouthStudio(FaceStudio):
    canvas = Canvas(outputs.MOUTH_GRID, 2)
    points, box_mm, misplaced_mm = outputs.MOUTH_POINTS, ((-85, -5), (85, 145)), 1.8
    photo_share = 0.33
    # How often each shape is tried, and what it is apt to come with.
    WEIGHTS: ClassVar = {
        **{
            "mouthSmile": 5,
            "jawOpen": 4,
            "mouthPucker": 2,
            "mouthFunnel": 1.5,
            "mouthLeft": 1.2,
            "mouthRight": 1.2,
        },
        **dict.fromkeys(
            ["mouthFrown", "mouthStretch", "mouthUpperUp", "mouthLowerDown", "noseSneer"], 2
        ),
        **{
            "mouthRollLower": 1.2,
            "mouthRollUpper": 0.5,
            "mouthPress": 0.7,
            "mouthDimple": 0.7,
            "cheekPuff": 0.5,
        },
        **dict.fromkeys(
            ["mouthShrugLower", "mouthShrugUpper", "jawLeft", "jawRight", "jawForward"], 0.5
        ),
    }
    COMPANIONS: ClassVar = {
        "mouthSmile": ("mouthUpperUp", "mouthLowerDown", "cheekRaiser"),
        "jawOpen": ("mouthLowerDown", "mouthUpperUp"),
        "mouthRollLower": ("mouthRollUpper",),
        "mouthFunnel": ("mouthPucker",),
    }

    def __init__(self, rig, photos, seed):
        super().__init__(rig, photos, seed)
        self.to_shapes = np.zeros((len(outputs.MOUTH_SHAPES), len(rig.names)), np.float32)
        for row, shape in enumerate(outputs.MOUTH_SHAPES):
            self.to_shapes[row, self.rig.index(shape)] = 1 / len(self.rig.index(shape))

    def can_wear(self, photo, amounts) -> bool:
        lips_apart_mm = math.dist(*photo.landmarks[[13, 14], :2]) / photo.px_per_mm
        return is_frontal(photo) and lips_apart_mm < 1.3 and amounts.max() < 0.2

    def origin_of(self, photo):
        return np.zeros(3)

    origin_of_head = origin_of

    def movements(self, amounts, moved_mm):
        corners_cm = moved_mm[CORNERS] * [(1, -1), (-1, -1)] / 10
        return np.float32([*self.to_shapes @ amounts, *corners_cm.ravel()])

    def random_amounts(self, at_rest):
        random, u, amounts = (
            self.random,
            self.random.uniform,
            np.zeros(len(self.rig.names), np.float32),
        )
        count = 0 if at_rest else random.choice((1, 1, 1, 2, 2, 3))
        for shape in random.choices(list(self.WEIGHTS), list(self.WEIGHTS.values()), k=count):
            amount = u(0.1, 1.25) / math.sqrt(count)
            self.add(amounts, shape, amount)
            for companion in self.COMPANIONS.get(shape, ()):
                if random.random() < 0.4:
                    self.add(amounts, companion, amount * u(0.2, 1))
        if count and random.random() < 0.35:
            self.add(amounts, "jawOpen", u(0, 0.4))
        if random.random() < 0.05:
            self.add(amounts, "mouthClose", u(0.3, 1) * self.amount(amounts, "jawOpen"))
        return amounts

    def finished(self, image, level, depth, points, rest, amounts, sight):
        random, canvas, u = self.random, self.canvas, self.random.uniform
        flat = canvas.flatten(points, sight)
        upper = rest[62] + (0, u(-1, 3.5), 5)
        lower = (
            upper
            + (0, u(-2, 1), 2)
            + 0.75 * (points[8] - rest[8]) * (amounts[self.rig.index("jawOpen")] > 0)
        )
        inside = inside_of_mouth(
            random, self.noise, canvas, level, *canvas.flatten(np.array([upper, lower]), sight)
        )
        opening = canvas.filled(flat[48:60]) * (depth > points[60:68, 2].mean() + 9)
        inside = inside * (1 - u(0, 0.6) * (1 - canvas.blurred(np.roll(opening, 1, 0), 1.5)))
        image = blend(image, inside, opening)
        deepness = u(-0.2, 0.6)
        for side, nose, corner, outward in (("Left", 35, 54, 1), ("Right", 31, 48, -1)):
            pull = sum(
                self.amount(amounts, shape + side)
                for shape in ("mouthSmile", "mouthUpperUp", "noseSneer")
            )
            fold = np.array(
                [flat[nose], (flat[nose] + flat[corner]) / 2, flat[corner], flat[corner]]
            )
            fold += np.array([(7, -7), (u(9, 13), -4), (u(5, 9), -2), (u(3, 8), u(3, 14))]) * (
                outward,
                1,
            )
            image = with_creases(random, canvas, image, fold[None], deepness * min(pull, 1.2))
        return image

    def worn(self, sample: FaceSample) -> FaceSample:
        return sample

    def covered(self, sample: FaceSample) -> FaceSample:
        scene = self.random, self.noise, self.canvas
        if self.random.random() < 0.3:
            return sample._replace(image=with_mask(*scene, sample.image, self.photos), covered=1)
        lips = sample.points[-20:]
        image, hidden = disturbances.with_cover(*scene, sample.image, self.photos, lips.mean(0), 50)
        return sample._replace(image=image, covered=_covered(self.canvas, hidden, lips))


class BrowStudio(FaceStudio):
    """Right brows. The left ones come from the mirrored photos."""

    canvas = Canvas(outputs.BROW_GRID, 2)
    points, box_mm, misplaced_mm = outputs.BROW_POINTS, ((-85, -70), (28, 30)), 1.4
    photo_share = 0.2

    def can_wear(self, photo, amounts) -> bool:
        return is_frontal(photo) and labelled_gap_mm(photo) > 6.5

    def origin_of(self, photo):
        return socket_of(photo)

    def origin_of_head(self, head):
        return head.rest[self.own[[36, 39]]].mean(0)

    def movements(self, amounts, moved_mm):
        shapes = [self.amount(amounts, f"{shape}Right") for shape in outputs.BROW_SHAPES]
        return np.float32([*shapes, -moved_mm[19, 1] / 10])

    def random_amounts(self, at_rest):
        random, u, amounts = (
            self.random,
            self.random.uniform,
            np.zeros(len(self.rig.names), np.float32),
        )
        kind, amount = random.random(), u(0.05, 1.4)
        if not at_rest:
            if kind < 0.3:
                amounts[self.rig.index("browInnerUp")] = amount * u(0.6, 1)
                amounts[self.rig.index("browOuterUp")] = amount * u(0.6, 1)
            elif kind < 0.85:
                self.add(
                    amounts,
                    random.choice(("browDown", "browDown", "browInnerUp", "browOuterUp")),
                    amount,
                )
            for shape in (
                "cheekSquint",
                "eyeSquint",
                "noseSneer",
                "eyeWide",
                "mouthSmile",
                "browDown",
            ):
                if random.random() < 0.13:
                    self.add(amounts, shape, u(0, 1))
        if random.random() < 0.45:
            amounts[self.rig.index(random.choice(("eyeBlink", "eyeLookDown", "eyeLookUp")))] = u(
                0, 1
            )
        return amounts

    def finished(self, image, level, depth, points, rest, amounts, sight):
        random, canvas, u = self.random, self.canvas, self.random.uniform
        flat = canvas.flatten(points, sight)
        down = self.amount(amounts, "eyeLookDown") - self.amount(amounts, "eyeLookUp")
        gaze = np.float32([random.gauss(0, 0.25), 0.6 * down + random.gauss(0, 0.1), -1])
        centre = rest[36:42].mean(0) + np.float32([0, -1, 13])
        ball, ball_depth = eyeball(
            random, self.noise, canvas, 0.8 * level, centre, 14, gaze / np.linalg.norm(gaze), sight
        )
        near = canvas.filled(disturbances.oval(flat[36:42].mean(0), (15, 9)))
        image = blend(image, ball, near * (depth > np.minimum(ball_depth + 3, 100)))
        image = with_creases(random, canvas, image, flat[None, 36:40], u(0, 1))
        deepness, lift = (
            u(-0.3, 0.4),
            [self.amount(amounts, f"{x}Right") for x in outputs.BROW_SHAPES],
        )
        lines = flat[None, 17:22] + np.outer(np.arange(3) * u(5, 8) + u(5, 10), (0.5, -1))[:, None]
        image = with_creases(random, canvas, image, lines, deepness * (lift[1] + lift[2]) / 2)
        furrow = flat[21] + np.array([(u(2, 7), u(0, 8)), (u(2, 8), u(-15, -5))])
        return with_creases(random, canvas, image, furrow[None], 2 * deepness * lift[0])

    def worn(self, sample: FaceSample) -> FaceSample:
        random, image = self.random, sample.image
        scene = random, self.noise, self.canvas
        if random.random() < 0.25:
            image = disturbances.with_glasses(*scene, image, [np.zeros(2)], sample.sight)
        if random.random() < 0.12:
            image = disturbances.with_hair(*scene, image, random.uniform(-35, -12))
        return sample._replace(image=np.float32(image))

    def covered(self, sample: FaceSample) -> FaceSample:
        scene = self.random, self.noise, self.canvas
        image, hidden = disturbances.with_cover(
            *scene, sample.image, self.photos, sample.points[2], 38
        )
        return sample._replace(image=image, covered=_covered(self.canvas, hidden, sample.points))


def _covered(canvas: Canvas, hidden: np.ndarray, points: np.ndarray) -> float:
    columns, rows = (
        np.clip(canvas.to_pixels(points), 0, np.array(canvas.shape[::-1]) - 1).astype(int).T
    )
    return float(np.interp(hidden[rows, columns].mean(), (0.25, 0.6), (0, 1)))
