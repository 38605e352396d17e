# SPDX-License-Identifier: MIT
"""`gputap top` in a terminal, which is tmux."""

import os
import re

import pytest
from support.built import MS
from support.hangs import await_true
from support.lives import files_in, script, work_in
from support.machine import checked_builds
from support.traces import Trace
from support.watching import Terminal, live_process, now, take_bytes

STEADY = ["start", *["work=5", "sleep=100"] * 600]


@pytest.fixture
def terminal(machine):
    (machine.folder / "tmp").mkdir()
    machine.env["TMPDIR"] = machine.folder / "tmp"
    opened = []

    def run(*arguments, before="", shell="sh command", **size):
        (machine.folder / "command").write_text(
            f"{before} exec {script([machine.gputap, 'top', *arguments])}")
        opened.append(Terminal(machine, shell, **size))
        return opened[-1]

    yield run
    for each in opened:
        each.close()


def ended(terminal, status):
    lines = terminal.shows("modes restored")
    assert f"status {status}" in "\n".join(lines) and not terminal.is_taken_over()
    assert not any("Sanitizer" in line for line in lines)
    return lines


@checked_builds
def test_q_ends_the_program_and_keeps_its_trace(machine, terminal):
    screen = terminal("-o", "kept", "--", machine.app("life"), "vulkan", *STEADY)
    lines = screen.shows(r"\d%.* dispatch ")

    assert screen.is_taken_over() and re.match(r"life at [\d:]{8}: the last 1.00 s$", lines[0])
    assert lines[-1] == "q ends the program"
    screen.tmux("send-keys", "q")
    ended(screen, 0)
    assert work_in(Trace(machine.folder / "kept"))


def test_q_ends_the_programs_children_too(machine, terminal):
    screen = terminal("--", "sh", "-c",
                      """sh -c 'trap "touch ended" TERM; echo ready; sleep 600 & wait' & wait""")
    screen.shows("ready")
    screen.tmux("send-keys", "q")

    ended(screen, 0)
    await_true((machine.folder / "ended").exists)


def test_ctrl_c_reaches_the_program(machine, terminal):
    screen = terminal("--", machine.app("life"), "opencl", *STEADY)
    screen.shows(" kernel ")
    screen.tmux("send-keys", "C-c")

    assert any(" kernel " in line for line in ended(screen, 130)), "the last second stays"
    assert files_in(machine.folder / "tmp") == []


@checked_builds
def test_the_programs_output_is_shown_and_none_of_it_is_lost(machine, terminal):
    screen = terminal("--", "sh", "-c", r"""
        seq 1000; test -t 1 && printf '10%%\r\033[31mon a terminal\033[0m\n' >&2
        until [ -e end ]; do sleep 0.05; done; echo the end; exit 3""")
    lines = screen.shows("on a terminal")

    assert lines[-8:-1] == ["Output", "996", "997", "998", "999", "1000", "on a terminal"]
    (machine.folder / "end").touch()
    ended(screen, 3)
    history = screen.tmux("capture-pane", "-p", "-S", "-").splitlines()
    assert history[:1002] == [*map(str, range(1, 1001)), "on a terminal", "the end"]


def test_piped_input_stays_the_programs(terminal):
    screen = terminal("--", "sh", "-c", "tr a-z A-Z; exec sleep 600", before="echo words |")
    screen.shows("WORDS")
    screen.tmux("send-keys", "q")
    ended(screen, 0)


def test_ctrl_z_gives_the_terminal_back_until_fg(machine, terminal):
    screen = terminal("--", machine.app("life"), "vulkan", *STEADY, shell="bash --norc")
    screen.tmux("send-keys", "sh command", "Enter")
    screen.shows(" dispatch ")

    screen.tmux("send-keys", "C-z")
    screen.shows("Stopped")
    await_true(lambda: not screen.is_taken_over())
    screen.tmux("send-keys", "fg", "Enter")
    assert screen.shows(" dispatch ") and screen.is_taken_over()


def test_a_bad_flag_is_readable(terminal):
    assert "--detail all: expected" in ended(terminal("--detail", "all", "--", "true"), 2)[0]


@pytest.mark.parametrize("flags, before", [
    (["--batch"], ""), ([], "TERM=dumb"), ([], "TERM=unheard")])
def test_plain_updates_on_a_terminal(terminal, flags, before):
    screen = terminal(*flags, "--", "sh", "-c", "echo hello; exec sleep 600", before=before)
    assert "hello" in screen.shows("no process is using") and not screen.is_taken_over()


@checked_builds
def test_resizing_and_harmful_names(machine, terminal):
    names = ["\x1b]2;title\x07\x1b[2J", "影" * 40, *(f"worker {i}" for i in range(10))]
    (machine.folder / "run.parts").mkdir()

    def grow():
        for number, name in enumerate(names):
            app = live_process(name, os.getpid())
            app.slice(name, now() - 500 * MS, (900 - 20 * number) * MS)
            with (machine.folder / f"run.parts/part-{number}").open("ab") as part:
                part.write(take_bytes(app))

    grow()
    screen = terminal("run", rows=80)
    lines = await_true(
        lambda: grow() or "Work of worker 9" in "".join(lines := screen.lines()) and lines)
    assert any("\\x1b]2;title\\x07\\x1b[2J" in line for line in lines)
    assert screen.tmux("display", "-p", "#{pane_title}").strip() != "title"

    screen.tmux("resize-window", "-x", 31, "-y", 12)
    lines = await_true(lambda: grow() or (lines := screen.lines())[2:3] == [
        "Processes: the busiest 3 of 12"] and any("Work of" in line for line in lines) and lines)
    assert lines[3].split() == ["busy", "process"] and lines[-1] == "q quits"
    assert all(len(line) + line.count("影") <= 31 for line in lines)

    for columns, rows in (1, 1), (5, 2), (100, 80):
        screen.tmux("resize-window", "-x", columns, "-y", rows)
    screen.shows("busy +pid +process")
    screen.tmux("send-keys", "q")
    ended(screen, 0)
