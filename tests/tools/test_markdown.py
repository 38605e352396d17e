# SPDX-License-Identifier: MIT
"""--markdown, as GitHub's own parser reads it."""

import re
from xml.etree import ElementTree

from support.built import MS, Built, game, run_json
from support.machine import checked_builds

MARKUP = ["a|b", "a\\|b", "|", "*x*", "_x_", "snake_case", "__x__", "`x`", "``a`b", "~~x~~", "$x$",
          "[x](y)", "![x](y)", "<b>x</b>", "&amp;", "\\", "x\\", "@name", "main#12345678", ":+1:",
          "https://example.org", "(www.example.org)", "a@example.org", "# x", "naïve 影"]


def render(machine, *arguments):
    (machine.folder / "page.md").write_text(
        machine.run(machine.gputap, *arguments, "--markdown").stdout)
    html = machine.run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e",
                       "strikethrough", "page.md").stdout
    return ElementTree.fromstring(f"<body>{html}</body>")


def text(node):
    return "".join(node.itertext())


def table(page, title):
    nodes = list(page)
    head, *rows = nodes[[text(node) for node in nodes].index(title) + 1].iter("tr")
    return [dict(zip(map(text, head), map(text, row))) for row in rows]


def test_it_has_the_facts_tables_and_caveats_of_the_report(machine):
    path = game().save(machine.folder / "game")
    page, report = render(machine, "report", path), run_json(machine, "report", path)
    work = table(page, "Work")

    assert text(page[0]) == "game" and page[1].tag == "ul"
    assert [(row["name"], row["count"]) for row in work[:2]] == [("lighting", "60"),
                                                                 ("shadows", "60")]
    assert [text(quote).strip() for quote in page.iter("blockquote")] == report["caveats"] != []
    assert "more, which --top all lists" in text(render(machine, "report", "--top", 1, path))


@checked_builds
def test_a_programs_text_stays_text(machine):
    trace = Built()
    app = trace.process("<i>app</i>")
    for i, name in enumerate([*MARKUP, "two\nlines"]):
        app.slice(name, i * MS, MS - i)
    path = trace.save(machine.folder / "*a*")

    for command in ["report", path], ["diff", path, path]:
        page = render(machine, *command, "--top", "all")
        outside_code = "".join((node.tail or "") + (node.tag != "code" and node.text or "")
                               for node in page.iter())

        assert {*MARKUP, "two\\x0alines"} <= {text(cell) for cell in page.iter("td")}
        assert not {node.tag for node in page.iter()} & {"a", "b", "i", "em", "del", "img", "h1"}
        assert not re.search(r"[@#$]|:\S+:", outside_code)
