"""Times `fir` and `ambiguity` of wakeline_kernels on CuPy arrays, beside their C++ benchmarks and CuPy's own.

    build/bin/wakeline-bench --benchmark_filter='^cuda/(fir|caf)/' --benchmark_format=json > cpp.json
    PYTHONPATH=build/bin/python python3 tests/bench/python_kernels.py cpp.json

As in the C++ benchmarks, a figure is the wall time of one call and the wait for its stream. It fails if a call is both
10% and 30 µs slower than the C++.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import wakeline_kernels as wk

# `deploy/setup` does not install CuPy, whose package depends on the driver.
cp = importlib.import_module("cupy")
signal = importlib.import_module("cupyx.scipy.signal")

Work = Callable[[], object]
FIR_SAMPLES = 1 << 26
FIR_TAPS = (64, 512, 3584)
# Each has its samples, delays and highest line.
MAPS = {"paper": (1 << 17, 600, 300), "fm": (1_000_000, 411, 150), "dvbt": (1 << 22, 2048, 512)}
SECONDS_FOR_EACH = 0.1
# A card under load lowers its clock. It is idle while a C++ case is set up, so it gets a rest here too.
REST_S = 0.3


def median_ms(work: Work) -> float:
    stream = cp.cuda.get_current_stream()
    stream.synchronize()
    time.sleep(REST_S)
    times: list[float] = []
    while len(times) < 4 or sum(times[1:]) < SECONDS_FOR_EACH:
        start = time.perf_counter()
        work()
        stream.synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:])


def noise(count: int, is_complex: bool = True) -> Any:
    values = cp.random.standard_normal(count * (1 + is_complex), cp.float32)
    return values.view(cp.complex64) if is_complex else values


def map_by_cupy(reference: Any, surveillance: Any, delays: int, highest_line: int) -> Any:
    """The exact map, with one transform of the whole interval for each delay."""
    padded = cp.concatenate([cp.zeros(delays - 1, cp.complex64), reference.conj()])
    delayed = cp.lib.stride_tricks.as_strided(padded, (delays, reference.size), 2 * (padded.itemsize,))[::-1]
    lines, rows = cp.arange(-highest_line, highest_line + 1), (1 << 27) // reference.size
    parts = [cp.fft.fft(delayed[first : first + rows] * surveillance)[:, lines] for first in range(0, delays, rows)]
    return cp.concatenate(parts).T


def check(found: Any, wanted: Any) -> None:
    if not cp.linalg.norm(found - wanted) < 4e-4 * cp.linalg.norm(wanted):
        sys.exit("a result differs from CuPy's")


def filter_case(samples: Any, taps: Any) -> tuple[dict[str, Work], Work]:
    host_taps = taps.get()
    check(wk.fir(samples, taps), signal.oaconvolve(samples, taps)[: samples.size])
    ours: dict[str, Work] = {
        "NumPy taps": lambda: wk.fir(samples, host_taps),
        "CuPy taps": lambda: wk.fir(samples, taps),
    }
    return ours, lambda: signal.oaconvolve(samples, taps)


def map_case(count: int, delays: int, highest_line: int) -> tuple[dict[str, Work], Work]:
    longer, surveillance = noise(count + delays - 1), noise(count)
    reference = longer[:count]
    arguments = (surveillance, count, delays, highest_line)
    check(wk.ambiguity(reference, *arguments)[0], map_by_cupy(reference, surveillance, delays, highest_line))
    ours: dict[str, Work] = {
        "equal lengths": lambda: wk.ambiguity(reference, *arguments),
        "with history": lambda: wk.ambiguity(longer, *arguments),
    }
    return ours, lambda: map_by_cupy(reference, surveillance, delays, highest_line)


def cases() -> Iterator[tuple[str, dict[str, Work], Work]]:
    for kind in ("real", "complex"):
        samples = noise(FIR_SAMPLES, kind == "complex")
        for taps in FIR_TAPS:
            yield f"cuda/fir/{kind}/{taps}", *filter_case(samples, noise(taps, False))
    for name, size in MAPS.items():
        yield f"cuda/caf/{name}", *map_case(*size)


def main() -> None:
    report = json.loads(Path(sys.argv[1]).read_text())["benchmarks"]
    cpp_ms = {case["name"].removesuffix("/real_time"): case["real_time"] for case in report}
    slow = []
    print(f"{'Case':22} {'Call':14} {'Python ms':>10} {'C++ ms':>8} {'More µs':>8} {'CuPy ms':>8}")
    with cp.cuda.Stream(non_blocking=True):
        # CuPy's own calls come last, so that their load does not lower the card's clock for ours.
        timed = [(name, {call: median_ms(work) for call, work in ours.items()}, peer) for name, ours, peer in cases()]
        for name, own_times_ms, peer in timed:
            cupy_ms = median_ms(peer)
            for call, own_ms in own_times_ms.items():
                more_ms = own_ms - cpp_ms[name]
                print(f"{name:22} {call:14} {own_ms:10.4f} {cpp_ms[name]:8.4f} {1e3 * more_ms:8.1f} {cupy_ms:8.2f}")
                if more_ms > max(0.03, 0.1 * cpp_ms[name]):
                    slow.append(f"{name} with {call}")
    sys.exit(f"too slow: {', '.join(slow)}" if slow else None)


if __name__ == "__main__":
    main()
