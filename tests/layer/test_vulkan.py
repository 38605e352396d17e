# SPDX-License-Identifier: MIT
"""The Vulkan timeline. Every case runs above the validation layer, and in every build."""

import re
import signal
import statistics
import time
from collections import Counter

import pytest
from support.machine import DRIVERS, LAVAPIPE, every_build_and_release
from support.traces import assert_between_submit_and_wait, in_sequence, inside, misses
from support.vulkan_cases import DRAWS, WAITS, both_ways

pytestmark = every_build_and_release


def test_validation_sees_what_the_layer_adds(run_vulkan, machine):
    run_vulkan("one_dispatch", "")
    log = machine.record(machine.app("vk_cases"), "one_dispatch", VK_LOADER_DEBUG="layer").stderr

    assert re.findall(r"LAYER: +VK_LAYER_(\w+)$", log, re.MULTILINE)[-3:] == [
        "GPUTAP_trace", "KHRONOS_validation", "FAKE_skew"]


@both_ways
def test_each_kind_of_work_is_inside_its_command_buffer(run_vulkan, skew):
    trace = run_vulkan("kinds", skew)
    buffer, = trace.of("command buffer", "command buffer")
    work = [s for s in trace.slices if s.stage != "command buffer"]

    assert [s.stage for s in work] == ["transfer"] * 3 + ["dispatch"] * 2 + ["pass"]
    assert [s.name for s in work[:3]] == ["vkCmdUpdateBuffer", "vkCmdFillBuffer", "vkCmdCopyBuffer"]
    assert [(s.grid, s.workgroup) for s in work[3:5]] == [((3, 1, 1), (4, 2, 1)), (None, (4, 2, 1))]
    assert all(inside(s, buffer) for s in work)
    assert trace.called("vkQueueSubmit2")[0].caused == [buffer.id]
    assert trace.called("vkQueueWaitIdle")[0].waited == [buffer.id]
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


def test_transfers_have_their_size_where_it_is_known(run_vulkan):
    assert [int(s.extras.get("bytes", 0)) for s in run_vulkan("transfer_sizes").of("transfer")] == [
        0, 24, 5 + 7, 8 * 4 * 3 * 8, 2 * 8, 8 * 4 * 4, 8 * 4]


def test_host_calls_and_memory(run_vulkan):
    trace = run_vulkan("kinds")
    in_use = [value for _, value in sorted(trace.counters["Vulkan device 0 memory"])]

    assert {call.name for call in trace.calls} == {
        "vkCreateComputePipelines", "vkCreateGraphicsPipelines", "vkQueueSubmit", "vkQueueSubmit2",
        "vkWaitForFences", "vkQueueWaitIdle"}
    assert 4096 in in_use and max(in_use) >= 4096 + 64 * 64 * 4 * 3 and in_use[-1] == 0


def test_levels_of_detail(run_vulkan):
    assert run_vulkan("kinds", flags=["--detail", "submit"]).stages() == {"command buffer": 2}

    trace = run_vulkan("kinds", flags=DRAWS)
    assert len(trace.of("draw")) == 2
    assert [s.stage for s in trace.slices if "approximate" in s.extras] == ["draw"] * 2


def test_unnamed_work_has_the_same_name_in_two_runs(run_vulkan):
    first, second = (run_vulkan("kinds", flags=DRAWS) for _ in range(2))
    draw, dispatch = first.of("draw")[0].name, first.of("dispatch")[0].name

    assert sorted(s.name for s in first.slices) == sorted(s.name for s in second.slices)
    assert re.fullmatch("main#[0-9a-f]{8}", dispatch) and draw != dispatch
    assert first.of("pass")[0].name == f"64x64 {draw}"


def test_debug_names_win_and_stay_text(run_vulkan, machine):
    trace = run_vulkan("names")

    assert {s.name for s in trace.slices} == {"set-up", "frame", "shadows", "blur \x1b[31m\n\udcff"}
    assert "blur \\x1b[31m\\x0a\\xff  (grid" in machine.report()


@pytest.mark.threads
@both_ways
def test_every_execution_has_its_own_times(run_vulkan, skew):
    trace = run_vulkan("resubmit", skew)

    assert Counter(s.grid[0] for s in trace.of("dispatch")) == {1: 3, 2: 40}
    assert in_sequence(trace.of("dispatch")) and in_sequence(trace.of("command buffer"))
    assert trace.called("vkQueueSubmit")[0].caused == [s.id for s in trace.of("command buffer")[:3]]
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


def test_our_command_buffers_are_reused_and_replaced_without_a_wrong_time(run_vulkan):
    trace = run_vulkan("many_shapes")

    assert Counter(s.submission for s in trace.of("dispatch")) == {
        n + 1: n % 100 + 1 for n in range(200)}
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


def test_nothing_comes_between_the_programs_buffers(run_vulkan):
    program = "[TDtbt] [TDtbt] [TDtbt]"
    copied = f"[zzz] {program} [cccbfb]"

    assert run_vulkan("batches", "").batches == [program, program]
    assert run_vulkan("batches", "no-host-reset").batches == [copied, copied]


def test_a_repeat_costs_a_copy_and_a_reset_but_no_barrier(run_vulkan):
    assert run_vulkan("resubmit", "").batches[0] == (
        "[z] [TDtbt] [cz] [TDtbt] [cz] [TDtbt] [cbfb]")


def test_a_reusable_buffer_adds_nothing_to_the_queue(run_vulkan):
    trace = run_vulkan("resubmit", "")

    assert trace.batches[1:] == ["[TDtbt]"] * 40 and len(trace.of("dispatch")) == 43
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


def test_a_buffer_that_is_submitted_while_pending_is_counted_and_not_guessed(machine):
    machine.use_amd("navi21")
    trace = machine.record(machine.app("vk_cases"), "impatient").trace

    # The second run's results are copied by a shader, which the fake does not run.
    assert trace.losses["overwritten"] == 2
    assert [s.submission for s in trace.of("dispatch")] == [3]


def test_a_buffer_on_two_queues_is_timed_from_outside(run_vulkan):
    trace = run_vulkan("two_queues", "", losses={"simultaneous-use": 2})

    assert [s.queue.split(" [")[0] for s in trace.slices] == [
        "Vulkan 0 graphics 0.0", "Vulkan 0 graphics 0.1: async"]
    assert trace.batches == ["[T] [Db] [t]"] * 2


@pytest.mark.threads
def test_results_are_never_stale_and_submits_never_wait(run_vulkan):
    trace = run_vulkan("wait_before_signal")
    blocked_until = trace.called("vkWaitSemaphores")[0].end

    assert len(trace.of("dispatch")) == 21 and in_sequence(trace.of("dispatch"))
    assert all(s.start > blocked_until for s in trace.of("dispatch")[1:])


def test_host_reads_never_wait_either(machine):
    machine.use_amd("navi21")
    machine.env["ALL_ONCE"] = 1
    trace = machine.record(machine.app("vk_cases"), "wait_before_signal").trace

    assert len(trace.of("dispatch")) == 21 and not trace.losses
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


def test_queries_may_run_out_inside_a_pass(run_vulkan):
    assert run_vulkan("long_pass", flags=DRAWS).stages() == {
        "command buffer": 3, "pass": 2, "draw": 1200}


@both_ways
def test_secondaries_are_stamped_inside_a_pass_only_for_draws(run_vulkan, skew):
    outside = {"command buffer": 3, "dispatch": 2, "pass": 2}
    assert run_vulkan("secondaries", skew).stages() == outside

    trace = run_vulkan("secondaries", skew, DRAWS)
    assert trace.stages() == outside | {"draw": 2, "label": 2}
    assert in_sequence(trace.of("dispatch")) and in_sequence(trace.of("draw"))


def test_nested_secondaries(run_vulkan):
    dispatches = run_vulkan("nested_secondaries", valid=False).of("dispatch")
    assert [s.grid[0] for s in dispatches] == [1, 2, 3, 4, 5, 6] * 2 and in_sequence(dispatches)


def test_a_secondary_that_runs_twice_has_no_inner_stamps(run_vulkan):
    trace = run_vulkan("secondary_twice", flags=DRAWS, losses={"simultaneous-use": 4})
    assert trace.stages() == {"command buffer": 2, "pass": 1}


@both_ways
def test_multiview(run_vulkan, skew):
    assert run_vulkan("multiview", skew, DRAWS).stages() == {
        "command buffer": 3, "pass": 3, "draw": 102, "label": 1}


def test_a_suspended_pass_is_one_slice(run_vulkan):
    trace = run_vulkan("suspended", "")
    buffers = trace.of("command buffer", "command buffer")

    assert trace.stages() == {"command buffer": 7, "pass": 2, "label": 2, "dispatch": 2}
    assert trace.batches[1:] == ["[T(tS] [RttSRtS] [Rt)tDtbt]"] * 2
    for one_pass, first, last in zip(trace.of("pass"), buffers[::3], buffers[2::3]):
        assert first.start <= one_pass.start <= first.end <= last.start <= one_pass.end <= last.end


def test_a_suspended_pass_is_never_split_for_a_repeat(run_vulkan):
    trace = run_vulkan("suspended_twice", "", losses={"simultaneous-use": 2})
    assert len(trace.of("pass")) == 2 and in_sequence(trace.of("pass"))


def test_a_pass_suspended_in_a_secondary(run_vulkan):
    trace = run_vulkan("suspended_in_secondaries", "", losses={"no-place": 2})
    assert trace.stages() == {"command buffer": 1, "pass": 1}


def test_transfer_queues_and_queues_without_timestamps(run_vulkan):
    trace = run_vulkan("other_families", "", losses={"no-timestamps": 2})

    assert trace.stages() == {"command buffer": 20, "transfer": 20}
    assert in_sequence(trace.of("transfer")) and "transfer 1.0" in trace.slices[0].queue
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


def test_a_transfer_queue_needs_host_reset(run_vulkan):
    assert not run_vulkan("other_families", "no-host-reset", losses={"no-timestamps": 42}).slices


def test_protected_work_has_only_its_host_side(run_vulkan):
    trace = run_vulkan("protected_work", "", losses={"protected": 1})

    assert trace.batches[0] == "[b]" and len(trace.called("vkQueueSubmit")) == 2
    assert trace.stages() == {"command buffer": 1, "dispatch": 1}


def test_device_masks_grow_with_the_batch(run_vulkan):
    assert len(run_vulkan("device_masks").of("dispatch")) == 2


def test_a_group_of_gpus_has_only_its_host_side(run_vulkan):
    trace = run_vulkan("device_group", valid=False, losses={"device-group": 2})
    assert not trace.slices and trace.called("vkQueueSubmit")


def test_features_are_enabled_in_a_copy(run_vulkan):
    assert run_vulkan("feature_off", "").batches == ["[TDtbt]"]


def test_a_device_that_refuses_our_extensions_is_created_without(run_vulkan):
    trace = run_vulkan("one_dispatch", "refuse-extensions")
    assert len(trace.of("dispatch")) == 1 and trace.clocks[0].method == "fit to submits and waits"
    assert "the driver refused them" in trace.notes[0]


@both_ways
def test_recordings_outlive_their_command_buffers(run_vulkan, skew):
    assert [s.grid[0] for s in run_vulkan("lifetimes", skew).of("dispatch")] == list(range(1, 41))


@both_ways
def test_labels_nest_and_span_command_buffers(run_vulkan, skew):
    trace = run_vulkan("labels", skew)
    on_queue, = trace.of("label", "on the queue")
    dispatches = trace.of("dispatch")

    assert len(trace.of("label")) == 5 and len(dispatches) == 4
    for across, inner, first, second in zip(trace.of("label", "across"), trace.of("label", "inner"),
                                            dispatches[::2], dispatches[1::2]):
        assert inside(first, inner) and inside(inner, across) and inside(across, on_queue)
        assert inside(second, across) and not inside(second, inner)


def test_a_label_that_never_ends_is_named_and_is_not_unfinished_work(run_vulkan):
    trace = run_vulkan("leaked_labels", ONE_FRAME=1)
    assert [note.split('"')[1] for note in trace.notes] == ["leaked", "frame 0"]


def test_leaked_labels_do_not_silence_the_others(run_vulkan, machine):
    trace = run_vulkan("leaked_labels", validate=False)

    assert Counter(s.name for s in trace.of("label")) == {"good": 1000}
    assert 'the label "leaked" was begun and never ended' in machine.report()
    assert len(trace.notes) == 9 and trace.notes[-1].startswith("more labels")


def test_labels_beyond_the_depth_are_counted_as_that(run_vulkan):
    assert len(run_vulkan("deep_labels", losses={"label-depth": 256}).of("label")) == 600 - 256


@pytest.mark.parametrize("poll_first", [None, 1])
def test_device_loss_names_what_was_in_flight(run_vulkan, machine, poll_first):
    trace = run_vulkan("device_loss", "lose-device", losses={"device-lost": 4},
                       POLL_FIRST=poll_first)
    unfinished = [s for s in trace.slices if "unfinished" in s.extras]

    assert sorted(s.name for s in unfinished) == ["culprit", "frame", "hangs"]
    assert all(s.start == s.end for s in unfinished) and len(trace.of("dispatch")) == 1
    assert "unfinished: 1 x label hangs" in machine.report()


@both_ways
@pytest.mark.parametrize("name, status, dispatches", [
    ("no_clean_up", 0, 5), ("exit_handler", 0, 6), ("killed", -signal.SIGKILL, 5)])
def test_every_way_of_ending_keeps_finished_work(run_vulkan, skew, name, status, dispatches):
    # The validation layer crashes in an early exit handler, traced or not.
    trace = run_vulkan(name, skew, status=status, validate=name != "exit_handler")
    assert len(trace.of("dispatch")) == dispatches


def test_forked_children_write_nothing_twice(run_vulkan, machine):
    # A child cannot free its copy of the parent's records: the fork may have cut a change short.
    machine.allow_leaks_from("gt_thread_create")
    trace = run_vulkan("forks")
    assert sorted(Counter(s.pid for s in trace.of("dispatch")).values()) == [1, 5]


@pytest.mark.threads
@pytest.mark.parametrize("skew", [None, "no-calibration", "no-calibration,no-host-reset"])
def test_nothing_of_ours_waits_for_the_loaders_lock(run_vulkan, skew):
    assert len(run_vulkan("beside_a_dying_device", skew).of("dispatch")) == 10


@both_ways
def test_every_version_and_several_instances(run_vulkan, skew):
    trace = run_vulkan("versions", skew)
    assert sorted(Counter(s.queue for s in trace.of("dispatch")).values()) == [1] * 5 + [4]


@pytest.mark.threads
@both_ways
def test_eight_threads(run_vulkan, skew):
    trace = run_vulkan("threads", skew)

    assert Counter(s.grid[0] for s in trace.of("dispatch")) == dict.fromkeys(range(1, 9), 25)
    assert_between_submit_and_wait(trace, trace.slices, WAITS)


@pytest.mark.threads
def test_threads_share_an_internally_synchronised_queue(run_vulkan):
    trace = run_vulkan("threads_without_a_lock", "", validate=False)

    assert Counter(s.grid[0] for s in trace.of("dispatch")) == dict.fromkeys(range(1, 9), 100)
    assert in_sequence(trace.of("dispatch")) and trace.of("label")
    assert_between_submit_and_wait(trace, trace.of("dispatch"), WAITS)


def test_structures_newer_than_the_headers_hide_nothing_behind_them(run_vulkan):
    trace = run_vulkan("newer_structures", "", validate=False)

    assert trace.batches == ["[TDtbt]", "[z] [TDtbt] [cbfb]"] and not trace.notes
    assert len(trace.of("dispatch")) == 2


def test_either_calibration_extension_is_enough(run_vulkan, machine):
    khr_only = run_vulkan("one_dispatch", "khr-calibration", validate=False)
    ext_only = run_vulkan("one_dispatch", validate=False, VK_ICD_FILENAMES=DRIVERS / LAVAPIPE)

    assert khr_only.clocks[0].method == ext_only.clocks[0].method == "calibrated timestamps"


@pytest.mark.parametrize("value", ["", "/nowhere"])
def test_a_path_of_implicit_layers_gains_ours_and_no_other(machine, value):
    result = machine.record("sh", "-c", 'echo "$VK_IMPLICIT_LAYER_PATH"; "$0" one_dispatch',
                            machine.app("vk_cases"), VK_IMPLICIT_LAYER_PATH=value)
    ours, *others = result.stdout.splitlines()[0].split(":")

    assert len(result.trace.of("dispatch")) == 1
    assert ours.endswith("/VkLayer_gputap.json") and others == [value] * bool(value)


def test_commands_newer_than_the_headers(run_vulkan):
    # The validation layer is as old as the headers, and would not see the pass end.
    trace = run_vulkan("newer_commands", "", validate=False)

    assert [(s.stage, s.name) for s in trace.slices if s.stage != "command buffer"] == [
        ("pass", "64x64"), ("dispatch", "vkCmdDispatchIndirect2KHR"),
        ("other", "vkCmdCopyAccelerationStructureKHR"), ("dispatch", "vkCmdTraceRaysIndirect2KHR")]
    assert [note.split()[0] for note in trace.notes] == ["vkCmdFrobnicateFAKE"]


@pytest.mark.parametrize("skew", ["", "no-host-reset"])
def test_calibrated_times_hold_across_a_wrap(run_vulkan, machine, skew):
    trace = run_vulkan("steady", skew)

    assert trace.clocks[0].method == "calibrated timestamps"
    miss = max(misses(trace, machine.folder / "skew.log"))
    assert miss < 10_000

    # The error is stated anew only when it has grown by a quarter, and a tick is 52 ns.
    assert miss <= 1.25 * max(clock.error_ns for clock in trace.clocks) + 2 * 52


@pytest.mark.parametrize("skew", ["no-calibration", "no-calibration,no-host-reset"])
def test_fitted_times_are_near_the_truth_and_within_the_stated_error(run_vulkan, machine, skew):
    trace = run_vulkan("steady", skew)
    miss = max(misses(trace, machine.folder / "skew.log"))

    # One submit and its wait, less the work, bracket the clock. Their time follows the machine's
    # load. Even the middle of a typical bracket would be right to within half of it.
    brackets = [wait.end - submit.start - (work.end - work.start) for submit, wait, work in zip(
        trace.called("vkQueueSubmit"), trace.called("vkWaitForFences"), trace.of("command buffer"),
        strict=True)]

    assert trace.clocks[0].method == "fit to submits and waits"
    assert miss <= statistics.median(brackets) / 2
    assert miss <= max(clock.error_ns for clock in trace.clocks)


def test_a_file_switches_recording_on_and_off(run_vulkan, machine):
    trace = run_vulkan("switched", "", ["--while-file", "switch"], SWITCH=machine.folder / "switch")

    assert [s.grid[0] for s in trace.of("dispatch")] == [7, 1, 1, 1, 1]
    assert len(trace.called("vkQueueSubmit")) == 5
    assert trace.batches[:5] == ["[TDtbt]"] + ["[Db]"] * 4


def test_delay_and_duration(machine):
    def submissions(*flags):
        trace = machine.record(machine.app("vk_cases"), "steady", flags=flags).trace
        assert [s.submission for s in trace.of("command buffer")] == [
            call.submission for call in trace.called("vkQueueSubmit")]
        return trace.called("vkQueueSubmit")

    assert not submissions("--delay", "10min")
    assert len(submissions("--duration", "10min")) == 200

    # The program's pauses alone last a second, so this does not depend on its speed.
    assert submissions("--delay", "0.5")[-1].submission == 200


def test_a_window_in_the_middle_of_a_run(machine):
    launched = time.monotonic_ns()
    trace = machine.record(machine.app("life"), "vulkan", "start", *["work=1", "sleep=25"] * 100,
                           flags=["--delay", "1", "--duration", "1"]).trace
    submits = trace.called("vkQueueSubmit")
    numbers = [call.submission for call in submits]

    # The pauses leave room for at most 41 submits in a second, and for 81 in the first two.
    assert 2 <= len(numbers) <= 41 and numbers[-1] <= 82
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert [s.submission for s in trace.of("dispatch")] == numbers
    assert launched + 10**9 <= submits[0].start and submits[-1].start - submits[0].start <= 10**9
