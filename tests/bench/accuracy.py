#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""How far Vulkan slices are from the true time, under the skewing layer and across a wrap.

Run it on an idle machine, after ci/test has built the tests.
"""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
BUILD = TESTS.parent / "build"
RUNS = 10

sys.path.insert(0, str(TESTS))
from support.traces import Trace, misses  # noqa: E402


def run(skew):
    with tempfile.TemporaryDirectory() as folder:
        log, output = Path(folder, "log"), Path(folder, "trace")
        subprocess.run(
            [BUILD / "tools/gputap", "record", "-qo", output, BUILD / "tests/vk_cases", "steady"],
            check=True, stdout=subprocess.DEVNULL, env=os.environ | {
                "VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json",
                "VK_ADD_LAYER_PATH": str(BUILD / "tests"),
                "VK_INSTANCE_LAYERS": "VK_LAYER_FAKE_skew",
                "FAKE_SKEW": skew,
                "FAKE_SKEW_LOG": str(log)})
        trace = Trace(output)
        return misses(trace, log), max(clock.error_ns for clock in trace.clocks)


print(f"{'clock, results read':32} {'median':>10} {'worst':>10} {'stated':>10}")
for name, skew in [("calibrated, on the host", ""), ("calibrated, by copy", "no-host-reset"),
                   ("fitted, on the host", "no-calibration"),
                   ("fitted, by copy", "no-calibration,no-host-reset")]:
    runs = [run(skew) for _ in range(RUNS)]
    distances = [distance for run_misses, _ in runs for distance in run_misses]
    figures = statistics.median(distances), max(distances), max(error for _, error in runs)
    print(f"{name:32}", *(f"{ns / 1000:7.2f} us" for ns in figures))
