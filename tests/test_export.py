# SPDX-License-Identifier: MIT
"""`gputap export` on traces."""

from collections import Counter

from conftest import checked_builds
from perfetto import Trace, assert_between_submit_and_wait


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
