#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What tracing adds when a program's history is ten times as long. The argument is a build."""

import os
import platform
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from overhead import BUILD

ROUNDS = 3
HISTORY, LIFE = BUILD / "tests/history", BUILD / "tests/life"
PROCESSES = f"for i in $(seq {{}}); do {BUILD}/tests/write_sibling 1; rm -f */*.rgp; done"
CASES = {
    "trimmed pools": (100, [HISTORY, "trimmed_pools", "{}"]),
    "destroyed pools": (100, [HISTORY, "destroyed_pools", "{}"]),
    "live command buffers": (2000, [HISTORY, "small_buffers", "{}"]),
    "simultaneous-use buffers in a batch": (2000, [HISTORY, "simultaneous_batch", "{}"]),
    "debug names of 4 KiB": (9000, [HISTORY, "renames", "{}"]),
    "OpenCL queues": (2000, [HISTORY, "queues", "{}"]),
    "polls with clFlush": (200_000, [LIFE, "opencl", "start", "work=1", "poll={}", "peak"]),
    "processes": (200, ["sh", "-c", PROCESSES]),
}


def run(folder, command, is_traced):
    """CPU milliseconds, peak KiB, and the trace's KiB."""
    trace = folder / "gputap.pftrace"
    trace.unlink(missing_ok=True)
    env = {"PATH": "/usr/bin:/bin", "HOME": folder, "OCL_ICD_VENDORS": "pocl.icd",
           "VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"}
    launcher = [BUILD / "tools/gputap", "record", "-q"] if is_traced else [
        "env", "GPUTAP_DISABLE=1"]

    before = sum(os.times()[2:4])
    output = subprocess.run([*launcher, *command], cwd=folder, env=env, capture_output=True,
                            text=True, check=True).stdout
    peak = re.search(r"peak (\d+)", output)
    return (1000 * (sum(os.times()[2:4]) - before), int(peak[1]) if peak else 0,
            trace.stat().st_size / 1024 if trace.exists() else 0)


def added(folder, command, count):
    words = [str(word).replace("{}", str(count)) for word in command]
    turns = [zip(run(folder, words, True), run(folder, words, False)) for _ in range(ROUNDS)]
    return [statistics.median(traced - bare for traced, bare in figure) for figure in zip(*turns)]


def main(folder):
    print(f"{'added at 1 x and 10 x':44}{'CPU ms':>18}{'peak KiB':>18}{'trace KiB':>18}")
    for name, (count, command) in CASES.items():
        once, tenfold = added(folder, command, count), added(folder, command, 10 * count)
        print(f"{f'{count:,} {name}':44}" +
              "".join(f"{a:9,.0f}{b:9,.0f}" for a, b in zip(once, tenfold)), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
