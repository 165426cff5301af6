"""Made-up people: the portrait under a pattern of light and dark skin that each has alone."""

from functools import cache

import cv2
import numpy as np

from mien.synthesis import Pose, Studio

SIDE = 200


@cache
def _plain(pose):
    return cv2.cvtColor(Studio(SIDE, SIDE).render(pose._replace(z_mm=300)), cv2.COLOR_RGB2GRAY)


def photo(person, take=0, **expression):
    """Grey, 200x200. Each take has its own light and place."""
    noise = np.random.default_rng(person).normal(size=(SIDE, SIDE))
    noise[132:, 78:122] = 0  # it would not move with the jaw
    pattern = cv2.GaussianBlur(noise + noise[:, ::-1], (0, 0), 2.5)
    skin = _plain(Pose(**expression)) * np.exp(0.1 * pattern / pattern.std())
    rng = np.random.default_rng([person, take])
    light = rng.uniform(0.6, 0.8) + rng.uniform(-0.2, 0.2) * np.linspace(-1, 1, SIDE)
    placing = cv2.getRotationMatrix2D(
        (SIDE / 2, SIDE / 2), rng.uniform(-5, 5), rng.uniform(0.95, 1.05)
    )
    picture = cv2.warpAffine(skin * light, placing, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return picture.clip(0, 255).astype(np.uint8)


def photos(person, count=3, **expression):
    return [photo(person, take, **expression) for take in range(count)]


def footage(person, frames, **expression):
    """A take that is not among `photos`, drifting sideways."""
    still = photo(person, 99, **expression)
    shifts = (np.float32([[1, 0, 4 * np.sin(i / 8)], [0, 1, 0]]) for i in range(frames))
    return [cv2.warpAffine(still, m, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE) for m in shifts]


def crop(image):
    """From brows to lower lip."""
    return image[84:160, 67:133]


ADA, BO, CY, STRANGER = 1, 2, 3, 4
EXPRESSIONS = {"calm": {}, "aah": {"jaw_open": 0.8}, "asleep": {"lid_left": 1, "lid_right": 1}}
