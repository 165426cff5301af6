import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.kernels.lanes import LANES, padded
from mien.tracking import appearance
from mien.tracking.appearance import Appearance, outlier_weight
from mien.tracking.eyes import lid_patch
from mien.tracking.eyes.lid_patch import COLUMNS, LAST_STEP, MARGIN, ROWS
from mien.tracking.head import contrast
from mien.tracking.head.contrast import BandPassedTexture
from mien.tracking.head.registration import back_substitute, eliminate

SEEDS = st.integers(0, 2**32 - 1)
learn, normalise = numba.njit(appearance.learn), numba.njit(contrast.normalise)
draw_lid, move_iris = numba.njit(lid_patch.draw_lid), numba.njit(lid_patch.move_iris)


def pixels(*values):
    return padded(np.array(values, np.float32))


def test_the_start_is_a_plain_average_and_then_the_past_fades():
    model = Appearance.blank(LANES, variance=100)
    model.mean[0] = 1
    for value in (2, 6):
        learn(model, pixels(value), pixels(1), 0.25, 0.25, 0.0)
    assert model.mean[0] == pytest.approx(3)
    learn(model, pixels(3), pixels(1), 0.25, 0.25, 0.0)
    variance = model.variance[0]
    learn(model, pixels(7), pixels(1), 0.25, 0.25, 0.0)
    assert model.mean[0] == pytest.approx(0.75 * 3 + 0.25 * 7)
    assert model.variance[0] == pytest.approx(0.75 * variance + 0.25 * 16)


def test_outliers_and_unseen_pixels_count_less():
    assert [outlier_weight(sigmas) for sigmas in (0.0, 3.0, -12.0)] == [1, 1, 0.25]
    model = Appearance.blank(LANES, variance=1)
    model.frames[:] = 100
    learn(model, pixels(3, 300, 3), pixels(1, 1, 0), 0.1, 0.1, 0.0)
    assert model.mean[:3] == pytest.approx([0.3, 0.3, 0])


@given(SEEDS, st.integers(1, 22), st.integers(0, 22))
def test_elimination_solves_and_leaves_the_schur_complement(seed, count, split):
    rng, split = np.random.default_rng(seed), min(split, count)
    rows, right = rng.normal(size=(count, 40)), rng.normal(size=count)
    matrix = rows @ rows.T
    system = np.column_stack([np.triu(matrix), right])
    eliminate(system, count, 0, split)
    complement = np.linalg.inv(np.linalg.inv(matrix)[split:, split:])
    assert system[split:, split:-1] == pytest.approx(np.triu(complement))
    eliminate(system, count, split, count)
    back_substitute(system, count)
    assert system[:, count] == pytest.approx(np.linalg.solve(matrix, right))


@given(SEEDS, st.integers(16, 40), st.sampled_from([16, 48]), st.floats(0.5, 1))
def test_detail_hardly_depends_on_the_light(seed, width, height, light):
    mask = np.pad(np.ones((height - 6, width - 4), np.float32), ((2, 4), (2, 2))).ravel()
    grey = np.random.default_rng(seed).uniform(60, 250, len(mask)) * mask
    bright, dim = BandPassedTexture.blank(width, mask), BandPassedTexture.blank(width, mask)
    for texture, gain in ((bright, 1), (dim, light)):
        texture.grey[:] = grey * gain
        normalise(texture)
        assert texture.level + texture.contrast * texture.detail == pytest.approx(
            texture.grey, abs=0.01
        )
    assert dim.detail == pytest.approx(bright.detail, abs=0.05)


@given(SEEDS, st.integers(-3, 2 * LAST_STEP + 3))
def test_the_lid_covers_the_eye_down_to_its_margin_and_no_further(seed, half_steps):
    lid, eyeball = np.zeros((2, ROWS * COLUMNS), np.float32)
    eyeball += np.random.default_rng(seed).uniform(10, 11, len(eyeball)).astype(np.float32)
    drawing = np.empty((2, len(lid)), np.float32)
    draw_lid(lid, eyeball, half_steps / 2, drawing)
    rows, margin = np.arange(len(lid)) // COLUMNS, MARGIN + half_steps / 2
    assert (drawing[0, rows <= margin] < 1).all()
    assert (drawing[0, rows >= margin + 1] > 9).all()


@given(st.floats(-4, 4), st.floats(-1, 1))
def test_the_iris_moves_by_any_amount_and_the_lids_stay(across, down):
    rows, columns = np.indices((ROWS, COLUMNS), np.float32)
    ramp = columns + 100 * rows
    moved = np.empty_like(ramp)
    move_iris(ramp.ravel(), across, down, moved.ravel())
    assert moved[MARGIN + 4, 10] == pytest.approx(
        ramp[MARGIN + 4, 10] - across - 100 * down, abs=0.01
    )
    assert (moved[: MARGIN + 1] == ramp[: MARGIN + 1]).all()
