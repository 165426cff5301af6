import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.kernels import fixed_types, kernel
from mien.tracking.crop import Window, fill_window, frame_window, shrink

PICTURE = np.random.default_rng(0).integers(0, 256, (90, 150, 3), np.uint8)
LAYOUTS = {
    "rgb": PICTURE,
    "grey": PICTURE[..., :1].copy(),
    "padded rows": PICTURE[:, 7:120],
    "reversed channels": PICTURE[..., ::-1],
    "one channel of three": PICTURE[..., 1:2],
    "upside down": PICTURE[::-1],
    "turned": np.rot90(PICTURE),
    "narrow": PICTURE[:, :17],
}


@fixed_types
@kernel
def cut(fine, coarse, picture, camera, box, depth_mm):
    frame_window(fine, (picture.shape[0], picture.shape[1]), camera, box, depth_mm)
    fill_window(fine, picture)
    shrink(fine, coarse, depth_mm, 2.5)


@pytest.mark.parametrize("layout", LAYOUTS)
@given(st.tuples(*[st.floats(-50, 200) | st.floats()] * 4), st.floats(20, 2000))
def test_any_box_of_any_layout_gives_those_pixels_in_grey(layout, box, depth_mm):
    picture, fine, coarse = LAYOUTS[layout], Window.empty(), Window.empty()
    for window in (fine, coarse):
        window.make_room(picture.size)
    cut(fine, coarse, picture, np.array([500.0, 500, 75, 45]), box, depth_mm)
    grey = picture @ ([0.299, 0.587, 0.114] if picture.shape[2] == 3 else [1])
    expected = grey[fine.top :: fine.row_step, fine.left :][: fine.rows, : fine.columns]
    (image, camera), (shrunk, shrunk_camera) = fine.crop(), coarse.crop()
    assert min(image.shape) >= 4
    assert abs(image - expected).max() < 1
    factor = round(camera.focal_x / shrunk_camera.focal_x)
    whole = image[: factor * coarse.rows, : factor * coarse.columns].astype(float)
    assert (
        abs(shrunk - cv2.resize(whole, shrunk.shape[::-1], interpolation=cv2.INTER_AREA)).max()
        < 1.5
    )
