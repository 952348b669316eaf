"""However an image's work is split, or cut short by a crash, its bytes are the same."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from product import PROGRAM, ROOT, TIMEOUT_S, children, free_endpoint, wait_for
from pulses import airborne, echoes, form, save, track

SONAR = [
    "image",
    "generated",
    "--sensor=sonar",
    "--x=-8:8:0.03",
    "--y=-30:30:0.1",
    "--window=taylor",
    "--scene=40",
    "--range=45",
]
NEAR = (-6, 6, 0.25)


def results(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def mpirun(ranks, *args):
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks), PROGRAM, *args]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)


def test_workers_and_passes_change_nothing(wakeline, backend):
    wakeline(*SONAR, *backend)
    wakeline(*SONAR, "--workers=3", "--out=workers", *backend)
    assert re.search(r"formed in \d passes", wakeline(*SONAR, "--memory-mib=1", "--out=passes", *backend).stdout)
    assert results("workers") == results("out") == results("passes")


def test_a_large_image_is_written_while_it_forms(wakeline, backend):
    """The workers' halves are small enough for one pass each."""
    tx = track((-8000, -150, 6000), (-8000, 150, 6000), 6)
    job = ["image", save(echoes([(1, 2, 0)], tx)), "--x=-10:10:0.038", "--y=-50:50:0.012", *backend]
    assert "formed in 2 passes" in wakeline(*job).stdout
    assert "passes" not in wakeline(*job, "--workers=2", "--out=plain").stdout
    assert results("plain") == results("out")


def test_four_ranks_match_one_and_get_only_the_pulses_that_they_need(wakeline, backend):
    wakeline("image", *SONAR[1:], "--backend=cpu", "--out=simulated")
    given = airborne([(1, 2, 0)]) | {"beam_axis": [0.8, 0, -0.6], "beam_width_rad": 0.01}
    form(wakeline, given, (-40, 40, 0.2), (-100, 100, 0.4), *backend)
    ran = mpirun(4, "image", "pulses.mat", "--x=-40:40:0.2", "--y=-100:100:0.4", "--out=ranks", *backend)
    assert 30 < int(re.search(r"4 ranks .* needed (\d+)% of the pulses", ran.stdout)[1]) < 70
    assert results("ranks") == results("out")
    assert mpirun(3, *SONAR, "--backend=cpu", "--out=ranks").returncode == 0
    assert results("ranks") == results("simulated")


@pytest.mark.xdist_group("slurm")
def test_ranks_on_two_slurm_nodes_match_one(wakeline):
    wakeline("image", "generated", "--backend=cpu")
    step = ["srun", "--mpi=pmix", "-N2", "-n2", PROGRAM, "image", "generated", "--backend=cpu", "--out=ranks"]
    # The nodes share a host, and so would MPI's shared memory.
    ran = subprocess.run(
        [ROOT / "deploy/slurm/two-nodes", "env", "OMPI_MCA_btl=self,tcp", *step],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    if ran.returncode == 77:
        pytest.skip(ran.stderr)
    assert "2 ranks" in ran.stdout, ran.stderr
    assert results("ranks") == results("out")


def test_ranks_end_together_on_bad_input(wakeline):
    ran = mpirun(3, "image", "missing.mat")
    assert ran.returncode == 2
    assert ran.stderr.count("missing.mat: cannot be read") == 1


def test_a_frame_is_the_image_of_its_pulses(wakeline, backend):
    given = airborne([(1, 2, 0)])
    part = {key: value[50:110] if np.ndim(value) else value for key, value in given.items()}
    alone, _ = form(wakeline, part, NEAR, NEAR, "--window=hann", *backend)
    form(wakeline, given, NEAR, NEAR, *backend)
    wakeline(
        "image",
        "pulses.mat",
        "--x=-6:6:0.25",
        "--y=-6:6:0.25",
        "--window=hann",
        "--aperture=60",
        "--hop=25",
        "--pace=0.2",
        *backend,
    )
    assert sorted(path.name for path in Path("out").glob("*.npy")) == [f"frame-00000{i}.npy" for i in range(3)]
    assert np.array_equal(np.load("out/frame-000002.npy"), alone)


@pytest.mark.parametrize("flags", [["--memory-mib=1"], ["--aperture=400", "--hop=300"]])
def test_killed_devices_cost_only_time(wakeline, backend, flags):
    wakeline(*SONAR, *flags, *backend)
    run = wakeline.start(*SONAR, *flags, "--pace=5", "--out=killed", *backend)
    for name in ("image", "source", "image", "files"):
        time.sleep(0.7)
        os.kill(wait_for(lambda name=name: children(run).get(name)), signal.SIGKILL)
    assert "2 restarts" in wakeline.finish(run).stdout
    assert results("killed") == results("out")


def test_the_image_is_published_as_it_forms(wakeline, proto):
    import zmq

    image, _ = form(wakeline, airborne(), NEAR, NEAR)
    endpoint = free_endpoint()
    topology = wakeline(
        "image",
        "pulses.mat",
        "--x=-6:6:0.25",
        "--y=-6:6:0.25",
        "--publish",
        endpoint,
        "--pace=0.2",
        "--preview-s=0",
        "--print-topology",
    )
    Path("image.toml").write_text(topology.stdout)
    run = wakeline.start("run", "image.toml", "--set", "feed.wait_for_subscribers=1")
    peaks, pixels = {}, None
    with zmq.Context() as context, context.socket(zmq.SUB) as feed:
        feed.rcvtimeo = TIMEOUT_S * 1000
        feed.subscribe("image.")
        feed.connect(endpoint)
        while pixels is None or 128 not in peaks:
            topic, header, *arrays = feed.recv_multipart()
            about = proto.ImagePatch()
            proto.Header.FromString(header).body.Unpack(about)
            if arrays and topic == b"image.preview":
                peaks[about.end_pulse] = np.frombuffer(arrays[0], "f4").max() ** 0.5
            elif arrays:
                pixels = np.frombuffer(arrays[0], "c8")
    wakeline.finish(run)
    assert len(peaks) > 4
    assert list(peaks.values()) == pytest.approx(list(peaks), rel=0.005)
    assert np.array_equal(pixels, image.ravel())


def test_the_demo_shows_frames(wakeline):
    assert "frame 1, of pulses 168 to 503" in wakeline("demo", "image", "--duration=3", "--pace=0").stdout
