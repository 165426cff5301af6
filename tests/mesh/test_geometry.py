import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.mesh.camera import NO_JACOBIAN, POSE, Camera, project, to_picture
from mien.mesh.fitting import STATE, fit_landmarks
from mien.mesh.texture import sample, shape_free_texture, texture_layout
from mien.mesh.wireframe import shipped_wireframe

MESH = shipped_wireframe()
CAMERA = Camera.for_picture(640, 480)
SEEDS = st.integers(0, 2**32 - 1)


def random_state(seed):
    rng = np.random.default_rng(seed)
    pose = rng.uniform([-0.4, -0.6, -1, -150, -100, 400], [0.4, 0.6, 1, 150, 100, 900])
    return np.concatenate([pose, np.zeros(6), rng.normal(0, 0.5, len(MESH.shape_units))])


@pytest.mark.parametrize(
    ("angles", "landmark", "direction"),
    [((0.3, 0, 0), 4, (0, 1)), ((0, 0.3, 0), 4, (-1, 0)), ((0, 0, 0.3), 10, (1, 0))],
)
def test_positive_is_nose_down_nose_left_and_clockwise(angles, landmark, direction):
    before, after = (
        to_picture(MESH.mean, np.array([*turn, 0, 0, 600.0]), CAMERA)[:2, MESH.vertex_at(landmark)]
        for turn in ((0, 0, 0), angles)
    )
    assert (after - before) @ direction > 10


@settings(max_examples=10)
@given(SEEDS)
def test_the_analytic_jacobian_equals_differences(seed):
    q = random_state(seed)
    jacobian = np.empty((len(q), *MESH.mean.shape), np.float32)
    project(MESH.mean, MESH.units, q, CAMERA, jacobian)
    for index, step in enumerate([0.005] * 3 + [0.5] * 3 + [0.05] * (len(q) - POSE)):
        change = step * np.eye(len(q))[index]
        ahead, behind = (
            project(MESH.mean, MESH.units, x, CAMERA, NO_JACOBIAN) for x in (q + change, q - change)
        )
        np.testing.assert_allclose(jacobian[index], (ahead - behind) / (2 * step), atol=0.03)


@settings(max_examples=20)
@given(SEEDS)
def test_the_fit_finds_pose_shape_and_an_open_jaw(seed):
    q = random_state(seed)
    q[POSE] = 0.5
    points = project(MESH.mean, MESH.units, q, CAMERA, NO_JACOBIAN)
    landmarks = np.zeros((468, 3), np.float32)
    landmarks[MESH.landmarks] = points.T * [1, 1, CAMERA.focal_y / q[5]]
    fit = fit_landmarks(MESH, CAMERA, landmarks)
    assert np.degrees(fit.state[:3]) == pytest.approx(np.degrees(q[:3]), abs=1.5)
    assert fit.state[POSE] == pytest.approx(0.5, abs=0.08)
    assert np.abs(fit.points - points)[:2].mean() < 0.7
    assert fit_landmarks(MESH, CAMERA, landmarks, q[STATE:]).state[:3] == pytest.approx(
        q[:3], abs=0.005
    )


@settings(max_examples=10)
@given(SEEDS, st.integers(32, 120))
def test_the_warp_undoes_an_affine_picture(seed, width):
    layout = texture_layout(MESH, width)
    matrix = np.random.default_rng(seed).uniform(0.2, 0.8, 2) * 120 / width
    ramp = np.add.outer(np.arange(128), np.arange(128)).astype(np.uint8)
    texture = shape_free_texture(ramp, layout.vertices * matrix[:, None], layout)
    expected = np.add.outer(np.arange(layout.height) * matrix[1], np.arange(width) * matrix[0])
    np.testing.assert_allclose(texture.ravel(), expected.ravel() * layout.mask, atol=0.05)


def test_the_width_may_be_one_of_numpy_s_integers():
    own, plain = (texture_layout.__wrapped__(MESH, px, rim_mm=5.0) for px in (np.int64(40), 40))
    np.testing.assert_array_equal(own.mask, plain.mask)


def test_the_eye_region_can_be_left_out():
    whole, blind = (texture_layout(MESH, 84, eye_pixels) for eye_pixels in (True, False))
    x, y = whole.vertices[:, MESH.eye_corners].mean(2).round().astype(int)
    assert whole.mask[y * 84 + x].all() and not blind.mask[y * 84 + x].any()
    assert 0.85 < blind.mask.sum() / whole.mask.sum() < 0.96


@given(
    st.integers(2, 9),
    st.integers(2, 9),
    st.lists(st.tuples(*[st.floats(width=32)] * 2), min_size=1),
)
def test_no_coordinate_reads_outside_the_image(height, width, points):
    x, y = np.array(points, np.float32).T.copy()
    assert (sample(np.full((height, width), 77, np.uint8), x, y) == 77).all()
