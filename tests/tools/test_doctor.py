# SPDX-License-Identifier: MIT
"""What doctor says of each device, and its thread-trace self-test on the fake."""

import re
from pathlib import Path

import pytest
from support.machine import both_radvs, checked_builds


def doctor(machine, *flags, **options):
    return machine.run(machine.gputap, "doctor", *flags, TMPDIR=machine.folder, **options).stdout


def test_each_device_has_its_timestamps_and_a_word_on_thread_traces(machine):
    lavapipe = machine.env["VK_ICD_FILENAMES"]
    machine.use_amd("navi21")
    output = doctor(machine, VK_ICD_FILENAMES=f"{lavapipe}:{machine.env['VK_ICD_FILENAMES']}")

    assert re.search(r"NAVI21.*radv.*\n.*calibrated.*\n    timestamps: steps of 10 ns; "
                     r".*: 64 64\n    thread traces: ready", output)
    assert re.search(r"llvmpipe.*\n.*\n.*steps of 1 ns.*\n    thread traces: no; .*AMD", output)
    assert re.search(r"OpenCL: the layer loads\n.*\n.*\n    timestamps: steps of \d+ ns", output)


def test_a_refusal_comes_with_its_remedy(machine):
    machine.use_amd("navi21")
    assert "thread traces: no; the kernel may preempt command buffers; boot with" in doctor(
        machine, FAKE_AMDGPU_QUIRK="preemption")


def test_a_broken_loader_comes_with_its_remedy(machine):
    (machine.folder / "libOpenCL.so.1").write_text("not a library")
    output = doctor(machine, status=1, LD_LIBRARY_PATH=machine.folder)
    assert re.search(r"OpenCL: the test program .*; install .*\n +.*libOpenCL.so.1", output)


@both_radvs
@checked_builds
@pytest.mark.parametrize("chip", ["polaris10", "vega10", "navi10", "navi21", "navi31"])
def test_the_self_test_passes(machine, chip):
    machine.use_amd(chip)
    lines = doctor(machine, "--sqtt").splitlines()

    assert lines[0] == lines[-1] == "```" and lines[-2].split() == ["result", "passed"]
    assert ["ok", "waves", "in", "all", "161", "161"] in map(str.split, lines)
    assert not list(machine.folder.glob("gputap-*"))


def test_the_self_test_notices_missing_waves_and_keeps_the_capture(machine):
    machine.use_amd("navi21")
    output = doctor(machine, "--sqtt", status=1, FAKE_AMDGPU_QUIRK="half-the-waves")

    assert re.search(r"FAIL +its waves +128 +64\n", output) and re.search("result +FAILED", output)
    assert Path(re.search(r"capture +(.*); please attach it", output)[1]).is_file()


def test_the_self_test_fails_with_the_reason_for_a_refusal(machine):
    machine.use_amd("navi21")
    assert "FAILED: cannot reserve a VMID" in doctor(machine, "--sqtt", status=1,
                                                     FAKE_AMDGPU_QUIRK="vmid-held")


def test_the_self_test_needs_an_amd_gpu(machine):
    assert "no Vulkan device is an AMD GPU" in doctor(machine, "--sqtt", status=1)


def check_of_truth(machine, **options):
    output = doctor(machine, "--truth", **options)
    assert output.startswith("```\n") and output.endswith("```\n")
    return output, re.findall(r"^(ok|FAIL) +(heavy|light) (.*?)  ", output, re.MULTILINE)


@pytest.mark.alone
@checked_builds
def test_the_check_of_truth_passes_on_anv(machine):
    machine.use_intel("tgl")
    output, rows = check_of_truth(machine, OCL_ICD_VENDORS=machine.folder)

    assert [verdict for verdict, _, _ in rows] == ["ok"] * 10 and len(set(rows)) == 8
    assert len(re.findall(r"slowdown +[+-][\d.]+% for", output)) == 2
    assert not list(machine.folder.glob("gputap-*"))


def test_the_check_of_truth_catches_stamps_that_do_not_wait(machine):
    _, rows = check_of_truth(
        machine, status=1, OCL_ICD_VENDORS=machine.folder, VK_LAYER_PATH=machine.build / "tests",
        VK_INSTANCE_LAYERS="VK_LAYER_FAKE_skew", FAKE_SKEW="pipelined,hasty-stamps")

    assert ("FAIL", "heavy", "first") in rows


def test_the_check_of_truth_runs_on_both_apis(machine):
    # The verdict is left to a machine that is idle.
    output, rows = check_of_truth(machine, status=None)
    assert re.findall(r"^device +(\w+)", output, re.MULTILINE) == ["Vulkan", "OpenCL"]
    assert len(rows) == 20


def test_the_check_of_truth_fails_where_nothing_is_timed(machine):
    machine.use_radv_shim()
    output, _ = check_of_truth(machine, status=1, OCL_ICD_VENDORS=machine.folder)
    assert "FAILED: not all of the work could be timed" in output
