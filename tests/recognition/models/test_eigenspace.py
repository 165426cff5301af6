import numpy as np
import pytest

from mien.recognition.models.eigenspace import Eigenspace, normalise, principal_axes
from mien.recognition.models.lighting import LightingSubspaces


def images(count, spreads, size=300):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(size, len(spreads))))[0].T
    axes -= axes.mean(1, keepdims=True)
    return (10 + rng.normal(size=(count, len(spreads))) * spreads @ axes).astype("f4")


@pytest.mark.parametrize("count", [200, 2000])
def test_the_size_is_the_fewest_axes_with_95_percent_up_to_the_cap(count):
    pictures = images(count, [10, 10, 6, 1, 1, 1])
    space = Eigenspace.fit(pictures, cap=50)
    assert space.axes @ space.axes.T == pytest.approx(np.eye(3), abs=1e-4)
    assert len(Eigenspace.fit(pictures, cap=2).axes) == 2


def test_rows_without_energy_have_no_axes():
    assert principal_axes(np.zeros((3, 5), np.float32), cap=3)[0].shape == (0, 5)


def test_a_part_gives_the_projection_of_the_whole_whatever_the_rest_and_the_brightness():
    pictures = images(100, [10, 10, 10])
    space, visible = Eigenspace.fit(pictures, cap=3), np.arange(300) < 180
    covered = np.where(visible, 3 * pictures[0], 255)
    s, brightness = space.project_part(covered, visible)
    assert s == pytest.approx(space.project(pictures[0]), abs=0.06)
    assert brightness == pytest.approx(3 * pictures[0].mean(), rel=1e-3)
    assert space.complete(covered, visible) == pytest.approx(3 * pictures[0], rel=0.02)
    assert np.abs(space.project(covered) - s).max() > 0.3


def test_black_and_unseen_images_project_to_numbers():
    space, black = Eigenspace.fit(images(20, [5, 5]), cap=2), np.zeros(300, np.float32)
    assert np.isfinite(normalise(black)).all()
    assert np.isfinite(space.complete(black, np.zeros(300, bool))).all()


def test_adjustment_moves_an_entry_along_its_own_light_only():
    lit = np.float32([[-1, 0, 5], [0, 0, 5], [1, 0, 5]])
    single = np.float32([[7, 7, 7]])
    adjusted = LightingSubspaces.fit([lit, single], rank=2).adjust(np.float32([3, 2, 1]))
    assert adjusted == pytest.approx(np.array([[3, 0, 5], [7, 7, 7]]), abs=1e-5)
