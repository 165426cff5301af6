"""Paints what a photo at rest does not show: teeth, creases, and a mask."""

import disturbances
import numpy as np
from canvas import Canvas, blend


def inside_of_mouth(random, noise, canvas: Canvas, skin_level, upper_mm, lower_mm):
    """Teeth and tongue. `upper_mm` and `lower_mm` are where each jaw's front teeth end."""
    u = random.uniform
    across = canvas.x - upper_mm[0]
    picture = skin_level * u(0.05, 0.35) * (1 + 0.2 * canvas.mottle(noise, 8))
    tongue = disturbances.oval(lower_mm + np.array([0, u(-4, 8)]), (u(12, 19), u(6, 14)))
    picture = blend(picture, skin_level * u(0.2, 0.75), canvas.blurred(canvas.filled(tongue), 2))
    white, arch, tooth_mm = skin_level * u(0.8, 1.5) + u(0, 40), u(0, 0.008), u(6.5, 9)
    enamel = white * np.maximum(1 - u(0.4, 1) * (across / 28) ** 2, 0.1)
    enamel = enamel * (1 - u(0, 0.45) * np.cos(across * np.float32(np.pi / tooth_mm)) ** 16)
    for edge, down, shade in ((lower_mm, 1, u(0.4, 1)), (upper_mm, -1, 1)):
        height = down * (canvas.y - edge[1] + arch * across**2)
        teeth = blend(shade * enamel, skin_level * u(0.5, 0.8), np.clip(height - u(8, 11), 0, 1))
        picture = blend(picture, teeth, np.clip(height + 0.5, 0, 1))
    return picture


def with_creases(random, canvas: Canvas, image, lines_mm, strength):
    """Folds of the skin along polylines (lines, points, 2)."""
    width_mm, softness_mm = random.uniform(1, 2.5), random.uniform(0.6, 2)
    if strength < 0.05:
        return image
    folds = canvas.blurred(canvas.strokes(lines_mm, width_mm), softness_mm)
    return image * (1 - min(strength, 0.7) * folds)


def with_mask(random, noise, canvas: Canvas, image, photos):
    """From the nose down to the chin, or beyond."""
    u = random.uniform
    top, sides, chin, half_width = u(5, 45), u(0, 20), u(105, 140), u(50, 75)
    right = np.array(
        [(0, top), (25, top + sides / 2), (half_width, top + sides), (u(45, 65), 85), (30, chin)]
    )
    outline = np.r_[right, right[::-1] * (-1, 1)] + noise.normal(0, 2, 2)
    level = image.mean() * u(0.1, 1.9)
    cloth = level * (1 + u(0, 0.15) * canvas.mottle(noise, u(4, 50)))
    if random.random() < 0.3:
        cloth = disturbances.cover_texture(random, noise, canvas, image, photos)
    elif random.random() < 0.75:
        rows = u(35, 55) + u(10, 22) * np.arange(random.randint(1, 4))
        across = np.linspace(-60, 60, 7)
        bow = u(-6, 8) * abs(across / 60) ** u(1, 2)
        pleats = np.stack(np.broadcast_arrays(across, rows[:, None] - bow), 2)
        cloth = cloth * (1 - u(0.05, 0.5) * canvas.blurred(canvas.strokes(pleats, u(1, 4)), 0.7))
    return blend(image, cloth, canvas.blurred(canvas.filled(outline), 1))
