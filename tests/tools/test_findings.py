# SPDX-License-Identifier: MIT
"""The findings of a report, for programs that have one fault and for timelines that a GPU gives."""

import pytest
from support.built import MS, US, Built, by_name, report_on, run_json
from support.machine import checked_builds

MIB = 1 << 20


def findings_of(report):
    shares = [row["share"] for row in report["findings"]]
    assert len(shares) <= 3 and shares == sorted(shares, reverse=True)
    assert all(0 < row["share"] <= 1 and row["advice"] for row in report["findings"])
    return {row["kind"]: row for row in report["findings"]}


def report_on_case(machine, case):
    printed = machine.run(machine.gputap, "record", machine.app("slow"), case).stderr
    report = run_json(machine, "report", "gputap.pftrace")

    assert all(row["text"] in " ".join(printed.split()) for row in report["findings"])
    return report


@pytest.mark.alone
@pytest.mark.parametrize("kind", ["compiling", "not-submitting", "round-trips", "tiny-launches",
                                  "transfers"])
def test_a_program_gets_the_finding_that_it_causes(machine, kind):
    found = findings_of(report_on_case(machine, kind.replace("-", "_")))
    assert kind in found and "gpu-bound" not in found


@pytest.mark.alone
def test_a_healthy_program_is_only_gpu_bound(machine):
    report = report_on_case(machine, "healthy")
    assert list(findings_of(report)) == ["gpu-bound"]
    assert report["work"][0]["name"] in report["findings"][0]["text"]


@pytest.mark.alone
def test_a_program_that_stutters(desktop):
    report = report_on_case(desktop, "stutter")
    worst, finding = report["stutters"][0], findings_of(report)["stutter"]

    assert (worst["number"], worst["cause"]) == (25, "cpu") and "Frame 25 took" in finding["text"]
    assert all(finding[key] == worst[key] for key in ("start_ns", "duration_ns"))


def test_a_program_that_leaks(machine):
    report = report_on_case(machine, "memory_growth")
    total, heap = report["memory"]

    assert "allocations named scratch" in findings_of(report)["memory-growth"]["text"]
    assert total["final_bytes"] == heap["final_bytes"] == 200 * MIB < total["peak_bytes"]
    assert [report["allocations"][0][key] for key in ("when", "name", "count", "bytes")] == [
        "end", "scratch", 50, 200 * MIB]


def rounds(count, host, work, latency=5 * US, start=0, app=None):
    """Each computes on the host, submits, and waits for its work. Returns the trace."""
    app = app or Built().process()
    for i in range(count):
        time = start + i * (host + latency + work) + host
        app.call("clEnqueueNDRangeKernel", time, US)
        app.call("clFinish", time + US, latency + work - US)
        app.slice("step", time + latency // 2, work, "kernel", grid=(64, 1, 1))
    return app.trace


@checked_builds
@pytest.mark.parametrize("count, host, work, latency, expected", [
    (50, 50 * US, 10 * MS, 20 * US, {"gpu-bound": 0.99}),
    (50, 10 * MS, 10 * MS, 20 * US, {"not-submitting": 0.5}),
    (2000, 5 * US, 5 * US, 40 * US, {"round-trips": 0.9}),
    (100, 5 * MS, 5 * US, 40 * US, {"not-submitting": 0.97}),
    (20, 5 * US, 5 * US, 40 * US, {}),
])
def test_shares_of_a_loop(machine, count, host, work, latency, expected):
    found = findings_of(report_on(machine, rounds(count, host, work, latency)))
    assert {kind: row["share"] for kind, row in found.items()} == pytest.approx(expected, abs=0.02)


@checked_builds
def test_start_up_and_first_use_are_apart_from_the_steady_state(machine):
    app = Built().process()
    app.call("clBuildProgram", 0, 2000 * MS)
    app.call("clEnqueueNDRangeKernel", 2000 * MS, US)
    app.call("clFinish", 2000 * MS + US, 510 * MS)
    app.slice("step", 2300 * MS, 210 * MS, "kernel", grid=(64, 1, 1), wait_ns=300 * MS)
    report = report_on(machine, rounds(49, 0, 10 * MS, start=2510 * MS, app=app))
    (phases,), (work,), found = report["phases"], report["work"], findings_of(report)

    assert [phases[f"{key}_ns"] / MS for key in ("startup", "compiling", "first_use", "steady")
            ] == pytest.approx([2500, 2000, 500, 500], abs=2)
    assert [work[f"{key}_ns"] / MS for key in ("total", "first_use", "steady_total")] == [
        700, 200, 500]
    assert list(found) == ["compiling", "gpu-bound"] and phases["steady_share"] > 0.99
    assert found["compiling"]["share"] == pytest.approx(2.5 / 3, abs=0.01)
    assert list(findings_of(report_on(machine, app.trace, "--from=2.3s"))) == ["gpu-bound"]


def test_a_first_launch_that_is_larger_is_no_first_use(machine):
    app = Built().process()
    app.slice("step", 0, 900 * MS, "kernel", grid=(6400, 1, 1))
    report = report_on(machine, rounds(10, 0, 10 * MS, start=900 * MS, app=app))
    assert list(findings_of(report)) == ["gpu-bound"] and not report["work"][0]["first_use_ns"]


def test_what_runs_beside_the_work_costs_nothing(machine):
    trace = Built()
    app, launcher = trace.process(), trace.process("launcher", 200)
    launcher.slice("icon", 0, MS)
    launcher.slice("icon", 499 * MS, MS)
    app.call("vkCreateGraphicsPipelines", 0, 500 * MS, thread=1)
    app.slice("upload", 0, 450 * MS, "transfer", "copy")

    (finding,) = report_on(machine, rounds(50, 0, 10 * MS, app=app))["findings"]
    assert finding["kind"] == "gpu-bound" and finding["share"] > 0.99 and finding["pid"] == 100


def test_a_thread_that_only_waits_hides_nothing(machine):
    app = Built().process()
    app.call("vkWaitSemaphores", 0, 550 * MS, thread=1)
    assert list(findings_of(report_on(machine, rounds(50, 10 * MS, MS, app=app)))) == [
        "not-submitting"]


def test_time_in_which_work_may_be_missing_is_not_called_idle(machine):
    app = Built().process()
    trace = rounds(50, 10 * MS, MS, app=app)
    assert not report_on(machine, trace, "--queue=graphics")["findings"]

    app.instant("gputap.loss", reason="no-timestamps", text="untimed", count=50)
    assert not report_on(machine, trace)["findings"]


def test_a_hang_comes_first_and_is_said_once(machine):
    app = Built().process()
    app.instant("gputap.loss", reason="device-lost", text="lost", count=1)
    report = report_on(machine, rounds(50, 0, 10 * MS, app=app))

    assert [row["kind"] for row in report["findings"]] == ["hang", "gpu-bound"]
    assert report["findings"][0]["text"] == report["hang"]
    assert machine.report("t").count(report["hang"]) == 1


@checked_builds
@pytest.mark.parametrize("size_at, grows", [
    (lambda i: i, True), (lambda i: i + 300 * (i % 7 == 3), True), (lambda i: min(i, 300), False),
    (lambda i: i % 300, False), (lambda i: 500 * (i > 900), False), (lambda i: i / 1000, False)])
def test_only_steady_growth_is_a_finding(machine, size_at, grows):
    app = Built().process()
    for i in range(1000):
        app.counter("OpenCL device 0 memory", i * MS, int(size_at(i) * MIB))
    report = report_on(machine, rounds(100, 0, 10 * MS, app=app))

    assert ("memory-growth" in findings_of(report)) == grows
    assert report["memory"][0]["peak_bytes"] == int(max(map(size_at, range(1000))) * MIB)


@pytest.mark.parametrize("values, final", [([5, 9, 7, 0], 7), ([5, 9, 0, 0], 0), ([5, 9, 4], 4)])
def test_a_device_with_no_heaps_ends_with_what_it_had_when_it_was_destroyed(machine, values, final):
    app = Built().process()
    for i, value in enumerate(values):
        app.counter("Vulkan device 1 memory", i * MS, value)
    app.slice("work", 0, MS)
    (row,) = report_on(machine, app.trace)["memory"]

    assert [row[key] for key in ("peak_bytes", "final_bytes", "start_ns", "device", "heap")] == [
        9, final, MS, 1, None]


def test_allocations_at_the_end_and_at_the_peak(machine):
    app = Built().process()
    for sizes in [3], [9, 2], [], [4]:
        app.instant("gputap.allocations", **({"rows": len(sizes)} if sizes else {}))
        for size in sizes:
            app.instant("gputap.allocations", track="OpenCL device 0 memory", count=1, bytes=size)

    rows = report_on(machine, app.trace)["allocations"]
    assert [(row["when"], row["bytes"]) for row in rows] == [("end", 4), ("peak", 9), ("peak", 2)]


@checked_builds
@pytest.mark.parametrize("work_from, is_found", [(500, True), (0, False)])
def test_throttling_counts_while_there_is_work(machine, work_from, is_found):
    app = Built().process()
    for time, clock, is_hot in (0, 2000, 0), (500, 1000, 1):
        app.counter("GPU 0 clock", time * MS, clock)
        app.counter("GPU 0 throttled: temperature", time * MS, is_hot)
    app.call("clFinish", 0, 1000 * MS)
    app.slice("work", work_from * MS, 500 * MS)
    report = report_on(machine, app.trace)
    clock, found = by_name(report["sensors"])["clock"], findings_of(report)

    assert [clock[key] for key in ("min", "mean", "max", "unit")] == [1000, 1500, 2000, "MHz"]
    assert ("throttled" in found) == is_found
    if is_found:
        assert found["throttled"]["share"] == 0.5 and "temperature" in found["throttled"]["text"]
