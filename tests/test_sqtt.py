# SPDX-License-Identifier: MIT
"""Thread traces, under the real RADV on the fake kernel device."""

import re
from pathlib import Path

import amd
import pytest
from conftest import SHARED, every_build, needs_shared
from perfetto import inside

ENGINES = {
    "polaris10": [0, 1, 2, 3], "vega10": [0, 1, 2, 3], "navi10": [0, 1], "navi21": [0, 2, 3],
    "vangogh": [0], "vangogh-fused-backend": [0], "navi31": [0, 1, 2, 3, 4, 5],
    "navi31-dead-4": [0, 1, 2, 3, 5], "navi31-dead-5": [0, 1, 2, 3, 4],
}
RECORDED = ["polaris10", "vega10", "navi10", "navi21", "navi31", "gfx1150", "gfx1201"]
ORACLE = ["polaris10", "vega10", "navi10", "navi21", "vangogh", "vangogh-fused-backend"]

both_queues = pytest.mark.parametrize("queue", ["gfx", "compute"])


def capture(machine, chip, when="submit=3", queues="g", flags=(), **options):
    """Five submits, of which the nth has n dispatches."""
    machine.use_amd(chip)
    result = machine.record(machine.app("vk_cases"), "numbered_submits", QUEUES=queues, **options,
                            flags=["-q", "--sqtt", when, "--sqtt-buffer", "1M", *flags])
    return with_findings(machine, result)


def with_findings(machine, result):
    log = machine.folder / "packets.log"
    result.jobs, result.steps = amd.read_jobs(log), amd.all_steps(log)
    result.captures = {path.name: amd.read_rgp(path) for path in machine.folder.glob("*.rgp")}
    log.unlink()
    return result


def run_directly(machine, chip, queue, *steps, status=0):
    machine.use_amd(chip)
    return machine.run(machine.app("sqtt_direct"), queue, "direct.rgp", *steps, status=status)


def assert_holds(result, name, chip, work):
    assert list(result.captures) == [name]
    assert result.captures[name].streams == {e: amd.filler(e, 1 + work) for e in ENGINES[chip]}


@both_queues
@pytest.mark.parametrize("chip", ENGINES)
def test_a_submit_is_captured_from_each_live_engine(machine, chip, queue):
    result = capture(machine, chip, queues=queue[0], FAKE_AMDGPU_QUIRK="pointer-flags")
    job, = (j for j in result.jobs if any(amd.switches(s, True) for s in j.steps))

    assert_holds(result, "gputap-submit3.rgp", chip, 3)
    assert result.captures["gputap-submit3.rgp"].kinds == [7, 0, 3] + [1, 2] * len(ENGINES[chip])
    assert job.queue == queue and amd.captured(job.steps).count(("work",)) == 3

    # The timeline stays at command buffers, and leaves the captured one alone.
    assert [(s.stage, s.submission) for s in result.trace.slices] == [
        ("command buffer", n) for n in (1, 2, 4, 5)]
    assert result.trace.losses == {"thread-trace": 1}


@needs_shared
@both_queues
@pytest.mark.parametrize("chip", RECORDED)
def test_streams_and_file_agree_with_recorded_radv(machine, chip, queue):
    if chip in ENGINES:
        result = capture(machine, chip, queues=queue[0])
    else:
        result = with_findings(machine, run_directly(machine, chip, queue, "start", "stop"))

    start, stop = (amd.all_steps(SHARED / f"data/radv-streams/{chip}-{queue}-{which}.txt")
                   for which in ("start", "stop"))
    assert amd.start_stream(result.steps, chip) == amd.start_stream(start, chip)
    assert amd.stop_stream(result.steps) == amd.stop_stream(stop)

    ours, = result.captures.values()
    radvs = amd.read_rgp(next(SHARED.glob(f"data/radv-rgp/{chip}-mesa2?.rgp")))
    assert (ours.header, ours.asic_version, ours.asic, ours.descriptions) == (
        radvs.header, radvs.asic_version, radvs.asic, radvs.descriptions)


@both_queues
@pytest.mark.parametrize("chip, engines", [("gfx1150", 1), ("gfx1201", 4)])
def test_chips_newer_than_debians_radv(machine, chip, engines, queue):
    result = with_findings(machine, run_directly(machine, chip, queue, "start", "stop"))
    assert result.captures["direct.rgp"].streams == {e: amd.filler(e, 1) for e in range(engines)}


@pytest.mark.parametrize("chip", ORACLE)
def test_streams_and_file_agree_with_radvs_own_capture(desktop, chip):
    desktop.use_amd(chip)
    oracle = with_findings(desktop, desktop.run(
        "vkcube", "--c", "4", RADV_THREAD_TRACE=2, RADV_THREAD_TRACE_CACHE_COUNTERS="false",
        RADV_THREAD_TRACE_BUFFER_SIZE=1 << 20))
    path = Path(re.search(r"RGP capture saved to '(.*)'", oracle.stderr)[1])
    radvs = amd.read_rgp(path)
    path.unlink()

    result = with_findings(desktop, desktop.record(
        "vkcube", "--c", "4", flags=["--sqtt", "frame=3", "--sqtt-buffer", "1M"]))
    ours = result.captures["gputap-frame3.rgp"]

    # RADV 22.3 leaves the token mask's bottom-of-pipe bit clear on GFX10.3. Later releases set it.
    bottom_of_pipe = 0x1000 if chip.startswith(("navi21", "vangogh")) else 0
    assert amd.start_stream(result.steps, chip) == [
        (*s[:2], s[2] | bottom_of_pipe, s[3]) if s[:2] == ("write", 0x8D18) else s
        for s in amd.start_stream(oracle.steps, chip)]
    assert amd.stop_stream(result.steps) == amd.stop_stream(oracle.steps)

    # Its ASIC chunk is version 0.4, which ends before the cache sizes.
    assert (ours.header, ours.descriptions) == (radvs.header, radvs.descriptions)
    assert ours.asic[:436] + ours.asic[440:700] == radvs.asic[:436] + radvs.asic[440:700]

    # It also calls the kernel's DDR5 LPDDR5, which later releases do not.
    assert (ours.asic[436], radvs.asic[436]) in [(0x05, 0x31), (ours.asic[436],) * 2]

    # The one submit that has no slice is the one that was captured.
    timed = {s.submission for s in result.trace.slices}
    submit, = (c for c in result.trace.called("vkQueueSubmit") if c.submission not in timed)
    assert inside(submit, result.trace.frames[2]) and ("work",) in amd.captured(result.steps)


@every_build
@pytest.mark.parametrize("when, queues, work", [
    ("submit=2..4", "g", 2 + 3 + 4),
    ("submit=1..2", "gc", 1 + 2),  # ends on another queue, and stops before the next submit
    ("submit=3..4", "gggcc", 3 + 4 + 5),  # its own queue is never used again
    ("submit=4..9", "c", 4 + 5),  # the device is destroyed first
])
def test_ranges_stop_on_the_queue_that_started_them(machine, when, queues, work):
    result = capture(machine, "navi21", when, queues)
    assert_holds(result, f"gputap-submit{when[7]}.rgp", "navi21", work)


def test_a_capture_of_the_last_submit_survives_exit_without_clean_up(machine):
    assert_holds(capture(machine, "navi21", "submit=5", NO_CLEAN_UP=1),
                 "gputap-submit5.rgp", "navi21", 5)


@both_queues
@pytest.mark.parametrize("chip", ["polaris10", "navi21", "navi31"])
def test_exit_in_mid_capture_disarms_without_waiting(machine, chip, queue):
    result = capture(machine, chip, "submit=4..9", queue[0], NO_CLEAN_UP=1)

    assert "no thread trace: the program ended in the middle of it" in result.messages
    assert {step[0] for step in result.jobs[-1].steps} == {"write"} and not result.captures


def test_no_stop_follows_a_rejected_start(machine):
    result = capture(machine, "navi21", status=70, FAKE_AMDGPU_QUIRK="reject-start")

    assert "no thread trace: the submit that was to start it failed" in result.messages
    assert not any(step[0] == "wait" for step in result.steps) and not result.captures


def test_a_profiling_pstate_that_another_holds_will_do(machine):
    assert capture(machine, "navi31", FAKE_AMDGPU_QUIRK="pstate-shared").captures


def test_preemption_is_no_obstacle_from_gfx11(machine):
    assert capture(machine, "navi31", FAKE_AMDGPU_QUIRK="preemption").captures


@pytest.mark.parametrize("chip, env, reason", [
    ("hawaii", {}, "unknown chip"),
    ("navi21", {"MESA_VK_TRACE": "rgp"}, "RADV's own capture is on"),
    ("navi21", {"FAKE_AMDGPU_QUIRK": "preemption"}, "amdgpu.mcbp=0"),
    ("navi21", {"FAKE_AMDGPU_QUIRK": "pstate-held"}, "another program holds it"),
    ("navi31", {"FAKE_AMDGPU_QUIRK": "pstate-ignored"}, "not in a profiling pstate"),
    ("navi31", {"FAKE_AMDGPU_QUIRK": "pstate-lapses"}, "has left its profiling pstate"),
    ("navi21", {"FAKE_AMDGPU_QUIRK": "vmid-held"}, "cannot reserve a VMID"),
])
def test_a_refusal_is_one_line_and_keeps_the_timeline(machine, chip, env, reason):
    result = capture(machine, chip, **env)
    message, = result.messages

    assert message.startswith("no thread trace: ") and reason in message
    assert not result.captures and not any(amd.switches(s, True) for s in result.steps)
    assert len(result.trace.of("command buffer")) == 5


def test_another_driver_is_refused(machine):
    result = machine.record(machine.app("vk_cases"), "one_dispatch", flags=["--sqtt", "submit=1"])
    message, = result.messages
    assert "needs an AMD GPU" in message and len(result.trace.of("dispatch")) == 1


@every_build
def test_a_driver_without_a_cursor_is_refused(machine):
    lavapipe = machine.env["VK_ICD_FILENAMES"]
    machine.use_amd("navi21")
    result = machine.record(
        machine.app("vk_cases"), "feature_off", flags=["--sqtt", "submit=1"],
        VK_ICD_FILENAMES=lavapipe, VK_ADD_LAYER_PATH=machine.build / "tests",
        VK_INSTANCE_LAYERS="VK_LAYER_FAKE_skew", FAKE_SKEW="pose-as-radv")
    message, = result.messages

    assert "write cursor was not found" in message and len(result.trace.of("dispatch")) == 1


def test_command_buffers_that_move_as_they_grow(machine):
    assert_holds(capture(machine, "navi31", RADV_DEBUG="noibs"), "gputap-submit3.rgp", "navi31", 3)


def test_a_trigger_that_never_comes_is_reported(machine):
    message, = capture(machine, "navi21", "frame=2").messages
    assert message.startswith("no thread trace: frame 2 had no work")


@pytest.mark.parametrize("chip", ["vega10", "navi31"])
def test_a_write_pointer_beyond_the_buffer_is_not_followed(machine, chip):
    result = capture(machine, chip, FAKE_AMDGPU_QUIRK="wild-pointer")
    assert "more data than its buffer holds" in result.stderr and not result.captures


@pytest.mark.parametrize("chip, units", [("vega10", 128), ("navi21", 127), ("navi31", 127)])
def test_a_full_buffer_keeps_what_fits(machine, chip, units):
    machine.use_amd(chip)
    result = with_findings(machine, machine.record(
        machine.app("vk_cases"), "steady",
        flags=["--sqtt", "submit=1..200", "--sqtt-buffer", "4K"]))

    assert "the buffer was full" in result.stderr
    assert_holds(result, "gputap-submit1.rgp", chip, units - 1)


def test_validation_has_nothing_to_say_about_a_capture(machine):
    result = capture(machine, "navi21", VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")
    assert result.captures and "Validation" not in result.stdout


def select(engine):
    return f"c0017900,200,{0x40000000 | engine << 16:x}"


ARM_GFX10 = "c0044000,405,1,0,2347,0"


@pytest.mark.parametrize("steps, complaint", [
    (["stop"], "a stop without a start"),
    (["start", "start"], "a start without a stop"),
    (["start"], "still armed when the process ended"),
    (["c0017900,1ce4,1"], "still inhibited"),
    (["start", "c0017900,1ce4,0"], "still armed when clock gating was restored"),
    ([select(0), "c0053c00,4,2348,0,0,fff000,4"], "can never end"),
    ([select(1), ARM_GFX10], "engine 1 is fused off"),
    ([select(0), ARM_GFX10], "armed while clocks are gated"),
    ([select(0), "c0016800,347,0"], "written the wrong way"),
    (["c0044000,100205,1,0,1000,0"], "is not mapped"),
    (["c0012800,80000000,80000000," * 2 + "c0031500,1,1,1,1"], "CONTEXT_CONTROL inside"),
])
def test_the_fake_is_strict(machine, steps, complaint):
    assert complaint in run_directly(machine, "navi21", "gfx", *steps, status=99).stderr


def test_the_fake_notices_memory_that_is_not_resident(machine):
    assert "not resident" in run_directly(machine, "navi21", "gfx", "evict", "start",
                                          status=99).stderr
