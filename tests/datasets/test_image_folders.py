import numpy as np
import pytest
from PIL import Image

import nnbox as nn
from nnbox.base.errors import FileFormatError, NNBoxError, NNBoxWarning

GREYS = np.array([[0, 51, 102], [153, 204, 255]], np.uint8)
PICTURE = Image.fromarray(GREYS)


def put(folder, name, image=PICTURE, **options):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    image.save(folder / name, **options)
    return folder / name


def test_natural_order_and_stray_files(tmp_path):
    files = [put(tmp_path, name) for name in ("2/a9.png", "2/A10.PNG", "10/x.bmp", "b/x.Tif", "C/x.gif")]
    for stray in ("2/Desktop_1.ini", "2/._a9.png", "10/Thumbs.db", "notes.txt"):
        (tmp_path / stray).write_text("no image")
    for stray in ("cover.png", "__MACOSX/2/x.png", "2/.ipynb_checkpoints/x.png"):
        put(tmp_path, stray)
    found = nn.readImages(tmp_path)
    assert (found.files, found.classes) == (files, ["2", "10", "b", "C"])
    assert found.labels.tolist() == [0, 0, 1, 2, 3]
    assert np.array_equal(found.images, np.dstack([GREYS / 255] * 5))


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6  # "turn a quarter clockwise to view"
    return {"image": PICTURE.transpose(Image.Transpose.ROTATE_90), "exif": exif}


def ink(colour, opacity):
    return {"image": Image.fromarray(np.dstack([np.full((2, 3, 3), colour, np.uint8), opacity]))}


DEEP = {"image": Image.fromarray(GREYS.astype(np.uint16) * 257)}
FORMS = {
    "colour.png": {"image": PICTURE.convert("RGB")},
    "opaque.png": {"image": PICTURE.convert("RGBA")},
    "palette.png": {"image": PICTURE.convert("RGB").quantize(6)},
    "clear white.gif": {"image": PICTURE.convert("P"), "transparency": 255},
    "black ink.png": ink(0, 255 - GREYS),
    "white ink.png": ink(255, GREYS),
    "cmyk.tiff": {"image": PICTURE.convert("CMYK")},
    "deep.png": DEEP,
    "deep.tif": DEEP,
    "deep.pgm": {"image": Image.fromarray(GREYS.astype(np.int32) * 257)},
    "floats.tif": {"image": Image.fromarray(np.float32(GREYS / 255))},
    "lossless.webp": {"lossless": True},
    "misnamed.jpg": {"format": "PNG"},
    "turned.png": turned(),
    "turned.tif": turned(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_greys(tmp_path, name):
    put(tmp_path, f"a/{name}", **FORMS[name])
    np.testing.assert_allclose(nn.readImages(tmp_path).images[:, :, 0], GREYS / 255, atol=1e-7)


def test_colours_are_weighed_as_in_bt601(tmp_path):
    for index, colour in enumerate(("#f00", "#0f0", "#00f")):
        put(tmp_path, f"a/{index}.JPEG", Image.new("RGB", (8, 8), colour), quality=100)
    np.testing.assert_allclose(nn.readImages(tmp_path).images[0, 0], [0.299, 0.587, 0.114], atol=0.005)


def test_an_odd_size_is_named_or_resized(tmp_path):
    put(tmp_path, "a/1.png")
    put(tmp_path, "a/2.png", Image.new("L", (9, 5), 51))
    with pytest.raises(FileFormatError, match=r"2\.png is 5x9 pixels, but .*1\.png is 2x3"):
        nn.readImages(tmp_path)
    np.testing.assert_allclose(nn.readImages(tmp_path, size=(4, 6)).images[:, :, 1], np.full((4, 6), 0.2))


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "gif", "tif", "webp", "pgm"])
@pytest.mark.parametrize("share", [0, 0.1, 0.7])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF data")
def test_a_broken_image_is_named(tmp_path, suffix, share):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(30, 30), dtype=np.uint8))
    path = put(tmp_path, f"a/broken.{suffix}", noise)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(FileFormatError, match=f"broken.{suffix} is damaged"):
        nn.readImages(tmp_path)


def test_listed_classes_keep_their_numbers(tmp_path):
    put(tmp_path, "7/x.png")
    assert nn.readImages(tmp_path, classes=range(10)).labels.tolist() == [7]
    with pytest.raises(NNBoxError, match="'7', which is not among"):
        nn.readImages(tmp_path, classes=["1"])
    with pytest.raises(NNBoxError, match=r"such as range\(10\)"):
        nn.readImages(tmp_path, classes=10)


def test_the_wrong_level_of_folders_is_explained(tmp_path):
    put(tmp_path, "train/7/x.png")
    with pytest.raises(FileFormatError, match="a level too deep"):
        nn.readImages(tmp_path)
    with pytest.raises(FileFormatError, match="one subfolder per class"):
        nn.readImages(tmp_path / "train" / "7")
    with pytest.raises(FileNotFoundError, match="no folder"):
        nn.readImages(tmp_path / "test")


def test_an_empty_class_folder_is_reported(tmp_path):
    put(tmp_path, "1/x.png")
    (tmp_path / "0").mkdir()
    with pytest.warns(NNBoxWarning, match="0 holds no images"):
        assert nn.readImages(tmp_path).classes == ["1"]


def test_limits_are_enforced(tmp_path, monkeypatch):
    put(tmp_path, "a/x.png")
    with pytest.raises(NNBoxError, match="limit"):
        nn.readImages(tmp_path, size=(10**5, 10**5))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 5)
    with pytest.raises(FileFormatError, match="over 5 pixels"):
        nn.readImages(tmp_path)


@pytest.mark.parametrize("pixels", [np.float32(GREYS), np.int32(GREYS), np.int32(GREYS) * 10**6])
def test_a_tiff_with_no_known_white_is_called_unsupported(tmp_path, pixels):
    put(tmp_path, "a/deep.tif", Image.fromarray(pixels))
    with pytest.raises(FileFormatError, match=r"deep\.tif is unsupported.*from 0 to 1"):
        nn.readImages(tmp_path)
