# SPDX-License-Identifier: MIT
"""Runs a program in the background, and ends it once its trace shows what a test waits for."""

import json
import os
import signal
import subprocess
import time

PATIENCE = 60


def await_true(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def start(machine, *command, **env):
    return subprocess.Popen(**machine.launch_arguments(command, env), start_new_session=True)


def report_of(machine, path="gputap.pftrace"):
    """None while there is nothing to read."""
    result = machine.run(machine.gputap, "report", "--json", path, status=None)
    return json.loads(result.stdout) if result.returncode == 0 else None


def rows_of(report, *keys):
    """Of the unfinished work that a stall has listed."""
    return [tuple(row[key] for key in keys) for row in report["unfinished"] if row["state"]]


class Hang:
    """Runs a case of apps/hangs.c. `ending` is a signal's name, or one that the program knows."""

    def __init__(self, machine, case, ending="SIGKILL", flags=(), is_recorded=True,
                 until=lambda report: True, **env):
        launcher = [machine.gputap, "record", *flags, "--"] * is_recorded
        growing = "gputap.pftrace" + ".parts" * is_recorded

        def has_hung():
            report = report_of(machine, growing)
            return report and report["hang"] and until(report)

        process = start(machine, *launcher, machine.app("hangs"), case, ending, **env)
        try:
            self.stdout = process.stdout.readline()
            pid = int(self.stdout.removeprefix("pid "))
            await_true(has_hung)
            os.kill(pid, getattr(signal, ending, signal.SIGUSR1))
            stdout, self.stderr = process.communicate(timeout=PATIENCE)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

        assert "Sanitizer" not in self.stderr, self.stderr
        self.stdout += stdout
        self.status = process.returncode
        self.report = report_of(machine)
