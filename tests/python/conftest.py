"""These tests import the installed package, so they run in its own environment: see tests/run."""

import shutil
import tempfile
from pathlib import Path

import pytest
from product import PROGRAM, Product


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    product = Product(Path(tempfile.mkdtemp(dir="/tmp")))
    yield product
    product.end_all()
    product.leftovers()
    shutil.rmtree(product.private)
