"""SigMF archives and collections, and other compressed files."""

import bz2
import gzip
import json
import lzma
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sample_files import COPY, levels, pack, recordings, wav, write
from signals import FREQUENCY, RATE, stored


def collection(streams):
    return write("all.sigmf-collection", json.dumps({"collection": {"core:streams": streams}}).encode())


@pytest.mark.parametrize("ending", ["", ".gz", ".xz", ".bz2", ".zip"])
def test_an_archive_gives_the_recordings_of_its_collection(copy, wakeline, ending):
    channels, names = levels(3, 40_000), ["süd", "unused", 110 * "n"]
    members = recordings(channels, names) | {"all.sigmf-collection": collection([{"name": names[2]}, ["süd", "hash"]])}
    name = pack("a.sigmf" + ending, members)
    got, captures, done = copy(name, "--bunch-samples", 7001)
    assert np.array_equal(got, channels[[2, 0]]) and captures == [(0, 0, FREQUENCY)] and done.stderr == ""
    assert "left out 1 recording" in done.stdout
    write(name, Path(name).read_bytes()[: Path(name).stat().st_size // 2])
    assert any(cause in wakeline.refusal("fir", name, *COPY) for cause in ("cut off", "no whole SigMF archive"))


def test_without_a_collection_recordings_go_by_their_names(copy):
    got, _, done = copy(pack("a.sigmf", recordings(levels(2), ["rx10", "rx2"])))
    assert np.array_equal(got, levels(2)[::-1]) and "in the order of their names: rx2, rx10" in done.stdout


def test_a_collection_lies_beside_its_recordings(copy, wakeline):
    recordings(levels(2), ["a", "b.1"])
    assert np.array_equal(copy(collection([{"name": "b.1"}, {"name": "a.sigmf-meta"}]))[0], levels(2)[::-1])
    assert "c.sigmf-meta, which is not there" in wakeline.refusal("fir", collection([["c", ""]]), *COPY)
    assert "lists no recordings" in wakeline.refusal("fir", collection([]), *COPY)


def test_a_changed_byte_in_a_zip_file_is_noticed(wakeline):
    with zipfile.ZipFile("a.sigmf.zip", "w") as archive:
        for member, source in recordings(levels(1), ["a"]).items():
            archive.write(source, member)
    content = bytearray(Path("a.sigmf.zip").read_bytes())
    content[5000] ^= 1
    assert "damaged" in wakeline.refusal("fir", write("a.sigmf.zip", content), "--cutoff", 1000)


@pytest.mark.parametrize("compress", [lambda tar: gzip.compress(tar, 0), lzma.compress, bz2.compress])
def test_a_changed_byte_in_a_compressed_tar_file_is_noticed(wakeline, compress):
    padded = Path(pack("a.sigmf", recordings(levels(1, 40_000), ["a"]))).read_bytes() + bytes(300_000)
    content = bytearray(compress(padded))
    content[20_000] ^= 1
    line = wakeline.refusal("fir", write("b.sigmf", content), "--cutoff", 1000)
    assert "damaged" in line or "no whole SigMF archive" in line


def zstd_frame(content):
    """A single segment with one block, which is stored as it is."""
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(content)) + struct.pack("<I", len(content) << 3 | 1)[:3] + content


@pytest.mark.parametrize(
    "compress, cause", [(gzip.compress, "gzip"), (lzma.compress, "xz"), (bz2.compress, "bzip2"), (zstd_frame, "zstd")]
)
def test_compressed_bytes_are_never_taken_for_samples(wakeline, compress, cause):
    job = ["fir", write("a.cu8", compress(stored(levels(1), "cu8"))), "--cutoff", 1000]
    for flags in ([], ["--format", "cu8", "--rate", RATE]):
        line = wakeline.refusal(*job, *flags)
        assert f"compressed with {cause}" in line and "unpack it" in line and "--format" not in line


def test_an_archive_of_other_files_is_to_be_unpacked(wakeline):
    assert "unpack it" in wakeline.refusal("radar", pack("a.zip", {"a.wav": write("a.wav", wav(levels(2)))}))
