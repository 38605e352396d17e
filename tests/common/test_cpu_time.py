# SPDX-License-Identifier: MIT
"""The CPU time of a software driver's threads."""

import resource

import pytest


@pytest.mark.parametrize("program", ["gravity", "cloth"])
def test_it_grows_with_the_work(machine, program):
    earlier = resource.getrusage(resource.RUSAGE_CHILDREN)
    trace = machine.record(machine.app("steady"), program, 100).trace
    later = resource.getrusage(resource.RUSAGE_CHILDREN)
    readings = [reading["ns"] for reading in trace.instants["cpu"]]

    assert 2 <= len(readings) <= 60 and readings == sorted(readings)
    assert readings[-1] - readings[0] > sum(sorted(s.end - s.start for s in trace.slices
                                                   if s.name == program)[:5])
    assert readings[-1] < 1e9 * (sum(later[:2]) - sum(earlier[:2]))


def test_a_driver_that_works_on_the_calling_thread_has_next_to_none(machine):
    trace = machine.record(machine.app("steady"), "gravity", 400, POCL_DEVICES="basic").trace
    readings = [reading.get("ns", 0) for reading in trace.instants["cpu"]]

    assert readings[-1] < 50 * min(s.end - s.start for s in trace.of("kernel", "gravity")) / 4
