# SPDX-License-Identifier: MIT
"""Runs `gputap top` beside a test, with --batch or in tmux, and reads what it shows."""

import re
import subprocess
import time
from collections import Counter
from pathlib import Path

from support.built import START, Built
from support.hangs import PATIENCE, await_true
from support.traces import INSTANT

WORK_ROW = re.compile(r"^ +([\d.]+)% +(\d+) +(?:[\d.]+ \w+|-)  (command buffer|\w+) +(.*)$")


def now():
    """As a built trace counts."""
    return time.monotonic_ns() - START


def live_process(name, pid):
    """The start of a built trace of a process on this machine."""
    trace = Built(booted=time.time_ns() - time.monotonic_ns())
    snapshot = trace.message.packet[0].snapshot
    age = now()
    for clock in snapshot.clocks:
        clock.time += age
    snapshot.clocks.add(id=6, time=time.clock_gettime_ns(time.CLOCK_BOOTTIME))

    process = trace.process(name, pid)
    process.event(process.own_track, INSTANT, age, "gputap.machine", {
        "name": "here", "boot": Path("/proc/sys/kernel/random/boot_id").read_text().strip()})
    return process


def take_bytes(process):
    """The packets that were built since the last call."""
    data = process.trace.message.SerializeToString()
    del process.trace.message.packet[:]
    return data


def work_counts(output):
    """How often each (process, name) ended, over all the updates."""
    counts, process = Counter(), None
    for line in output.splitlines():
        if line.startswith("Work of "):
            process = line.removeprefix("Work of ").rpartition(" ")[0]
        elif not line:
            process = None
        elif process is not None and (row := WORK_ROW.match(line)):
            counts[process, row[4]] += int(row[2])
    return counts


class Background:
    """A command whose stdout and stderr can be read while it runs."""

    def __init__(self, machine, name, *command, **env):
        self.path = machine.folder / f"{name}.out"
        fixed_addresses = ["setarch", "-R"] if machine.build.name.endswith("san") else []
        with self.path.open("w") as file:
            self.process = subprocess.Popen(
                [*fixed_addresses, *map(str, command)], cwd=machine.folder,
                stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True,
                env={key: str(value) for key, value in (machine.env | env).items()})

    def output(self):
        return self.path.read_text()

    def shows(self, text):
        await_true(lambda: text in self.output())

    def ends(self):
        status = self.process.wait(PATIENCE)
        assert "Sanitizer" not in self.output() and "runtime error" not in self.output()
        return status


class Terminal:
    """A shell command in a tmux server of its own. Its exit status is then printed."""

    def __init__(self, machine, command, columns=100, rows=30):
        self.machine = machine
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", rows, "bash", "-c",
                  f"trap : INT; before=$(stty -g); {command}; echo status $?; "
                  '[[ $(stty -g) == "$before" ]] && echo modes restored; sleep 600')

    def tmux(self, *arguments, **options):
        return self.machine.run("tmux", "-u", "-S", "tmux", *arguments, **options).stdout

    def lines(self):
        return self.tmux("capture-pane", "-p").splitlines()

    def shows(self, pattern):
        """The lines of the screen, once one of them matches."""
        def matching():
            lines = self.lines()
            return any(re.search(pattern, line) for line in lines) and lines
        return await_true(matching)

    def is_taken_over(self):
        return self.tmux("display", "-p", "#{alternate_on}").strip() == "1"

    def close(self):
        self.tmux("kill-server", status=None)
