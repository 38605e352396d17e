# SPDX-License-Identifier: MIT
"""A thread trace's start and stop: the streams, and how the hardware is left."""

import signal

import pytest
from support import amd
from support.capturing import (ENGINES, ORACLE, RECORDED, both_queues, capture, capture_case,
                               capture_script, capture_vkcube, capture_with_radv, grids,
                               run_directly, with_findings)
from support.machine import SHARED, both_radvs, checked_builds, every_build, needs_shared
from support.traces import inside

pytestmark = both_radvs


@both_queues
@pytest.mark.parametrize("chip", ENGINES)
def test_a_submit_is_captured_from_each_live_engine(machine, chip, queue):
    result = capture(machine, chip, queues=queue[0], FAKE_AMDGPU_QUIRK="pointer-flags")
    job, = (j for j in result.jobs if any(amd.switches(s, True) for s in j.steps))

    rgp = result.captures["gputap-submit3.rgp"]
    assert list(rgp.streams) == ENGINES[chip] and all(rgp.streams.values())
    assert job.queue == queue and grids(result) == [[3, 3, 3]]

    # The timeline stays at command buffers, and has them all.
    assert [s.submission for s in result.trace.of("command buffer")] == [1, 2, 3, 4, 5]
    assert len(result.trace.slices) == 6 and not result.trace.losses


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
    assert result.captures["direct.rgp"].streams.keys() == set(range(engines))


@pytest.mark.parametrize("chip", ORACLE)
def test_streams_and_file_agree_with_radvs_own_capture(desktop, chip):
    oracle, result = capture_with_radv(desktop, chip), capture_vkcube(desktop)
    radvs, ours = oracle.capture, result.captures["gputap-frame3.rgp"]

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

    span, = result.trace.of("other", "thread trace")
    submit, = (c for c in result.trace.called("vkQueueSubmit") if c.submission == span.submission)
    assert inside(submit, result.trace.frames[2]) and ("work",) in amd.captured(result.steps)


@pytest.mark.parametrize("quirk", ["", "slow"])
def test_a_capture_of_the_last_submit_survives_exit_without_clean_up(machine, quirk):
    result = capture_script(machine, "submit=2", "1 ; 2 , X", FAKE_AMDGPU_QUIRK=quirk)
    assert len(result.captures["gputap-submit2.rgp"].submits) == 1 and grids(result) == [[2]]


def assert_disarmed(result):
    """The last job only writes registers. The fake has checked what they leave behind."""
    assert {step[0] for step in result.jobs[-1].steps} == {"write"} and not result.captures


@both_queues
@pytest.mark.parametrize("chip", ["polaris10", "navi21", "navi31"])
def test_exit_in_mid_capture_disarms_without_waiting(machine, chip, queue):
    # The start is still queued when the program ends.
    result = capture_script(machine, "submit=1..9", f"{queue[0]} 1 , X", chip,
                            FAKE_AMDGPU_QUIRK="slow")

    assert result.messages == ["no thread trace: the program ended in the middle of it"]
    assert_disarmed(result)


@checked_builds
@both_queues
@pytest.mark.parametrize("chip", ["vega10", "navi31"])
def test_record_disarms_for_a_program_that_was_killed(machine, chip, queue):
    result = capture_script(machine, "submit=1..9", f"{queue[0]} 1 ; K", chip,
                            status=-signal.SIGKILL)

    assert "a thread trace, which is now switched off" in result.stderr
    assert_disarmed(result)


def test_record_disarms_for_a_grandchild_while_the_run_goes_on(machine):
    machine.use_amd("navi21")
    cases = machine.app("vk_cases")
    result = with_findings(machine, machine.record(
        "bash", "-c", f"SCRIPT='1|;|K' {cases} scripted; "
        "until [[ $(grep -c ^job packets.log) -ge 3 ]]; do :; done; "
        f"flock navi21.state true; SCRIPT='2|;' exec {cases} scripted",
        flags=["-q", "--sqtt", "submit=1..9", "--sqtt-buffer", "1M"]))

    assert "now switched off" in result.stderr and list(result.captures) == ["gputap-submit1.rgp"]


def test_record_leaves_the_gpu_alone_after_a_kill_outside_a_capture(machine):
    # The kill may come while the file is being written, so that is not read.
    machine.use_amd("navi21")
    result = machine.record(machine.app("vk_cases"), "scripted", SCRIPT="1|;|2|;|K",
                            flags=["--sqtt", "submit=1", "--sqtt-buffer", "1M"],
                            status=-signal.SIGKILL)
    jobs = amd.read_jobs(machine.folder / "packets.log")
    assert "switched off" not in result.stderr and ("work",) in jobs[-1].steps


def test_a_rejected_stop_ends_in_a_disarm(machine):
    # The start is still queued on its ring, which the disarm could overtake.
    result = capture_script(machine, "submit=2..3", "c 900000 , 2 , 3 ;", status=70,
                            FAKE_AMDGPU_QUIRK="reject-stop")

    assert any("in the middle of it" in message for message in result.messages)
    assert_disarmed(result)


@every_build
def test_a_capture_outlives_another_device_on_its_gpu(machine):
    assert grids(capture_case(machine, "navi21", "two_devices", "submit=1..2")) == [[1, 1]]


def test_another_process_is_refused_while_one_captures(machine):
    (machine.folder / "second").write_text(f"SCRIPT='7|;' exec {machine.app('vk_cases')} scripted")
    result = capture_script(machine, "submit=1..2", "1 ; $sh_second 2 ;")

    assert "no thread trace: another gputap is capturing on this GPU" in result.stderr
    assert list(result.captures) == ["gputap-submit1.rgp"]


def test_a_performance_query_is_refused(machine):
    result = capture_case(machine, "navi21", "performance_query", "submit=1")
    assert "VK_KHR_performance_query" in result.messages[0] and not grids(result)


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
    result = capture(machine, "navi31", RADV_DEBUG="noibs")
    assert grids(result) == [[3, 3, 3]] and result.captures["gputap-submit3.rgp"].code


@pytest.mark.parametrize("chip", ["vega10", "navi31"])
def test_a_write_pointer_beyond_the_buffer_is_not_followed(machine, chip):
    result = capture(machine, chip, FAKE_AMDGPU_QUIRK="wild-pointer")
    assert "more data than its buffer holds" in result.stderr and not result.captures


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
    (["start", "c0017900,342,6"], "a marker may be filtered out"),
    (["c0044000,100205,1,0,1000,0"], "is not mapped"),
    (["c0012800,80000000,80000000," * 2 + "c0031500,1,1,1,1"], "CONTEXT_CONTROL inside"),
])
def test_the_fake_is_strict(machine, steps, complaint):
    assert complaint in run_directly(machine, "navi21", "gfx", *steps, status=99).stderr


def test_the_fake_notices_memory_that_is_not_resident(machine):
    assert "not resident" in run_directly(machine, "navi21", "gfx", "evict", "start",
                                          status=99).stderr
