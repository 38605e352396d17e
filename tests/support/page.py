# SPDX-License-Identifier: MIT
"""An HTML report in headless Chromium, seen as a user sees it: by its text and its pixels."""

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

UNIT_NS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}

# Of the timeline's canvas: the pixels at its left and right that show no time.
SIDES = 180, 4

AWAIT_PAINTING = """
    const done = arguments[0];
    const look = () => document.querySelector("[aria-busy]") ? setTimeout(look, 5)
                                                             : requestAnimationFrame(() => done());
    look();"""

# The pixels of the canvas that have a colour of the style sheet, as [x, y].
FIND_COLOUR = """
    const canvas = document.querySelector("canvas"), {width, height} = canvas, found = [];
    const wanted = getComputedStyle(canvas).getPropertyValue(arguments[0]).match(/\\w\\w/g)
        .map(digits => parseInt(digits, 16)).concat(255);
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const {data} = copy.getImageData(0, 0, width, height);
    for (let i = 0; i < width * height; i++) {
        if (wanted.every((value, channel) => data[4 * i + channel] === value))
            found.push([i % width, Math.floor(i / width)]);
    }
    return found;"""


def start_chromium():
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                 "--window-size=1200,900", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)


def to_ns(text):
    number, _, unit = text.partition(" ")
    return float(number) * UNIT_NS[unit or "ns"]


class Page:
    def __init__(self, browser, path, scheme="light"):
        self.browser = browser
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.get(path.as_uri())
        self.settle()

    def settle(self):
        self.browser.execute_async_script(AWAIT_PAINTING)

    def each(self, selector, expression="node.textContent"):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})",
            selector)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def actions(self):
        return webdriver.ActionChains(self.browser, duration=0)

    def press(self, keys):
        self.actions().send_keys(keys).perform()

    def search(self, text):
        """Goes to the first match, and leaves the focus on the tracks."""
        box = self.find(".toolbar input")
        box.clear()
        box.send_keys(text, webdriver.Keys.ENTER, webdriver.Keys.ESCAPE)
        return self.each(".matches")[0]

    @property
    def details(self):
        return {"name": "".join(self.each(".details bdi")),
                "kind": "".join(self.each(".details .kind")),
                **dict(zip(self.each(".details dt"), self.each(".details dd")))}

    @property
    def view(self):
        """The start and the end of the time that is shown."""
        self.settle()
        span, start = map(to_ns, self.each(".range")[0].split(" from "))
        return start, start + span

    def pixels(self, colour):
        """As pairs of a time and a y."""
        (start, end), width = self.view, self.each("canvas", "node.width")[0] - sum(SIDES)
        return [(start + (x + 0.5 - SIDES[0]) * (end - start) / width, y)
                for x, y in self.browser.execute_script(FIND_COLOUR, colour)]

    def place_of(self, time, y, selector="canvas"):
        start, end = self.view
        left, top, width = self.each(
            selector, "(box => [box.left, box.top, box.width])(node.getBoundingClientRect())")[0]
        x = SIDES[0] + (time - start) / (end - start) * (width - sum(SIDES))
        return round(left + x), round(top + y)

    def point_at(self, *place):
        """Actions that begin with the pointer there."""
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(*self.place_of(*place))
        return actions

    def double_click(self, *place):
        """WebDriver's is two single clicks if a busy machine lets half a second pass between."""
        x, y = self.place_of(*place)
        for count in 1, 2:
            for kind in "mousePressed", "mouseReleased":
                self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
                    "type": kind, "x": x, "y": y, "button": "left", "clickCount": count})
