# SPDX-License-Identifier: MIT
"""Keeps the man page and the completion in step with --help."""

import re
import shlex

import pytest
from support.machine import ROOT

# As in "-o, --output FILE, GPUTAP_OUTPUT", at the start of a line.
OPTION = re.compile(r"^ {1,7}((?:-\w, )?--[\w-]+(?: [^\s,]+)?(?:, GPUTAP_\w+)?)(?:$|  )", re.M)


@pytest.fixture
def helps(machine):
    names = re.findall(r"^  (\w+) ", machine.run(machine.gputap, "--help").stdout, re.MULTILINE)
    assert {"record", "report", "diff", "export", "decode", "doctor"} <= set(names)
    return {name: machine.run(machine.gputap, name, "--help").stdout for name in names}


def test_the_man_page_has_exactly_the_options_of_every_help(machine, helps):
    page = machine.run("man", "--warnings=w", "-l", machine.build / "packaging/gputap.1",
                       MANWIDTH=1000)
    synopsis = " ".join(page.stdout.partition("\nDESCRIPTION")[0].split())
    sections = dict(re.findall(r"^ {0,3}(\w[\w ]*)\n(.*?)(?=^ {0,3}\w)", page.stdout, re.M | re.S))

    assert not page.stderr
    assert machine.run(machine.gputap, "--version").stdout.strip() in page.stdout
    for name, text in helps.items():
        usages, _, body = text.removeprefix("usage:").partition("\n\n")
        shared = [sections[title] for title in sections
                  if title.isupper() and re.search(f"options under .*{title}", sections[name])]

        assert " ".join(usages.split()) in synopsis
        assert len(OPTION.findall(body)) == len(re.findall("^ +-", body, re.M)) > 0
        assert sorted(OPTION.findall("".join([sections[name], *shared]))) == sorted(
            OPTION.findall(body))


@pytest.fixture
def complete(machine):
    def run(line):
        words = re.findall(r"=|[^ =]+|(?<= )$", line)
        script = f"""
            source /usr/share/bash-completion/bash_completion
            source {shlex.quote(str(ROOT / "packaging/completion.bash"))}
            COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            compopt() {{ :; }}  # It works only under readline.
            $(complete -p gputap | cut -d' ' -f3)
            echo "${{COMPREPLY[@]}}"
        """
        result = machine.run("bash", "-c", script)
        assert not result.stderr
        return set(result.stdout.split())
    return run


def test_completion_offers_every_command_and_flag(complete, helps):
    assert complete("gputap ") == {*helps, "--help", "--version"}
    for name, text in helps.items():
        text += helps["record"] if name == "top" else ""
        flags = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
        assert complete(f"gputap {name} --") == {*flags, "--help"}


def test_completion_knows_which_flags_take_a_value(complete, helps):
    for name, text in helps.items():
        for option in OPTION.findall(text):
            flag, value = re.search(r"(--[\w-]+)( \S)?", option).groups()
            assert ("--help" in complete(f"gputap {name} {flag} --h")) == (not value), option


def test_completion_offers_values_files_and_the_program(machine, complete):
    (machine.folder / "one.pftrace").touch()

    assert complete("gputap record --detail ") == {"submit", "pass", "draw"}
    assert complete("gputap record --cl-profiling=h") == {"host"}
    assert complete("gputap record --sqtt ") == {"frame=", "submit=", "label=", "file="}
    assert complete("gputap record --sqtt-instructions ") == {"on", "off"}
    assert complete("gputap report --top ") == complete("gputap nonsense ") == set()

    for line in ["report ", "report --html o", "record -o o", "diff one.pftrace o", "top o"]:
        assert complete(f"gputap {line}") == {"one.pftrace"}
    for flags in ["", "-- ", "-q -o out ", "--detail=draw ", "--sqtt frame=3 -- "]:
        assert complete(f"gputap record {flags}vkcub") >= {"vkcube"}
    assert complete("gputap top --batch -o out -- vkcub") >= {"vkcube"}
    assert complete("gputap record -- ls --almost") == {"--almost-all"}
