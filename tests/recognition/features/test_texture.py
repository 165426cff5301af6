import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.mesh.wireframe import shipped_wireframe
from mien.recognition.features.local import describe
from mien.recognition.features.texture import WIDTH, sample_texture

FRONT = shipped_wireframe().mean[:2]
NOISE = np.random.default_rng(0).integers(0, 255, (300, 300), np.uint8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 300), st.floats(-3, 3), st.floats(-400, 400), st.floats(-400, 400))
def test_any_mesh_on_any_picture_gives_finite_features(side, scale, x, y):
    texture = sample_texture(NOISE[:side, :side], FRONT * scale + [[x], [y]])
    assert np.isfinite(describe(texture).features).all()
    assert 0 <= texture.visibility.min() <= texture.visibility.max() <= 1


def test_what_is_out_of_view_is_not_visible_and_its_mirror_image_stands_in():
    texture = sample_texture(NOISE, FRONT + np.array([[0], [100]]))
    assert not texture.visibility[:, : WIDTH // 2 - 2].any()
    assert texture.visibility[:, WIDTH // 2 + 2 :].mean() > 0.95
    assert describe(texture).seen.all()
    assert describe(sample_texture(NOISE, FRONT + np.array([[150], [-40]]))).seen.mean() < 0.5
