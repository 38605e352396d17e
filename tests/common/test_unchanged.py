# SPDX-License-Identifier: MIT
"""Our threads, locks and signals do not change how a program runs or ends."""

import os
import re
import signal
import subprocess

import pytest
from support.lives import work_in
from support.machine import both_releases, checked_builds, every_build


def within_seconds(seconds, command):
    return ["timeout", "-s", "KILL", seconds, *command]


# Threads

@pytest.mark.threads
@every_build
def test_our_threads_come_and_go_with_the_api(machine, life):
    result = machine.record(*life("start", "work=3", "threads", "finish", "threads",
                                  "start", "work=4", "finish", "threads"))
    during, *after = map(int, re.findall(r"threads (\d+)", result.stdout))

    assert during and after == [0, 0]
    assert len(work_in(result.trace)) == 7 and not result.trace.losses


def test_main_may_end_in_pthread_exit(machine):
    command = [machine.app("life"), "vulkan", "start", "work=3", "finish", "pthread_exit"]
    assert len(work_in(machine.record(*within_seconds(20, command)).trace)) == 3


def test_main_may_end_in_pthread_exit_with_its_device_alive(machine):
    # lavapipe has threads of its own, which would keep the process.
    machine.use_intel("tgl")
    command = [machine.app("life"), "vulkan", "start", "work=3", "pthread_exit"]
    machine.run(*within_seconds(20, command), MESA_SHADER_CACHE_DISABLE="true")
    result = machine.record(*within_seconds(20, command), MESA_SHADER_CACHE_DISABLE="true")
    assert len(work_in(result.trace)) == 3


def test_a_launcher_may_probe_and_then_unshare(machine):
    command = [machine.app("life"), "vulkan", "start", "work=3", "finish", "sleep=50", "unshare",
               "start", "work=4"]
    if machine.run(*command, status=None).returncode:
        pytest.skip("cannot enter a user namespace")

    trace = machine.record(*command).trace
    assert len(work_in(trace)) == 7 and not trace.losses


@both_releases
def test_the_opencl_loader_may_be_closed_and_opened_again(machine):
    trace = machine.record(machine.app("cl_reopen")).trace
    assert len(trace.of("transfer")) == 2 and not trace.losses


# Locks

@pytest.mark.threads
@every_build
def test_an_opencl_destructor_may_destroy_a_vulkan_device(machine):
    command = [machine.app("life"), "opencl", "start", "destroy_in_callback"]
    trace = machine.record(*within_seconds(30, command)).trace
    assert len(trace.of("dispatch")) == 1 and len(trace.of("other")) == 1


@pytest.mark.threads
@every_build
def test_a_runtime_may_call_back_from_inside_a_query(machine):
    # Each callback wants a lock that the program holds around its own calls.
    result = machine.record(machine.app("cl_cases"), "locking_callbacks", FAKE_CL="rocm",
                            OCL_ICD_VENDORS=machine.app("libfake_cl_runtime.so"))
    stalls = int(re.search(r"stalls (\d+)", result.stdout)[1])
    assert len(work_in(result.trace)) == 40 and not result.trace.losses and stalls < 10


def test_a_signal_handler_may_call_exit(machine, life):
    for delay in range(20, 40 if life.api == "vulkan" else 25):
        command = life("start", "work=3", f"exit_after={delay}", "spin")
        trace = machine.record(*within_seconds(20, command)).trace
        assert len(work_in(trace)) == 3 and trace.losses.keys() & {"unfinished", "sudden-end"}


@checked_builds
def test_a_stalled_capture_file_stops_nothing(faulty):
    faulty.use_amd("navi21")
    faulty.env["LD_PRELOAD"] = f"{faulty.env['LD_PRELOAD']} {faulty.app('libfake_faults.so')}"
    result = faulty.record(
        faulty.app("life"), "vulkan", "start", "system=touch stall", "work=1", "work=1", "finish",
        "system=! find . -name '*.rgp' -size +0 | grep .", "system=rm stall",
        flags=["--sqtt", "submit=1"], FAULT_STALL=faulty.folder / "stall")
    capture, = faulty.folder.glob("*.rgp")

    assert "capture" not in result.trace.losses
    faulty.run(faulty.gputap, "report", "--check", capture)


# Signals

@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["group", "record"])
def test_a_signal_reaches_the_program_once(machine, send):
    process = subprocess.Popen(
        [machine.gputap, "record", machine.app("life"), "vulkan", "count_signals=1000"],
        cwd=machine.folder, env=machine.env, stdout=subprocess.PIPE, text=True,
        start_new_session=True)
    assert process.stdout.readline() == "ready\n"

    # Stopped, it cannot pass the signal on so quickly that the two become one.
    process.send_signal(signal.SIGSTOP)
    send(process.pid, signal.SIGUSR1)
    first = process.stdout.readline() if send is os.killpg else ""
    process.send_signal(signal.SIGCONT)

    assert first + process.stdout.read() == "signal\n" and process.wait() == 0


def test_the_layers_explain_their_decisions_only_when_asked(machine, life):
    command = life("start", "work=1", "finish")
    told = "\n".join(machine.record(*command, flags=["-q"], GPUTAP_DEBUG=1).messages)

    assert not machine.record(*command, flags=["-q"]).messages
    assert "through memory that record shares" in told
    assert all(words in told for words in {
        "vulkan": ["calibrated timestamps", "has its queries copied on the queue"],
        "opencl": ["host clock", "with profiling added"]}[life.api])
