"""The package's page in the manual, its docstrings, and the build that pip would run."""

import inspect
import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
import wakeline_kernels as wk
from manual import blocks, write_inputs
from product import ROOT, read_csv

PAGE = "docs/python-kernels.md"


def test_the_manuals_example_plots_the_aircraft_that_the_command_finds(program, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(wk.__file__).parents[1]))
    write_inputs("")
    program(*shlex.split(blocks(PAGE, "sh")[1])[1:])
    said = subprocess.check_output([sys.executable, "-c", *blocks(PAGE, "python")], text=True)
    program("radar", "sky/sensor0.sigmf-meta", "--shift=150k", "--bandwidth=200k")
    found = read_csv("out/detections.csv")
    wanted_m = found["bistatic_range_m"][found["interval"] == 0]
    assert len(wanted_m) == 3 and np.allclose(np.array(re.findall(r"\d+", said), float), wanted_m, atol=100)
    assert np.all(matplotlib.image.imread("aircraft.png") == [1, 0, 0, 1], axis=-1).sum() > 20


def test_every_public_name_is_described_and_typed():
    assert Path(wk.__file__).with_name("py.typed").exists()
    for name in set(wk.__all__) - {"HAS_CUDA"}:
        assert getattr(wk, name).__doc__.split("\n")[0].endswith("."), name
    for function in filter(inspect.isfunction, vars(wk).values()):
        for argument in inspect.signature(function).parameters:
            assert f"{argument}:" in function.__doc__ and argument in function.__annotations__


# Each operation's options, how its plan is made, and the device types that have those keys.
OPERATIONS = [
    (wk.RadarOptions, lambda **given: wk.Radar(1e5, **given), ["radar"]),
    (wk.TrackOptions, wk.TrackFinder, ["tracks"]),
    (wk.ImageOptions, lambda **given: wk.Backprojector([0], [0], **given), ["image", "pulse-file"]),
]


def test_the_options_types_list_what_the_extension_takes():
    for options, make, _ in OPERATIONS:
        with pytest.raises(TypeError) as refusal:
            make(unknown=1)
        taken = set(re.findall(r"'(\w+)'", str(refusal.value))) - {"unknown", "rate_hz", "frequency_hz"}
        assert taken == set(options.__annotations__)


def test_each_option_has_the_range_of_the_devices_setting(program):
    sections = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## )", program("settings").stdout, re.S | re.M))
    for options, make, devices in OPERATIONS:
        rows = re.findall(r"^\| `(\w+)` \|(.*?)\| (.*?) \|", "".join(map(sections.get, devices)), re.M)
        settings = {key: (default.strip(), allowed) for key, default, allowed in rows}
        for key in options.__annotations__:
            default, allowed = settings[key]
            with pytest.raises(ValueError) as refusal:
                make(**{key: [1e99] if default == "[]" else 1e99})
            if bounds := re.search(r"\S+ to \S+$", allowed):
                assert f"from {bounds[0]}," in str(refusal.value)
            else:
                assert set(re.findall(r"'([\w-]+)'", str(refusal.value))) == set(allowed.split(", "))


def included_by(sources):
    """All of the project's files that these sources reach, and the libraries' folders and headers that those name."""
    files, libraries, unread = set(), set(), list(sources)
    while unread:
        if (file := unread.pop()) not in files:
            files.add(file)
            text = file.read_text()
            unread += [ROOT / name for name in re.findall(r'^#include "(.+)"', text, re.M)]
            libraries |= set(re.findall(r"^#include <(\w+(?=/)|[\w.]+\.h\w*)", text, re.M))
    return files, libraries


def test_pips_build_needs_only_the_kernels_and_their_libraries(tmp_path):
    """It configures as scikit-build-core does. tests/install-kernels also compiles."""
    settings = [
        "SKBUILD=2",
        "WAKELINE_CUDA=OFF",
        "CMAKE_EXPORT_COMPILE_COMMANDS=ON",
        "Python_EXECUTABLE=/usr/bin/python3",
    ]
    settings.append(f"CMAKE_PREFIX_PATH={ROOT}/.venv/nanobind/nanobind/cmake")
    subprocess.run(["cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, *(f"-D{each}" for each in settings)], check=True)
    cache = (tmp_path / "CMakeCache.txt").read_text()
    assert set(re.findall(r"^(\w+)_DIR:PATH=", cache, re.M)) == {"Eigen3", "nanobind"}
    assert re.findall(r"^__pkg_config_checked_(\w+)", cache, re.M) == ["fftw"]

    compiled = {Path(entry["file"]) for entry in json.loads((tmp_path / "compile_commands.json").read_text())}
    own = {path for path in compiled if path.is_relative_to(ROOT) and ".venv" not in path.relative_to(ROOT).parts}
    files, libraries = included_by(own)
    assert libraries <= {"nanobind", "Eigen", "fftw3.h", "omp.h", "pthread.h", "unistd.h", "emmintrin.h"}
    # A module links even with undefined symbols, so each header must have its source in the build.
    needed = {path.with_suffix(".cpp") for path in files if path.with_suffix(".cpp").exists()}
    assert len(needed) > 50 and needed <= compiled


def test_the_packages_have_one_version():
    projects = [tomllib.loads(path.read_text())["project"] for path in ROOT.glob("clients/*/pyproject.toml")]
    assert len(projects) == 2 and projects[0]["version"] == projects[1]["version"]
