import numpy as np
import pytest
from footage import card, face, write_clip

from mien.media.clip import Clip, Reading
from mien.media.planes import frame_of, rgb_of
from mien.media.writer import VideoWriter
from mien.output import overlay
from mien.output.overlay import LID_COLOUR
from mien.points import FacePoints
from mien.tracking.view import EyeView, ModelView, TrackView

BLACK = np.zeros((240, 320, 3), np.uint8)


def draw_overlay(rgb, *arguments, **options):
    return rgb_of(overlay.draw_overlay(frame_of(rgb), *arguments, **options))


def view(shift_px=0):
    model = ModelView(np.full((14, 40), 77, np.uint8), np.full((14, 40), 155, np.uint8), 1.0)
    vertices = np.array([[100, 100], [200, 100], [150, 200]], np.float32) + shift_px
    lid = np.array([[120, 130.25], [140, 130.25]], np.float32) + shift_px
    return TrackView(0, vertices, np.array([[0, 1, 2]]), model, EyeView(model, lid, lid), None)


def test_the_mesh_the_lid_and_the_textures_are_where_they_belong():
    drawn = draw_overlay(BLACK, [face(0, None)], [view()])
    picture, panel = drawn[:480], drawn[480:]
    assert picture[199:203, 300].any() and not picture[300, 300].any()
    assert picture[261, 260].tolist() == pytest.approx(LID_COLOUR, abs=40)
    seen, expected = ((abs(panel.astype(int) - level) <= 1).sum() for level in (77, 155))
    assert seen == pytest.approx(expected, rel=0.1) and seen > 10_000
    assert not BLACK.any()


@pytest.mark.parametrize("shift_px", [-5000, -150, 150, 5000])
def test_the_size_never_changes(shift_px):
    crowd = draw_overlay(BLACK, [face()] * 3, [view(shift_px)])
    assert crowd.shape == draw_overlay(BLACK, [], []).shape


def test_names_in_any_script_get_their_own_letters():
    names = ("李雷", "王芳", "محمد", "अमित", "김철", "สม")
    assert len({draw_overlay(BLACK, [face(person=n)], [view()]).tobytes() for n in names}) == 6


def test_the_points_that_were_seen_are_drawn():
    points = FacePoints(np.float32([[20, 200], [np.nan, np.nan]]))
    assert draw_overlay(BLACK, [face(landmarks=points)], [view()])[400, 40].min() > 200


def test_a_ray_runs_from_the_iris_along_the_gaze():
    looking = face(iris_left_x_px=60, iris_left_y_px=60, gaze_pitch_deg=0, gaze_yaw_deg=30)
    drawn = draw_overlay(BLACK, [looking], [view()])
    assert drawn[119:123, 70].any() and not drawn[119:123, 170].any()


def test_pixels_become_square():
    assert draw_overlay(BLACK, [], [], pixel_aspect=3).shape[1] == 960


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "colorspace"),
    [
        ("a.mp4", "libx264", "yuv420p", 2),
        ("bt709.mp4", "libx264", "yuv420p", 1),
        ("ten_bit.mp4", "libx264", "yuv420p10le", 1),
        ("full_range.avi", "mjpeg", "yuvj422p", 5),
        ("rgb.mp4", "libx264rgb", "rgb24", 0),
        ("odd.mkv", "ffv1", "gray", 2),
        ("packed.avi", "rawvideo", "yuyv422", 2),
    ],
)
@pytest.mark.parametrize("is_turned", [False, True])
def test_the_video_shows_the_clip_upright_in_its_own_colours(
    tmp_path, name, codec, pixels, colorspace, is_turned
):
    def prepare(stream):
        stream.cctx.colorspace = colorspace
        stream.set_display_rotation(90 * is_turned)

    grey = card(0, 640, 361 if "odd" in name else 360)
    images = [np.dstack([grey, grey // 2, grey // 8])]
    source = write_clip(tmp_path / name, images, codec=codec, pixels=pixels, prepare=prepare)
    with Clip(source, Reading(mirrored=is_turned)) as clip:
        (picture,) = clip
    with VideoWriter(tmp_path / "overlay.mp4", 30) as video:
        video.write(overlay.draw_overlay(picture.yuv(), [], []), 0)
    with Clip(tmp_path / "overlay.mp4") as clip:
        (shown,) = clip
    height, width = (side - side % 2 for side in picture.grey.shape)
    wanted = picture.rgb()[:height, :width].astype(int)
    assert np.abs(shown.rgb()[:height, :width] - wanted).mean() < 2
