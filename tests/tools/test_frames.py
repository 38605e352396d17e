# SPDX-License-Identifier: MIT
"""What a report says of frames."""

import csv
import io

import pytest
from support.built import MS, US, Built, report_on, run_json, write_long_game
from support.machine import checked_builds

VSYNC = 16_667 * US


def play(app, lengths, cpu=MS, gpu=MS, block="vkQueuePresentKHR", **window):
    """Each frame computes, submits and then blocks. Its work runs from the start of the next."""
    time = 0
    for number, length in enumerate(lengths, 1):
        app.call("vkQueueSubmit", time + cpu - 10 * US, 10 * US, submission=number)
        app.call(block, time + cpu, length - cpu)
        app.frame(number, time, length, **window)
        time += length
        app.slice("scene", time, gpu, "pass", submission=number)
    return app.trace


@checked_builds
def test_start_up_lows_and_the_histogram(machine):
    lengths = [2000 * MS, 5 * MS, 300 * MS] + [10 * MS] * 1000
    lengths[500:1000:50] = [16 * MS] * 9 + [56 * MS]
    report = report_on(machine, play(Built().process(), lengths))
    (frames,) = report["frames"]

    assert (frames["startup_frames"], frames["startup_ns"], frames["stutters"]) == (3, 2305 * MS, 1)
    assert [frames[key] for key in ("fps", "steady_fps", "low_1_fps", "low_01_fps")
            ] == pytest.approx([1003 / 12.405, 1000 / 10.1, 1 / 0.020, 1 / 0.056])
    assert [(row["from_ns"] / MS, row["count"]) for row in report["frame_histogram"]] == [
        (10, 990), (15, 9), (45, 1)]
    assert [row["startup"] for row in report["worst_frames"]] == [True, True, False, False, False]


@pytest.mark.parametrize("mode, length, cpu, gpu, block, bound", [
    ("fifo", VSYNC, 2 * MS, 3 * MS, "vkAcquireNextImageKHR", "display"),
    ("fifo", VSYNC, 9 * MS, 12 * MS, "vkWaitForFences", "display"),
    ("fifo", 21 * MS, 2 * MS, 3 * MS, "vkQueuePresentKHR", "display"),
    ("fifo", 25 * MS, 2 * MS, 24 * MS, "vkAcquireNextImageKHR", "gpu"),
    ("fifo", 25 * MS, 24 * MS, 12 * MS, "vkQueuePresentKHR", "cpu"),
    ("immediate", VSYNC, 16 * MS, 3 * MS, "vkQueuePresentKHR", "cpu"),
    ("mailbox", 10 * MS, 3 * MS, 7 * MS, "vkWaitForFences", "gpu"),
])
def test_what_bound_the_frames(machine, mode, length, cpu, gpu, block, bound):
    trace = play(Built().process(), [length] * 100, cpu, gpu, block, swapchain=1, present_mode=mode)
    report = report_on(machine, trace)
    (frames,) = report["frames"]

    assert (frames["bound"], frames[f"{bound}_bound"], frames["present_mode"]) == (bound, 99, mode)
    assert [row["kind"] for row in report["findings"]] == {
        "display": [], "gpu": ["gpu-bound"], "cpu": ["not-submitting"]}[bound]


@checked_builds
def test_the_causes_of_stutters(machine):
    app, time = Built().process(), 0
    causes = {20: "compiling", 40: "gpu", 60: "cpu", 80: "display", 100: "submitting"}

    for number in range(1, 121):
        began, cause = time, causes.get(number)
        extra = {cause: number * MS}
        if cause == "compiling":
            app.call("vkCreateGraphicsPipelines", time, extra[cause])
        time += MS + extra.get("compiling", 0) + extra.get("cpu", 0)
        app.call("vkQueueSubmit", time, US + extra.get("submitting", 0))
        time += US + extra.get("submitting", 0)
        app.slice("scene", time, 5 * MS + extra.get("gpu", 0), "pass")
        wait = 6 * MS + extra.get("gpu", 0) + extra.get("display", 0)
        app.call("vkQueuePresentKHR", time, wait)
        time += wait
        app.frame(number, began, time - began)

    rows = report_on(machine, app.trace)["stutters"]
    assert {row["number"]: row["cause"] for row in rows} == causes


def test_a_heavier_scene_is_no_stutter(machine):
    trace = play(Built().process(), [5 * MS] * 75 + [40 * MS] * 53 + [5 * MS] * 70)
    assert not report_on(machine, trace)["stutters"]


@checked_builds
def test_each_window_counts_for_itself(machine):
    app = Built().process()
    play(app, [20 * MS] * 50, swapchain=1, present_mode="fifo")
    for i in range(20):
        app.frame(7 + i, i * 50 * MS, 50 * MS, swapchain=2, present_mode="mailbox")
    report = report_on(machine, app.trace)

    assert [(row["swapchain"], row["count"], row["fps"], row["present_mode"])
            for row in report["frames"]] == [(1, 50, 50, "fifo"), (2, 20, 20, "mailbox")]
    assert [row["frame"] for row in report["slowest"]] == list(range(1, 11))

    machine.run(machine.gputap, "export", "-o", "cut", "--frames", "8..9", "t")
    rows = run_json(machine, "report", "--table=frame_list", "cut")["frame_list"]
    assert {(1, 8), (1, 9), (2, 8), (2, 9)} <= {(row["swapchain"], row["number"]) for row in rows}


def test_two_real_windows(desktop):
    desktop.record(desktop.app("windows"))
    assert [(row["swapchain"], row["count"], row["present_mode"])
            for row in run_json(desktop, "report", "gputap.pftrace")["frames"]] == [
        (1, 30, "immediate"), (2, 15, "fifo")]


@checked_builds
def test_work_belongs_to_the_frame_that_submitted_it(machine):
    trace = play(Built().process(), [10 * MS] * 5)
    assert [row["frame"] for row in report_on(machine, trace, "--table=slices")["slices"]] == [
        1, 2, 3, 4, 5]
    assert [row["start_ns"] for row in report_on(machine, trace, "--frame=3")["frame"]
            if row["stage"] == "pass"] == [30 * MS]


@pytest.mark.parametrize("submits", [100, 20_000])
def test_a_frame_may_be_written_after_any_number_of_submits(machine, submits):
    trace = Built()
    app = trace.process()
    for i in range(submits):
        app.call("vkQueueSubmit", i * US, 1, submission=i + 1)
    for number in range(4):
        app.frame(number + 1, number * submits * US // 4, submits * US // 4)
        app.slice("late", (submits + 10 * number) * US, 9 - number,
                  submission=number * submits // 4 + 1)

    assert [row["frame"] for row in report_on(machine, trace)["slowest"]] == [1, 2, 3, 4]


def test_listings_stream(machine):
    write_long_game(machine.folder / "t", 60_000)

    def rows(*flags):
        result = machine.run("prlimit", "--data=25000000", machine.gputap, "report", "--csv",
                             *flags, "t")
        return list(csv.DictReader(io.StringIO(result.stdout)))

    frames = rows("--table=frame_list")
    assert [int(row["number"]) for row in frames] == list(range(1, 60_001))
    assert {(row["gpu_busy_ns"], row["bound"]) for row in frames} == {("600000", "gpu")}
    assert [int(row["frame"]) for row in rows("--table=slices", "--name=bloom")] == list(
        range(1, 60_001))
    assert [row["number"] for row in rows("--table=frame_list", "--sort=number", "--top=2")] == [
        "60000", "59999"]
    assert "more than 50000 rows" in machine.run(
        machine.gputap, "report", "--table=frame_list", "--top=all", "t", status=2).stderr
