import re
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from manual import PAGES, affordable, blocks, commands, is_endless, write_inputs
from product import PROGRAM, ROOT, wait_for
from signals import scene, stored

# Other tests run the blocks of these pages.
OWN_TESTS = ["cpp.md", "python.md", "python-kernels.md"]
# These are the tests' own command, need a cluster or a GPU, or take minutes and gigabytes.
NOT_HERE = (
    r"deploy/(demo|install)|tests/run|srun|salloc|.*wakeline-bench|.*--scene 3300|.*mpirun --bind-to|.*tests/bench"
)
SHELL_BLOCKS = [
    pytest.param(page, number, id=f"{page.name}-{number}")
    for page in PAGES
    for number, block in enumerate(blocks(page, "sh"))
    if page.name not in OWN_TESTS and not all(re.match(NOT_HERE, line) for line in commands(block))
]


def test_the_settings_page_is_what_the_program_prints(wakeline):
    assert wakeline("settings").stdout == (ROOT / "docs/settings.md").read_text()


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text())]
    assert len(links) > 10
    for page, name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), page
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], page


def takes_interrupts(process):
    fields = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"SigBlk:\s*(\w+)", fields)[1], 16) >> (signal.SIGTERM - 1) & 1 and "Name:\twakeline" in fields


def end(wakeline, process, timeout_s):
    """Stops an endless command, which must then end as well as one that is done."""
    wait_for(lambda: process.poll() is not None or takes_interrupts(process))
    try:
        process.communicate(timeout=timeout_s)
    except subprocess.TimeoutExpired:
        process.terminate()
    wakeline.finish(process)


@pytest.mark.parametrize("page, number", SHELL_BLOCKS)
def test_the_manuals_commands_run(wakeline, monkeypatch, page, number):
    block = blocks(page, "sh")[number]
    write_inputs(block)
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv(f"OMPI_{name}", "1")
    if "soapy:" in block:
        monkeypatch.setenv("SOAPY_SDR_PLUGIN_PATH", str(PROGRAM.parent / "soapy"))
        Path("air").write_bytes(stored(scene(300_000), "cf32_le"))
        block = block.replace("driver=", "driver=wakeline,file=air,model=").replace("--rate", "--duration 0.1 --rate")
    behind = []
    if "wakeline record" in block:
        topics = 'feed.input=["fir", "radar"]'
        behind.append(wakeline.start("run", "deploy/topologies/radar.toml", "--set", topics))
        wait_for(lambda: "feed: running" in behind[0].stderr.readline())
    wakeline.program = "bash"
    for line in commands(block):
        command, goes_behind, _ = f"{affordable(line)} ".partition(" & ")
        if re.match(NOT_HERE, line):
            continue
        if replay := re.match(r"wakeline replay .*--publish (\S+)", command):
            # A replay waits for its first subscriber.
            behind.append(wakeline.start("-c", f"wakeline sub {replay[1]}", stdout=subprocess.DEVNULL))
        process = wakeline.start("-c", command)
        if goes_behind:
            behind.append(process)
            wait_for(lambda: list(wakeline.private.glob("*/@launcher.status")))  # noqa: B023
        elif is_endless(command):
            end(wakeline, process, 1.5)
        else:
            wakeline.finish(process)
    for process in behind:
        end(wakeline, process, 0)


def test_the_readmes_radar_finds_the_aircraft_of_its_simulation(wakeline):
    write_inputs("")
    for line in commands(blocks("README.md", "sh")[1])[:2]:
        wakeline(*shlex.split(line, comments=True)[1:])
    found = np.genfromtxt("results/detections.csv", delimiter=",", names=True)
    first_ranges_m = found["bistatic_range_m"][found["time_ns"] == found["time_ns"][0]]
    # These are the starts in aircraft.toml. The receiver is at the origin, and a delay bin is 1.5 km.
    transmitter = np.array([-40e3, 0, 200])
    for aircraft in np.array([[12e3, 26e3, 3000], [25e3, -38e3, 7000], [-40e3, 62e3, 10500]]):
        range_m = np.linalg.norm(aircraft - transmitter) + np.linalg.norm(aircraft) - np.linalg.norm(transmitter)
        assert np.abs(first_ranges_m - range_m).min() < 300


def test_the_manuals_topology_and_scenario_run(wakeline):
    write_inputs("capture")
    Path("t.toml").write_text("".join(blocks("docs/topologies.md", "toml") + blocks("docs/viewer.md", "toml")))
    assert (
        "radar.1"
        in wakeline("run", "t.toml", "--set=viewer.port=0").stdout + wakeline("run", "t.toml", "--list").stdout
    )
    Path("s.toml").write_text(*blocks("docs/simulate.md", "toml"))
    wakeline("simulate", "s.toml")
    assert Path("out/detections.csv").exists()


def test_the_manuals_band_topology_runs(wakeline):
    (topology,) = blocks("docs/band.md", "toml")
    write_inputs(topology)
    Path("t.toml").write_text(topology)
    assert "3 stations of 200 kHz" in wakeline("run", "t.toml").stdout


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("deploy/topologies/*.toml")))
def test_each_example_topology_runs(wakeline, name):
    write_inputs("")
    end(wakeline, wakeline.start("run", f"deploy/topologies/{name}"), 1)
