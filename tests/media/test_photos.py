import gc

import av
import numpy as np
import pytest
from footage import card, looks_like, write_clip
from PIL import Image, ImageCms, ImageOps

from mien.errors import InputError
from mien.media.clip import read_photo

ORIENTATION_TAG = 0x0112


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_as_pillow_reads_it(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = orientation
    image = Image.fromarray(card(3))
    image.save(path := tmp_path / f"a.{suffix}", exif=exif)
    image.info["exif"] = exif.tobytes()
    assert looks_like(read_photo(path), np.array(ImageOps.exif_transpose(image)))


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("alpha.png", "RGBA"),
        ("grey alpha.png", "LA"),
        ("palette.png", "P"),
        ("palette.gif", "P"),
        ("print.jpg", "CMYK"),
        ("50%03d.JPG", "RGB"),
        ("a.bmp", "RGB"),
    ],
)
def test_colour_models(tmp_path, name, mode):
    Image.fromarray(card(3)).convert(mode).save(tmp_path / name)
    assert np.abs(read_photo(tmp_path / name) - card(3).astype(int)).mean() < 2


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bits(tmp_path, name):
    Image.fromarray(card(3).astype(np.uint16) * 257).save(tmp_path / name)
    assert np.abs(read_photo(tmp_path / name) - card(3).astype(int)).max() <= 1


def test_a_tiled_photo_is_not_taken_for_one_of_its_tiles(tmp_path):
    def other_tile(file):
        stream = file.add_stream("mpeg4", width=96, height=64)
        frame = av.VideoFrame.from_ndarray(card(0), "gray")
        return lambda: file.mux([*stream.encode(frame), *stream.encode(None)])

    how = {"container": "mp4", "muxing": {"brand": "heic"}, "before": other_tile}
    with pytest.raises(InputError, match="HEIC"):
        read_photo(write_clip(tmp_path / "a.heic", [card(1)], **how))


def test_a_wrong_extension(tmp_path):
    Image.fromarray(card(3)).save(tmp_path / "a.jpg", format="png")
    assert looks_like(read_photo(tmp_path / "a.jpg"), card(3))


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_half_a_photo_is_refused(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=name):
        read_photo(path)


@pytest.mark.parametrize("size", [(17_000, 8), (12_000, 12_000)])
def test_a_picture_over_the_limits_is_refused(tmp_path, size):
    Image.new("1", size).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="limit"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_a_colour_profile_does_no_harm(tmp_path, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(card(3)).save(path := tmp_path / f"a.{suffix}", icc_profile=profile)
    for _ in range(3):
        assert looks_like(read_photo(path), card(3))
        gc.collect()  # a fault in freeing the profile would show only now
