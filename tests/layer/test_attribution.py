# SPDX-License-Identifier: MIT
"""Whose time is whose, on a GPU that runs commands ahead of their work."""

import pytest
from support.machine import both_releases, checked_builds
from support.traces import in_sequence

GROUP_NS = 10_000  # in tests/fakes/skew/pipeline.c
HEAVY, LIGHT = 4000, 10


def assert_true_lengths(slices):
    for item in slices:
        assert item.end - item.start == pytest.approx(item.grid[0] * GROUP_NS, rel=0.05)


@checked_builds
@pytest.mark.parametrize("skew", ["pipelined", "pipelined,eager-barriers"], ids=["anv", "radv"])
@pytest.mark.parametrize("reusable", [None, 1], ids=["host", "copy"])
def test_a_dispatch_is_not_charged_its_predecessors_time(run_vulkan, skew, reusable):
    trace = run_vulkan("heavy_and_light", skew, validate=False, REUSABLE=reusable)
    label, = trace.of("label")

    assert sorted(s.grid[0] for s in trace.of("dispatch")) == [LIGHT] * 7 + [HEAVY] * 7
    assert_true_lengths(trace.of("dispatch"))
    assert label.end - label.start == pytest.approx(LIGHT * GROUP_NS, rel=0.05)
    assert in_sequence(trace.of("dispatch")) and in_sequence(trace.of("command buffer"))


@checked_builds
def test_nor_is_a_command_buffer(run_vulkan):
    trace = run_vulkan("heavy_and_light", "pipelined", ["--detail", "submit"], validate=False)
    groups = [round((s.end - s.start) / GROUP_NS / LIGHT) * LIGHT for s in trace.slices]

    assert groups == pytest.approx([HEAVY + LIGHT] * 4 + [HEAVY, LIGHT] * 2 + [HEAVY + LIGHT],
                                   rel=0.05)


@checked_builds
def test_work_without_a_slice_is_charged_to_nobody(run_vulkan):
    trace = run_vulkan("after_untimed_work", "pipelined", validate=False,
                       losses={"simultaneous-use": 1})

    assert len(trace.of("dispatch")) == 3
    assert_true_lengths(trace.of("dispatch"))


@checked_builds
def test_a_labelled_dispatch_costs_one_stamp(run_vulkan):
    trace = run_vulkan("labelled_chain", "")

    assert trace.batches == ["[TbDtbDtbDt]"]
    assert [(s.start, s.end) for s in trace.of("label")] == [
        (s.start, s.end) for s in trace.of("dispatch")]


@checked_builds
def test_what_is_left_of_radvs_dma_is_kept_from_the_next_dispatch(run_vulkan, machine):
    trace = run_vulkan("copy_then_dispatches", "")
    assert trace.batches == ["[TtbDtbDtbDtbt]"] and "approximate" not in machine.report()

    trace = run_vulkan("copy_then_dispatches", "pose-as-radv")
    assert trace.batches == ["[TtbDtbtDtbDtbt]"]
    assert [s.stage for s in trace.slices if "approximate" in s.extras] == ["transfer"]
    assert "CP DMA" in machine.report()


@checked_builds
def test_stamps_that_stall_are_admitted(run_vulkan, machine):
    assert not run_vulkan("labelled_chain", "pose-as-turnip", ["--detail", "submit"]).notes

    trace = run_vulkan("labelled_chain", "pose-as-turnip")
    assert "note: timing changes the run: Turnip stalls" in machine.report()
    assert trace.clocks[0].driver.count("Mesa") == 1


@both_releases
def test_lavapipe_does_not_charge_a_pass_the_next_dispatch(run_vulkan):
    trace = run_vulkan("dispatches_after_a_pass")
    one_pass, *dispatches = (s.end - s.start for s in trace.of("pass") + trace.of("dispatch")[1:])

    # The heavy ones have a thousand times the work. Only the order is asked for.
    assert min(dispatches[::2]) > max(one_pass, *dispatches[1::2])
