"""The manual's pictures, which `make pictures` draws."""

import tarfile

import pytest
from PIL import Image

from experiments import pictures
from partonladder.api import Results
from toys import ROOT


def test_every_picture_of_the_manual_has_a_recipe():
    assert {path.stem for path in ROOT.glob("docs/figures/*")} == set(pictures.PICTURES)


def test_a_picture_is_one_column_wide(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/aabb267.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    pictures.write_picture(Results(tmp_path), "ladder", tmp_path)
    inches = Image.open(tmp_path / "ladder.png").width / pictures.DPI
    assert inches == pytest.approx(8.6 / 2.54, abs=0.01)
