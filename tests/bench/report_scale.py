#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The memory and the CPU time of report, diff and export on traces of growing length."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
BUILD = TESTS.parent / "build"
sys.path.insert(0, str(TESTS))
from support.built import write_long_game, write_long_trace  # noqa: E402

# Slices, names and queues. Each slice comes with a host call.
SHAPES = [(500_000, 8, 2), (5_000_000, 8, 2), (10_000_000, 8, 2), (5_000_000, 5000, 2),
          (5_000_000, 200_000, 5000)]
VIEWS = ["", "--json", "--csv", "--by size"]

# Frames, and further names.
GAMES = [(100_000, 0), (1_000_000, 0), (1_000_000, 5000)]
GAME_FLAGS = ["", "--json", "--top all", "--by size", "--by label", "--frame 50000",
              "--csv --table slices", "--csv --table frame_list"]

ROUNDS = 3


def measure(*command):
    """Through time(1), because a child of this process would start with its peak of memory."""
    result = subprocess.run(["time", "-f", "%M %U %S", *command], check=True, text=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    kib, user, system = map(float, result.stderr.split()[-3:])
    return kib * 1024 / 1e6, user + system


def show_scale(gputap, path):
    commands = {f"report {view}": ["report", *view.split(), path] for view in VIEWS} | {
        "report --html": ["report", "--html", "-", path], "diff": ["diff", path, path],
        "export": ["export", "-o", "-", path],
        "cut": ["export", "-o", "-", "--from", "1s", "--to", "2s", path]}
    first = {}

    print("    events    names  queues  command           peak MB  ns an event  against the first")
    for slices, names, queues in SHAPES:
        write_long_trace(path, slices, names, queues)
        for name, arguments in commands.items():
            peak, seconds = measure(gputap, *arguments)
            each = 1e9 * seconds / (2 * slices)
            print(f"{2 * slices:10} {names:8} {queues:7}  {name:16} {peak:8.1f} {each:12.0f} "
                  f"{each / first.setdefault(name, each):18.2f}", flush=True)

    print("\n    events   frames   names  report of a game        peak MB  ns an event")
    for frames, names in GAMES:
        write_long_game(path, frames, names)
        events = frames * (11 if names else 10)
        for flags in GAME_FLAGS:
            peak, seconds = measure(gputap, "report", *flags.split(), path)
            print(f"{events:10} {frames:8} {names:7}  {flags:24} {peak:6.1f} "
                  f"{1e9 * seconds / events:12.0f}", flush=True)


def record(path, load, *arguments):
    drivers = {"VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json",
               "OCL_ICD_VENDORS": "pocl.icd"}
    path.unlink(missing_ok=True)
    subprocess.run([BUILD / "tools/gputap", "record", "-q", "-o", path, BUILD / "tests" / load,
                    *map(str, arguments), "1", "plain"],
                   cwd=path.parent, env=os.environ | drivers, check=True, stdout=subprocess.DEVNULL)


def show_ratios(gputap, other, path):
    writers = {
        "vk_load, 1,000 dispatches a submit": partial(record, path, "vk_load", 1000, 1000),
        "vk_load, one dispatch a submit": partial(record, path, "vk_load", 1, 200_000),
        "cl_load": partial(record, path, "cl_load", 512_000),
        **{f"{names:,} names, {queues:,} queues": partial(write_long_trace, path, slices, names,
                                                          queues)
           for slices, names, queues in SHAPES if slices == 5_000_000},
        **{f"a game, {names:,} further names": partial(write_long_game, path, frames, names)
           for frames, names in GAMES if frames == 1_000_000}}

    print(f"{'CPU seconds of report':36}   other    this  ratio (target 0.5 of a1fdcf1)")
    for title, write in writers.items():
        write()
        turns = [[measure(command, "report", path)[1] for command in (other, gputap)]
                 for _ in range(ROUNDS)]
        before, after = map(statistics.median, zip(*turns))
        print(f"{title:36} {before:7.2f} {after:7.2f} {after / before:6.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gputap", nargs="?", default=BUILD / "tools/gputap",
                        help="the command to measure, best of a build without assertions")
    parser.add_argument("--against", metavar="GPUTAP",
                        help="instead, compare the CPU time of report with this command's")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        if options.against:
            show_ratios(options.gputap, options.against, Path(folder) / "trace")
        else:
            show_scale(options.gputap, Path(folder) / "trace")
