# SPDX-License-Identifier: MIT
"""Vulkan drivers whose timestamps never come, never change, or are not on the calibrated clock."""

import pytest
from support.machine import checked_builds
from support.traces import assert_between_submit_and_wait
from support.vulkan_cases import WAITS


@checked_builds
@pytest.mark.parametrize("reusable", [None, 1], ids=["host", "copy"])
@pytest.mark.parametrize("wait", ["fence", "status", "queue", "device", "semaphore"])
def test_work_that_was_waited_for_is_not_unfinished(machine, wait, reusable):
    machine.use_radv_shim()
    trace = machine.record(machine.app("vk_cases"), "wait_and_exit", WAIT=wait,
                           REUSABLE=reusable).trace

    assert trace.losses == {"no-results": 600} and not trace.slices


@pytest.mark.alone
@checked_builds
def test_work_that_nothing_shows_complete_still_is(machine):
    machine.use_radv_shim()
    trace = machine.record(machine.app("vk_cases"), "wait_and_exit", WAIT="none").trace

    assert 0 < trace.losses["unfinished"] < 200 and trace.losses.total() == 600
    assert " x command buffer\n" in machine.report()


@pytest.mark.parametrize("no_waits", [None, 1])
def test_results_that_never_come_do_not_pile_up(machine, no_waits):
    def peak_kib(submits):
        result = machine.record(machine.app("vk_cases"), "resubmit_for_long", SUBMITS=submits,
                                NO_WAITS=no_waits)
        assert result.trace.losses == {"no-results": 2 * submits}
        return int(result.stdout.split()[1])

    # Kept for ever, each submit's command buffers would take 66 KiB.
    machine.use_radv_shim()
    assert peak_kib(6000) - peak_kib(600) < 5400 * 66 / 4


@checked_builds
@pytest.mark.parametrize("skew, reason", [
    ("no-results", "no-results"), ("no-results,no-calibration", "no-results"),
    ("stopped-counter", "stopped-clock"), ("stopped-counter,no-calibration", "stopped-clock"),
    ("stopped-queries", "stopped-clock")])
def test_the_report_and_doctor_give_the_true_cause(run_vulkan, machine, skew, reason):
    assert not run_vulkan("lifetimes", skew, losses={reason: 80}).slices
    assert "device   Vulkan llvmpipe" in machine.report()

    advice = machine.run(machine.gputap, "doctor", status=1).stdout
    assert "its work cannot be timed; try a newer driver" in advice


@checked_builds
@pytest.mark.parametrize("skew, most_lost", [("wrong-calibration", 0),
                                             ("late-wrong-calibration", 2)])
def test_a_calibration_that_disagrees_gives_way_to_a_fit(machine, skew, most_lost):
    trace = machine.record(machine.app("vk_cases"), "steady", FAKE_SKEW=skew,
                           VK_LAYER_PATH=machine.build / "tests",
                           VK_INSTANCE_LAYERS="VK_LAYER_FAKE_skew").trace

    assert trace.clocks[-1].method == "fit to submits and waits" and "disagreed" in trace.notes[0]
    assert len(trace.of("dispatch")) >= 200 - most_lost
    assert_between_submit_and_wait(trace, trace.slices, WAITS)
