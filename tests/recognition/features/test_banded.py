import numpy as np
import pytest

from mien.recognition.features.banded import Banded


def random(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("size", [16, 20, 40])
@pytest.mark.parametrize("stack", [(), (3,)])
def test_products_on_either_side_are_numpys(size, stack):
    matrices, maps = np.triu(np.tril(random(*stack, size, size), 2), -5), random(3, size, size)
    matrices[..., :4, :] = 0
    np.testing.assert_allclose(Banded(matrices) @ maps, matrices @ maps, atol=1e-5)
    np.testing.assert_allclose(maps[0] @ Banded(matrices), maps[0] @ matrices, atol=1e-5)


@pytest.mark.parametrize("shape", [(20, 15), (24, 20)])
def test_shapes_that_do_not_fit_are_refused(shape):
    with pytest.raises(ValueError, match="cannot multiply"):
        Banded(random(20, 20)) @ random(*shape)
