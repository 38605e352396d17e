# SPDX-License-Identifier: MIT
"""`record` keeps each process's work, or says whose is missing and why."""

import json
import os
import re
import shlex
import signal
import time
from collections import Counter

import pytest
from support.lives import NOBODY, TRACE, files_in, script, work_in
from support.machine import checked_builds, every_build
from support.traces import Trace

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="cannot become another user")


def report_of(machine, path=TRACE):
    return json.loads(machine.run(machine.gputap, "report", "--json", path).stdout)


def unshare(machine, *flags):
    command = ["unshare", "-r", *flags]
    if machine.run(*command, "true", status=None).returncode:
        pytest.skip("cannot create namespaces")
    return command


def vulkan(machine, *steps):
    return [machine.app("life"), "vulkan", *steps]


# Sudden ends

@every_build
@pytest.mark.parametrize("ending, status", [("_exit", 0), ("exec", 0), ("kill", -signal.SIGKILL)])
def test_what_was_waited_for_is_kept(machine, life, ending, status):
    trace = machine.record(*life("start", "work=505", ending), status=status).trace
    assert len(work_in(trace)) == 505 and not trace.losses and report_of(machine)["whole"]


def test_what_was_in_flight_is_counted(machine, life):
    result = machine.record(*life("start", "work=3", "blocked_work", "_exit"))

    assert len(work_in(result.trace)) == 3 and result.trace.losses == {"sudden-end": 1}
    assert "1 x batches or commands that life had in flight" in result.stderr
    assert not report_of(machine)["whole"]


def test_unfinished_work_is_not_whole(machine, life):
    machine.record(*life("start", "work=3", "blocked_work"))
    assert not report_of(machine)["whole"]


@checked_builds
@pytest.mark.parametrize("blocked", [65, 1000])
def test_a_wait_behind_many_pending_commands(machine, blocked):
    trace = machine.record(machine.app("life"), "opencl", "start", f"overtake={blocked}").trace
    assert len(work_in(trace)) == 5 and trace.losses == {"unfinished": blocked}


# Sandboxes

@needs_root
def test_a_child_that_drops_its_uid(machine):
    if machine.run("setpriv", f"--reuid={NOBODY}", "test", "-r", machine.app("life"),
                   status=None).returncode:
        pytest.skip("the other user cannot read the build folder")

    child = script(vulkan(machine, f"setuid={NOBODY}", "start", "work=4"))
    trace = machine.record(*vulkan(machine, "start", "work=3", f"system={child}")).trace
    assert len(work_in(trace)) == 7 and len(trace.gpus) == 1 and not trace.losses


@pytest.mark.parametrize("flags, mount", [
    ("-m", 'mount --bind "$PWD" "$PWD" && mount -o remount,ro,bind "$PWD"'),
    ("-mn", 'mount --bind "$PWD" "$PWD" && mount -o remount,ro,bind "$PWD"'),
    ("-m", 'mount -t tmpfs none "$PWD"'),
], ids=["read_only", "read_only_without_network", "hidden"])
def test_a_child_in_a_sandbox(machine, flags, mount):
    child = script(vulkan(machine, "start", "work=4"))
    trace = machine.record(*unshare(machine, flags), "sh", "-c", f"{mount} && {child}").trace
    assert len(work_in(trace)) == 4 and not trace.losses


def test_a_child_out_of_reach_is_named(machine):
    child = script(vulkan(machine, "start", "work=4", "sleep=500"))
    sandbox = script([*unshare(machine, "-mn"), "sh", "-c",
                      f'mount -t tmpfs none "$PWD" && {child}'])
    result = machine.record(*vulkan(machine, "start", "work=3", f"system={sandbox}"))

    assert result.trace.losses == {"untraced-process": 1} and not report_of(machine)["whole"]
    assert "process life, which loaded Vulkan or OpenCL in a sandbox" in result.stderr


def test_two_pid_namespaces_have_a_queue_each(machine):
    child = script([*unshare(machine, "-pf"), *vulkan(machine, "start", "work=50")])
    trace = machine.record("sh", "-c", f"{child} & {child}; wait").trace

    assert list(Counter(s.queue for s in work_in(trace)).values()) == [50, 50]
    assert len(report_of(machine)["queues"]) == 2


# Processes that outlive the program

@checked_builds
def test_a_child_that_outlives_the_program_is_cut_and_lets_go_of_the_file(machine, life):
    child = script(life("start", "work=3", "system=touch ready",
                        "system=while [ ! -e over ]; do sleep 0.05; done", "sleep=200", "work=4",
                        "sleep=200", "system=ls -l /proc/$PPID/fd >open; mv open files"))
    result = machine.record(
        "sh", "-c", f"{child} >/dev/null 2>&1 & while [ ! -e ready ]; do sleep 0.05; done")
    (machine.folder / "over").touch()
    for _ in range(600):
        if not (machine.folder / "files").exists():
            time.sleep(0.05)

    assert len(work_in(result.trace)) == 3 and result.trace.losses == {"cut": 1}
    assert "process life, which outlived the program" in result.stderr
    assert "part-" not in (machine.folder / "files").read_text()


def test_record_can_wait_for_a_daemon(machine, life):
    trace = machine.record(*life("daemon", "sleep=300", "start", "work=3"), flags=["--wait"]).trace
    assert len(work_in(trace)) == 3 and not trace.losses and not trace.notes


# Nothing recorded

@pytest.mark.parametrize("wrapper, steps, cause", [
    ("", "daemon sleep=1000", "left processes running, as a daemon does; --wait"),
    ("env -i VK_ICD_FILENAMES={icd}", "start work=1 sleep=500",
     "life, .* without gputap's variables"),
    ("{gputap} record -q -o inner", "start work=1", "an inner 'gputap record'"),
])
def test_the_true_cause_is_given(machine, wrapper, steps, cause):
    words = shlex.split(wrapper.format(gputap=machine.gputap, icd=machine.env["VK_ICD_FILENAMES"]))
    result = machine.run(machine.gputap, "record", *words, *vulkan(machine, *steps.split()))

    assert result.messages[0].startswith("nothing was recorded")
    assert re.search(cause, result.stderr) and "loader" not in result.stderr


# Files that are not whole

@checked_builds
def test_a_damaged_part_is_kept_and_reported(machine):
    program = script(vulkan(machine, "start", "work=3"))
    damage = f"printf 'damage' >>{TRACE}.parts/part-0"
    result = machine.record("sh", "-c", f"{program}; {damage}; {program}")

    assert len(work_in(result.trace)) == 6 and result.trace.losses == {"damaged": 1}
    assert files_in(machine.folder) == [TRACE, TRACE + ".damaged-part-0"]
    assert (machine.folder / f"{TRACE}.damaged-part-0").read_bytes().endswith(b"damage")


def test_the_export_of_a_cut_trace_is_not_whole(machine):
    machine.record(*vulkan(machine, "start", "work=30"))
    (machine.folder / "cut").write_bytes((data := (machine.folder / TRACE).read_bytes()) + data[:9])
    machine.run(machine.gputap, "export", "-o", "out", "cut")

    assert not report_of(machine, "out")["whole"]
    assert Trace(machine.folder / "out").losses == {"cut": 1}
