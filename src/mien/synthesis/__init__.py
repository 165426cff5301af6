"""Animates a portrait with the shipped mesh, so that the right answer is known.

>>> studio = Studio(640, 480)
>>> pose = Pose(yaw_deg=20, lid_left=1)
>>> image, face = studio.render(pose), studio.truth(pose)
>>> for shot in studio.film(lambda t: Pose().with_lids(blink(t, onset_s=1)), duration_s=2):
...     print(shot.time_s, shot.image.shape, shot.faces)
"""

from mien.synthesis.acting import Pose, blink, ease
from mien.synthesis.studio import Shot, Studio

__all__ = ["Pose", "Shot", "Studio", "blink", "ease"]
