#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""How long Chromium takes to open the HTML page of a long trace, and to answer in it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
GPUTAP = TESTS.parent / "build/tools/gputap"
sys.path.insert(0, str(TESTS))
from support.built import write_long_trace  # noqa: E402
from support.page import Page, start_chromium  # noqa: E402

# Each slice comes with a host call. The last is more than a page holds.
SLICES = [100_000, 1_000_000, 5_000_000]
ROUNDS = 5

# Returns the milliseconds until the change has been painted.
TIME_CHANGE = """
    const done = arguments[0], began = performance.now();
    %s;
    requestAnimationFrame(() => done(performance.now() - began));"""
CHANGES = {
    "zoom": "document.querySelector('[aria-label=\"zoom in\"]').click()",
    "search": "const box = document.querySelector('.toolbar input'); box.value = 'kernel 3';"
              "box.dispatchEvent(new Event('input'))",
}


def cpu_seconds(pid):
    """Of a process and all its descendants."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    children = [child for file in Path(f"/proc/{pid}/task").glob("*/children")
                for child in file.read_text().split()]
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def measure(path):
    """In a new browser, so that nothing is cached or compiled."""
    with start_chromium() as browser:
        time.sleep(1)
        driver = browser.service.process.pid
        began, used = time.monotonic(), cpu_seconds(driver)
        page = Page(browser, path)
        figures = [time.monotonic() - began, cpu_seconds(driver) - used]

        assert page.pixels("--c0")
        return figures + [browser.execute_async_script(TIME_CHANGE % change)
                          for change in CHANGES.values()]


with tempfile.TemporaryDirectory() as folder:
    trace, html = Path(folder) / "trace", Path(folder) / "page.html"

    print("   slices  page MB  opens in s  CPU s  zoom ms  search ms  load")
    for slices in map(int, sys.argv[1:]) if sys.argv[1:] else SLICES:
        write_long_trace(trace, slices)
        subprocess.run([GPUTAP, "report", "--html", html, trace], check=True)
        wall, cpu, zoom, search = map(
            statistics.median, zip(*(measure(html) for _ in range(ROUNDS))))
        print(f"{slices:9} {html.stat().st_size / 1e6:8.1f} {wall:11.2f} {cpu:6.2f} {zoom:8.0f} "
              f"{search:10.0f} {os.getloadavg()[0]:5.1f}", flush=True)
