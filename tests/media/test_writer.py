import numpy as np
import pytest
from footage import card, looks_like

from mien.media.clip import Clip
from mien.media.writer import VideoWriter


def test_times_colours_and_odd_sizes_come_back(tmp_path):
    times_s = [0, 0.004, 0.1, 0.5]
    with VideoWriter(path := tmp_path / "50%: a.mp4", fps=30) as video:
        for number, time_s in enumerate(times_s):
            grey = card(number, 97, 65)
            video.write(np.dstack([grey, grey // 2, grey // 4]), time_s)
    with Clip(path) as clip:
        pictures = list(clip)
    assert [picture.time_s for picture in pictures] == pytest.approx(times_s, abs=1e-4)
    assert looks_like(pictures[2].grey, card(2, 97, 65)[:64, :96])
    assert pictures[2].rgb()[4, 4].tolist() == pytest.approx([230, 115, 57], abs=5)
