#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""diff_noise.py FOLDER [ROUNDS]: how often `bench` and `diff` are wrong with --fail-above 10.

Records a pool of runs of each program, in rounds: as it is, with 20% more work in one kernel, as it
is again, and with twice the work. Runs that FOLDER already has are used again, so give a new one.

`diff` gets two runs from anywhere in the pool. A live `bench` for each trial would take hours, so
replay_bench feeds its decision code with pairs of neighbouring runs, drawn with replacement; where
both ran the same, in either order. Trials therefore share runs, and a slow drift is broken up.

Prints the rows of the tables in docs/comparing.md, and exits with 1 if a target is missed.
"""

import json
import os
import platform
import random
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
GPUTAP = BUILD / "tools/gputap"
SAME_TRIALS, SLOWER_TRIALS, PAIR_TRIALS = 200, 100, 400
LONGEST_BENCH = 400
PERCENTS = (100, 120, 100, 200)
DRIVERS = {
    "VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json",
    "OCL_ICD_VENDORS": "pocl.icd",
}
THREADS = {"1": {"LP_NUM_THREADS": "1", "POCL_MAX_PTHREAD_COUNT": "1"}, "all": {}}


def steady(case):
    return lambda percent: [BUILD / "tests/steady", case, str(percent)]


def ffmpeg(device, filters):
    return lambda percent: (
        f"ffmpeg -v error -nostdin -init_hw_device {device} -filter_hw_device v -f lavfi "
        f"-i rgbtestsrc=s=160x{120 * percent // 100}:d=2 "
        f"-vf format=yuv420p,hwupload,{filters},hwdownload,format=yuv420p -f null -").split()


PROGRAMS = {
    "gravity": steady("gravity"),
    "cloth": steady("cloth"),
    "chromaber": ffmpeg("vulkan=v:0", "chromaber_vulkan"),
    "sobel": ffmpeg("opencl=v:0.0", "sobel_opencl"),
}


def record_pool(folder, program, threads, count):
    """The rounds, each a list of paths. The first only warms up."""
    rounds = [[folder / f"{program}-{threads}-{i}-{turn}" for turn in range(len(PERCENTS))]
              for i in range(count + 1)]

    for paths in rounds:
        for path, percent in zip(paths, PERCENTS):
            if not path.exists():
                subprocess.run([GPUTAP, "record", "-q", "-o", path, *PROGRAMS[program](percent)],
                               env=os.environ | DRIVERS | THREADS[threads], check=True)
    return rounds[1:]


def slowed_kernel(path):
    work = json.loads(subprocess.check_output([GPUTAP, "report", "--json", path]))["work"]
    return max((row for row in work if row["stage"] in ("dispatch", "kernel")),
               key=lambda row: row["min_ns"])["name"]


def bench(pairs):
    """Its rounds, whether it left something undecided, and its regressions."""
    rounds, undecided, *names = subprocess.check_output(
        [BUILD / "tests/replay_bench", "10", *(path for pair in pairs for path in pair)],
        text=True).splitlines()
    return int(rounds), int(undecided) > 0, names


def diff(pair):
    """Whether it left something undecided, and its regressions."""
    result = json.loads(subprocess.run([GPUTAP, "diff", "--json", "--fail-above", "10", *pair],
                                       capture_output=True).stdout)
    return result["undecided"] > 0, [row["name"] for row in result["changes"] if row["regression"]]


def each(function, trials):
    with ThreadPoolExecutor(os.cpu_count()) as workers:
        return list(workers.map(function, trials))


def judge_bench(rounds, kernel, draw):
    twins = [(one[0], one[2]) for one in rounds] + [(one[2], one[0]) for one in rounds]
    slowed = [(one[plain], one[1]) for one in rounds for plain in (0, 2)]
    same = each(bench, [draw.choices(twins, k=LONGEST_BENCH) for _ in range(SAME_TRIALS)])
    slower = each(bench, [draw.choices(slowed, k=LONGEST_BENCH) for _ in range(SLOWER_TRIALS)])

    alarms = statistics.mean(bool(names) for *_, names in same)
    caught = statistics.mean(kernel in names for *_, names in slower)
    undecided = statistics.mean(trial[1] for trial in same)
    runs = [statistics.median(trial[0] for trial in trials) for trials in (same, slower)]
    return (f"{alarms:.1%} | {caught:.0%} | {undecided:.0%} | {runs[0]:.0f}, {runs[1]:.0f}",
            alarms <= 0.01 and caught >= 0.95)


def judge_pairs(rounds, kernel, draw):
    plain = [one[turn] for one in rounds for turn in (0, 2)]
    same = each(diff, [draw.sample(plain, 2) for _ in range(PAIR_TRIALS)])
    doubled = each(diff, [(draw.choice(plain), draw.choice(rounds)[3]) for _ in range(PAIR_TRIALS)])

    alarms = statistics.mean(bool(names) for _, names in same)
    caught = statistics.mean(kernel in names for _, names in doubled)
    silent = statistics.mean(not undecided and not names for undecided, names in doubled)
    return f"{alarms:.1%} | {caught:.1%} | {silent:.1%}", alarms <= 0.02 and caught == 1


def main(folder, count=50):
    folder, draw, meets_targets = Path(folder), random.Random(1), True
    folder.mkdir(exist_ok=True)
    pools = {(program, threads): record_pool(folder, program, threads, int(count))
             for threads in THREADS for program in PROGRAMS}
    print(f"Load after recording: {os.getloadavg()[1]:.1f}")

    for judge, titles in [
            (judge_bench, "False alarms | 20% caught | Undecided | Runs: same, slower"),
            (judge_pairs, "False alarms | Doubling caught | Passed in silence")]:
        print(f"\n| Program | Threads | {titles} |\n{'|---' * (titles.count('|') + 3)}|")
        for (program, threads), rounds in pools.items():
            figures, is_met = judge(rounds, slowed_kernel(rounds[-1][3]), draw)
            print(f"| {program} | {threads} | {figures} |", flush=True)
            meets_targets &= is_met
    return 0 if meets_targets else 1


sys.exit(main(*sys.argv[1:]))
