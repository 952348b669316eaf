"""Channels in blocks, sample types, and what holds for every kind of sample file, through a filter of one tap."""

import gzip
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import children, wait_for
from sample_files import COPY, copied, frames, kraken, levels, pack, recordings, wav, write
from signals import FREQUENCY, INTERVAL, RADAR, RATE, scene, stored, write_sigmf


def test_channels_in_blocks_as_blah2_records_a_usrp(copy, wakeline):
    channels = levels(2, 5 * 2040)
    name = write("20260101-000000.usrp.iq", channels.reshape(2, 5, 2040).swapaxes(0, 1).astype("<c8").tobytes())
    got, _, done = copy(name, "--rate", RATE, "--channel-block-samples", 2040, "--bunch-samples", 3001)
    assert np.array_equal(got, channels) and done.stderr == ""
    job = ["fir", name, *COPY, "--rate", RATE]
    assert "--channel-block-samples 2040" in wakeline.refusal(*job)
    assert "the length of its blocks" in wakeline.refusal(*job, "--channel-block-samples", 2044)


def test_an_rspduo_recording_of_blah2_needs_only_its_rate(copy):
    assert np.array_equal(
        copy(write("20260101-000000.rspduo.iq", stored(levels(2), "ci16_le")), "--rate", RATE)[0], levels(2)
    )


def test_radar_takes_the_channels_that_one_file_declares(wakeline):
    channels = scene(INTERVAL)
    wakeline("radar", write_sigmf(channels, "ci16_le"), *RADAR, "--out", "wanted")
    duo = write("duo.wav", wav(channels))
    wakeline("radar", duo, *RADAR, "--frequency", FREQUENCY, "--start-time", "2026-01-01")
    assert Path("out/detections.csv").read_text() == Path("wanted/detections.csv").read_text()
    assert "has 1 channel" in wakeline.refusal("radar", write("one.wav", wav(channels[:1])), *RADAR)


@pytest.mark.parametrize("kind", ["archive", "kraken"])
def test_a_killed_source_goes_on_where_it_was(copy, wakeline, kind):
    channels, blocks = frames(100)
    if kind == "archive":
        name = pack("a.sigmf.gz", recordings(channels, "abcde"))
    else:
        name = write("a.iqf", b"".join(kraken(block, i) for i, block in enumerate(blocks)))
    launcher = wakeline.start("fir", name, *COPY, "--pace", 1)
    draft = Path("out/filtered.sigmf-data.partial")
    wait_for(lambda: draft.exists() and draft.stat().st_size > 0)
    os.kill(children(launcher)["source"], signal.SIGKILL)
    assert "1 restart" in wakeline.finish(launcher).stdout
    assert np.array_equal(copied(), channels)


@pytest.mark.parametrize("true, declared", [("cu8", "ci8"), ("cf32_le", "ci16_le"), ("ci16_be", "ci16_le")])
def test_samples_of_another_type_get_a_warning_that_names_it(copy, true, declared):
    meta = write_sigmf(levels(1), declared)
    write("capture.sigmf-data", stored(levels(1, 50_000, bits=16), true))
    assert f"is read as {declared}, but its samples look like the type {true}" in copy(meta)[2].stderr
    assert copy(meta, "--format", true)[2].stderr == ""


@pytest.mark.parametrize("pack_bytes, cause", [(bytes, "look like the type ci8"), (gzip.compress, "unpack it first")])
def test_a_pipe_gets_the_warning_too(copy, pack_bytes, cause):
    name = write("a", pack_bytes(stored(levels(1), "ci8")))
    with subprocess.Popen(["cat", name], stdout=subprocess.PIPE) as writer:
        assert cause in copy("-", "--format", "cu8", "--rate", RATE, stdin=writer.stdout)[2].stderr


def test_real_recordings_get_no_warning_unless_their_type_is_wrong(copy, shared_data):
    raw = [*sorted(shared_data.glob("radar/*.cfile")), "--rate", "200k", "--format"]
    assert "look like" not in copy(*raw, "cf32_le")[2].stderr
    assert copy(*raw, "ci16_le")[2].stderr.count("look like the type cf32_le") == 4
    assert "look like" not in copy(shared_data / "sigmf/nbiot")[2].stderr
    assert "look like the type ci16_le" in copy(shared_data / "sigmf/nbiot", "--format", "ci8")[2].stderr
