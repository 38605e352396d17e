# SPDX-License-Identifier: MIT
"""What the report says of work that never finishes, however the program ends."""

import re
import signal

import pytest
from support.hangs import Hang, rows_of
from support.lives import without_launcher
from support.machine import every_build

MARKS = ["--hang-after", "600ms"]
SECOND = 10**9


def assert_exact(report):
    """The middle one of three dispatches, with a second batch behind."""
    running, *queued = rows_of(report, "state", "name", "labels", "grid")
    assert running == ("running", "spin", "frame > physics", "60000x60000x1")
    assert queued == [("queued", "after", "frame", "2x2x1"), ("queued", "later", None, "3x3x1")]
    assert [(row["name"], row["labels"]) for row in report["finished_before"]] == [
        ("before", "frame")]
    assert report["unfinished"][0]["doubt"] is None and report["whole"] is False


@pytest.mark.parametrize("case", ["vk_alone", "cl_in_order"])
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGINT", "SIGKILL", "abort", "exit"])
def test_the_first_line_names_it_however_the_program_ends(machine, case, ending):
    # A stall counts from the submit, and a kernel's age from when it was first seen to run.
    report = Hang(machine, case, ending, until=lambda report: any(
        row["state"] == "running" and row["age_ns"] > 0.3 * SECOND
        for row in report["unfinished"])).report
    running = [row for row in report["unfinished"] if row["state"] == "running"]

    assert [(row["name"], row["count"]) for row in running] == [("spin", 1)]
    assert running[0]["age_ns"] > 0.3 * SECOND and "[hangs " in running[0]["queue"]
    assert report["duration_ns"] >= running[0]["age_ns"] and not report["whole"]
    assert [row["name"] for row in report["unfinished"]].count("spin") == 1
    assert re.match("hang: (dispatch|kernel) spin .* had been running for ", machine.report())
    machine.run(machine.gputap, "report", "--check", "gputap.pftrace", status=1)


@pytest.mark.parametrize("case", ["vk_alone", "cl_in_order"])
def test_without_record_the_file_names_it_too(machine, case):
    machine.env |= without_launcher(machine)
    assert rows_of(Hang(machine, case, is_recorded=False).report, "state", "name")[0] == (
        "running", "spin")


def test_lavapipe_gives_the_command_buffer_and_the_candidates(machine):
    report = Hang(machine, "vk_once").report
    row = report["unfinished"][0]

    assert rows_of(report, "state", "stage", "name", "labels") == [
        ("running", "command buffer", "step", "frame"), ("queued", "dispatch", "later", None)]
    assert re.findall(r"(\w+) \d+x", row["candidates"]) == ["before", "spin", "after"]
    assert "--hang-after" in row["doubt"] and row["doubt"] in machine.report().splitlines()[0]
    assert not report["finished_before"]


@every_build
@pytest.mark.parametrize("case", ["vk_once", "vk_secondary"])
def test_marks_find_the_exact_command_on_lavapipe(machine, case):
    machine.env |= machine.synchronisation_checks
    hang = Hang(machine, case, flags=MARKS, VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")

    assert_exact(hang.report)
    assert "Validation" not in hang.stdout


@pytest.mark.parametrize("flags", [[], MARKS], ids=["timestamps", "marks"])
@pytest.mark.parametrize("case", ["vk_once", "vk_reusable", "vk_secondary"])
@pytest.mark.parametrize("chip", ["polaris10", "navi21"])
def test_radv_names_the_exact_command(machine, chip, case, flags):
    machine.use_amd(chip)
    assert_exact(Hang(machine, case, flags=flags).report)


@pytest.mark.parametrize("driver, flags", [("radv", []), ("radv", MARKS), ("lavapipe", MARKS)])
def test_what_an_earlier_run_left_is_not_taken_for_progress(machine, driver, flags):
    if driver == "radv":
        machine.use_amd("navi21")
    assert rows_of(Hang(machine, "vk_second_run", flags=flags).report, "state", "name") == [
        ("running", "spin"), ("queued", "after")]


def test_a_draw_is_named_under_hang_after_and_gets_no_slice(machine):
    hang = Hang(machine, "vk_draw", flags=MARKS)

    assert rows_of(hang.report, "state", "stage", "name") == [
        ("running", "draw", "grass"), ("queued", "dispatch", "after")]


def test_at_the_lowest_detail_it_is_the_command_buffer(machine):
    report = Hang(machine, "vk_once", flags=["--detail", "submit"]).report
    assert rows_of(report, "state", "name") == [("running", "step"), ("queued", "command buffer")]


@every_build
@pytest.mark.parametrize("case, behind", [("cl_in_order", 2), ("cl_out_of_order", 1),
                                          ("cl_other_queue", 1)])
def test_opencl_names_the_kernel_and_what_waits_for_it(machine, case, behind):
    report = Hang(machine, case, until=lambda report: len(report["unfinished"]) == 2).report
    running, queued = report["unfinished"]

    assert rows_of(report, "state", "name", "count") == [("running", "spin", 1),
                                                         ("queued", "bump", behind)]
    assert (running["labels"], running["grid"], running["workgroup"]) == (
        "physics", "1x1x1", "2x1x1")
    assert queued["waits_for"] == ("the work before it" if case == "cl_in_order" else
                                   "spin on OpenCL queue 0")


@pytest.mark.parametrize("case, name, candidates", [
    ("cl_alone", "spin", None), ("cl_in_order", "flush", ["bump", "spin"])])
def test_rusticl_which_blocks_in_a_query_and_completes_a_flush_at_once(machine, case, name,
                                                                       candidates):
    machine.env |= {"OCL_ICD_VENDORS": "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe", "LP_CL": 1}
    (row,) = Hang(machine, case).report["unfinished"]

    assert (row["state"], row["name"]) == ("running", name)
    assert candidates == (row["candidates"] and re.findall(r"(\w+) \d+x", row["candidates"]))


WAITS = [
    ("vk_semaphore", "the semaphore gate to reach 7; it is at 0"),
    ("vk_empty_batch_waits", "the semaphore gate to reach 7; it is at 0"),
    ("vk_event", "the event gate, which the host has not set"),
    ("cl_user_event", "the user event 0x[0-9a-f]+, which has not been set"),
]


@pytest.mark.parametrize("case, awaited", WAITS)
def test_work_that_waits_is_queued_and_not_running(machine, case, awaited):
    report = Hang(machine, case).report
    (row,) = report["unfinished"]

    assert row["state"] == "queued" and row["name"] in ("blocked", "bump")
    assert re.fullmatch(awaited, row["waits_for"]) and row["waits_for"] in report["hang"]


@pytest.mark.parametrize("case, awaited", WAITS[:2])
def test_on_radv_too(machine, case, awaited):
    machine.use_amd("navi21")
    assert rows_of(Hang(machine, case).report, "state", "name", "waits_for") == [
        ("queued", "blocked", awaited)]


def test_a_queue_that_waits_for_a_hung_one_is_not_blamed(machine):
    machine.use_amd("navi21")
    report = Hang(machine, "vk_other_queue",
                  until=lambda report: len(report["unfinished"]) == 2).report

    assert rows_of(report, "state", "name", "waits_for") == [
        ("running", "spin", None),
        ("queued", "blocked", "the semaphore done, from unfinished work on Vulkan 0 graphics 0.0")]
    assert report["hang"].startswith("dispatch spin")


@pytest.mark.parametrize("case", [case for case, _ in WAITS])
def test_work_that_was_slow_and_then_finished_is_not_unfinished(machine, case):
    hang = Hang(machine, case, "release")

    assert hang.status == -signal.SIGKILL and hang.report["whole"]
    assert hang.report["hang"] is None and not hang.report["unfinished"]
    machine.run(machine.gputap, "report", "--check", "gputap.pftrace")


def test_a_long_batch_that_gets_on_is_no_hang(machine):
    machine.use_amd("navi21")
    result = machine.record(machine.app("hangs"), "vk_long_batch",
                            flags=["--hang-after", "1", "--kill-on-hang"])

    assert result.trace.flights[-1]["state"] == "moving" and len(result.trace.flights) > 2
    assert not result.messages and len(result.trace.of("dispatch")) == 23


@pytest.mark.parametrize("case, words", [
    ("vk_once", "the dispatch spin in frame > physics has been running on Vulkan 0 graphics"),
    ("cl_in_order", "the kernel spin in physics has been running on OpenCL queue 0"),
    ("vk_semaphore", "the dispatch blocked has been queued on Vulkan 0 graphics"),
])
@pytest.mark.parametrize("is_recorded", [True, False], ids=["record", "variables"])
def test_kill_on_hang_ends_the_run_as_timeout_does(machine, case, words, is_recorded):
    program = [machine.app("hangs"), case]
    if is_recorded:
        # Neither the shell nor its other child may be left.
        program = [machine.gputap, "record", *MARKS, "--kill-on-hang", "--", "sh", "-c",
                   f"trap '' TERM; sleep 1000 & {program[0]} {case}; sleep 1000"]
    else:
        machine.env |= without_launcher(machine) | {"GPUTAP_HANG_AFTER": "600ms",
                                                    "GPUTAP_KILL_ON_HANG": 1}
    result = machine.run(*program, status=124)
    (said,) = [message for message in result.messages if message.startswith("hang: ")]

    assert words in said and int(re.search(r"for (\d+) ms", said)[1]) >= 600
    machine.run(machine.gputap, "report", "--check", "gputap.pftrace", status=1)


@pytest.mark.parametrize("flags", [[], MARKS], ids=["plain", "hang-after"])
def test_device_loss_names_the_work_and_gives_the_fault(machine, flags):
    machine.env |= {"VK_INSTANCE_LAYERS": "VK_LAYER_FAKE_skew",
                    "FAKE_SKEW": "lose-device,device-fault",
                    "VK_LAYER_PATH": machine.build / "tests"}
    trace = machine.record(machine.app("vk_cases"), "device_loss", flags=flags, status=None).trace

    assert trace.notes == [
        "device fault: a page fault",
        "device fault: an invalid write at 0x800012345, in 0x800012000..0x800012fff",
        "device fault: no page table entry (code 0x31, data 0xbeef)"]
    assert re.match("hang: dispatch .* in frame > hangs .* when the device was lost",
                    machine.report())
    machine.run(machine.gputap, "report", "--check", "gputap.pftrace", status=1)


@pytest.mark.parametrize("flags, cause", [
    (["--hang-after", "0"], "--hang-after 0: expected a time of 100ms or more"),
    (["--hang-after", "soon"], "--hang-after soon: expected a time"),
    (["--kill-on-hang"], "--kill-on-hang needs --hang-after"),
    (["--keep-last", "-1"], "--keep-last -1: expected a time"),
    (["--snapshot-on", "hang"], "--snapshot-on needs --keep-last"),
    (["--keep-last", "1", "--snapshot-on", "frame"], "quoted, or the shell takes the >"),
    (["--keep-last", "1", "--snapshot-on", "work>"], "--snapshot-on work>: expected"),
    (["--keep-last", "1", "--snapshot-on", "file="], "--snapshot-on file=: expected"),
    (["--keep-last", "1", "--snapshot-on", "hang,"], "--snapshot-on hang,: expected"),
    (["--snapshot-limit", "0"], "--snapshot-limit 0: expected a number above zero"),
])
def test_a_bad_value_is_refused_before_the_program_starts(machine, flags, cause):
    result = machine.run(machine.gputap, "record", *flags, "--", "touch", "ran", status=2)
    assert cause in result.stderr and not list(machine.folder.iterdir())
