import pytest

from mien.kernels import kernel
from mien.tracking.eyes.relaxed_gap import RelaxedGap, observe_gap


@kernel
def observe(relaxed, gap_mm, pitch_deg):
    observe_gap(relaxed, gap_mm, pitch_deg, 0.1)


def relaxed_mm(*stretches):
    """Each stretch is a gap, the eye's pitch and a length in seconds."""
    relaxed = RelaxedGap.unknown()
    for gap_mm, pitch_deg, length_s in stretches:
        for _ in range(10 * length_s):
            observe(relaxed, gap_mm, pitch_deg)
    return relaxed.mm


@pytest.mark.parametrize("other", [(0, 0, 20), (5, 30, 20), (12, -25, 20), (13, 0, 1)])
def test_shut_eyes_glances_and_a_stare_are_not_the_relaxed_eye_whenever_they_come(other):
    calm = (8, 0, 8)
    assert relaxed_mm(other, calm) == pytest.approx(8, abs=0.1)
    assert relaxed_mm(calm, other) == pytest.approx(8, abs=0.1)


def test_an_hour_of_drooping_lids_stays_visible():
    assert relaxed_mm((10, 0, 60), (6, 0, 3600)) > 9.2
