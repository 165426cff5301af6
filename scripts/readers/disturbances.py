"""What comes between a face and its pixels: glasses, hair, hands, light and the camera."""

import math

import cv2
import numpy as np
from canvas import Canvas, blend

AROUND = np.linspace(0, 2 * np.pi, 28, endpoint=False)


def oval(centre, half_sides, squareness=1.0, angle=0.0):
    rim = np.column_stack([np.cos(AROUND), np.sin(AROUND)])
    rim = np.sign(rim) * abs(rim) ** (1 / squareness) * half_sides
    cos, sin = math.cos(angle), math.sin(angle)
    return rim @ np.array([[cos, sin], [-sin, cos]]) + centre


def with_glasses(random, noise, canvas: Canvas, image, eyes_mm, sight, tint=None):
    """Lenses before `eyes_mm` (eyes, 2). `tint` is the share of light that they pass."""
    level, u = float(image.mean()), random.uniform
    offset = np.array([0, random.gauss(3, 3)]) + u(8, 20) * sight[:2] / sight[2]
    half_sides, squareness = (u(22, 28), u(10, 20)), u(1, 2.2)
    if tint is not None:
        offset, half_sides = offset / 3, (u(24, 30), u(16, 24))
    width_mm = u(0.5, 1.8) if random.random() < 0.55 else u(2, 5)
    shade = level * (u(0.05, 0.6) if random.random() < 0.75 else u(1.1, 1.8))
    passed = 1 - u(0, 0.7) ** 2 if tint is None else tint
    glare = np.full(canvas.shape, u(0, 0.6) ** 2, np.float32)
    if random.random() < 0.6:
        glare += u(0, 0.45) * np.maximum(canvas.mottle(noise, u(7, 25)) + u(-0.7, 0.7), 0)
    for eye in eyes_mm:
        for _ in range(random.choice((0, 0, 1, 1, 2, 3, 4))):
            spot = oval(eye + noise.normal(0, (9, 6)), (u(0.7, 8), u(0.5, 6)), u(1, 4), u(-1, 1))
            glare += u(0.3, 1.1) ** 2 * canvas.blurred(canvas.filled(spot), u(0.2, 1.2))
    for eye in eyes_mm:
        rim = oval(eye + offset, half_sides, squareness)
        image = blend(image, image * passed + level * glare, canvas.filled(rim))
        frame = canvas.strokes(rim[None], width_mm, closed=True)
        if random.random() < 0.4:
            shadow = np.roll(frame, int(u(1, 6) / canvas.pixel_mm), 0)
            image = image * (1 - u(0.1, 0.4) * canvas.blurred(shadow, 1))
        image = blend(image, shade, frame)
    return image


def with_hair(random, noise, canvas: Canvas, image, lowest_mm):
    """Strands that hang from above the patch, down to about `lowest_mm`."""
    count, top = random.randint(2, 30), canvas.corner_mm[1] - 2
    reach = np.linspace(0, 1, 4)[:, None]
    starts = noise.normal(random.choice(canvas.x[0]), random.uniform(3, 25), count)
    ends = noise.normal((random.gauss(0, 8), lowest_mm - top), 4, (count, 2))
    lines = (
        np.column_stack([starts, np.full(count, top)])[:, None] + reach ** (2, 1) * ends[:, None]
    )
    strands = canvas.strokes(lines, random.uniform(0.3, 1.5))
    return blend(image, image.mean() * random.uniform(0.05, 0.9), strands)


def cover_texture(random, noise, canvas: Canvas, image, photos):
    """A hand, cloth, hair or anything else, over the whole canvas."""
    level, u, kind = float(np.percentile(image[::4, ::4], 65)), random.uniform, random.random()
    if kind < 0.35:  # a part of some photo, away from its eyes
        grey, scale = random.choice(photos).grey, u(0.25, 0.8) * canvas.pixel_mm
        x, y = random.choice([(u(0, 1), u(0.9, 1)), (u(0, 0.1), u(0, 1)), (u(0, 1), u(0, 0.08))])
        turned = cv2.getRotationMatrix2D((x * len(grey), y * len(grey)), u(0, 360), 1 / scale)
        turned[:, 2] += np.array(canvas.shape[::-1]) / 2 - (x * len(grey), y * len(grey))
        part = cv2.warpAffine(grey, turned, canvas.shape[::-1], borderMode=cv2.BORDER_REFLECT)
        return (part + np.float32(5)) * np.float32(level * u(0.5, 1.3) / (part.mean() + 5))
    layer = level * (u(0.75, 1.25) if kind < 0.8 else u(0.1, 1.9))
    layer = layer * (1 + u(0, 0.12) * canvas.mottle(noise, u(6, 30)))
    if random.random() < 0.8:  # the gaps between fingers, or pleats
        angle = random.gauss(0, 0.5) if random.random() < 0.6 else u(0, math.pi)
        across = canvas.x * math.cos(angle) + canvas.y * math.sin(angle) + u(0, 20)
        across = across + u(0, 1) * canvas.mottle(noise, 25)
        ridges = abs(np.cos(across * np.float32(math.pi / u(9, 22)))) ** u(2, 40)
        layer = layer * (1 - u(0.15, 0.7) * ridges)
    return layer


def with_cover(random, noise, canvas: Canvas, image, photos, at_mm, size_mm):
    """The image under something near `at_mm`, and the share of each pixel that it hides."""
    u = random.uniform
    away, angle = u(0, 1.3) * size_mm, u(0, 2 * math.pi)
    centre = at_mm + away * np.array([math.cos(angle), math.sin(angle)])
    outline = oval(centre, (size_mm * u(0.7, 1.3), size_mm * u(0.9, 2)), u(1, 2), u(0, math.pi))
    hidden = canvas.blurred(canvas.filled(outline), u(0.3, 2))
    if random.random() < 0.5:
        image = image * (1 - u(0, 0.5) * np.roll(hidden, int(u(1, 4) / canvas.pixel_mm), 0))
    return blend(image, cover_texture(random, noise, canvas, image, photos), hidden), hidden


def filmed(random, noise, canvas: Canvas, image, harshness=1.0):
    """The patch as uint8, after light, lens, sensor and compression."""
    u, grid = random.uniform, canvas.grid
    size_mm = grid.columns * grid.pixel_mm
    image = np.maximum(image, 0) * np.exp(u(0, 0.3) * canvas.mottle(noise, size_mm * u(0.4, 1.2)))
    if random.random() < 0.15 * harshness:
        length = random.choice((3, 3, 5, 7))
        image = cv2.blur(image, random.choice([(length, 1), (1, length)]))
    # Mostly about a pixel to the millimetre, as a webcam gives.
    pixel_mm = math.exp(u(math.log(0.7), math.log(0.7 + 1.9 * harshness)))
    shrink = min(canvas.pixel_mm / pixel_mm, 1)
    size = [max(round(side * shrink), 8) for side in canvas.shape[::-1]]
    image = cv2.resize(canvas.blurred(image, pixel_mm * u(0.25, 0.75)), size)
    level = math.exp(random.gauss(4.8, 0.4)) if random.random() < 0.85 else u(15, 60)
    image = (abs(image) / (image.mean() + 1e-3)) ** np.float32(
        math.exp(random.gauss(0, 0.25))
    ) * level
    if random.random() < 0.25:
        image = image + u(0.3, 1.5) * (image - cv2.GaussianBlur(image, (0, 0), 1.2))
    image = image + u(0, 2.3) ** 2 * harshness * noise.standard_normal(image.shape, np.float32)
    image = np.clip(image + u(0, 4) ** 2, 0, 255).astype(np.uint8)
    if random.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, random.randint(35, 95)]
        image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_GRAYSCALE)
    image = cv2.resize(image, (2 * grid.columns, 2 * grid.rows))
    return cv2.resize(image, (grid.columns, grid.rows), interpolation=cv2.INTER_AREA)
