"""These tests import wakeline_kernels from PYTHONPATH, where tests/run puts the build's copy."""

import ctypes
import dataclasses
import functools
import importlib
import importlib.util
import os
from collections.abc import Callable

import numpy as np
import pytest

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


@functools.cache
def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


@dataclasses.dataclass
class Library:
    module: object
    backend: str
    put: Callable
    get: Callable


def load(name):
    """A name is a library's module, and ends in -cpu for its arrays on the host."""
    if name == "numpy":
        return Library(np, "cpu", np.array, np.asarray)
    package, _, on_host = name.partition("-")
    if not on_host and not has_gpu():
        pytest.skip("no GPU")
    if not importlib.util.find_spec(package):
        pytest.skip(f"{package} is not installed")
    module, backend = importlib.import_module(package), "cpu" if on_host else "cuda"
    if package == "cupy":
        return Library(module, backend, module.array, module.asnumpy)
    if package == "torch":
        return Library(module, backend, lambda a: module.tensor(a, device=backend), lambda a: a.cpu().numpy())
    return Library(module, backend, lambda a: module.device_put(a, module.devices(backend)[0]), np.asarray)


@pytest.fixture
def library_named():
    return load


@pytest.fixture(params=["numpy", "cupy"])
def arrays(request):
    """One library for each back end."""
    return load(request.param)


@pytest.fixture(params=["numpy", "cupy", "torch", "jax", "torch-cpu", "jax-cpu"])
def library(request):
    return load(request.param)


@pytest.fixture
def same_as_file():
    """Checks that a table has a CSV file's rows, to the digits that the file has."""

    def check(table, path):
        with open(path) as file:
            names, *rows = (line.rstrip("\n").split(",") for line in file)
        assert len(table) == len(rows) > 0
        shared = [name for name in table.dtype.names if name in names]
        assert len(shared) >= min(len(names) - 3, len(table.dtype.names) - 3)
        for name in shared:
            for value, text in zip(table[name].tolist(), (row[names.index(name)] for row in rows), strict=True):
                if isinstance(value, float) and text:
                    digits, _, exponent = text.partition("e")
                    unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
                    assert value == pytest.approx(float(text), abs=0.51 * unit, rel=2e-7), name
                else:
                    assert text == {"nan": "", "True": "1", "False": "0"}.get(str(value), str(value)), name

    return check
