import json
import platform
import shutil
from pathlib import Path

import numpy as np
import pytest
from sample_files import COPY, copied
from selenium import webdriver
from signals import START_NS


@pytest.fixture(scope="module")
def chromium():
    if platform.freedesktop_os_release()["ID"] == "ubuntu" and not shutil.which("chromedriver"):
        pytest.skip("Ubuntu has Chromium only as a snap")
    assert shutil.which("chromedriver"), "deploy/setup installs Chromium's driver"
    options = webdriver.ChromeOptions()
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in ["--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,900", *offline]:
        options.add_argument(flag)
    with webdriver.Chrome(
        service=webdriver.chrome.service.Service(shutil.which("chromedriver")), options=options
    ) as driver:
        yield driver


@pytest.fixture
def page(chromium):
    """Fails the test if a script throws, or if anything is fetched from elsewhere."""
    yield chromium
    fetched = chromium.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert fetched and all(name.startswith(chromium.current_url) for name in fetched)
    chromium.get("about:blank")
    assert [entry for entry in chromium.get_log("browser") if "net::ERR_" not in entry["message"]] == []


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
