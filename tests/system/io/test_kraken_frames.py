"""KrakenSDR's frames, through a filter of one tap."""

import numpy as np
import pytest
from sample_files import COPY, FRAME, frames, kraken, levels, write
from signals import FREQUENCY, RATE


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
