# SPDX-License-Identifier: MIT
"""The listings of a thread trace's page, in headless Chromium."""

from selenium.webdriver.common.by import By
from support.kernels import BASE, CHIPS, TEXT, Traced, assemble
from support.page import Page, start_chromium
from support.sqtt_reports import save

NAME = "<img src=x>&lt;"
SOURCE = f"""
    @{NAME}
    s_load_b32 s4, s[0:1], 0x0
    s_branch 1f
    .fill 100, 4, 0x7e000000
    1:
    .fill 1500, 4, 0x7e000000
    s_waitcnt lgkmcnt(0)
    s_endpgm
"""


def test_a_listing_shows_its_hot_lines_and_links_to_them(machine):
    stream = Traced(11).launch(BASE + TEXT).begins().does("smem", "taken", *["valu"] * 1500, each=4)
    machine.run(machine.gputap, "report", "--html", "page.html", "--code",
                save(machine, assemble(CHIPS[11], SOURCE), "code.elf"),
                save(machine, stream.after(8500).does("wait").ends()))

    with start_chromium() as browser:
        page = Page(browser, machine.folder / "page.html")

        def follow(table, offset):
            path = f"//table[@data-key='{table}']//button[.='{offset}']"
            browser.find_element(By.XPATH, path).click()
            return page.each(".marked .text", """{
                const box = node.getBoundingClientRect();
                const is_seen = document.elementFromPoint(box.x + 9, box.y + 9) === node;
                return is_seen && node.textContent}""")

        assert page.each("section:has([data-key=listing]) h2") == [NAME] and not page.each("img")
        assert len(page.each("[data-key=listing] tbody tr")) == 1505
        assert page.each("tr.cold .remark") == ["100 lines that no traced wave ran"]
        assert page.each("tr.hot .share, tr.hot .text") == ["85.0%", "s_waitcnt lgkmcnt(0)"]
        assert follow("hottest_lines", "0x190c") == ["s_waitcnt lgkmcnt(0)"]
        assert follow("listing", "0x0") == ["s_load_b32 s4, s[0:1], null"]
        assert follow("listing", "0x19c") == ["v_nop"]
        assert browser.get_log("browser") == []
