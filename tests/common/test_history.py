# SPDX-License-Identifier: MIT
"""What tracing keeps and writes follows the work, and not what the program did before."""

import re

import pytest
from support.lives import TRACE, work_in
from support.machine import checked_builds


def added_kib(machine, case, count):
    def peak(result):
        return int(re.search(r"peak (\d+)", result.stdout)[1])

    command = [machine.app("history"), case, count]
    return peak(machine.run(machine.gputap, "record", "-q", *command)) - peak(machine.run(*command))


@pytest.mark.parametrize("case, count, kib_each", [
    ("trimmed_pools", 40, 10), ("destroyed_pools", 40, 10), ("small_buffers", 1000, 3),
    ("queues", 2000, 1),
])
def test_ten_times_the_history_takes_little_more_memory(machine, case, count, kib_each):
    added_kib(machine, case, count)  # fills the drivers' caches
    growth = added_kib(machine, case, 10 * count) - added_kib(machine, case, count)
    assert growth < 9 * count * kib_each


@checked_builds
def test_polling_is_folded(machine, life):
    polls = {"vulkan": 20_000, "opencl": 500_000}[life.api]
    trace = machine.record(*life("start", "work=1", f"poll={polls}")).trace
    name = {"vulkan": "vkWaitForFences", "opencl": "clFlush"}[life.api]
    folded = sum(call.calls for call in trace.called("polling"))

    assert polls <= folded + len(trace.called(name)) <= polls + 2
    assert (machine.folder / TRACE).stat().st_size < polls


def test_debug_names_do_not_take_the_room_of_the_others(machine):
    trace = machine.record(machine.app("history"), "renames", 9000).trace
    dispatch, = work_in(trace)

    assert dispatch.name.startswith("main")
    assert any("no room for more debug names" in note for note in trace.notes)


def test_a_process_is_told_its_part(machine):
    probe = f"{machine.app('write_sibling')} 1"
    machine.run(machine.gputap, "record", "sh", "-c",
                f"for i in $(seq 20); do {probe}; done; strace -fo log -e trace=openat {probe}")
    assert "part-" not in (machine.folder / "log").read_text()
