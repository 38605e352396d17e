# SPDX-License-Identifier: MIT
"""The HTML report, in headless Chromium: first its tables and plots, then its timeline."""

import re
from collections import Counter

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from support.built import HARMFUL_NAMES, MS, US, Built, game, run_json
from support.page import SIDES, Page, start_chromium, to_ns
from support.sqtt_files import b00p, two_engines
from support.traces import COUNTER, INSTANT


@pytest.fixture(scope="module")
def browser():
    with start_chromium() as chromium:
        yield chromium


@pytest.fixture
def show(machine, browser):
    """Takes built traces, or the names of files."""
    def show_page(*traces, command=("report",), scheme="light", **env):
        names = [trace if isinstance(trace, str) else trace.save(machine.folder / str(i))
                 for i, trace in enumerate(traces)]
        machine.run(machine.gputap, *command, "--html", "page.html", *names, **env)
        return Page(browser, machine.folder / "page.html", scheme)

    yield show_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def work_names(page):
    return page.each("[data-key=work] tr:not([hidden]) td:first-child")


def test_tables_sort_by_value_and_filter(show):
    trace = Built()
    app = trace.process()
    for i in range(20):
        app.slice(f"pass {i}", i * 10_000 * MS, 3 ** (i * 7 % 20))
    page = show(trace)
    costliest_first = [f"pass {i}" for i in sorted(range(20), key=lambda i: -(i * 7 % 20))]

    def click(title):
        page.find("[data-key=work]").find_element(By.XPATH, f".//button[.='{title}']").click()
        return work_names(page)

    assert work_names(page) == costliest_first
    assert click("name") == [f"pass {i}" for i in range(20)]
    assert click("median") == costliest_first and click("median") == costliest_first[::-1]
    page.find("section:has([data-key=work]) input").send_keys("S 19")
    assert work_names(page) == ["pass 19"]


def test_names_stay_text(show):
    trace, names = Built(), [*HARMFUL_NAMES, "<!--<script>", '" onload="x', "&lt;", "constructor",
                             "evil\u202egood"]
    for i, name in enumerate(names):
        app = trace.process(name, 100 + i, device=name)
        app.slice(name, 0, 200 if "<img" in name else 100, queue=name,
                  **{"<b>": "<img src=x>", "__proto__": "007"})
        app.frame(1, 0, 100)
        app.instant("gputap.note", text=name)
    page = show(trace)
    assert {name for name in names if name.isprintable()} < set(work_names(page))

    assert page.search("</script><img") == "1 of 1"
    assert page.details["name"] == names[4] and page.details["queue"].startswith(names[4])
    assert page.details["<b>"] == "<img src=x>" and page.details["__proto__"] == "007"
    time, y = page.pixels("--c0")[-1]
    page.point_at(time - 20, y - 5).perform()
    assert page.each(".stage .tip") == [f"200 ns  {names[4]}"]

    assert page.search("evil") == "1 of 1" and page.details["name"] == r"evil\xe2\x80\xaegood"
    assert page.search(".*") == "0 found" and page.search("\\xff") == "1 of 1"
    assert "\u202e" not in page.each("body")[0]
    assert len(page.each("script, img, b, [onload]")) == 1


def luminance(colour):
    red, green, blue = ((c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4)
                        for c in (int(part) / 255 for part in re.findall(r"\d+", colour)[:3]))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def hung_game():
    trace = game()
    app = trace.process("hung", 200)
    app.slice("before", 100 * MS, MS)
    for fields in ({"state": "stalled"},
                   {"state": "running", "name": "spin", "age_ns": 800 * MS, "labels": "physics"},
                   {"state": "queued", "name": "later", "age_ns": 500 * MS}):
        app.event(app.own_track, INSTANT, 1000 * MS, "gputap.flight",
                  {"queue": "graphics [hung 200]", "stage": "dispatch", "count": 1, **fields})
    return trace


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(show, scheme):
    page = show(hung_game(), scheme=scheme)
    grounds = set(map(luminance, page.each("body, section, .alarm",
                                           "getComputedStyle(node).backgroundColor")))
    inks = set(map(luminance, [
        *page.each("h1, dt, td, p, strong, span, button, li", "getComputedStyle(node).color"),
        *page.each("text", "getComputedStyle(node).fill")]))

    assert all((ground < 0.1) == (scheme == "dark") for ground in grounds)
    assert all((max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) > 4.5
               for ink in inks for ground in grounds)


def test_several_files_one_with_no_work_and_a_diff(show):
    idle, slow = Built(), game()
    idle.process("idle")
    page = show(game(), idle, game())
    assert page.each("h1") == ["0", "1", "2"] and "idle; no GPU work" in page.each("dd")
    assert page.each("article", "node.querySelectorAll('canvas').length") == [1, 0, 1]

    page.find("article:last-of-type [data-key=worst_frames] .link").click()
    assert page.each(".details", "node.querySelector('bdi')?.textContent") == [None, "frame 41"]

    for packet in slow.message.packet:
        if packet.slice.duration == MS:
            packet.slice.duration *= 2
    worse = show(game(), slow, command=["diff"]).each(".worse td:first-child")
    assert worse == ["bloom", "total"]


def test_a_thread_trace_and_an_ethos_u_log_have_plots(machine, show):
    (machine.folder / "capture").write_bytes(b00p(two_engines(11)))
    (machine.folder / "log").write_text("".join(
        f"Ethos-U PMU report:\nethosu_pmu_cycle_cntr : {cycles}\nethosu_pmu_cntr0 : 1\n"
        for cycles in (1000, 4000, 2000)))
    page = show("log", "capture")
    assert page.each(".plot h2") == ["Cycles of each inference", "Occupancy"]

    first, second, third = map(float, re.findall(
        r"[ML][\d.]+ ([\d.]+)", page.each("path", "node.getAttribute('d')")[0]))
    assert first - second == pytest.approx(3 * (first - third), abs=1) and second < first - 50
    page.actions().move_to_element_with_offset(page.find("svg"), 0, 0).perform()
    assert page.each(".tip:not([hidden]) .keyed")[0].startswith("4 k ")


# The timeline. In game(), frame 41 lasts from 408 to 448.2 ms, and compiles for its first 30.

def extent(pixels):
    times = [time for time, _ in pixels]
    return min(times), max(times)


def test_events_are_drawn_where_they_happened(show):
    page = show(game())
    assert page.view == (0, 642 * MS)
    assert page.each(".timeline li") == ["lighting", "shadows", "bloom", "upload"]
    assert page.each(".caveats li") == ["left out: 3 x events that came too fast"]
    assert extent(page.pixels("--compiling")) == pytest.approx((408 * MS, 438 * MS), abs=2 * MS)

    frames = page.pixels("--frames")
    top = min(y for _, y in frames)
    assert extent([(time, y) for time, y in frames if y < top + 10]) == pytest.approx(
        (408 * MS, 448.2 * MS), abs=2 * MS)

    page.search("frame 41")
    page.press(Keys.ENTER + "/" + Keys.BACKSPACE)
    lighting = [(time, y) for time, y in page.pixels("--c0") if 408 * MS < time < 448 * MS]
    assert extent(lighting) == pytest.approx((441 * MS, 446.041 * MS), abs=0.3 * MS)


def test_frames_of_any_length_and_of_each_window_fit_their_chart(show):
    trace = Built()
    app = trace.process()
    for number, (start, length) in enumerate([(0, 1), (1, 10), (11, 100), (111, 1000)], 1):
        app.frame(number, start * MS, length * MS)
    app.frame(9, 1200 * MS, 300 * MS, swapchain=2, present_mode="mailbox")
    page = show(trace)

    pixels = page.pixels("--frames")
    tops = [min(y for time, y in pixels if low * MS < time < high * MS)
            for low, high in [(4, 9), (20, 100), (200, 1000), (1250, 1450)]]
    assert tops[0] - tops[1] == pytest.approx(tops[1] - tops[2], abs=1) and tops[0] > tops[1] + 10
    assert tops[3] > max(y for time, y in pixels if time < 1100 * MS)

    page.point_at(1300 * MS, tops[3] + 5).click().perform()
    assert page.details.items() >= {
        "name": "frame 9", "of": "swapchain 2", "present mode": "mailbox"}.items()


def test_slices_that_share_a_pixel_fill_their_share_of_it(show):
    trace = Built()
    app = trace.process()
    for i in range(6000):
        app.slice("tiny", i * 100, 25 if i < 3000 else 100)
    heights = Counter(time for time, _ in show(trace).pixels("--c0"))

    assert {height for time, height in heights.items() if 310 * US < time < 590 * US} <= {17, 18}
    assert {height for time, height in heights.items() if time < 290 * US} <= {3, 4, 5}


def test_the_keyboard_alone_reaches_a_slice_and_its_submit(show):
    page = show(game())
    for _ in range(12):
        if not page.each(".tracks:focus"):
            page.press(Keys.TAB)
    assert page.each(".tracks:focus", "getComputedStyle(node).outlineStyle") == ["solid"]
    assert all(page.each("button, input, .tracks", "node.ariaLabel || node.textContent"))

    page.press("/upload" + Keys.ENTER * 3 + Keys.ESCAPE)
    assert page.each(".matches") == ["3 of 60"] and page.details == {
        "name": "upload", "kind": "transfer", "start": "22.4 ms", "length": "500 us",
        "bytes": "4,000,000 (3.81 MiB)", "queue": "copy [game 100]"}
    assert page.view == (22.15 * MS, 23.15 * MS)

    page.press(Keys.DOWN + "c")
    assert page.details["name"] == "vkQueueSubmit" and page.details["start"] == "20.4 ms"
    assert page.details["caused"] == "scene, 1 ms later" and page.view[0] < 20.4 * MS
    page.press("c" + Keys.DOWN + Keys.RIGHT)
    assert (page.details["name"], page.details["length"]) == ("lighting", "5.003 ms")

    page.press("f")
    low, high = page.view
    page.press("wwssda")
    assert page.view == pytest.approx((low, high), abs=20 * US)
    page.press("d")
    assert page.view[0] == pytest.approx(low + (high - low) / 5, abs=20 * US)
    page.press("ppp")
    assert page.each(".matches") == ["1 of 60"]
    page.press("p0" + Keys.ESCAPE)
    assert page.view == (0, 642 * MS) and page.details["name"] == ""


def test_the_pointer_selects_zooms_and_pans(show):
    page = show(game())
    y = page.pixels("--compiling")[0][1] + 5
    page.point_at(420 * MS, y).perform()
    assert page.each(".stage .tip") == ["30 ms  vkCreateGraphicsPipelines"]

    page.double_click(420 * MS, y)
    assert page.details["kind"] == "compiling" and page.view == (393 * MS, 453 * MS)
    page.point_at(420 * MS, y).click_and_hold().move_by_offset(-90, 0).release().perform()
    width = page.each("canvas", "node.width")[0] - sum(SIDES)
    assert page.view[0] == pytest.approx((393 + 90 * 60 / width) * MS, abs=0.1 * MS)

    page.press("0")
    page.actions().key_down(Keys.CONTROL).perform()
    left, top = page.each("canvas", "(box => [box.left, box.top])(node.getBoundingClientRect())")[0]
    page.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
        "type": "mouseWheel", "x": left + SIDES[0] + width / 4, "y": top + y, "deltaX": 0,
        "deltaY": -200, "modifiers": 2})
    page.actions().key_up(Keys.CONTROL).perform()
    low, high = page.view
    assert high - low < 300 * MS and low + (high - low) / 4 == pytest.approx(160.5 * MS, abs=MS)

    page.press("0")
    page.point_at(321 * MS, 20, "svg").click_and_hold().move_by_offset(width // 4, 0).release(
        ).perform()
    assert page.view == pytest.approx((321 * MS, 481.5 * MS), abs=2 * MS)


def test_an_arrow_joins_work_to_the_call_that_caused_it(show):
    """Both processes have the same submissions, and one submit has two command buffers."""
    trace = Built()
    for name, pid, delay in ("other", 100, 0), ("app", 200, 7):
        app = trace.process(name, pid)
        for submission in 1, 2:
            start, ids = (100 * submission + delay) * MS, []
            for i, stage in enumerate(["command buffer", "command buffer", "dispatch"]):
                ids.append(app.slice(f"{name} {submission}.{i}", start + (20 + 10 * i) * MS,
                                     5 * MS, stage))
                trace.message.packet[-1].slice.submission = submission
            app.call(f"submit {name} {submission}", start, MS, caused=ids[:2])
    page = show(trace)

    page.search("app 2.2")
    assert page.details["caused by"] == "submit app 2, 40 ms earlier"
    page.press("0")
    assert extent([(time, y) for time, y in page.pixels("--text") if time > 50 * MS]) == (
        pytest.approx((107 * MS, 152 * MS), abs=1.5 * MS))
    page.find(".details .link").click()
    assert page.details["caused"] == "app 2.0 and 1 more"


def test_each_row_with_a_place_leads_there_and_back(show):
    page = show(game())
    assert {"worst_frames", "gaps"} <= set(page.each("table:has(.link)", "node.dataset.key"))

    page.find("[data-key=worst_frames] .link").send_keys(Keys.ENTER)
    assert page.details["name"] == "frame 41" and page.each(".tracks:focus")
    assert page.view == pytest.approx((387.9 * MS, 468.3 * MS))
    assert 0 <= page.each("canvas", "node.getBoundingClientRect().top")[0] < 400
    page.press(Keys.ESCAPE)
    assert page.each("[data-key=worst_frames] :focus") == ["41"]

    page.find("[data-key=gaps] tbody td:last-child").click()
    assert (page.details["start"], page.details["length"]) == ("407.8 ms", "31.2 ms")
    assert extent(page.pixels("--accent")) == pytest.approx((407.8 * MS, 439 * MS), abs=0.2 * MS)


def test_a_finding_a_slow_execution_and_a_peak_lead_to_their_places(machine, show):
    trace = game()
    app = trace.process("other", 200)
    memory = app.track("memory", name=b"Vulkan device 0 memory", counter={"unit": 3})
    for time, value in (10, 1024), (50, 4096), (90, 1024):
        app.event(memory, COUNTER, time * MS, None, {}, value=value)
    page, findings = show(trace), run_json(machine, "report", "0")["findings"]
    assert page.each("section", "node.className")[:2] == ["leading", "plot timeline"]

    assert len(page.each(".leading .link")) == len(findings) > 1
    for row, finding in enumerate(findings, 1):
        assert finding["text"] in page.each(".leading tr")[row - 1]
        page.find(f".leading tr:nth-child({row}) .link").click()
        assert [to_ns(page.details[key]) for key in ("start", "length")] == pytest.approx(
            [finding["start_ns"], finding["duration_ns"]])

    page.find("[data-key=slowest] .link").click()
    assert (page.details["name"], page.details["length"]) == ("lighting", "5.06 ms")
    page.find("[data-key=memory] .link").click()
    assert (page.details["start"], page.details["value"]) == ("50 ms", "4 KiB")


def test_the_page_of_one_frame_opens_there(show):
    page = show(game(), command=["report", "--frame", "41"])
    assert page.view == pytest.approx((387.9 * MS, 468.3 * MS))

    page.find("[data-key=frame] tbody tr:last-child").click()
    assert (page.details["name"], page.details["start"]) == ("upload", "440 ms")


def test_a_link_scrolls_to_its_process(show):
    trace = Built()
    for i in range(30):
        app = trace.process("app", 100 + i)
        app.slice(f"early {i}", 0, MS)
        app.slice(f"late {i}", (50 if i == 20 else 2) * MS, MS)
    page = show(trace)

    page.find("[data-key=gaps] .link").click()
    page.point_at(0.5 * MS, 70).click().perform()
    assert page.details["name"] == "early 20"


def test_a_hang_comes_first_and_its_work_is_drawn_to_the_end(show):
    page = show(hung_game())
    assert page.each("header + .alarm")[0].startswith("hang dispatch spin in physics had been")
    assert extent(page.pixels("--queued")) == pytest.approx((500 * MS, 1000 * MS), abs=3 * MS)

    page.find("[data-key=unfinished] tr:last-child .link").click()
    assert (page.details["name"], page.details["state"]) == ("later", "queued")
    assert extent(page.pixels("--running")) == pytest.approx((200 * MS, 1000 * MS), abs=3 * MS)
    page.find(".alarm .link").click()
    assert page.details.items() >= {"name": "spin", "start": "200 ms", "at least": "800 ms",
                                    "labels": "physics"}.items()


def test_filters_apply_and_a_counter_keeps_its_earlier_value(show):
    trace = game()
    app = trace.process("other", 200)
    memory = app.track("memory", name=b"memory", counter={"unit": 3})
    for time, value in (10, 1 << 20), (50, 3 << 30), (110, 1024), (500, 7):
        app.event(memory, COUNTER, time * MS, None, {}, value=value)

    page = show(trace, command=["report", "--process", "other", "--from", "0.1", "--to", "0.12"])
    assert page.view == (100 * MS, 120 * MS) and page.search("e") == "0 found"
    y = page.pixels("--counter")[0][1] + 5
    for time, value in (105, "3 GiB"), (115, "1 KiB"):
        page.point_at(time * MS, y).click().perform()
        assert page.details["value"] == value

    page = show(trace, command=["report", "--queue", "graphics", "--from", "0.1", "--to", "0.12"])
    assert [page.search(name).split()[-1] for name in ("upload", "scene", "vkQueueSubmit")] == [
        "found", "3", "2"]
    page = show(trace, command=["report", "--name", "bloom"])
    assert page.search("bloom") == "1 of 60" and page.search("i") == "0 found"


def test_overlaps_beyond_the_rows_and_tracks_beyond_the_screen_can_be_found(show):
    trace = Built()
    app = trace.process()
    for i in range(40):
        app.slice(f"deep {i}", i * US, MS, queue="a")
        app.slice(f"far {i}", 0, MS, queue=f"b {i}")
    page = show(trace)

    assert page.search("deep 39") == "1 of 1" and page.details["start"] == "39 us"
    assert page.search("far 39") == "1 of 1"
    assert page.each(".tracks", "node.scrollTop + node.clientHeight - node.scrollHeight")[0] > -5
    assert max(y for _, y in page.pixels("--text")) > page.each("canvas", "node.height")[0] - 10


@pytest.mark.slow
def test_a_full_page_says_what_it_left_out_and_how_to_see_it(show):
    """Each slice carries so much that a thousand of them fill the page. One comes much later."""
    trace = Built()
    app = trace.process()
    for i in reversed(range(1500)):
        app.slice("heavy", i * US, 500, **{str(k): f"{i} {k} ".ljust(1000, "x") for k in range(32)})
    app.slice("late", 100_000 * MS, MS)
    app.frame(1, 99_000 * MS, 2000 * MS)
    page = show(trace)

    left_out, flag, time = re.fullmatch(
        r"the timeline has no room for the last (\d+) slices and calls; (--from) (\S+) .*",
        page.each(".caveats li")[0]).groups()
    kept = 1501 - int(left_out)
    assert 1000 < kept < 1500 and page.search("heavy") == f"1 of {kept:,} in this page"
    page.press("p")
    assert to_ns(page.details["start"]) == pytest.approx((kept - 1) * US)

    page.find("[data-key=worst_frames] .link").click()
    assert page.details["name"] == "frame 1" and "--from 99.000000s" in page.each(".details")[0]

    page = show("0", command=["report", flag, time])
    assert not page.each(".caveats") and page.search("late") == "1 of 1"
    assert int(page.search("heavy").split()[-1]) - (1500 - kept) in (0, 1)


def test_with_no_room_for_its_data_the_rest_of_the_page_is_whole(show):
    page = show(game(), TMPDIR="missing")
    assert "no timeline: cannot write a temporary file" in "".join(page.each(".caveats li"))
    assert "bloom" in work_names(page) and page.each("svg") and not page.each("canvas, .link")
