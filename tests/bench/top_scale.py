#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What `top` costs while it follows the same load, after histories of growing length."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
GPUTAP = TESTS.parent / "build/tools/gputap"
sys.path.insert(0, str(TESTS))
from support.built import MS, US  # noqa: E402
from support.watching import live_process, now, take_bytes, work_counts  # noqa: E402

# Earlier slices of the one living process, and processes that have ended.
HISTORIES = [(0, 0), (1_000_000, 0), (10_000_000, 0), (0, 10_000)]
SECONDS, STEPS_A_SECOND, SLICES_A_STEP = 10, 10, 1000
NO_SUCH_PID = 1 << 30


def step(app, end):
    for i in range(SLICES_A_STEP):
        app.slice(f"kernel {i % 8}", end - (SLICES_A_STEP - i) * 50 * US, 20 * US)
    return take_bytes(app)


def write_history(folder, slices, processes):
    ended = take_bytes(live_process("ended", NO_SUCH_PID))
    for number in range(1, processes + 1):
        (folder / f"part-{number}").write_bytes(ended)
        os.utime(folder / f"part-{number}", (0, 0))

    app = live_process("app", os.getpid())
    with (folder / "part-0").open("wb") as part:
        part.write(step(app, now() - 9000 * MS))
        old = step(app, now() - 9000 * MS)
        part.writelines(old for _ in range(slices // SLICES_A_STEP))
    return app


def usage(pid):
    """CPU seconds, bytes read, and peak bytes of memory."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    read, = re.findall(r"rchar: (\d+)", Path(f"/proc/{pid}/io").read_text())
    peak, = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(read), 1024 * int(peak)


def measure(folder, app):
    top = subprocess.Popen([GPUTAP, "top", folder], stdout=subprocess.PIPE, text=True)
    top.stdout.readline()
    attached = usage(top.pid)

    with (folder / "part-0").open("ab", buffering=0) as part:
        for _ in range(SECONDS * STEPS_A_SECOND):
            began = time.monotonic()
            part.write(step(app, now()))
            time.sleep(max(began + 1 / STEPS_A_SECOND - time.monotonic(), 0))
    time.sleep(2)
    followed = usage(top.pid)

    top.terminate()
    assert sum(work_counts(top.communicate()[0]).values()) == (
        SECONDS * STEPS_A_SECOND * SLICES_A_STEP)
    return attached[0], followed[0] - attached[0], followed[1] - attached[1], followed[2]


print("    slices  processes  CPU s to attach  CPU ms to follow  MB read to follow  peak MB")
for slices, processes in HISTORIES:
    with tempfile.TemporaryDirectory() as name:
        attach, cpu, read, peak = measure(Path(name), write_history(Path(name), slices, processes))
        print(f"{slices:10} {processes:10} {attach:16.2f} {1000 * cpu:17.0f} {read / 1e6:18.2f} "
              f"{peak / 1e6:8.1f}", flush=True)
