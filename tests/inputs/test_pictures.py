import numpy as np
import pytest
from PIL import Image

from glyphfold.errors import InputError
from glyphfold.inputs import load

X = np.random.default_rng(0).normal(size=(12, 3))
GREY = (np.arange(12 * 36) % 256).astype(np.uint8).reshape(12, 6, 6)


@pytest.mark.parametrize(
    "given", [GREY, GREY / 255, GREY / 127.5 - 1, GREY * np.uint16(257), GREY.reshape(12, 36), GREY[:, None]]
)
def test_any_range_and_layout_of_numbers_becomes_bytes(given):
    pictures = load(X, pictures=given).pictures
    assert pictures.dtype == np.uint8
    np.testing.assert_array_equal(pictures, GREY)


def test_pictures_are_read_from_numpy_s_files(tmp_path):
    colour = np.stack([GREY, 255 - GREY, GREY], axis=3)
    np.save(tmp_path / "a.npy", colour)
    np.savez(tmp_path / "a.npz", faces=colour, labels=np.arange(12))
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(load(X, pictures=path).pictures, colour)


def test_a_folder_is_matched_by_row_name_or_else_in_natural_order(tmp_path):
    for n, picture in enumerate(GREY):
        Image.fromarray(picture).save(tmp_path / f"leaf{n}.png")
    names = [f"leaf{n}" for n in range(12)]
    np.testing.assert_array_equal(load(X, pictures=tmp_path).pictures, GREY)
    np.testing.assert_array_equal(load(X, pictures=tmp_path, names=names[::-1]).pictures, GREY[::-1])
    with pytest.raises(InputError, match=r"'twig'.*'leaf0'"):
        load(X, pictures=tmp_path, names=["twig", *names[1:]])


def test_images_of_different_sizes_are_brought_to_one(tmp_path):
    Image.new("RGB", (400, 200), "red").save(tmp_path / "a.jpg")
    Image.new("L", (10, 10), 200).save(tmp_path / "b.png")
    pictures = load(X[:2], pictures=tmp_path).pictures
    assert (pictures.shape, list(pictures[1, 32, 64])) == ((2, 64, 128, 3), [200] * 3)


def test_the_wrong_number_of_pictures_is_refused():
    with pytest.raises(InputError, match=r"shape \(12, height, width\)"):
        load(X, pictures=GREY[:5])
