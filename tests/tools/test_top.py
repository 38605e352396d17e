# SPDX-License-Identifier: MIT
"""`gputap top` with plain updates."""

import gzip
import os
import re
import signal
import time

import pytest
from support.built import HARMFUL_NAMES, MS, US, Built, game
from support.hangs import await_true
from support.lives import files_in, script, without_launcher, work_in
from support.machine import checked_builds
from support.traces import INSTANT, Trace
from support.watching import Background, live_process, now, take_bytes, work_counts


@pytest.fixture
def start(machine):
    started = []

    def run(*command, **env):
        started.append(Background(machine, str(len(started)), *command, **env))
        return started[-1]

    yield run
    for command in started:
        if command.process.poll() is None:
            os.killpg(command.process.pid, signal.SIGKILL)
            command.process.wait()


@pytest.fixture
def top(machine):
    (machine.folder / "tmp").mkdir()
    machine.env["TMPDIR"] = machine.folder / "tmp"
    return lambda *arguments, **options: machine.run(machine.gputap, "top", *arguments, **options)


def awaiting(name):
    """A step of apps/life.c."""
    return f"system=until [ -e {name} ]; do sleep 0.05; done"


def executions(output, process="life"):
    return sum(count for (name, _), count in work_counts(output).items() if name == process)


def row_of(output, name):
    return re.search(rf"^ +(.*?) +{name}$", output, re.MULTILINE)[1].split()


# A program

@checked_builds
def test_every_execution_is_counted_once_and_no_file_is_kept(machine, top, life):
    result = top("--", *life("start", "work=30", "sleep=1200", "work=12", "system=echo hello"))

    assert executions(result.stdout) == 42 and "hello\n" in result.stdout
    assert not result.messages and files_in(machine.folder) == ["tmp"]
    assert files_in(machine.folder / "tmp") == []


def test_a_program_that_is_over_at_once(machine, top):
    assert executions(top("--", machine.app("life"), "vulkan", "start", "work=3").stdout) == 3


def test_flags_reach_record_and_the_trace_is_kept_whole(machine, top):
    output = top("--detail", "submit", "--batch", "-o", "kept", "--", machine.app("life"), "vulkan",
                 "start", "work=5", "system=echo keeps ${GPUTAP_KEEP_LAST-all}").stdout

    assert "keeps all" in output and "command buffer" in output and "dispatch" not in output
    assert set(Trace(machine.folder / "kept").stages()) == {"command buffer"}
    assert "keeps 5s" in top("--", "sh", "-c", "echo keeps $GPUTAP_KEEP_LAST").stdout


def test_the_flight_recorder_is_followed(top, life):
    steps = ["work=7", "sleep=100"] * 20
    assert executions(top("--keep-last", "800ms", "--", *life("start", *steps)).stdout) == 140


def test_frames(desktop, top):
    output = top("--", "vkcube", "--c", 200).stdout
    assert re.search(r"^ +[\d.]+% +[1-9]\d* +[\d.]+ [mu]?s +\d+  vkcube$", output, re.MULTILINE)


@pytest.mark.parametrize("case", ["vk_alone", "cl_in_order"])
def test_a_hang_is_named_and_is_not_idle(machine, top, case):
    output = top("--hang-after", "3s", "--kill-on-hang", "--", machine.app("hangs"), case,
                 "SIGKILL", status=124).stdout
    assert re.search(r"running  (dispatch|kernel) spin, for [\d.]+ s, on .*\n\nProcesses\n.*\n"
                     r" +100.0% +\d+  hangs\n", output)


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -USR1 $$"], -signal.SIGUSR1),
    (["no-such-program"], 127)])
def test_the_status_is_the_programs(machine, top, command, status):
    top("--", *command, status=status)
    assert files_in(machine.folder / "tmp") == []


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once(machine, start, send):
    watcher = start(machine.gputap, "top", "--", "sh", "-c",
                    "trap 'echo got it' USR1; echo ready; until [ -e end ]; do sleep 0.05; done")
    watcher.shows("ready")
    send(watcher.process.pid, signal.SIGUSR1)
    watcher.shows("got it")
    watcher.shows("no process is using")
    (machine.folder / "end").touch()

    assert watcher.ends() == 0 and watcher.output().count("got it") == 1


def test_a_closed_pipe_ends_the_program(machine, top):
    machine.run("sh", "-c", f"{machine.gputap} top -- sleep 600 | head -n 1")
    assert files_in(machine.folder / "tmp") == []


# A recording in progress

@checked_builds
def test_the_processes_of_a_record_come_and_go(machine, start):
    first, second = (script([machine.app("life"), api, "start", awaiting(name), f"work={count}"])
                     for api, name, count in [("vulkan", "one", 5), ("opencl", "three", 9)])
    game().save(machine.folder / "trace")
    recorder = start(machine.gputap, "record", "-q", "-o", "trace", "--", "sh", "-c",
                     f"{first}; {awaiting('two').partition('=')[2]}; {second}")
    await_true((machine.folder / "trace.parts").exists)

    watcher = start(machine.gputap, "top", "trace")
    watcher.shows("  life\n")
    (machine.folder / "one").touch()
    await_true(lambda: "no process is using" in watcher.output().partition("dispatch")[2])
    (machine.folder / "two").touch()
    await_true(lambda: "  life\n" in watcher.output().rpartition("no process is using")[2])
    (machine.folder / "three").touch()

    assert recorder.ends() == watcher.ends() == 0 and "the recording has ended" in watcher.output()
    assert executions(watcher.output()) == 14 == len(work_in(Trace(machine.folder / "trace")))
    assert "game" not in watcher.output()


def test_the_file_of_a_layer_without_record(machine, start, life):
    program = start(*life("start", awaiting("go"), *["work=4", "sleep=100"] * 15),
                    GPUTAP_OUTPUT="alone", GPUTAP_KEEP_LAST="600ms", **without_launcher(machine))
    path = machine.folder / "alone"
    await_true(lambda: path.exists() and path.stat().st_size)
    watcher = start(machine.gputap, "top", "alone")
    watcher.shows("  life\n")
    (machine.folder / "go").touch()

    assert watcher.ends() == program.ends() == 0 and executions(watcher.output()) == 60


@pytest.fixture
def followed(machine, start):
    """A built process that lives until the test ends it, with `top` on its part."""
    sleeper = start("sleep", 600)
    app = live_process("app", sleeper.process.pid)
    app.part = machine.folder / "run.parts/part-3"
    app.part.parent.mkdir()
    app.part.write_bytes(take_bytes(app))
    app.watcher = start(machine.gputap, "top", "run")
    app.watcher.shows("  app\n")

    def write(data):
        with app.part.open("ab") as file:
            file.write(data)

    def end():
        sleeper.process.kill()
        assert app.watcher.ends() == 0
        return app.watcher.output()

    app.write, app.end = write, end
    return app


@checked_builds
def test_half_a_packet_waits_for_the_rest_and_copies_are_not_parts(followed):
    for name in "whole", "split":
        followed.slice(name, now(), US)
    data = take_bytes(followed)
    followed.part.with_suffix(".next1").write_bytes(followed.part.read_bytes() + data)
    followed.write(data[:-3])
    time.sleep(0.25)
    followed.write(data[-3:])

    assert work_counts(followed.end()) == {("app", "whole"): 1, ("app", "split"): 1}


@checked_builds
def test_a_replaced_part_repeats_nothing_and_loses_nothing(followed):
    followed.slice("first segment", now(), US)
    later = live_process("app", followed.pid)
    later.slice("in both files", now(), US)
    second_segment = take_bytes(later)
    followed.write(take_bytes(followed) + second_segment)

    later.slice("only in the new file", now(), US)
    followed.part.with_suffix(".next1").write_bytes(second_segment + take_bytes(later))
    followed.part.with_suffix(".next1").rename(followed.part)

    assert work_counts(followed.end()) == {
        ("app", name): 1 for name in ["first segment", "in both files", "only in the new file"]}


@checked_builds
def test_work_that_has_not_ended_keeps_its_process_busy(followed):
    def flight(state, **fields):
        followed.event(followed.own_track, INSTANT, now(), "gputap.flight",
                       {"queue": "compute", "state": state, **fields})
        followed.write(take_bytes(followed))

    flight("stalled")
    flight("running", stage="kernel", name="endless", age_ns=450 * MS)
    followed.watcher.shows("100.0%")
    assert re.search(r"running  kernel endless, for [\d.]+ m?s, on compute",
                     followed.watcher.output())

    flight("moving")
    await_true(lambda: " 0.0%" in followed.watcher.output().rpartition("100.0%")[2])


@checked_builds
def test_losses_and_damage_are_shown(followed):
    followed.event(followed.own_track, INSTANT, now(), "gputap.loss",
                   {"text": "events", "count": 3})
    followed.write(take_bytes(followed) + b"not a packet")

    followed.watcher.shows("left out  3 x events")
    assert "the rest of run.parts/part-3, which is damaged" in followed.end()


def test_a_process_whose_disk_is_full_does_not_pass_for_idle(followed):
    followed.event(followed.own_track, INSTANT, now(), "gputap.loss", {"reason": "unwritable"})
    followed.write(take_bytes(followed))
    await_true(lambda: followed.watcher.output().count("which could not be written") >= 2)
    assert followed.watcher.output().count("  app\n") >= 2


def test_a_signal_ends_the_following(followed):
    followed.watcher.process.send_signal(signal.SIGINT)
    assert followed.watcher.ends() == -signal.SIGINT


# A recording that has ended

@checked_builds
@pytest.mark.parametrize("form", ["file", "gzip", "parts"])
def test_the_last_second_of_an_ended_recording(machine, top, form):
    trace = Built()
    game_app, solver = trace.process("game", 100), trace.process("solver", 200)
    for number in range(150):
        game_app.slice("buffer", number * 20 * MS, 8 * MS, "command buffer")
        game_app.slice("shade", number * 20 * MS, 5 * MS, "pass")
        game_app.slice("upload", number * 20 * MS + MS, 2 * MS, "transfer", "copy")
        game_app.frame(number + 1, number * 20 * MS, 20 * MS)
    solver.slice("early", 0, 1000 * MS)
    solver.slice("long", 1500 * MS, 1400 * MS)

    data, path = trace.message.SerializeToString(), machine.folder / "run"
    if form == "parts":
        path = machine.folder / "run.parts/part-0"
        path.parent.mkdir()
    path.write_bytes(gzip.compress(data) if form == "gzip" else data)
    output = top("run").stdout

    assert re.match(r"run(.parts)? has ended: the last 1.00 s\n", output)
    assert row_of(output, "solver") == ["90.0%", "-", "-", "200"]
    assert row_of(output, "game") == ["40.0%", "50", "20.00", "ms", "100"]
    assert row_of(output, "long") == ["90.0%", "1", "1.40", "s", "dispatch"]
    assert row_of(output, "shade") == ["25.0%", "50", "5.00", "ms", "pass"]
    assert list(work_counts(output)) == [("solver", "long"), ("game", "shade"), ("game", "upload")]


def test_two_windows_do_not_add_up(machine, top):
    trace = Built()
    app = trace.process()
    for length in 20, 50:
        for number in range(1000 // length):
            app.frame(number + 1, number * length * MS, length * MS, swapchain=length)

    output = top(trace.save(machine.folder / "run")).stdout
    assert row_of(output, "app") == ["0.0%", "50", "50.00", "ms", "100"]


def test_a_pid_that_was_given_to_another_process(machine, top, start):
    app = live_process("app", 0)
    time.sleep(0.05)
    app.trace.message.packet[2].track.process.pid = start("sleep", 600).process.pid
    app.slice("work", now(), MS)

    assert "has ended" in top(app.trace.save(machine.folder / "run")).stdout


@checked_builds
def test_names_stay_text(machine, top):
    trace = Built()
    for name in HARMFUL_NAMES:
        trace.process(name).slice(name, 0, MS)
    output = top(trace.save(machine.folder / "run")).stdout

    assert output.replace("\n", "").isprintable() and "\\x1b]0;title\\x07" in output
    assert len(work_counts(output)) == len(HARMFUL_NAMES)


@checked_builds
@pytest.mark.parametrize("arguments, message", [
    ("", "expected one file or a program"),
    ("--", "expected one file or a program"),
    ("a b", "expected one file or a program"),
    ("vkcube", "to run a program, put -- before it"),
    ("/etc/passwd", "is not a trace"),
    ("tmp", "a folder with no trace"),
    ("--detail draw run", "the options of 'gputap record' need -- PROGRAM"),
    ("-o -- true", "-o needs a value"),
    ("--detail all -- touch ran", "--detail all: expected"),
    ("--nonsense -- touch ran", "unknown option --nonsense"),
])
def test_a_mistake_is_refused_with_its_cause(machine, top, arguments, message):
    line, = top(*arguments.split(), status=2).messages
    assert message in line and files_in(machine.folder) == ["tmp"]
    assert files_in(machine.folder / "tmp") == []
