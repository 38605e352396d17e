# SPDX-License-Identifier: MIT
"""The kernel readers on fake DRM devices, and the choice of method on a scripted runtime."""

import statistics
import time

import pytest
from support.machine import checked_builds
from support.traces import in_sequence

pytestmark = checked_builds

NODE = "/dev/dri/renderD129"
KERNELS, KERNEL_NS = 120, 3_000_000
READING_NS = 5000  # ample for reading two clocks, one after the other


def set_counter(machine, hz, ticks):
    """From now on the counter runs from this value. Returns its value at any time."""
    now = time.monotonic_ns()
    machine.env |= {"LD_PRELOAD": machine.app("libfake_drm_clock.so"),
                    "FAKE_COUNTER": f"{hz} {ticks} {now}"}
    return lambda ns: ticks + (ns - now) * hz // 10**9


@pytest.mark.parametrize("device, hz, name, bits", [
    ("i915 0162 shifted", 12_500_000, "i915 gen7", 36),
    ("i915 0162 old shifted", 12_500_000, "i915 gen7", 32),
    ("i915 0162 old", 12_500_000, "i915 gen7", 32),
    ("i915 0d2e shifted", 12_500_000, "i915 gen7.5", 36),
    ("i915 0a16 old shifted", 12_500_000, "i915 gen7.5", 32),
    ("i915 0412 old", 12_500_000, "i915 gen7.5", 32),
    ("i915 0f31 junk", 12_500_000, "i915 gen7 Bay Trail", 32),
    ("i915 0157 old junk", 12_500_000, "i915 gen7 Bay Trail", 32),
    ("i915 1616", 12_500_000, "i915 gen8", 36),
    ("i915 22b0 old", 12_500_000, "i915 gen8", 32),
    ("i915 1912 old shifted", 12_000_000, "i915 gen9", 32),
    ("i915 3e92", 24_000_000, "i915 gen9", 36),
    ("i915 0a84 old shifted", 19_200_000, "i915 gen9 low power", 32),
    ("i915 3185", 19_200_000, "i915 gen9 low power", 36),
    ("i915 9a49", 38_400_000, "i915 gen11+", 36),
    ("xe", 19_200_000, "xe", 36),
    ("xe wide", 25_000_000, "xe", 64),
    ("amdgpu", 100_000_000, "amdgpu", 64),
    ("msm", 19_200_000, "msm", 48),
])
def test_reader(machine, device, hz, name, bits):
    counter = set_counter(machine, hz, 0x1234_5678_1000_0000)
    line = machine.run(machine.app("read_counter"), NODE, FAKE_DRM=device).stdout
    reader, *numbers = line.split(",")
    rate, width, ticks, before, after = map(int, numbers)

    assert (reader, rate, width) == (name, hz, bits)
    assert counter(before) % 2**bits <= ticks <= counter(after) % 2**bits


@pytest.mark.parametrize("device, hz", [
    ("i915 9a49 old", 1), ("i915 0162 old stuck", 1), ("amdgpu", 0), ("nouveau", 1)])
def test_no_reader(machine, device, hz):
    set_counter(machine, hz, 0)
    assert machine.run(machine.app("read_counter"), NODE, FAKE_DRM=device).stdout == "none\n"


@pytest.fixture
def run_script(machine):
    def run(script, hz=19_200_000, ticks=2**50, device=None, case="steady", **env):
        log = machine.folder / "truth.log"
        log.write_text("")
        set_counter(machine, hz, ticks)

        result = machine.record(machine.app("cl_cases"), case, FAKE_CL=script, FAKE_CL_LOG=log,
                                FAKE_DRM=device, **env,
                                OCL_ICD_VENDORS=machine.app("libfake_cl_runtime.so"))
        result.truth = [tuple(map(int, line.split())) for line in log.read_text().splitlines()]
        result.answers = [tuple(map(int, line.split())) for line in result.stdout.splitlines()
                          if not line.startswith("counter")]
        return result
    return run


def assert_true_times(result, left_out=()):
    """Against the runtime's log. No bound comes from the error that the trace states."""
    enqueues = result.trace.called("clEnqueueNDRangeKernel")
    by_id = {s.id: s for s in result.trace.slices}
    allowed, misses = READING_NS, []

    # QUEUED lies inside its enqueue, and that is all that a fit has to go by.
    if any(clock.method == "fit to enqueues" for clock in result.trace.clocks):
        allowed += statistics.median(enqueue.end - enqueue.start for enqueue in enqueues)

    assert len(enqueues) == len(result.truth) == KERNELS
    for number, (enqueue, (start, end, rebased)) in enumerate(zip(enqueues, result.truth), 1):
        kernel = by_id[enqueue.caused[0]]
        if number not in left_out:
            misses.append(max(abs(kernel.start - start), abs(kernel.end - end)) -
                          (enqueue.end - enqueue.start) * rebased)
            assert misses[-1] <= allowed
    assert in_sequence([s for s in result.trace.slices if "untimed" not in s.extras])

    # The error is stated anew only when it has grown by a quarter. The truth has an error of its
    # own: a tick is up to 80 ns, and the runtime reads its clock and the log's one after the other.
    stated = max(clock.error_ns for clock in result.trace.clocks)
    assert max(misses) <= 1.25 * stated + 1000


def run_across_a_wrap(run_script, script, hz, wrap, in_a_kernel=False, **options):
    """Aims the wrap at the middle of the run, and aims again if the machine was slow."""
    lead = 0.3
    for _ in range(20):
        began = time.monotonic_ns()
        result = run_script(script, hz, wrap - int(lead * hz), **options)
        first, last = ((result.truth[i][0] - began) / 1e9 for i in (0, -1))
        if first + 0.05 < lead < last - 0.05 and (
                not in_a_kernel or any(rebased for _, _, rebased in result.truth)):
            return result
        lead = (first + last) / 2
    pytest.fail("the wrap never fell inside the run")


@pytest.mark.parametrize("device, hz, reader", [
    ("i915 0412 shifted", 12_500_000, "gen7.5"),
    ("i915 0412 old shifted", 12_500_000, "gen7.5"),
    ("i915 0f31 old junk", 12_500_000, "gen7 Bay Trail"),
    ("i915 5a84 shifted", 19_200_000, "gen9 low power"),
])
def test_beignet_across_a_wrap(run_script, device, hz, reader):
    result = run_across_a_wrap(run_script, "beignet", hz, 5 << 32, in_a_kernel=True, device=device)

    assert result.trace.clocks[0].method == f"kernel reader i915 {reader}"
    assert not result.trace.losses
    assert_true_times(result)


def test_a_timer_of_36_bits_across_a_wrap(run_script):
    result = run_across_a_wrap(run_script, "iris", 10**9, 1 << 36)

    # The one kernel that straddles the wrap has END before START, and is still right.
    assert result.trace.clocks[0].method == "clGetDeviceAndHostTimer" and not result.trace.losses
    assert_true_times(result)


@pytest.mark.parametrize("script, device, method", [
    ("rocm", "i915 9a49", "host clock CLOCK_REALTIME"),
    ("neo", "i915 9a49", "clGetDeviceAndHostTimer"),
    ("counter", "i915 9a49", "kernel reader i915 gen11+"),
    ("counter", "amdgpu", "fit to enqueues"),
    ("counter", None, "fit to enqueues"),
])
def test_the_first_method_that_agrees_is_used(run_script, script, device, method):
    result = run_script(script, device=device)

    assert result.trace.clocks[0].method == method and not result.trace.losses
    assert all(int(s.extras["wait_ns"]) < 10**9 for s in result.trace.slices)
    assert_true_times(result)


@pytest.mark.parametrize("fault, losses", [
    ("reversed", {"impossible-time": 1}), ("far-future", {"impossible-time": 1}),
    ("fails", {"failed": 1}), ("early-start", {})])
def test_one_bad_event_costs_only_itself(run_script, fault, losses):
    result = run_script(f"neo {fault}")

    assert result.trace.losses == losses
    assert sum("untimed" in s.extras for s in result.trace.slices) == len(losses)
    assert_true_times(result, left_out=[50] if losses else [])


@pytest.mark.parametrize("clock", ["neo", "counter"])
def test_a_counter_that_steps_back_is_followed(run_script, clock):
    result = run_script(f"{clock} step-back")

    # Kernels that were waiting to be written when it stepped cannot be placed.
    untimed = [n for n, s in enumerate(result.trace.slices, 1) if "untimed" in s.extras]
    assert all(number < 50 for number in untimed)
    assert_true_times(result, left_out=untimed)


@pytest.mark.parametrize("ppm", [50_000, -50_000, 2000])
def test_a_clock_that_only_started_from_wall_time_is_found_out(run_script, ppm):
    result = run_script("wall", FAKE_CL_PPM=ppm)
    methods = [clock.method for clock in result.trace.clocks]
    late = result.trace.of("kernel")[KERNELS // 2:]

    assert methods[-1] == "fit to enqueues" and not result.trace.losses
    assert in_sequence(result.trace.slices)
    for kernel, (start, _, _) in zip(late, result.truth[KERNELS // 2:], strict=True):
        assert abs(kernel.start - start) < 200_000


@pytest.mark.alone
@pytest.mark.parametrize("ppm", [5000, -50_000])
def test_so_is_one_that_has_only_start_and_end(run_script, ppm):
    # A faster clock would make a kernel seem longer than the wait for it, and the fit refuses that.
    trace = run_script("wall split", FAKE_CL_PPM=ppm).trace
    assert trace.clocks[-1].method == "fit to enqueues" and not trace.losses


@pytest.mark.parametrize("script", ["wall", "wall reversed", "rocm far-future"])
def test_a_host_clock_that_stays_right_is_kept(run_script, script):
    assert {c.method for c in run_script(script).trace.clocks} == {"host clock CLOCK_REALTIME"}


def test_a_kernel_is_not_charged_its_predecessors_time(run_script):
    kernels = run_script("neo eager-start", case="few").trace.of("kernel")
    assert [s.end - s.start for s in kernels] == pytest.approx([KERNEL_NS] * 5, rel=0.05)


def test_that_profiling_serialises_rusticl_is_admitted_where_we_turned_it_on(run_script):
    assert "rusticl waits for each command" in run_script("iris", case="few").trace.notes[0]
    assert not run_script("iris").trace.notes and not run_script("neo", case="few").trace.notes


def test_a_function_that_is_fetched_by_name_is_traced_or_named(run_script):
    trace = run_script("neo", case="fetched_functions").trace

    assert [(s.name, s.grid, s.workgroup) for s in trace.of("kernel")] == [
        ("bump", (1, 1, 1), (1, 1, 1)), ("bump", (3, 5, 1), (4, 2, 1))]
    assert [note.split(":")[0] for note in trace.notes] == [
        "clEnqueueFrobnicateFAKE is not traced", "clCreateOddCommandQueueFAKE is not traced"]
    assert not trace.losses


def test_constants_are_no_times(run_script):
    trace = run_script("constants").trace

    assert trace.losses == {"impossible-time": KERNELS}
    assert trace.clocks[0].method.startswith("none")


def test_a_runtime_that_refuses_profiling_still_gives_a_queue(run_script):
    trace = run_script("counter no-profiling", NO_PROFILING=1).trace

    assert trace.losses == {"no-profiling": KERNELS}
    assert len(trace.called("clEnqueueNDRangeKernel")) == KERNELS


def test_a_runtime_that_has_shut_down_is_left_alone(run_script):
    assert len(run_script("neo", case="leaves_work_running").trace.of("kernel")) == 40


def test_the_program_gets_the_runtimes_times_unless_it_asks_for_the_hosts(run_script):
    options = {"device": "i915 5a84", "hz": 19_200_000}
    native = run_script("beignet", **options)
    assert all(abs(end - start - KERNEL_NS * 1.536) < 200 for _, _, start, end in native.answers)

    host = run_across_a_wrap(run_script, "beignet", wrap=1 << 32, in_a_kernel=True, **options,
                             GPUTAP_CL_PROFILING="host", ASK_TIMER=1)
    assert all(list(answer) == sorted(answer) for answer in host.answers)
    for (_, _, start, end), kernel in zip(host.answers, host.trace.slices, strict=True):
        assert abs(start - kernel.start) < 1000 and abs(end - kernel.end) < 1000
    assert_true_times(host)
