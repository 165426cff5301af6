import gc
from pathlib import Path

import numpy as np
import pytest
from footage import card, cards, looks_like
from PIL import Image, ImageCms, ImageOps

from mien.errors import InputError
from mien.media.clip import Clip, Reading, read_photo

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


@pytest.mark.parametrize("name", ["tiled.heic", "with_thumbnail.heic"])
def test_heic_as_phones_save_it(name):
    assert looks_like(read_photo(Path(__file__).with_name(name)), card(3, 192, 128))


def save_frames(path, **how):
    first, *rest = map(Image.fromarray, cards(5))
    first.save(path, save_all=True, append_images=rest, **how)
    return path


def assert_five_frames(clip):
    with clip:
        pictures = list(clip)
    assert [picture.time_s for picture in pictures] == [0, 0.05, 0.1, 0.15, 0.2]
    assert all(looks_like(picture.grey, card(picture.index)) for picture in pictures)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_an_animation_is_a_clip_and_no_photo(tmp_path, suffix):
    path = save_frames(tmp_path / f"a.{suffix}", duration=50)
    assert_five_frames(Clip(path))
    with pytest.raises(InputError, match="several frames"):
        read_photo(path)


@pytest.mark.parametrize("suffix", ["tif", "pgm"])
def test_pages_are_a_clip_once_their_rate_is_given(tmp_path, suffix):
    if suffix == "tif":
        path = save_frames(tmp_path / "a.tif")
    else:
        path = tmp_path / "a.pgm"
        path.write_bytes(b"".join(b"P5\n96 64\n255\n" + image.tobytes() for image in cards(5)))
    with pytest.raises(InputError, match="--fps"):
        Clip(path)
    assert_five_frames(Clip(path, Reading(fps=20)))


def test_numbered_stacks_are_not_taken_for_frames(tmp_path):
    for number in range(2):
        save_frames(tmp_path / f"{number}.tif")
    with pytest.raises(InputError, match="several frames"):
        Clip(tmp_path, Reading(fps=20))


def test_a_wrong_extension(tmp_path):
    Image.fromarray(card(3)).save(tmp_path / "a.jpg", format="png")
    assert looks_like(read_photo(tmp_path / "a.jpg"), card(3))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.avif"])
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


def test_jpegs_joined_in_one_file_are_a_clip_but_a_photo_with_extras_is_not(tmp_path):
    def jpeg(image, kind="JPEG", **options):
        Image.fromarray(image).save(tmp_path / "part", kind, **options)
        return (tmp_path / "part").read_bytes()

    path = tmp_path / "a.jpg"
    path.write_bytes(b"".join(map(jpeg, cards(5))))
    with pytest.raises(InputError, match="--fps"):
        Clip(path)
    with Clip(path, Reading(fps=10)) as clip:
        assert [looks_like(p.grey, card(p.index)) for p in clip] == [True] * 5
    stereo = jpeg(card(0), "MPO", save_all=True, append_images=[Image.fromarray(card(1))])
    for photo in (stereo, jpeg(card(0)) + jpeg(card(1, 48, 32))):
        path.write_bytes(photo)
        assert looks_like(read_photo(path), card(0))
