# SPDX-License-Identifier: MIT
"""--keep-last and --snapshot-on."""

import os
import re
import signal

import pytest
from support.hangs import Hang, await_true, report_of, rows_of, start
from support.lives import NOBODY, files_in, script, without_launcher
from support.machine import every_build
from support.traces import Trace

KEEP = ["--keep-last", "1s"]
SECOND = 10**9


def assert_holds_the_end(machine, path, api):
    """Trace checks that every segment describes all that it uses, under the ids it always had."""
    trace, report = Trace(machine.folder / path), report_of(machine, path)

    assert SECOND <= report["duration_ns"] <= 2 * SECOND
    assert not trace.called("clBuildProgram") and not trace.called("vkCreateComputePipelines")
    assert trace.of("dispatch" if api == "vulkan" else "kernel") and trace.clocks
    assert len(report["queues"]) == len(report["devices"]) == len(report["processes"]) == 1
    assert "note: --keep-last has kept only the end of the run" in report["caveats"]
    assert api == "opencl" or trace.counters["Vulkan device 0 memory"][0][1] == 4096
    return trace


@every_build
@pytest.mark.parametrize("ending", ["finish", "kill"])
def test_the_end_of_the_run_is_kept(machine, life, ending):
    result = machine.run(machine.gputap, "record", *KEEP, "--",
                         *life("start", "pace=3500", "long_labels", "work=7", ending), status=None)
    trace = assert_holds_the_end(machine, "gputap.pftrace", life.api)

    assert not trace.losses and files_in(machine.folder) == ["gputap.pftrace"], result.stderr
    assert life.api == "opencl" or len(trace.of("label")) == 7


@pytest.mark.parametrize("ending", ["finish", "kill"])
@pytest.mark.slow
def test_without_record_the_file_is_whole_at_every_moment(machine, life, ending):
    machine.env |= without_launcher(machine) | {"GPUTAP_KEEP_LAST": "1s"}
    machine.run(*life("start", "pace=3500", ending), status=None)

    assert_holds_the_end(machine, "gputap.pftrace", life.api)
    assert len(files_in(machine.folder)) == (1 if ending == "finish" else 3)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_record_looks_after_the_copies_of_a_process_that_cannot(machine, life):
    process = start(machine, machine.gputap, "record", *KEEP, "--",
                    *life("start", "work=1", f"setuid={NOBODY}", "pace=100000"))
    part = machine.folder / "gputap.pftrace.parts/part-0"
    first = await_true(lambda: part.exists() and part.stat().st_ino)

    await_true(lambda: part.stat().st_ino != first)
    process.send_signal(signal.SIGTERM)
    assert "keeps growing" not in process.communicate()[1]
    assert_holds_the_end(machine, "gputap.pftrace", life.api)


@pytest.mark.slow
def test_the_parts_of_processes_that_ended_long_ago_go(machine, life):
    brief, last = script(life("start", "work=1", "finish")), script(life("start", "pace=2500"))
    result = machine.record("sh", "-c", f"{brief}; {brief}; {last}; sleep 2.2; ls *.parts",
                            flags=KEEP)

    assert re.findall(r"part-\S+", result.stdout) == ["part-2"]
    assert_holds_the_end(machine, "gputap.pftrace", life.api)


def test_a_hang_stays_in_the_trace_however_long_ago_it_began(machine):
    hang = Hang(machine, "vk_alone", flags=["--keep-last", "200ms"],
                until=lambda report: report["unfinished"][0]["age_ns"] > SECOND)

    assert rows_of(hang.report, "state", "name") == [("running", "spin")]
    assert not hang.report["work"] and hang.report["duration_ns"] < SECOND


@pytest.mark.parametrize("is_recorded", [True, False], ids=["record", "variables"])
def test_a_touched_file_saves_snapshots_up_to_the_limit(machine, life, is_recorded):
    trigger = machine.folder / "now, please"
    (machine.folder / "gputap-1.pftrace").write_text("mine")
    trigger.write_text("mine")

    if is_recorded:
        launcher = [machine.gputap, "record", *KEEP, "--snapshot-on", "file=now, please",
                    "--snapshot-on", "work>1min", "--snapshot-limit", "2", "--"]
    else:
        launcher = []
        machine.env |= without_launcher(machine) | {
            "GPUTAP_KEEP_LAST": 1, "GPUTAP_SNAPSHOT_ON": " File = now, please ,WORK > 1min",
            "GPUTAP_SNAPSHOT_LIMIT": 2}
    process = start(machine, *launcher,
                    *life("start", "pace=2500", "say=ready", "chdir=/", "pace=100000"))
    process.stdout.readline()
    assert not (machine.folder / "gputap-2.pftrace").exists()

    for number in 2, 3:
        trigger.touch()
        await_true((machine.folder / f"gputap-{number}.pftrace").exists)
    while "last snapshot" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(signal.SIGTERM)
    process.communicate()

    assert trigger.read_text() == (machine.folder / "gputap-1.pftrace").read_text() == "mine"
    for number in 2, 3:
        assert_holds_the_end(machine, f"gputap-{number}.pftrace", life.api)


def test_slow_work_is_in_its_snapshot(machine):
    machine.use_amd("navi21")
    result = machine.record(machine.app("hangs"), "vk_long_batch",
                            flags=["--keep-last", "5", "--snapshot-on", "work>80ms"])
    trace = Trace(machine.folder / "gputap-1.pftrace")

    assert re.match(r"saved \S+/gputap-1.pftrace, because the dispatch \S+ took \d+ us",
                    result.messages[0])
    assert len(trace.of("dispatch")) == 23 and "because the dispatch" in trace.notes[-1]
    assert files_in(machine.folder)[:2] == ["gputap-1.pftrace", "gputap.pftrace"]


def test_a_slow_frame_is_in_its_snapshot_with_those_around_it(desktop):
    process = start(desktop, desktop.gputap, "record", "--keep-last", "2", "--snapshot-on",
                    "frame>600ms", "--", "sh", "-c", "echo $$; exec vkcube")
    pid = int(process.stdout.readline())

    def frame_count():
        report = report_of(desktop, "gputap.pftrace.parts")
        return report["frames"][0]["count"] if report and report["frames"] else 0

    await_true(lambda: frame_count() > 5)
    os.kill(pid, signal.SIGSTOP)
    desktop.run("sleep", "0.7")
    os.kill(pid, signal.SIGCONT)
    await_true((desktop.folder / "gputap-1.pftrace").exists)
    process.send_signal(signal.SIGTERM)
    process.communicate()

    trace = Trace(desktop.folder / "gputap-1.pftrace")
    number = int(re.search(r"because frame (\d+) took", trace.notes[-1])[1])
    lengths = {frame.number: frame.end - frame.start for frame in trace.frames}
    assert lengths[number] > 0.6 * SECOND and {number - 1, number + 1} <= lengths.keys()


def test_a_hang_saves_one_snapshot(machine):
    Hang(machine, "cl_user_event", "release", flags=[*KEEP, "--snapshot-on", "hang"],
         until=lambda report: (machine.folder / "gputap-1.pftrace").exists())

    assert rows_of(report_of(machine, "gputap-1.pftrace"), "state", "name") == [("queued", "bump")]
    assert files_in(machine.folder) == ["gputap-1.pftrace", "gputap.pftrace"]
    assert not report_of(machine)["unfinished"]
