#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The memory and the CPU time of report, diff and export on traces of growing length."""

import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
GPUTAP = TESTS.parent / "build/tools/gputap"
sys.path.insert(0, str(TESTS))
from support.built import write_long_game, write_long_trace  # noqa: E402

# Slices, names and queues. Each slice comes with a host call.
SHAPES = [(500_000, 8, 2), (5_000_000, 8, 2), (10_000_000, 8, 2), (5_000_000, 5000, 2),
          (5_000_000, 200_000, 5000)]

GAME_FRAMES = [100_000, 1_000_000]
GAME_FLAGS = ["--json", "--top all", "--by size", "--by label", "--frame 50000",
              "--csv --table slices", "--csv --table frame_list"]


def measure(*arguments):
    """Through time(1), because a child of this process would start with its peak of memory."""
    result = subprocess.run(["time", "-f", "%M %U %S", GPUTAP, *arguments], check=True, text=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    kib, user, system = map(float, result.stderr.split()[-3:])
    return kib * 1024 / 1e6, user + system


with tempfile.TemporaryDirectory() as folder:
    path, first = Path(folder) / "trace", {}
    commands = {"report": ["report", "--json", path], "--html": ["report", "--html", "-", path],
                "diff": ["diff", path, path], "export": ["export", "-o", "-", path],
                "cut": ["export", "-o", "-", "--from", "1s", "--to", "2s", path]}

    print("    events    names  queues  command   peak MB  ns an event  against the first")
    for slices, names, queues in SHAPES:
        write_long_trace(path, slices, names, queues)
        for name, arguments in commands.items():
            peak, seconds = measure(*arguments)
            each = 1e9 * seconds / (2 * slices)
            print(f"{2 * slices:10} {names:8} {queues:7}  {name:8} {peak:8.0f} {each:12.0f} "
                  f"{each / first.setdefault(name, each):18.2f}", flush=True)

    print("\n    events   frames  report of a game        peak MB  ns an event")
    for frames in GAME_FRAMES:
        write_long_game(path, frames)
        for flags in GAME_FLAGS:
            peak, seconds = measure("report", *flags.split(), path)
            print(f"{10 * frames:10} {frames:8}  {flags:24} {peak:6.0f} "
                  f"{1e8 * seconds / frames:12.0f}", flush=True)
