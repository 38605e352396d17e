# SPDX-License-Identifier: MIT
"""The HTML report, in headless Chromium."""

import re

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from support.built import HARMFUL_NAMES, MS, Built, game


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                 "--window-size=1200,900", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as chromium:
        yield chromium


@pytest.fixture
def show(machine, browser):
    def show_page(*traces, subcommand="report", scheme="light"):
        names = [trace.save(machine.folder / str(i)) for i, trace in enumerate(traces)]
        machine.run(machine.gputap, subcommand, "--html", "page.html", *names)
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.get((machine.folder / "page.html").as_uri())

    yield show_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def each(browser, selector, expression="node.textContent"):
    return browser.execute_script(
        f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})", selector)


def work_names(browser):
    return each(browser, "[data-key=work] tr:not([hidden]) td:first-child")


def test_the_plots_are_drawn_to_one_scale(browser, show):
    show(game())
    assert each(browser, ".plot h2") == ["Timeline", "Costliest work over time", "Frame times"]
    assert each(browser, "[data-style=stacked] li") == ["lighting", "shadows", "bloom", "upload"]
    assert each(browser, ".caveats li") == ["left out: 3 x events that came too fast"]

    # The compilation is from 408 to 438 ms of 642, and its frame is the peak.
    lanes = dict(zip(each(browser, ".lane"), each(browser, "[data-style=lanes] path",
                                                  "node.getAttribute('d')")))
    left, width = each(browser, ".track", "[node.x.baseVal.value, node.width.baseVal.value]")[0]
    steps = re.findall(r"V([\d.]+)H([\d.]+)", lanes["host: compiling"])
    raised = [float(x) for y, x in steps if y != steps[0][0]]
    frames, = each(browser, "[data-style=lines] path", "node.getAttribute('d')")
    points = sorted(re.findall(r"([\d.]+) ([\d.]+)", frames), key=lambda point: float(point[1]))
    edges = raised[0], raised[-1], points[0][0], points[1][0]

    assert [(float(x) - left) / width * 642 for x in edges] == (
        pytest.approx([408, 438, 408, 448.2], abs=2))

    plot = browser.find_element(By.CSS_SELECTOR, "[data-style=lines] svg")
    webdriver.ActionChains(browser).move_to_element(plot).perform()
    assert each(browser, ".tip:not([hidden]) .keyed") == ["10.2 ms game"]


def test_tables_sort_by_value_and_filter(browser, show):
    trace = Built()
    app = trace.process()
    for i in range(20):
        app.slice(f"pass {i}", i * 10_000 * MS, 3 ** (i * 7 % 20))
    show(trace)
    costliest_first = [f"pass {i}" for i in sorted(range(20), key=lambda i: -(i * 7 % 20))]

    def click(title):
        browser.find_element(By.XPATH, f"//button[text()='{title}']").click()
        return work_names(browser)

    assert work_names(browser) == costliest_first
    assert click("name") == [f"pass {i}" for i in range(20)]
    assert click("median") == costliest_first and click("median") == costliest_first[::-1]
    browser.find_element(By.TAG_NAME, "input").send_keys("S 19")
    assert work_names(browser) == ["pass 19"]


def test_names_stay_text(browser, show):
    trace, names = Built(), [*HARMFUL_NAMES, "<!--<script>", '" onload="x', "&lt;", "constructor"]
    for i, name in enumerate(names):
        app = trace.process(name, 100 + i, device=name)
        app.slice(name, 0, 100 - i, queue=name)
        app.frame(1, 0, 100)
        app.instant("gputap.note", text=name)
    show(trace)

    assert {name for name in names if name.isprintable()} < set(work_names(browser))
    assert len(each(browser, "script, img, [onload]")) == 1 and len(each(browser, "svg")) == 3


def luminance(colour):
    red, green, blue = ((c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4)
                        for c in (int(part) / 255 for part in re.findall(r"\d+", colour)[:3]))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(browser, show, scheme):
    show(game(), scheme=scheme)
    grounds = set(map(luminance, each(browser, "body, section",
                                      "getComputedStyle(node).backgroundColor")))
    inks = set(map(luminance, [
        *each(browser, "h1, dt, td, button, li", "getComputedStyle(node).color"),
        *each(browser, "text", "getComputedStyle(node).fill")]))

    assert all((ground < 0.1) == (scheme == "dark") for ground in grounds)
    assert all((max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) > 4.5
               for ink in inks for ground in grounds)


def test_several_files_one_with_no_work_and_a_diff(browser, show):
    idle, slow = Built(), game()
    idle.process("idle")
    show(game(), idle)
    assert each(browser, "h1") == ["0", "1"] and "idle; no GPU work" in each(browser, "dd")

    for packet in slow.message.packet:
        if packet.slice.duration == MS:
            packet.slice.duration *= 2
    show(game(), slow, subcommand="diff")
    assert each(browser, ".worse td:first-child") == ["bloom"]
