# SPDX-License-Identifier: MIT
"""The OpenCL timeline, on PoCL."""

import subprocess
from collections import Counter

import pytest
from support.machine import every_build_and_release
from support.traces import assert_between_submit_and_wait, in_sequence, inside

WAITS = {"clFinish", "clWaitForEvents"}


@pytest.fixture
def run_case(machine):
    def run(name, losses=None):
        bare = machine.run(machine.app("cl_cases"), name)
        traced = machine.record(machine.app("cl_cases"), name)

        assert traced.stdout == bare.stdout
        assert traced.trace.losses == (losses or {})
        return traced.trace
    return run


@every_build_and_release
def test_every_command_with_its_size(run_case):
    trace = run_case("every_command")
    sizes = {s.name.removeprefix("clEnqueue"): int(s.extras.get("bytes", 0))
             for s in trace.of("transfer")}

    assert sizes == {
        "WriteBuffer": 100, "CopyBuffer": 200, "FillBuffer": 300, "MapBuffer": 400, "ReadBuffer": 4,
        "SVMMemFill": 500, "SVMMemcpy": 600, "SVMMap": 700,
        **dict.fromkeys(["WriteBufferRect", "CopyBufferRect", "ReadBufferRect"], 24),
        **dict.fromkeys(["WriteImage", "FillImage", "CopyImage", "CopyImageToBuffer",
                         "CopyBufferToImage", "MapImage", "ReadImage"], 32),
        **dict.fromkeys(["MigrateMemObjects", "UnmapMemObject", "SVMUnmap", "SVMMigrateMem"], 0)}
    assert [(s.name, s.grid, s.workgroup, s.extras.get("global_size"))
            for s in trace.of("kernel")] == [
        ("bump", (2, 3, 1), (4, 2, 1), None), ("bump", None, None, "10x1x1"),
        ("bump", (1, 1, 1), (1, 1, 1), None), ("clEnqueueNativeKernel", None, None, None)]
    assert [s.name.removeprefix("clEnqueue") for s in trace.of("other")] == [
        "SVMFree", "MarkerWithWaitList", "BarrierWithWaitList", "Marker"]

    assert sorted(i for call in trace.calls for i in call.caused) == sorted(
        s.id for s in trace.slices)
    assert trace.called("clBuildProgram") and trace.called("clEnqueueBarrier")


@every_build_and_release
def test_a_command_buffer_is_one_slice(run_case):
    trace = run_case("command_buffer")
    assert_between_submit_and_wait(
        trace, trace.of("command buffer", "clEnqueueCommandBufferKHR"), WAITS)


@every_build_and_release
def test_the_program_sees_what_it_sees_untraced(run_case):
    assert len(run_case("queries").of("kernel")) == 8


@pytest.mark.threads
@every_build_and_release
def test_out_of_order_queues_and_dependencies(run_case):
    trace = run_case("out_of_order")
    held, *others = (call.caused[0] for call in trace.called("clEnqueueNDRangeKernel"))
    last = trace.of("kernel")[-1]

    assert last.id == held and int(last.extras["wait_ns"]) > int(trace.slices[0].extras["wait_ns"])
    assert trace.of("other")[0].waited == [held, *others]


@pytest.mark.threads
@every_build_and_release
@pytest.mark.parametrize("name", ["polling", "callbacks", "silent"])
def test_programs_that_never_wait(run_case, name):
    assert len(run_case(name).of("kernel")) == 50


@every_build_and_release
def test_work_that_never_runs_is_counted(run_case):
    trace = run_case("never_runs", losses={"unfinished": 1})
    assert ["unfinished" in s.extras for s in trace.slices] == [False, True]


@pytest.mark.threads
@every_build_and_release
def test_eight_threads_on_shared_and_own_queues(run_case):
    trace = run_case("threads")

    assert sorted(Counter(s.queue for s in trace.of("kernel")).values()) == [500] * 4 + [2000]
    assert_between_submit_and_wait(trace, trace.of("kernel"), WAITS)


@every_build_and_release
def test_children_leave_the_trace_alone(run_case):
    trace = run_case("children")
    assert len(trace.of("kernel")) == 5 and len(trace.called("clEnqueueNDRangeKernel")) == 5


def test_20000_kernels_under_load_never_overlap(machine):
    load = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(4)]
    try:
        trace = machine.record(machine.app("cl_cases"), "many").trace
    finally:
        for process in load:
            process.kill()
            process.wait()

    kernels = trace.of("kernel")
    assert len(kernels) == 20000 and in_sequence(kernels) and not trace.losses
    assert [s.id for s in kernels] == [c.caused[0] for c in trace.called("clEnqueueNDRangeKernel")]
    assert_between_submit_and_wait(trace, kernels, WAITS)


@every_build_and_release
def test_the_extension(machine):
    result = machine.record(machine.app("cl_cases"), "extension")
    clock, times, _ = result.stdout.splitlines()
    queued, submitted, start, end = map(int, times.split())
    trace = result.trace
    first, second, third = trace.of("kernel")
    (outer,), (inner,) = trace.of("label", "outer"), trace.of("label", "inner")

    assert clock == f"{trace.clocks[0].method}, 1000000000 Hz, 64 bits"
    assert clock.startswith("host clock CLOCK_MONOTONIC")
    assert (start, end) == (first.start, first.end) and queued <= submitted <= start
    assert (inner.start, inner.end) == (second.start, third.end)
    assert outer.start == first.start and inside(inner, outer)


@every_build_and_release
def test_a_label_that_never_ends_is_named(machine):
    trace = machine.record(machine.app("cl_cases"), "leaked_labels").trace

    assert Counter(s.name for s in trace.of("label")) == {"good": 1000} and not trace.losses
    assert [note.split('"')[1] for note in trace.notes] == ["leaked"]


def test_rusticls_constants_are_shown_as_untimed(machine):
    result = machine.record(machine.app("cl_cases"), "few",
                            OCL_ICD_VENDORS="rusticl.icd", RUSTICL_ENABLE="llvmpipe", LP_CL=1)

    assert result.stdout == "counter 5\n" and result.trace.losses == {"impossible-time": 6}
    assert "bump  (5 untimed)" in machine.report()
