"""A small scene near Sydney, as CPHD, with coordinates from GDAL."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from product import ROOT
from pulses import LIGHT, track

NEAR = (-6, 6, 0.25)
ORIGIN = (-33.9, 151.2, 300.0)


def gdal(*args, text=None):
    return subprocess.run(list(map(str, args)), input=text, capture_output=True, text=True, check=True).stdout


def transform(source, target, point):
    return np.array(
        gdal("gdaltransform", "-s_srs", source, "-t_srs", target, text="{} {} {}".format(*point)).split(), float
    )


def ecef(local):
    lat, lon = np.radians(ORIGIN[:2])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    origin = transform("EPSG:4979", "EPSG:4978", (ORIGIN[1], ORIGIN[0], ORIGIN[2]))
    return origin + np.array(local) @ np.array([east, np.cross(up, east), up])


def write_cphd(point, version="1.1.0", sample_format="CF8", sign=-1, srp_offset=0, **given):
    """A point of amplitude 3i. The reference point wanders, the band is off centre, and three pulses are marked."""
    tx = ecef(track((-8000, -150, 6000), (-8000, 150, 6000), 103))
    rx, srp = tx + 0.3, ecef(track(np.add(point, (5, 5, 0)), np.add(point, (9, -3, 1)), 103))
    srp += ecef((srp_offset, 0, 0)) - ecef((0, 0, 0))
    first, step = 9.8e9 + 1e4 * np.arange(103), 2e6 + np.arange(103)
    paths = [
        np.linalg.norm(tx - position, axis=1) + np.linalg.norm(rx - position, axis=1) for position in (ecef(point), srp)
    ]
    turns = (first[:, None] + step[:, None] * np.arange(180)) * (paths[0] - paths[1])[:, None] / LIGHT
    scale = np.linspace(0.03, 0.06, 103)
    signal = 3j * np.exp(sign * 2j * np.pi * turns) / scale[:, None] * (np.arange(180) >= 30)
    delay, axis = (paths[0] - paths[1]) / LIGHT, (first, step)
    if given.get("domain") == "TOA":
        axis = delay - 1.1e-7, np.full(103, 2e-9)
        envelope = np.sinc(149 * step[:, None] * (2e-9 * np.arange(180) - 1.1e-7))
        signal = 3j * envelope * (np.exp(sign * 2j * np.pi * (first + 104.5 * step) * delay) / scale)[:, None]
    tx[[7, 50]], signal[[7, 50, 51]] = np.nan, 100
    corners = [(ORIGIN[0] + north, ORIGIN[1] + east) for north in (-2e-4, 2e-4) for east in (-3e-4, 3e-4)]
    vectors = {
        "TxTime": np.arange(103) / 100,
        "TxPos": tx,
        "RcvPos": rx,
        "SRPPos": srp,
        "AmpSF": scale,
        "SC0": axis[0],
        "SCSS": axis[1],
        "TOA1": delay - 1e-7,
        "TOA2": delay + 3e-7,
        "FX1": first + 30 * step,
        "FX2": first + 179 * step,
        "SIGNAL": np.arange(103) != 51,
    }
    given = {"domain": "FX", "collector": "test", "surface": "", "corners": corners, **given}
    declared = given.pop("declared", sign)
    np.savez("given", signal=signal, reference=ecef((0, 0, 0)), **given, **vectors)
    command = [
        sys.executable,
        Path(__file__).with_name("write_cphd.py"),
        "given.npz",
        version,
        sample_format,
        str(declared),
        "scene.cphd",
    ]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(ROOT / ".venv/sarkit")})
    return "scene.cphd"
