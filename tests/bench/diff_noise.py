#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""diff_noise.py FOLDER [RUNS]: how often `diff --fail-above 10` is wrong on real runs.

Records ffmpeg on lavapipe and CLBlast on PoCL, as they are and with 20% more work in one kernel,
in turns. Runs that FOLDER already has are used again.
"""

import json
import os
import platform
import random
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GPUTAP = ROOT / "build/tools/gputap"
TRIALS = 200
ENVIRONMENT = os.environ | {
    "VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json",
    "OCL_ICD_VENDORS": "pocl.icd",
}


def ffmpeg(work):
    return ("ffmpeg -v error -nostdin -init_hw_device vulkan=v:0 -filter_hw_device v -f lavfi "
            "-i testsrc2=s=320x240:d=10 -vf format=yuv420p,hwupload,hflip_vulkan,"
            f"scale_vulkan=320:{work * 32},hwdownload,format=yuv420p -f null -").split()


def clblast(work):
    return [sys.executable, ROOT / "tests/apps/clblast_loop.py", str(work * 24), "500"]


def regressions(before, after):
    result = subprocess.run([GPUTAP, "diff", "--json", "--fail-above", "10", *before, "--vs",
                             *after], capture_output=True)
    return {row["name"] for row in json.loads(result.stdout)["changes"] if row["regression"]}


def main(folder, runs=24):
    folder, runs, pick = Path(folder), int(runs), random.Random(1).sample
    folder.mkdir(exist_ok=True)
    paths = {(program, work): [folder / f"{program.__name__}-{work}-{i}" for i in range(runs)]
             for program in (ffmpeg, clblast) for work in (10, 12)}

    for i in range(runs):
        for (program, work), its_paths in paths.items():
            if not its_paths[i].exists():
                subprocess.run([GPUTAP, "record", "-q", "-o", its_paths[i], *program(work)],
                               env=ENVIRONMENT, check=True)

    print("program  runs a side  false alarms  caught")
    for program in ffmpeg, clblast:
        plain, slow = paths[program, 10], paths[program, 12]
        report = json.loads(subprocess.check_output([GPUTAP, "report", "--json", slow[-1]]))
        planted = max(report["work"], key=lambda row: row["median_ns"] * (
            row["stage"] in ("dispatch", "kernel")))["name"]

        for size in (size for size in (1, 3, 5, 10) if 2 * size <= runs):
            twins = (pick([plain, slow][i % 2], 2 * size) for i in range(TRIALS))
            alarms = sum(bool(regressions(both[:size], both[size:])) for both in twins)
            caught = sum(planted in regressions(pick(plain, size), pick(slow, size))
                         for _ in range(TRIALS))
            print(f"{program.__name__:8} {size:11} {alarms / TRIALS:13.1%} {caught / TRIALS:7.0%}")


main(*sys.argv[1:])
