# SPDX-License-Identifier: MIT
"""However a process lives and ends, and whatever the machine runs out of, the trace is sound."""

import itertools
import os
import pty
import re
import shutil
import signal
import stat
import subprocess
from collections import Counter

import pytest
from support.lives import NOBODY, TRACE, events_in, files_in, script, without_launcher, work_in
from support.machine import checked_builds, every_build
from support.traces import Trace


# Endings

@pytest.mark.parametrize("ending, status", [
    ("kill", -signal.SIGKILL), ("abort", -signal.SIGABRT), ("_exit", 0)])
def test_a_sudden_end_keeps_all_that_finished_200_ms_before(machine, life, ending, status):
    # The first pause lets the collector fall to its slowest pace.
    machine.run(*life("start", "work=1", "sleep=100", "work=300", "sleep=200", ending),
                status=status, **without_launcher(machine))
    assert len(work_in(Trace(machine.folder / TRACE))) == 301


@every_build
@pytest.mark.parametrize("steps", [
    "start work=300",
    "start work=300 finish",
    "atexit start work=200 exit work=100 finish",
    "start work=200 atexit exit work=100",
])
def test_a_normal_exit_loses_nothing_that_was_waited_for(machine, life, steps):
    trace = machine.record(*life(*steps.split())).trace
    assert len(work_in(trace)) == 300 and not trace.losses


def test_a_normal_exit_counts_the_rest(machine, life):
    result = machine.record(*life("start", "work=3", "blocked_work"))

    # In Vulkan, the dispatch and its command buffer.
    count = 2 if life.api == "vulkan" else 1
    assert len(work_in(result.trace)) == 3 and result.trace.losses == {"unfinished": count}
    assert f"left out: {count} x work that had not finished" in result.stderr


def test_ctrl_c_gives_the_trace_and_the_report(machine, life):
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        ["env", "--default-signal=INT", "setsid", "--ctty", machine.gputap, "record",
         *life("start", "work=7", "sleep=200", "say=ready", "sleep=100000")],
        cwd=machine.folder, env=machine.env, text=True,
        stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    assert process.stdout.readline() == "ready\n"
    os.write(keyboard, b"\x03")
    report = process.communicate(timeout=60)[1]
    os.close(keyboard)
    os.close(terminal)

    assert process.returncode == -signal.SIGINT and re.search(r" 7 .* (dispatch|kernel) ", report)
    assert len(work_in(Trace(machine.folder / TRACE))) == 7 and files_in(machine.folder) == [TRACE]


def test_a_killed_record_leaves_readable_parts_and_the_earlier_trace(machine, life):
    (machine.folder / TRACE).write_text("earlier")
    program = script(life("start", "work=3", "system=kill -9 $RECORD", "work=4"))
    machine.run(machine.gputap, "record", "sh", "-c", f"RECORD=$PPID {program}",
                status=-signal.SIGKILL)

    assert re.search(r" 7 .* (dispatch|kernel) ", machine.report(TRACE + ".parts"))
    assert (machine.folder / TRACE).read_text() == "earlier"


# Processes

@checked_builds
def test_fork_system_and_exec_write_nothing_twice(machine, life):
    child = script(life("start", "work=10"))
    trace = machine.record(*life("start", "work=1", "fork", f"system={child}", "work=2",
                                 "sleep=200", "exec", "start", "work=4", "fork")).trace

    assert sorted(Counter(s.pid for s in work_in(trace)).values()) == [7, 10]
    assert len(trace.processes) == 3 and not trace.losses


def test_32_processes_with_one_killed_in_mid_write(faulty):
    commands = [script([faulty.app("life"), api, "start", "work=100"])
                for api in ["vulkan", "opencl"] * 16]
    commands[16] = f"FAULT_KILL=20001 {commands[16]} work=1000 sleep=60000"
    result = faulty.record("sh", "-c", " & ".join(commands) + " & wait")
    counts = sorted(Counter(s.pid for s in work_in(result.trace)).values())

    assert len(result.trace.processes) == 32
    assert counts[:31] == [100] * 31 and 100 < counts[31] <= 1100
    assert len(result.trace.gpus) == 2 and set(result.trace.losses) <= {"sudden-end"}


@pytest.mark.parametrize("launcher", [True, False])
@pytest.mark.parametrize("steps", [
    "chdir=/ close_from=3", "take_descriptors", "close_from=0 work=1 sleep=60 say=stray"])
def test_a_program_that_closes_our_descriptors_or_moves(machine, life, steps, launcher):
    command = life("start", "work=5", "sleep=60", *steps.split(), "work=5")
    machine.run(*[machine.gputap, "record"] * launcher, *command,
                **({} if launcher else without_launcher(machine)))
    trace = Trace(machine.folder / TRACE)

    assert len(work_in(trace)) == 10 + ("work=1" in steps) and not trace.losses
    assert "take" not in steps or (machine.folder / "own").read_bytes() == b""


# Disks

def assert_all_is_counted(machine, command, trace, report):
    assert work_in(trace) and set(trace.losses) == {"unwritable"}
    assert f"left out: {trace.losses['unwritable']} x events after the file could" in report

    whole = machine.record(*command, LD_PRELOAD=None).trace
    assert events_in(trace) + trace.losses["unwritable"] == events_in(whole)


def outgrowing(life):
    return life("start", "work=10", "sleep=100", "work=3000", "finish")


@every_build
def test_a_file_size_limit_is_counted(machine, life):
    # Not from the start: the runtime writes files of its own when it first runs a kernel.
    command = life("start", "work=10", "sleep=100", "limit_file_size=50000", "work=3000", "finish")
    result = machine.record(*command, MESA_SHADER_CACHE_DISABLE="true")

    assert result.stdout.startswith("counter") and result.stderr.count("the trace ends here") == 1
    assert f"lacks {result.trace.losses['unwritable']} events" in result.stderr
    assert_all_is_counted(machine, outgrowing(life), result.trace, result.stderr)


def test_a_full_disk_that_cannot_reserve_room_is_counted(faulty, life):
    result = faulty.record(*outgrowing(life), FAULT_DISK=50000)

    assert result.stdout.startswith("counter") and "No space left on device" in result.stderr
    assert_all_is_counted(faulty, outgrowing(life), result.trace, result.stderr)


def test_a_disk_that_another_program_fills_is_counted(machine, life):
    mount = "mkdir -p disk && mount -t tmpfs -o size=1m none disk"
    if machine.run("unshare", "-rm", "sh", "-c", mount, status=None).returncode:
        pytest.skip("cannot mount a tmpfs in a private namespace")

    command = life("start", "work=10", "sleep=100", "system=! cat /dev/zero >disk/filler",
                   "work=3000", "finish")
    result = machine.run(
        "unshare", "-rm", "sh", "-c", f"{mount}; echo earlier >disk/out; "
        f"{script([machine.gputap, 'record', '-o', 'disk/out', *command])}; "
        "echo status $?; cat disk/out; cp disk/out.parts/part-0 .")

    assert re.fullmatch(r"counter \d+\nstatus 125\nearlier\n", result.stdout)
    assert re.search("the trace is in .*/disk/out.parts", result.stderr)
    part = Trace(machine.folder / "part-0")
    assert_all_is_counted(machine, outgrowing(life), part, result.stderr)


@pytest.mark.parametrize("size, outcome", [
    (10, "the trace could not be written"), (50000, f"trace is .*/{TRACE}.incomplete")])
def test_a_run_that_cannot_write_spares_the_earlier_trace(faulty, life, size, outcome):
    (faulty.folder / TRACE).write_text("earlier")
    result = faulty.run(faulty.gputap, "record", *outgrowing(life), FAULT_DISK=size, status=125)

    assert (faulty.folder / TRACE).read_text() == "earlier" and re.search(outcome, result.stderr)
    assert files_in(faulty.folder) == [TRACE] + [TRACE + ".incomplete"] * (size > 10)


def test_a_run_that_submits_nothing_spares_the_earlier_trace(machine, life):
    machine.record(*life("start", "work=3"))
    result = machine.record(*life("start", "abort"), status=-signal.SIGABRT)

    assert len(work_in(result.trace)) == 3 and files_in(machine.folder) == [TRACE]
    assert result.messages[0].endswith("the earlier trace is kept")


def test_record_outlives_a_file_size_limit_of_its_own(machine):
    program = script([machine.app("life"), "vulkan", "start", "work=500"])
    result = machine.run("prlimit", "--fsize=50000", machine.gputap, "record", "sh", "-c",
                         f"{program}; {program}", MESA_SHADER_CACHE_DISABLE="true", status=125)

    assert "File too large; the trace is in" in result.stderr
    assert re.search(r" 1,?000 .* dispatch ", result.stderr)


@checked_builds
def test_a_capture_beyond_the_file_size_limit_raises_no_signal(machine):
    def write(size):
        return machine.run("prlimit", "--fsize=50000", machine.app("write_sibling"), size)

    assert len(write(40000).messages) == 1
    assert (machine.folder / "gputap.rgp").read_text() == "." * 40000
    assert "File too large" in write(90000).stderr and len(list(machine.folder.glob("*.rgp"))) == 1
    assert Trace(*machine.folder.glob("gputap.*.pftrace")).losses == {"capture": 1}


def test_our_messages_raise_no_signal(machine):
    reader, closed_pipe = os.pipe()
    os.close(reader)
    (machine.folder / "log").write_bytes(bytes(50000))

    with open(closed_pipe, "w") as pipe, open(machine.folder / "log", "a") as full_log:
        for stderr in pipe, full_log:
            assert subprocess.check_output(
                ["prlimit", "--fsize=50000", machine.app("write_sibling"), "10"],
                cwd=machine.folder, env=machine.env, stderr=stderr) == b"written\n"


def test_a_stalled_writer_stops_nothing_and_takes_bounded_memory(faulty, life):
    # The buffer holds about 4 MB: each round is more than that.
    count = {"vulkan": 8000, "opencl": 40000}[life.api]
    result = faulty.record(
        *life("start", "long_labels", "work=1", "system=touch stall",
              *[f"work={count}", "sleep=1200", "peak"] * 2,
              "finish", "start", "system=rm stall", "sleep=200", "work=1"),
        FAULT_STALL=faulty.folder / "stall")
    first, second = map(int, re.findall(r"peak (\d+)", result.stdout))
    trace, lost = result.trace, result.trace.losses["backlog"]
    missing = 2 * count + 2 - len(work_in(trace))

    assert second - first < 3000 and f"left out: {lost} x events that came faster" in result.stderr
    assert count < missing <= lost <= 2.1 * missing and set(trace.losses) == {"backlog"}
    assert work_in(trace)[-1].start > max(s.end for s in work_in(trace)[:-1]) + 1e9


@every_build
def test_a_short_stall_loses_nothing(faulty, life):
    trace = faulty.record(*life("start", "system=touch stall", "work=2000", "sleep=100",
                                "system=rm stall"), FAULT_STALL=faulty.folder / "stall").trace
    assert len(work_in(trace)) == 2000 and not trace.losses


def test_a_writer_that_never_returns_lets_the_program_end(faulty):
    result = faulty.run(faulty.app("life"), "vulkan", "start", "work=3", "sleep=200",
                        "system=touch stall", "work=100", "finish",
                        FAULT_STALL=faulty.folder / "stall", **without_launcher(faulty))
    lacking = re.search(r"lacks (\d+) events: a write does not return", result.stderr)
    assert len(work_in(Trace(faulty.folder / TRACE))) == 3 and 100 < int(lacking[1]) < 120


def test_record_writes_what_a_stalled_process_could_not(faulty):
    trace = faulty.record(faulty.app("life"), "vulkan", "start", "work=3", "system=touch stall",
                          "work=100", "sleep=100", "work=100", "_exit",
                          FAULT_STALL=faulty.folder / "stall").trace
    assert len(work_in(trace)) == 203 and not trace.losses


# Memory

@pytest.mark.parametrize("lasting", ["", "+"], ids=["once", "from_then_on"])
@pytest.mark.slow
def test_every_allocation_may_fail(faulty, life, lasting):
    command = life("start", "varied_work", "work=1", "finish")
    answer = faulty.run(*command).stdout
    faulty.env |= without_launcher(faulty)

    for number in itertools.count(1):
        (faulty.folder / TRACE).unlink(missing_ok=True)
        result = faulty.run(*command, FAULT_ALLOCATION=f"{number}{lasting}")
        trace = Trace(faulty.folder / TRACE)

        assert result.stdout.replace("allocation failed\n", "") == answer, number
        assert len(work_in(trace)) == 5 or (trace.losses and "left out" in result.stderr), number
        if "allocation failed" not in result.stdout:
            break
    assert number > 15 and not trace.losses


# Other users

def test_planted_links_are_never_followed(machine, life):
    victim, command = machine.folder / "victim", life("start", "work=3")
    victim.mkdir()
    (victim / "file").write_text("mine")

    (machine.folder / TRACE).symlink_to(victim / "new")
    machine.run(*command, **without_launcher(machine))
    own, = machine.folder.glob("gputap.*.pftrace")
    assert len(work_in(Trace(own))) == 3

    (machine.folder / "out.parts").symlink_to(victim)
    machine.run(machine.gputap, "record", "-o", "out", *command, status=125)

    if os.geteuid() == 0:
        (machine.folder / "other").symlink_to(victim / "file")
        os.lchown(machine.folder / "other", NOBODY, NOBODY)
        refusal = machine.run(machine.gputap, "record", "-o", "other", *command, status=125)
        assert "another user's link" in refusal.stderr
    assert files_in(victim) == ["file"] and (victim / "file").read_text() == "mine"


def test_the_parts_are_private(machine):
    assert machine.run("sh", "-c", "umask 0; " + script(
        [machine.gputap, "record", "stat", "-c%a", TRACE + ".parts"])).stdout == "700\n"


@pytest.mark.parametrize("swap", ["ln -s victim", "ln victim", "mkfifo"])
def test_a_swapped_file_is_not_reopened(machine, swap):
    (machine.folder / "victim").write_bytes(bytes(50000))
    result = machine.run(
        machine.app("life"), "opencl", "start", "work=3", "sleep=200",
        f"system=mv {TRACE} moved && {swap} {TRACE}", "close_from=3", "work=3",
        **without_launcher(machine))

    assert (machine.folder / "victim").read_bytes() == bytes(50000)
    assert len(work_in(Trace(machine.folder / "moved"))) == 3 and "lacks 7 events" in result.stderr


@pytest.mark.parametrize("bit", [stat.S_ISUID, stat.S_ISGID], ids=["setuid", "setgid"])
def test_a_privileged_program_ignores_our_variables(machine, bit):
    copy = shutil.copy(machine.app("write_sibling"), machine.folder / "copy")
    variables = {"GPUTAP": 1, "GPUTAP_OUTPUT": "out", "GPUTAP_PARTS": "."}

    assert machine.run(copy, 10, LD_LIBRARY_PATH=machine.build / "common").stdout == "written\n"
    before = files_in(machine.folder)
    try:
        os.chown(copy, NOBODY, NOBODY)
    except OSError:
        pytest.skip("cannot give a file to another user")
    os.chmod(copy, 0o750 | bit)

    result = machine.run(copy, 10, status=None, LD_SHOW_AUXV=1, **variables)
    os.chmod(copy, 0o700)
    if re.search(r"AT_SECURE: +0", result.stdout):
        pytest.skip("this file system or container ignores the bit")
    if "error while loading shared libraries" in result.stderr:
        pytest.skip("the other user cannot read the build folder")

    assert (result.stdout, result.stderr) == ("not traced, secure 1\n", "")
    assert files_in(machine.folder) == before


# Installed but off

def test_a_layer_that_is_off_is_not_loaded(machine, life):
    def is_loaded(**env):
        maps = machine.run(*life("start", "work=1", "system=cat /proc/$PPID/maps"), **env).stdout
        return bool(re.search(r"/lib\w*gputap\w*\.so", maps))

    on = without_launcher(machine)
    machine.env |= {"XDG_DATA_DIRS": on["XDG_DATA_DIRS"],
                    "LD_LIBRARY_PATH": machine.build / "cl_ext"}

    assert not is_loaded() and not files_in(machine.folder)
    assert life.api == "opencl" or not is_loaded(GPUTAP=1, GPUTAP_DISABLE=1)
    assert is_loaded(**on)
