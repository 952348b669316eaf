"""The viewer: what it serves, and what Chromium makes of that."""

import base64
import json
import os
import re
import signal
import socket
from pathlib import Path

import bands
import numpy as np
import pytest
from product import PROGRAM, children, free_endpoint, rows_in, wait_for
from selenium.webdriver.support.select import Select
from signals import ECHOES, INTERVAL, LIGHT, RADAR, RATE, scene, write_sigmf
from viewer import get, panel, start, stop, texts


def start_radar(wakeline, *flags):
    return start(wakeline, "radar", write_sigmf(scene(4 * INTERVAL)), *RADAR, "--repeat=0", "--view", *flags)


def decibels(levels, rows):
    return levels["low_db"] + levels["step_db"] * (
        np.frombuffer(base64.b64decode(levels["bytes"]), "u1") - 1.0
    ).reshape(rows, -1)


def places(cells):
    return cells["first"] + cells["step"] * np.arange(cells["count"])


def test_the_map_has_the_echoes_at_their_ranges_and_speeds(wakeline, backend):
    run, port = start_radar(wakeline, "--pace=2", *backend)
    shown = panel(port, "radar", "held")
    held = decibels(shown["held"], shown["doppler_hz"]["count"])
    assert (held >= decibels(shown["latest"], len(held))).all()
    for delay, hz, _ in ECHOES:
        row, column = (
            abs(places(shown["doppler_hz"]) - hz).argmin(),
            abs(places(shown["range_m"]) - delay * LIGHT / RATE).argmin(),
        )
        assert held[row, column] == held[row - 3 : row + 4, column - 3 : column + 4].max() > 30
    # The reference is white, with a power of 0.01.
    spectrum = np.frombuffer(base64.b64decode(panel(port, "spectrum", "channels")["channels"][0]), "<f4")
    assert 10 * np.log10(np.mean(10 ** (spectrum / 10))) == pytest.approx(10 * np.log10(0.01 / RATE), abs=0.5)
    stop(wakeline, run)


def test_it_answers_only_to_loopback_names_and_serves_only_its_page(wakeline):
    run, port = start_radar(wakeline, "--pace=1")
    for host in ("localhost", f"127.0.0.1:{port}", "LOCALHOST:9000", "[::1]:80"):
        assert get(port, "/", Host=host)[0] == 200
    for host in (
        "example.org",
        f"localhost.example.org:{port}",
        "127.0.0.1.example.org",
        "localhost:1@example.org",
        "",
    ):
        assert {get(port, path, Host=host)[0] for path in ("/", "/news")} == {403}
    assert {get(port, path)[0] for path in ("/absent.js", "/../../../deploy/scenarios/aircraft.toml")} == {404}
    assert get(port, "/news", "POST")[0] == 405 and get(port, "/news?run=%ff&after=-1e99")[0] == 200
    listening = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    assert {row[1] for row in listening if row[1].endswith(f":{port:04X}") and row[3] == "0A"} == {
        f"0100007F:{port:04X}"
    }
    assert "is in use" in wakeline.refusal("demo", "--port", port)
    stop(wakeline, run)


def test_browsers_that_stall_hold_nothing_up_and_later_get_only_the_latest(wakeline):
    run, port = start_radar(wakeline)
    panel(port, "radar", "latest")
    first = json.loads(get(port, "/news")[1])
    stalled = [socket.create_connection(("127.0.0.1", port)) for _ in range(4)]
    for browser in stalled[:2]:
        browser.sendall(b"GET /news HTTP/1.1\r\nHost: localhost\r\n\r\n")
    rows = rows_in("out/health.csv.partial")
    wait_for(lambda: rows_in("out/health.csv.partial") > rows + 100)
    later = json.loads(get(port, f"/news?run={first['run']}&after={first['version']}")[1])
    assert later["version"] > first["version"] + 20 and len(later["panels"]) == 2
    stop(wakeline, run)
    for browser in stalled:
        browser.close()


def test_the_parts_of_an_image_make_one_picture(wakeline, backend):
    flags = ["--workers=2", "--x=-60:60:0.5", "--y=-40:60:0.5", "--aperture=336", "--pulses=1e9", "--pace=2"]
    run, port = start(wakeline, "image", "generated", *flags, "--view", *backend)
    wait_for(lambda: Path("out/frame-000000.npy").exists())

    def is_some_frame():
        shown = panel(port, "image", "power")
        frame = Path(f"out/frame-{int(shown['about']['frame']):06}.npy")
        power = abs(np.load(wait_for(lambda: frame.exists() and frame))) ** 2
        wanted = 10 * np.log10(power / power.max())
        return abs(decibels(shown["power"], 201) - wanted)[wanted > -80].max() < 0.2

    wait_for(is_some_frame)
    stop(wakeline, run)


def colours(page, kind):
    return page.execute_script(
        """const canvas = document.querySelector(arguments[0]);
        const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Set(new Uint32Array(pixels.data.buffer)).size""",
        f".{kind} canvas",
    )


@pytest.mark.parametrize(
    "job, kind, axes, info",
    [
        ("radar", "radar", r"Doppler \(Hz\) against Bistatic range \(km\); Over the noise \(dB\)", "[34] detections"),
        ("tracks", "event", r"y \(cm\) against x \(cm\)", r"[1-9] tracks"),
        ("tracks", "health", r"y \(cm\) against x \(cm\)", r"9\d% of [\d,]+ hits on tracks.*beam at"),
        ("image", "image", r"y \(m\) against x \(m\); From the peak \(dB\)", "481 × 481 pixels"),
        ("crowd", "map", r"North \(m\) against East \(m\); Speed \(m/s\)", "of 20,000 agents"),
    ],
)
def test_each_demo_is_drawn_with_its_units(wakeline, page, job, kind, axes, info):
    run, port = start(wakeline, "demo", job)
    page.get(f"http://127.0.0.1:{port}/")
    wait_for(lambda: re.search(info, "".join(texts(page, f".{kind} .info"))))
    wait_for(lambda: re.match(axes, texts(page, f".{kind} canvas", "ariaLabel")[0] or ""))
    assert colours(page, kind) > 100
    assert set(texts(page, ".process .name")) == children(run).keys() - {"sweeper"}
    wait_for(
        lambda: any(re.search(r"[1-9].* bunches/s.*latency.*0 drops", card, re.S) for card in texts(page, ".process"))
    )
    stop(wakeline, run)


def test_the_locate_demo_shows_its_aircraft_on_the_map_and_on_each_station(wakeline, page):
    run, port = start(wakeline, "demo", "locate")
    page.get(f"http://127.0.0.1:{port}/")
    wait_for(
        lambda: re.search("3 tracks.*3 of 3 in ADS-B matched.*3 of 3 stations", "".join(texts(page, ".sky .info")))
    )
    assert texts(page, ".sky canvas", "ariaLabel") == ["North (km) against East of 52.000° N, 5.000° E (km)"]
    wait_for(lambda: sum(bool(re.search("[23] tracks.*3 in ADS-B", info)) for info in texts(page, ".radar .info")) == 3)
    assert sorted(texts(page, ".radar .device")) == ["radar1", "radar2", "radar3"]
    stop(wakeline, run)


def test_the_topology_shows_trouble_and_a_feeds_subscribers(wakeline, page):
    wakeline.program = PROGRAM.with_name("wakeline-fragile")
    port = free_endpoint().rpartition(":")[2]
    Path("t.toml").write_text(
        f'[devices.source]\ntype = "iq-file"\npath = "{write_sigmf(scene(INTERVAL))}"\nrepeat = 0\npace = 0.2\n'
        '[devices.radio]\ntype = "fragile"\ninput = "source"\nfault = "trouble"\nat = [0]\nbackend = "cpu"\n'
        '[devices.feed]\ntype = "publish"\ninput = "radio"\nbind = "ipc://feed"\n'
        f'[devices.viewer]\ntype = "viewer"\nport = {port}\n'
    )
    run, port = start(wakeline, "run", "t.toml")
    page.get(f"http://127.0.0.1:{port}/")
    wait_for(lambda: texts(page, ".process[data-state=TROUBLE] .cause") == ["the radio is absent"])
    feed = r"feed.*last input \d+\.\d s ago.*0 gaps.*0 subscribers.*0 missed"
    wait_for(lambda: any(re.search(feed, card, re.S) for card in texts(page, ".process")))

    table = wakeline("status").stdout
    assert re.search(r"^  radio +trouble ", table, re.M) and "\n  radio: the radio is absent\n" in table
    troubles = re.findall(r'^wakeline_trouble.*device="(\w+)"} 1$', wakeline("status", "--prometheus").stdout, re.M)
    assert troubles == ["radio"]
    stop(wakeline, run)


def test_a_short_job_waits_for_its_page_which_keeps_the_last_picture(wakeline, page):
    # At the usual port, the page would go on to the next test's run.
    flags = ["--workers=2", "--wait-for-page", "--port", free_endpoint().rpartition(":")[2]]
    run, port = start(wakeline, "radar", write_sigmf(scene(2 * INTERVAL)), *RADAR, *flags)
    page.get(f"http://127.0.0.1:{port}/")
    wakeline.finish(run)
    wait_for(lambda: texts(page, "#state", "textContent") == ["ended"])
    assert "2 detections" in texts(page, ".radar .info")[0] and colours(page, "radar") > 100


def test_a_station_of_a_band_is_chosen_from_a_list(wakeline, page):
    channels = bands.band(2, on_air_from={350e3: 2})
    flags = ["--stations=-300k,350k", "--names", "<b>on</b>,off", "--repeat=0", "--pace=0.5", "--view"]
    run, port = start(wakeline, "radar", bands.write_band(channels), *bands.RADAR, *flags)
    page.get(f"http://127.0.0.1:{port}/")
    wait_for(lambda: texts(page, ".radar option", "textContent") == ["<b>on</b>", "off"])
    wait_for(lambda: texts(page, ".radar .info")[0].startswith("1 detection"))
    Select(page.find_element("css selector", ".radar select")).select_by_index(1)
    wait_for(lambda: "the channels are unrelated" in texts(page, ".radar .info")[0])
    stop(wakeline, run)


def test_a_panel_whose_data_stops_says_so(wakeline, page):
    run, port = start_radar(wakeline, "--pace=1", "--workers=3")
    page.get(f"http://127.0.0.1:{port}/")
    wait_for(lambda: texts(page, ".radar") and "radar × 3" in texts(page, ".process .name"))
    os.kill(source := children(run)["source"], signal.SIGSTOP)
    wait_for(lambda: "nothing new for" in "".join(texts(page, ".radar.late .age")))
    os.kill(source, signal.SIGCONT)
    wait_for(lambda: not texts(page, ".late"))
    stop(wakeline, run)


def test_the_page_holds_peaks_and_outlives_its_viewer_and_its_run(wakeline, page):
    port = free_endpoint().rpartition(":")[2]
    run, _ = start_radar(wakeline, "--pace=1", "--port", port)
    page.get(f"http://127.0.0.1:{port}/")
    wait_for(lambda: "2 detections" in "".join(texts(page, ".radar .info")))
    page.find_element("xpath", "//button[text()='Max-hold']").click()
    wait_for(lambda: "Highest over the noise" in (texts(page, ".radar canvas", "ariaLabel")[0] or ""))

    os.kill(children(run)["viewer"], signal.SIGKILL)
    wait_for(lambda: texts(page, ".process .trouble") == ["1 restart"])
    stop(wakeline, run)
    wait_for(lambda: texts(page, "#state", "textContent") != ["live"])

    name = "<img src=x onerror=alert(1)>"
    Path("a.csv").write_text(f"time,callsign,lat,lon\n2026-01-01 00:00,{name},50,4\n2026-01-01 00:05,{name},50.1,4\n")
    Path(f"{name}.toml").write_text(
        wakeline("simulate", "a.csv", "--pace=1", "--port", port, "--print-topology").stdout
    )
    run, _ = start(wakeline, "run", f"{name}.toml")
    wait_for(lambda: texts(page, ".panel h2") == ["Map"] and texts(page, "#state", "textContent") == ["live"])
    assert texts(page, "#name")[0].endswith(f"{name}.toml") and len(texts(page, "img")) == 1
    assert texts(page, ".map canvas", "ariaLabel") == ["Latitude (°) against Longitude (°)"]
    stop(wakeline, run)
