"""WAV files as SDR programs write them, through a filter of one tap."""

import struct

import numpy as np
import pytest
from sample_files import COPY, chunk, levels, wav, write
from scipy.io import wavfile
from signals import RATE, START_NS

AUXI = chunk(b"auxi", 2 * struct.pack("<8H", 2026, 1, 4, 1, 0, 0, 0, 250) + struct.pack("<I128x", 600_000_000))
XML = '<SDR-XML-Root><Definition RadioCenterFreq="600000000" UTCSeconds="1767225601"/></SDR-XML-Root>'


@pytest.mark.parametrize(
    "datatype, bits, count, options",
    [
        ("cu8", 8, 1, {"before": chunk(b"note", b"odd")}),
        ("ci16_le", 16, 2, {"rf64": True, "after": chunk(b"LIST", b"INFO" + chunk(b"ICMT", 5000 * b"a"))}),
        ("ci24_le", 19, 2, {"extensible": True}),
        ("ci32_le", 19, 1, {}),
        ("cf32_le", 19, 1, {"extensible": True, "rf64": True}),
        ("cf64_le", 19, 1, {}),
    ],
)
def test_a_wav_file_gives_its_samples_exactly(copy, datatype, bits, count, options):
    channels = levels(count, bits=bits)
    got, captures, done = copy(write("A.WAV", wav(channels, datatype, **options)), "--bunch-samples", 1001)
    assert np.array_equal(got, channels) and done.rate == RATE and done.stderr == ""
    assert captures == [(0, -START_NS, None)]


def test_a_mono_file_that_scipy_wrote_is_one_real_channel(copy):
    wavfile.write("mono.wav", 48_000, (32768 * levels(1)[0].real).astype("<i2"))
    got, _, done = copy("mono.wav")
    assert np.array_equal(got, levels(1).real) and done.rate == 48_000


@pytest.mark.parametrize(
    "options, start_ms, hz",
    [
        ({"before": AUXI}, 250, 600e6),
        ({"after": chunk(b"auxi", XML.encode("utf-16-le") + bytes(2)), "rf64": True}, 1000, 600e6),
        ({}, 2000, 98.5e6),
    ],
)
def test_frequency_and_time_come_from_auxi_or_else_from_the_name(copy, options, start_ms, hz):
    _, captures, done = copy(write("SDRSharp_20260101_000002Z_98500000Hz_IQ.wav", wav(levels(1), **options)))
    assert captures == [(0, start_ms * 10**6, hz)]
    assert ("is taken from its name" in done.stdout) == (options == {})


def test_flags_override_a_wav_file(copy, wakeline):
    name = write("7MHz.wav", wav(levels(1), before=AUXI))
    flags = ["--rate", "2M", "--frequency", "1G", "--start-time", "2026-01-01", "--format", "ri16_le"]
    got, captures, done = copy(name, *flags)
    assert np.array_equal(got, [levels(1)[0].real, levels(1)[0].imag])
    assert captures == [(0, 0, 1e9)] and done.rate == 2e6
    assert "leave --format out" in wakeline.refusal("fir", name, *COPY, "--format", "cu8")


@pytest.mark.parametrize("size, rf64", [(0, False), (2**32 - 1, False), (4000, False), (0, True), (2**64 - 1, True)])
def test_an_interrupted_recorder_loses_no_samples(copy, size, rf64):
    got, captures, done = copy(write("a.wav", wav(levels(1, bits=16), before=AUXI, size=size, rf64=rf64)))
    assert np.array_equal(got, levels(1, bits=16)) and captures[0][2] == 600e6
    assert "header was not finished" in done.stderr


@pytest.mark.parametrize("rf64", [False, True])
def test_a_cut_off_wav_file_gives_what_it_has_and_says_so(copy, wakeline, rf64):
    whole = wav(levels(1), rf64=rf64)
    got, _, done = copy(write("a.wav", whole[:-401]))
    assert np.array_equal(got, levels(1)[:, :2899])
    assert "is cut off: its header promises 3000 samples, and it has 2899" in done.stdout
    assert "damaged or cut off" in wakeline.refusal("fir", write("b.wav", whole[:30]), *COPY)
