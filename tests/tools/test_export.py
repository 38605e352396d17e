# SPDX-License-Identifier: MIT
"""`gputap export` on traces."""

from collections import Counter

import pytest
from support.built import MS, Built, game
from support.machine import checked_builds
from support.traces import Trace, assert_between_submit_and_wait


@checked_builds
def test_traces_that_each_count_from_the_start_are_renumbered(machine):
    programs = {"a": ["vk_cases", "one_dispatch"], "b": ["cl_cases", "few"], "c": ["both_apis"]}
    for name, (program, *arguments) in programs.items():
        machine.run(machine.gputap, "record", "-o", name, machine.app(program), *arguments)
    machine.run(machine.gputap, "export", "-o", "all", *programs)
    parts, merged = [Trace(machine.folder / p) for p in programs], Trace(machine.folder / "all")

    def content(trace):
        by_id = {s.id: (s.start, s.name) for s in trace.slices}
        return Counter(
            [(s.start, s.end, s.name, s.queue, s.gpu, s.pid, s.grid, *map(by_id.get, s.waited))
             for s in trace.slices]
            + [(c.start, c.end, c.name, c.tid, *map(by_id.get, c.caused + c.waited))
               for c in trace.calls]
            + [(trace.gpus[c.gpu], c.device, c.error_ns) for c in trace.clocks])

    assert content(merged) == sum(map(content, parts), Counter()) and len(merged.gpus) == 2
    assert_between_submit_and_wait(merged, merged.of("kernel"), {"clFinish"})


def files_in(machine):
    return {path.name: path.read_bytes() for path in machine.folder.iterdir()}


def test_one_trace_comes_out_as_it_went_in(machine):
    machine.record(machine.app("both_apis"))
    machine.run("sh", "-c", f"gzip < gputap.pftrace | {machine.gputap} export -o - - > copy")
    assert len(set(files_in(machine).values())) == 1


@checked_builds
def test_a_trace_that_breaks_off_is_pointed_out(machine):
    (machine.folder / "cut").write_bytes(game().message.SerializeToString()[:-1])
    other = Built()
    other.process("other", 200, device="Other GPU").slice("late", 0, MS)
    other.save(machine.folder / "other")

    cut, = machine.run(machine.gputap, "export", "-o", "all", "cut", "other").messages
    merged = Trace(machine.folder / "all")
    assert "cut is cut short" in cut and merged.notes == [cut]
    assert len(merged.frames) == 60 and merged.of("dispatch", "late")[0].gpu == "Other GPU"


@checked_builds
@pytest.mark.parametrize("command, message", [
    ("gputap export game", "no file to write"),
    ("gputap export -o earlier", "no file to read"),
    ("gputap export -o game game", "game is also an input"),
    ("gputap export -o link game", "link is also an input"),
    ("gputap export -o game - < game", "game is also an input"),
    ("gputap export -o earlier game link", "link is given twice"),
    ("gputap export -o earlier game missing", "cannot read missing"),
    ("gputap export -o earlier game /etc/passwd", "is not a trace"),
    ("gputap export -o earlier game .", "a folder with no trace"),
    ("gputap export -o /dev/full game", "No space left"),
    ("ulimit -f 8; gputap export -o earlier game", "File too large"),
])
def test_a_failure_destroys_nothing(machine, command, message):
    game().save(machine.folder / "game")
    Built().save(machine.folder / "earlier")
    (machine.folder / "link").symlink_to("game")
    before = files_in(machine)

    line, = machine.run("sh", "-c", command.replace("gputap", str(machine.gputap)),
                        status=2).messages
    assert message in line and files_in(machine) == before
