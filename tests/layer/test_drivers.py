# SPDX-License-Identifier: MIT
"""The Vulkan cases on the drivers of real GPUs: ANV and HasVK on a fake, RADV on drm-shim."""

import pytest
from support.traces import assert_between_submit_and_wait, in_sequence
from support.vulkan_cases import DRAWS, WAITS

GROUP_NS = 10_000  # in tests/fakes/i915/streamer.c

on_intel = pytest.mark.parametrize("chip", ["bdw", "skl", "tgl"])
both_mesas = pytest.mark.parametrize("is_backport", [False, True], ids=["stable", "backport"])

# What each case has at --detail draw: command buffers, dispatches, and all other slices.
CASES = {
    "one_dispatch": (1, 1, 0),
    "kinds": (2, 2, 6),
    "names": (2, 1, 1),
    "batches": (6, 6, 0),
    "resubmit": (43, 43, 0),
    "lifetimes": (40, 40, 0),
    "long_pass": (3, 0, 1202),
    "secondaries": (3, 2, 6),
    "multiview": (3, 0, 106),
    "suspended": (7, 2, 12),
    "labels": (5, 4, 5),
    "device_masks": (2, 2, 0),
    "wait_before_signal": (21, 21, 0),
    "threads": (200, 200, 0),
    "versions": (9, 9, 0),
    "no_clean_up": (5, 5, 0),
}


@on_intel
@both_mesas
@pytest.mark.parametrize("name", CASES)
def test_on_intel(run_vulkan, machine, chip, is_backport, name):
    machine.use_intel(chip, is_backport)
    trace = run_vulkan(name, flags=DRAWS, valid=None)
    stages = trace.stages()

    assert (stages.pop("command buffer"), stages.pop("dispatch", 0), stages.total()) == CASES[name]
    assert {clock.method for clock in trace.clocks} == {"calibrated timestamps"}
    assert_between_submit_and_wait(trace, trace.of("dispatch") or trace.slices, WAITS)


@both_mesas
@pytest.mark.parametrize("name", CASES)
def test_on_radv(run_vulkan, machine, is_backport, name):
    machine.use_radv_shim(is_backport)

    # The shim calls blocked work finished, and validation then waits in vain for its semaphore.
    assert not run_vulkan(name, flags=DRAWS, valid=None, validate=name != "wait_before_signal",
                          losses={"no-results": sum(CASES[name])}).slices


@on_intel
@both_mesas
@pytest.mark.parametrize("reusable", [None, 1], ids=["host", "copy"])
def test_anvs_own_packets_give_each_dispatch_its_time(run_vulkan, machine, chip, is_backport,
                                                      reusable):
    machine.use_intel(chip, is_backport)
    dispatches = run_vulkan("heavy_and_light", validate=False, REUSABLE=reusable).of("dispatch")

    assert len(dispatches) == 14 and in_sequence(dispatches)
    for item in dispatches:
        assert item.end - item.start == pytest.approx(item.grid[0] * GROUP_NS, rel=0.05)


@on_intel
@both_mesas
@pytest.mark.parametrize("name", ["batches", "resubmit"])
def test_all_of_the_programs_work_still_runs(machine, chip, is_backport, name):
    machine.use_intel(chip, is_backport)
    machine.record(machine.app("vk_cases"), name, FAKE_I915_LOG="log")
    assert (machine.folder / "log").read_text().count("D") == CASES[name][1]


@on_intel
def test_the_caveat_is_given_exactly_where_stamps_stall(machine, chip):
    def stalls(launcher, log):
        machine.run(*launcher, machine.app("vk_cases"), "heavy_and_light", FAKE_I915_LOG=log)
        after_first_dispatch = (machine.folder / log).read_text().split("D")[1]
        return after_first_dispatch.count("s")

    machine.use_intel(chip)
    added = stalls([machine.gputap, "record", "--"], "traced") - stalls([], "bare")
    assert (added > 0) == ("timing changes the run" in machine.report()) == (chip == "skl")


@on_intel
def test_vkcube_and_doctor_on_intel(desktop, chip):
    desktop.use_intel(chip)
    trace = desktop.record("vkcube", "--c", "20").trace

    assert len(trace.of("pass")) == len(trace.frames) == 20 and not trace.losses
    assert "valid bits by queue family: 36" in desktop.run(desktop.gputap, "doctor").stdout
