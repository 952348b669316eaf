"""WAV files, KrakenSDR frames, channels in blocks, and SigMF archives and collections, through a filter of one tap."""

import bz2
import gzip
import json
import lzma
import os
import signal
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from product import children, wait_for
from scipy.io import wavfile
from signals import FREQUENCY, INTERVAL, RADAR, RATE, START_NS, noise, scene, stored, write_sigmf

COPY = ["--taps", "one.txt", "--backend", "cpu"]
FRAME = 1234  # samples, which are no whole number of milliseconds


def copied():
    """The result's channels, rounded to 19 bits, which removes the errors of the filter's FFT."""
    info = json.loads(Path("out/filtered.sigmf-meta").read_text())["global"]
    values = np.fromfile("out/filtered.sigmf-data", "<c8" if info["core:datatype"] == "cf32_le" else "<f4")
    return np.round(2**18 * values.reshape(-1, info["core:num_channels"]).T) / 2**18


@pytest.fixture
def copy(wakeline):
    """Returns the channels that the program has read, its captures as (sample, ns after START_NS, Hz), and the run."""
    Path("one.txt").write_text("1\n")

    def run(*arguments, **options):
        done = wakeline("fir", *arguments, *COPY, **options)
        meta = json.loads(Path("out/filtered.sigmf-meta").read_text())
        done.rate = meta["global"]["core:sample_rate"]
        captures = [
            (
                capture["core:sample_start"],
                int(np.datetime64(capture.get("core:datetime", "1970")[:29], "ns").astype(int)) - START_NS,
                capture.get("core:frequency"),
            )
            for capture in meta["captures"]
        ]
        return copied(), captures, done

    return run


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


def auxi_at(ms):
    stamp = struct.pack("<8H", 2026, 1, 4, 1, 0, 0, ms // 1000, ms % 1000)
    return chunk(b"auxi", 2 * stamp + struct.pack("<I128x", 600_000_000))


def wav_parts(name, channel, starts_ms):
    pieces = np.array_split(channel, len(starts_ms))
    return [write(f"{name}_{i:03}.wav", wav([pieces[i]], before=auxi_at(ms))) for i, ms in enumerate(starts_ms)]


def test_the_parts_of_a_split_wav_recording_are_joined_by_their_times(copy, wakeline):
    channels = levels(2, 3 * RATE // 2)
    first, second = wav_parts("a", channels[0], [250, 790, 1230]), wav_parts("b", channels[1], [260, 750, 1270])
    got, captures, done = copy(*reversed(first), "--bunch-samples", 7001)
    assert np.array_equal(got, channels[:1]) and captures == [(0, 250e6, 600e6)]
    assert "and 2 later parts: are read as one recording" in done.stdout and done.stderr == ""
    assert np.array_equal(copy(*second, *first)[0], channels[::-1])
    assert "the same parts of every channel" in wakeline.refusal("fir", *first, *second[:2], *COPY)
    write(first[1], Path(first[1]).read_bytes()[:-400])
    assert [sample for sample, _, _ in copy(*first)[1]] == [0, RATE - 100]
    got, captures, _ = copy(*wav_parts("c", channels[0], [250, 9100]))
    assert np.array_equal(got, channels[:1]) and captures == [(0, 250e6, 600e6), (3 * RATE // 4, 9100e6, 600e6)]


@pytest.mark.parametrize("names", [("a.wav", "a_001.wav"), ("iq_12-00-00.wav", "iq_12-05-00.wav")])
def test_wav_files_that_are_only_named_like_parts_need_the_users_word(copy, wakeline, names):
    files = [write(name, wav([channel])) for name, channel in zip(names, levels(2), strict=True)]
    assert "--several-files parts or --several-files channels" in wakeline.refusal("fir", *files, *COPY)
    assert np.array_equal(copy(*files, "--several-files", "parts")[0], levels(2).reshape(1, -1))
    assert np.array_equal(copy(*files, "--several-files", "channels")[0], levels(2))


def test_channels_do_not_go_out_of_step_after_a_short_part(copy, wakeline):
    channels = levels(2, RATE)
    first, second = wav_parts("a", channels[0], [250, 750]), wav_parts("b", channels[1], [250, 750])
    write(second[1], wav([channels[1, RATE // 2 : -100]], before=auxi_at(750)))
    assert np.array_equal(copy(*first, *second)[0], channels[:, :-100])
    write(second[0], wav([channels[1, : RATE // 2 - 100]], before=auxi_at(250)))
    assert "would be out of step" in wakeline.refusal("fir", *first, *second, *COPY)


def test_short_pauses_between_parts_do_not_add_up(copy):
    """Each part lasts 0.1 s, and is followed by a pause of 0.2 s, which is too short for two stamps to show."""
    _, captures, _ = copy(*wav_parts("a", levels(1, RATE // 2)[0], [50, 350, 650, 950, 1250]))
    assert captures == [(0, 50e6, 600e6), (RATE // 5, 650e6, 600e6), (2 * RATE // 5, 1250e6, 600e6)]


def test_both_files_of_a_sigmf_recording_are_one_input(copy):
    for name, channel in zip("ab", levels(2), strict=True):
        write_sigmf([channel], name=name)
    assert np.array_equal(copy(*sorted(Path().glob("*.sigmf-*")))[0], levels(2))


def test_undated_sigmf_files_that_are_named_as_parts_are_not_taken_for_channels(copy, wakeline):
    files = [write_sigmf([levels(2)[i]], captures=[{"sample_start": 0}], name=f"a_part{i}") for i in range(2)]
    assert "--several-files parts or --several-files channels" in wakeline.refusal("fir", *files, *COPY)
    assert np.array_equal(copy(*files, "--several-files", "parts")[0], levels(2).reshape(1, -1))


def test_a_rotated_sigmf_recording_is_read_back_whole(copy, wakeline):
    channels = levels(2, RATE // 2)
    wakeline("fir", write_sigmf(channels, "ci16_le"), *COPY, "--rotate-s", 0.1, "--out", "parts")
    parts = sorted(Path("parts").glob("*.sigmf-meta"))
    got, captures, _ = copy(*parts)
    assert len(parts) > 1 and got == pytest.approx(channels, abs=1e-5) and captures == [(0, 0, FREQUENCY)]


def test_channels_that_disagree_are_refused_or_counted(copy, wakeline):
    long = levels(1, 5 * RATE)
    late = write("a.wav", wav(long, before=auxi_at(0))), write("b.wav", wav(long, before=auxi_at(1500)))
    assert "if they really start together" in wakeline.refusal("fir", *late, *COPY)
    tuned = write("a_98MHz.wav", wav(levels(1))), write("b_99MHz.wav", wav(levels(1, 3500)))
    assert "is tuned to 99000000 Hz" in wakeline.refusal("fir", *tuned, *COPY)
    assert "is 500 samples longer" in copy(*tuned, "--frequency", "98M")[2].stdout
    captures = [{"sample_start": 0, "frequency": FREQUENCY}, {"sample_start": 1000, "frequency": 99e6}]
    retuned = write_sigmf(levels(1), name="a"), write_sigmf(levels(1), captures=captures, name="b")
    assert "is tuned to 99000000 Hz" in wakeline.refusal("fir", *retuned, *COPY)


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


@pytest.mark.parametrize("datatype", ["cf32_le", "cu8"])
def test_jitter_and_rounding_of_kraken_stamps_are_no_gaps(copy, datatype):
    channels, blocks = frames(12)
    jitter_ms = [0, *np.random.default_rng(1).uniform(-40, 40, 11)]
    content = b"".join(kraken(block, i, late_ms=jitter_ms[i], datatype=datatype) for i, block in enumerate(blocks))
    got, captures, done = copy(write("a.iqf", content), "--bunch-samples", 1000)
    assert np.array_equal(got, channels) and done.stderr == "" and done.rate == RATE
    assert captures == [(0, pytest.approx(0, abs=5e5), FREQUENCY)]


def test_other_and_missing_kraken_frames_are_counted_gaps(copy):
    channels, blocks = frames(8)
    other, empty = levels(5, 500), levels(5, 0)
    content = [
        *(kraken(other, 0, kind=3), kraken(blocks[0], 1), kraken(empty, 2, kind=1), kraken(other, 3, kind=3)),
        *(kraken(blocks[1], 4), kraken(empty, 5, kind=4), kraken(blocks[2], 6)),
        *(kraken(blocks[3], 9), kraken(blocks[4], 10, synchronised=0)),
        kraken(blocks[5], 11, buffers=48, late_ms=1000 * FRAME / RATE),
        kraken(blocks[6], 12, buffers=52, late_ms=1000 * FRAME / RATE, hz=2e8),
        kraken(blocks[7][:, :100], 13, buffers=53, hz=2e8),
    ]
    got, captures, done = copy(write("a.iqf", b"".join(content)), "--allow-uncalibrated")
    assert np.array_equal(got, channels[:, : 7 * FRAME + 100])
    starts = [
        (0, 1, FREQUENCY),
        (1, 4, FREQUENCY),
        (2, 6, FREQUENCY),
        (3, 9, FREQUENCY),
        (5, 12, FREQUENCY),
        (6, 13, 2e8),
    ]
    assert captures == [(i * FRAME, pytest.approx(at * FRAME / RATE * 1e9, abs=1e6), hz) for i, at, hz in starts]
    assert "left out 2 calibration frames, 1 dummy frame, 1 trigger frame" in done.stdout
    assert "lacks 3 frames" in done.stdout and "5 gaps" in done.stdout and "its channels in 1 frame" in done.stderr


def test_uncalibrated_kraken_frames_are_left_out(copy, wakeline):
    _, blocks = frames(4)
    content = [kraken(block, i, synchronised=i % 2) for i, block in enumerate(blocks)]
    got, captures, done = copy(write("a.iqf", b"".join(content)))
    assert np.array_equal(got, np.hstack(blocks[1::2])) and "left out 2 uncalibrated frames" in done.stdout
    assert [ns for _, ns, _ in captures] == pytest.approx(np.array([1, 3]) * FRAME / RATE * 1e9, abs=1e6)
    assert "--allow-uncalibrated" in wakeline.refusal("fir", write("a.iqf", content[0]), *COPY)


def test_a_file_for_each_kraken_frame_is_one_recording(copy):
    channels, blocks = frames(70)
    names = sorted(write(f"frame_{i}.iqf", kraken(block, i)) for i, block in enumerate(blocks))
    got, captures, _ = copy(*names, write("frame_70.iqf", b""))
    assert np.array_equal(got, channels) and len(captures) == 1


def test_cut_off_and_damaged_kraken_frames_are_reported(copy, wakeline):
    channels, blocks = frames(2)
    first, second = kraken(blocks[0], 0), kraken(blocks[1], 1)
    for end in (500, -1):
        got, _, done = copy(write("a.iqf", first + second[:end]))
        assert np.array_equal(got, blocks[0]) and "is cut off" in done.stderr and "is cut off" in done.stdout
    write("a.iqf", first + bytes(5000))
    assert f"is damaged: byte {len(first)} of" in wakeline.refusal("fir", "a.iqf", *COPY)
    assert np.array_equal(copy("a.iqf", "--allow-cut-off")[0], blocks[0])
    assert "only 1 calibration frame" in wakeline.refusal("fir", write("a.iqf", kraken(blocks[0], 0, kind=3)), *COPY)
    assert "changes to 4 channels" in wakeline.refusal("fir", write("a.iqf", first + kraken(blocks[1][:4], 1)), *COPY)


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
