"""Runs the tracker over synthetic shots, and turns its answers into arrays."""

import numpy as np

import mien

ANGLES = ("pitch_deg", "yaw_deg", "roll_deg")
LIDS = ("lid_left", "lid_right")


def follow(shots, faces=1, edit=lambda shot: shot.image, **settings):
    """The faces found on each shot. `edit` may change the picture first."""
    tracker = mien.Tracker(faces, **settings)
    return [tracker.update(edit(shot), shot.time_s) for shot in shots]


def columns(faces_by_frame, *names):
    """(frames, names) for the first face of each frame; NaN where there is no value."""
    rows = [
        [getattr(faces[0], name) if faces else None for name in names] for faces in faces_by_frame
    ]
    return np.array(rows, float)


def errors(found, shots, *names):
    return columns(found, *names) - columns([shot.faces for shot in shots], *names)


def events(found, shots):
    return mien.find_events([shot.time_s for shot in shots], *columns(found, *LIDS).T)
