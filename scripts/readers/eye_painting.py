"""Paints the parts of an eye that no photo holds still: the eyeball, the lashes, a lowered lid."""

import math

import cv2
import numpy as np
from canvas import Canvas, blend

from mien.tracking.eyes.lid_patch import cubic_weights

ALONG = np.linspace(0, 1, 13)
CUBIC = cubic_weights(ALONG)
MIDDLE = len(ALONG) // 2
UPPER, LOWER = [0, 1, 2, 3], [0, 5, 4, 3]


def eyeball(random, noise, canvas: Canvas, skin_level, centre, radius, gaze, sight):
    """The picture of a ball that looks along `gaze`, and its depth."""
    u = random.uniform
    x, y, z = canvas.x - centre[0], canvas.y - centre[1], canvas.grid.depth_mm - centre[2]
    along = x * sight[0] + y * sight[1] + z * sight[2]
    inside = along**2 - (x * x + y * y + z * z) + radius**2
    reach = -along - np.sqrt(np.maximum(inside, 0))
    x, y, z = x + reach * sight[0], y + reach * sight[1], z + reach * sight[2]
    ahead = np.clip((x * gaze[0] + y * gaze[1] + z * gaze[2]) / radius, 0, 1)
    off_axis = radius * np.sqrt(1 - ahead**2)

    white = skin_level * math.exp(random.gauss(-0.05, 0.33)) + u(0, 20)
    picture = white * (1 - u(0, 0.5) * (x / radius) ** 2 + 0.04 * canvas.mottle(noise, 3))
    iris_mm, iris = u(5.2, 6.5), white * (u(0.06, 0.35) if random.random() < 0.7 else u(0.3, 0.7))
    rings = 1 - u(0, 0.5) * (off_axis / iris_mm) ** 4 + 0.08 * canvas.mottle(noise, 1.5)
    picture = blend(picture, iris * rings, np.clip((iris_mm - off_axis) / u(0.4, 1) + 0.5, 0, 1))
    # An infrared lamp beside the lens makes the pupil bright.
    pupil = white * (u(0.03, 0.12) if random.random() < 0.97 else u(0.7, 1.3))
    picture = blend(picture, pupil, np.clip((u(1.2, 3.2) - off_axis) * 2 + 0.5, 0, 1))
    for _ in range(random.choice((0, 1, 1, 2))):
        at = radius * (0.55 * gaze[:2] - 0.45 * sight[:2]) + noise.normal((0, -1), 1.3)
        picture += (
            u(0.4, 1.8) * white * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2) / u(0.2, 1.5))
        )
    return np.where(inside > 0, picture, skin_level * u(0.4, 0.9)), z + centre[2]


def with_lashes(random, noise, canvas: Canvas, image, upper, lower, closure, sight):
    """`upper` and `lower` are the margins (points, 2). Lashes swing down as the lid closes."""
    u, level = random.uniform, float(image.mean())
    dark = level * u(0.05, 0.5)
    line = canvas.strokes(upper[None] - (0, u(0, 0.6)), u(0.5, 2.4))
    if random.random() < 0.12:  # eyeliner, drawn out past the outer corner
        wing = np.vstack([upper[0] + (-u(2, 7), u(-4, 1)), upper[:-2]]) - (0, 1)
        line, dark = np.maximum(line, canvas.strokes(wing[None], u(1.5, 3))), dark / 2
    image = blend(image, dark, u(0.3, 1) * canvas.blurred(line, u(0.2, 0.7)))
    heavy = u(0, 1)
    for margin, count, length_mm, droop in (
        (
            upper,
            12 + 50 * heavy,
            u(3, 6) + 5 * heavy,
            u(-0.7, 0.45) * (1 - closure) + u(0.4, 1.2) * closure,
        ),
        (lower, 20 * heavy, u(1.5, 5), u(0.4, 1)),
    ):
        places = noise.uniform(0.02, 0.85, int(count) + 1)
        roots = np.column_stack([np.interp(places, ALONG, axis) for axis in margin.T])
        angles = droop + noise.normal(0, 0.13, len(places))
        outward = (places - 0.6) * u(0.5, 1.3) + noise.normal(0, 0.15, len(places))
        tips = np.column_stack([outward, np.sin(angles)])
        tips += np.cos(angles)[:, None] * sight[:2] / sight[2]
        tips *= (length_mm * np.sin(np.pi * (0.15 + 0.9 * places)))[:, None]
        lashes = canvas.strokes(np.stack([roots, roots + tips], 1), u(0.1, 0.35))
        lashes = canvas.blurred(lashes, u(0.1, 0.6))
        image = blend(image, dark, lashes)
    if random.random() < 0.6:  # the lashes' shadow, and those too fine to be seen apart
        band = canvas.strokes(upper[None] + (0, u(-0.5, 2) * closure), u(1.5, 3.5))
        image = image * (1 - u(0.1, 0.6) * canvas.blurred(band, u(0.7, 2)))
    arch = np.outer(np.sqrt(np.sin(np.pi * ALONG).clip(0)), (0, 1))
    creases = [upper - arch * (u(1.5, 4) + u(0, 6) * closure)] * (random.random() < 0.4)
    if random.random() < 0.25:  # a squeezed or an old eye
        creases += [lower + arch * u(-1, 4) + (u(-5, 3), u(1, 7)) for _ in range(2)]
    if creases:
        image = image * (
            1 - u(0.05, 0.4) * canvas.blurred(canvas.strokes(np.stack(creases), 1), 0.6)
        )
    return image


def in_shadow(random, canvas: Canvas, ball, opening):
    """The eyeball under the upper lid's shadow, which fills a narrow opening."""
    lit = canvas.blurred(np.roll(opening, random.randint(0, 7), 0), random.uniform(0.5, 1.8))
    return ball * (1 - random.uniform(0.05, 0.9) ** 0.5 * (1 - lit))


def with_lowered_lid(random, noise, canvas: Canvas, image, points, closure, sight, ball, sink_mm):
    """A photo's open eye, with its six `points`, closed by the share `closure`: image and points.

    A painted `ball` replaces the photo's own. Both lids sink by `sink_mm`, as when it looks down.
    """
    u, moved = random.uniform, points.copy()
    travel = closure * (points[[5, 4]] - points[[1, 2]])
    rise = (
        u(0, 0.2) * (not sink_mm) if sink_mm or random.random() < 0.7 else u(0.2, 0.9)
    )  # the lower lid's, as in a wink
    moved[[1, 2]] += (1 - rise) * travel
    moved[[5, 4]] -= rise * travel
    moved[:, 1] += closure * u(-0.8, 1.2) * np.array([1, 1, 1, 0.2, 1, 1])
    moved[:, 1] += sink_mm * np.array([0.7, 1, 1, 0.2, 1, 1])

    def heights(six, lid):
        return np.float32(np.interp(canvas.x[0], *(CUBIC @ six[lid]).T))

    top, bottom = heights(points, UPPER), heights(points, LOWER)
    new_top, new_bottom = heights(moved, UPPER), heights(moved, LOWER)
    # Skin is drawn from clear of the photo's own lashes, and stretches to the new margins.
    clear, reach = u(1, 3.5), u(7, 12)
    within = np.clip(
        np.minimum(canvas.x[0] - points[0, 0] + 4, points[3, 0] - canvas.x[0] + 3) / 4, 0, 1
    )
    above = np.clip((canvas.y - (top - reach)) / (new_top - top + reach), 0, 1)
    below = np.clip(1 - (canvas.y - new_bottom) / 9, 0, 1)
    columns = np.float32((canvas.x - canvas.corner_mm[0]) / canvas.pixel_mm)

    def shifted(down_mm):
        rows = (canvas.y - within * down_mm - canvas.corner_mm[1]) / canvas.pixel_mm
        return cv2.remap(
            image, columns, np.float32(rows), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )

    lid = shifted(above * (new_top - top + clear * closure**0.5))
    cheek = shifted(below * (new_bottom - bottom - u(0.3, 1.5) * closure))
    skin = np.percentile(image[::3, ::3], u(35, 85)) * (1 + 0.05 * canvas.mottle(noise, 6))
    bulge = np.clip(1 - ((canvas.x - points[[0, 3], 0].mean()) / 17) ** 2, 0, 1)
    skin = skin * (1 - u(0, 0.35) * above**4) * (0.75 + 0.25 * bulge)
    lid = blend(lid, skin, closure * u(0.2, 1) * bulge**0.5 * np.clip(2.5 * above - 0.6, 0, 1))
    if ball is not None:
        opening = np.float32((canvas.y > new_top) & (canvas.y < new_bottom))
        image = blend(image, in_shadow(random, canvas, ball, opening), within.round())
    image = blend(image, cheek, np.clip((canvas.y - new_bottom) * 2 + 0.5, 0, 1))
    image = blend(image, lid, np.clip((new_top - canvas.y) * 2 + 0.5, 0, 1))
    margins = CUBIC @ moved[UPPER], CUBIC @ moved[LOWER]
    return with_lashes(random, noise, canvas, image, *margins, closure, sight), moved
