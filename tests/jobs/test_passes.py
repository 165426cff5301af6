import pytest
from footage import cards, face, rows, write_clip

import mien
from mien.synthesis import blink


class SlowLearner:
    """Reads half of each closure, and knows better by the end."""

    faces_left_out = 0

    def update(self, image, time_s):
        return [face(*[blink(time_s % 2, 1) / 2] * 2)]

    def revise(self, frame):
        (seen,) = frame.faces
        return frame._replace(faces=(face(2 * seen.lid_left, 2 * seen.lid_right),))


def test_every_file_is_written_from_the_revised_frames(tmp_path, monkeypatch):
    monkeypatch.setattr("mien.jobs.track.tracker_for", lambda *_: SlowLearner())
    clip = write_clip(tmp_path / "a.mp4", cards(300))
    options = mien.TrackOptions(formats=("openface",), report=True)
    (outcome,) = mien.track_batch([clip], tmp_path, options)
    lids = [blink(number / 30 % 2, 1) for number in range(300)]
    for name, column, scale in (("a.csv", "lid_left", 1), ("a.openface.csv", "AU45_r", 5)):
        written = [float(row[column]) / scale for row in rows(tmp_path / name)]
        assert written == pytest.approx(lids, abs=1e-3)
    assert [row["kind"] for row in rows(tmp_path / "a.blinks.csv")] == ["blink"] * 5
    assert outcome.summary.tracks[0].counts["blink"] == 5
    assert (tmp_path / "a.html").read_text("utf-8").count('"kind": "blink"') == 5
    assert max(frame.faces[0].lid_left for frame in mien.track(clip)) <= 0.5
