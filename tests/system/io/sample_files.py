"""Writes sample files of each kind, and reads what a filter of one tap makes of them."""

import json
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from signals import FREQUENCY, RATE, START_NS, noise, stored, write_sigmf

COPY = ["--taps", "one.txt", "--backend", "cpu"]
FRAME = 1234  # samples, which are no whole number of milliseconds


def copied():
    """The result's channels, rounded to 19 bits, which removes the errors of the filter's FFT."""
    info = json.loads(Path("out/filtered.sigmf-meta").read_text())["global"]
    values = np.fromfile("out/filtered.sigmf-data", "<c8" if info["core:datatype"] == "cf32_le" else "<f4")
    return np.round(2**18 * values.reshape(-1, info["core:num_channels"]).T) / 2**18


def levels(channels, count=3000, bits=8):
    """Noise that a type of so many bits holds exactly."""
    half = 2 ** (bits - 1)
    return np.round(0.2 * half * noise(channels * count, 1).reshape(channels, count)) / half


def write(name, content):
    Path(name).write_bytes(content)
    return name


def chunk(name, content, size=None):
    return name + struct.pack("<I", len(content) if size is None else size) + content + bytes(len(content) % 2)


def wav(channels, datatype="ci16_le", before=b"", after=b"", size=None, rf64=False, extensible=False):
    if datatype == "ci24_le":
        data = np.frombuffer(stored(channels, "ci32_le"), "u1").reshape(-1, 4)[:, 1:].tobytes()
    else:
        data = stored(channels, datatype)
    columns, align, tag = 2 * len(channels), len(data) // len(channels[0]), 3 if "f" in datatype else 1
    bits = 8 * align // columns
    layout = struct.pack("<HHIIHH", 0xFFFE if extensible else tag, columns, RATE, RATE * align, align, bits)
    if extensible:
        layout += struct.pack("<HHIIHH", 22, bits, 0, tag, 0, 16) + bytes.fromhex("800000aa00389b71")
    body = chunk(b"fmt ", layout) + before + chunk(b"data", data, 2**32 - 1 if rf64 else size) + after
    if not rf64:
        return chunk(b"RIFF", b"WAVE" + body, size)
    sizes = (len(body) + 40, len(data), len(channels[0])) if size is None else (size, size, size)
    return chunk(b"RF64", b"WAVE" + chunk(b"ds64", struct.pack("<QQQI", *sizes, 0)) + body, 2**32 - 1)


def kraken(block, index, kind=0, late_ms=0, buffers=None, hz=FREQUENCY, datatype="cf32_le", synchronised=1):
    """A frame that is stamped when its place in an unbroken stream from START_NS ends."""
    stamp_ms = START_NS // 10**6 + round(1000 * (index + 1) * FRAME / RATE + late_ms)
    buffers = 4 * index if buffers is None else buffers
    bits = 8 if datatype == "cu8" else 32
    fields = 0x2BF7B95A, kind, b"kraken5", 0, len(block), 0, int(hz), 24 * RATE, RATE, block.shape[1], stamp_ms, buffers
    header = struct.pack("@II16sIIIQQQIQIIQIII128x4I768xI", *fields, index, 0, 3, bits, 0, 1, synchronised, 6, 0, 7)
    return header + b"".join(stored([channel], datatype) for channel in block)


def frames(count):
    channels = levels(5, count * FRAME)
    return channels, np.split(channels, count, axis=1)


def pack(name, members):
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, source in members.items():
                archive.write(source, member)
    else:
        with tarfile.open(name, "w:" + name.partition(".sigmf")[2][1:], format=tarfile.PAX_FORMAT) as archive:
            for member, source in members.items():
                archive.add(source, member)
    return name


def recordings(channels, names):
    """Writes a recording of each channel, and returns the members of an archive with a folder for each."""
    for name, channel in zip(names, channels, strict=True):
        write_sigmf([channel], "ci16_le", name=name)
    return {f"{name}/{name}{end}": name + end for name in names for end in (".sigmf-data", ".sigmf-meta")}
