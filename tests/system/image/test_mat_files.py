"""Pulse files as MATLAB and hdf5storage save them, among variables of other classes."""

import io
import struct
import zlib
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import pytest
from pulses import airborne, form, save

NEAR = (-2, 2, 0.5)
PULSES = airborne([(1, -0.5, 0)])


def assert_same_image(wakeline, name):
    image, peak = form(wakeline, name, NEAR, NEAR)
    assert peak == (1, -0.5) and np.array_equal(image, form(wakeline, PULSES, NEAR, NEAR, out="plain")[0])


def save_hdf5(variables):
    """Adds a `string` and an object of a class, as MATLAB lays them out."""
    hdf5storage.savemat("v73.mat", variables, format="7.3")
    with h5py.File("v73.mat", "a") as file:
        parent = file.get("data", file)
        for node in (parent.create_dataset("a_site", data=np.ones((1, 6), "u4")), parent.create_group("an_object")):
            node.attrs.update(MATLAB_class=np.bytes_("string"), MATLAB_object_decode=np.int32(3))
        file.create_group("#subsystem#")
    return "v73.mat"


@pytest.mark.parametrize("in_struct", [False, True])
def test_version_7_3_gives_the_same_image(wakeline, in_struct):
    others = {"note": "Zürich", "cells": [1, "a"], "when": {"year": 2026}, "waveform": np.zeros((0, 0))}
    variables = PULSES | others | {"wave_speed_mps": 299_792_458}
    variables["Samples"] = variables.pop("samples")
    assert_same_image(wakeline, save_hdf5({"data": variables} if in_struct else variables))


def test_version_7_3_is_refused_with_the_cause(wakeline):
    assert "`carrier_hz` must be a matrix of numbers" in wakeline.refusal(
        "image", save_hdf5(PULSES | {"carrier_hz": "X"})
    )
    Path("cut.mat").write_bytes(Path("v73.mat").read_bytes()[:-2000])
    assert "cut.mat: is damaged or cut off" in wakeline.refusal("image", "cut.mat")
    hdf5storage.savemat("array.mat", {"pings": np.zeros(3, [("samples", "f8")])}, format="7.3")
    assert "`pings` is an array of structs" in wakeline.refusal("image", "array.mat")


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def matrix(array_class, *parts):
    return element(14, element(6, struct.pack("<II", array_class, 0)) + b"".join(parts))


def shape(rows, columns, name=b""):
    return element(5, struct.pack("<ii", rows, columns)) + element(1, name)


def compressed(variable):
    return struct.pack("<II", 15, len(packed := zlib.compress(variable))) + packed


def numbers(values, name=b""):
    values = np.atleast_2d(values)
    parts = [values.real, values.imag] if np.iscomplexobj(values) else [values]
    columns = [element(9, part.astype("<f8").tobytes("F")) for part in parts]
    return matrix(6 | 0x800 * (len(parts) - 1), shape(*values.shape, name), *columns)


def handle(class_name, name=b""):
    """An object is a handle into the file's last element."""
    index = matrix(13, shape(6, 1), element(6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)))
    return matrix(17, element(1, name), element(1, b"MCOS"), element(1, class_name), index)


@pytest.mark.parametrize("in_struct, pack, appended", [(False, compressed, 2), (True, compressed, 0), (True, bytes, 0)])
def test_a_string_and_a_datetime_beside_the_pulses_change_nothing(wakeline, in_struct, pack, appended):
    if in_struct:
        names = b"".join(name.encode().ljust(32, b"\0") for name in ["site", *PULSES])
        fields = [handle(b"string"), *map(numbers, PULSES.values())]
        variables = [matrix(2, shape(1, 1, b"data"), struct.pack("<HHi", 5, 4, 32), element(1, names), *fields)]
    else:
        variables = [handle(b"string", b"site"), *(numbers(value, name.encode()) for name, value in PULSES.items())]
    body = b"".join(map(pack, [handle(b"datetime", b"recorded"), *variables[: len(variables) - appended]]))
    tail = b"".join(map(pack, variables[len(variables) - appended :]))
    store = np.random.default_rng(1).integers(0, 4, 1512, dtype="u1").tobytes()
    header = save({}, io.BytesIO()).getvalue()
    whole = header[:116] + struct.pack("<Q", 128 + len(body)) + header[124:128] + body
    Path("v7.mat").write_bytes(whole + pack(matrix(9, shape(1, len(store)), element(2, store))) + tail)
    assert_same_image(wakeline, "v7.mat")


def test_version_4_gives_the_same_image(wakeline):
    assert_same_image(wakeline, save(PULSES, "v4.mat", format="4"))


def test_damaged_samples_are_refused(wakeline):
    content = bytearray(Path(save(PULSES, do_compression=True)).read_bytes())
    content[5000:9000] = bytes(4000)
    Path("bad.mat").write_bytes(content)
    assert "bad.mat: is damaged or cut off" in wakeline.refusal("image", "bad.mat")
