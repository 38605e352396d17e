# SPDX-License-Identifier: MIT
"""What the overhead benchmarks share. Their one argument is a build folder."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[2] / "build").resolve()
MODES = "bare", "floor", "traced"


def run_load(folder, mode, env, *command, flags=()):
    """Returns the workload's own figures, and the size of its trace."""
    trace = folder / "gputap.pftrace"
    trace.unlink(missing_ok=True)
    launcher = [BUILD / "tools/gputap", "record", "-q", *flags] if mode == "traced" else []

    result = subprocess.run(
        [*launcher, *map(str, command), "floor" if mode == "floor" else "plain"], cwd=folder,
        env={"PATH": "/usr/bin:/bin", "HOME": folder} | env, capture_output=True, text=True,
        check=True)
    assert "left out" not in result.stderr, result.stderr
    return json.loads(result.stdout) | {"bytes": trace.stat().st_size if mode == "traced" else 0}


def medians(run, rounds):
    """Each figure of run(mode), for each mode."""
    runs = [{mode: run(mode) for mode in MODES} for _ in range(rounds)]
    return {key: [statistics.median(turn[mode][key] for turn in runs) for mode in MODES]
            for key in runs[0]["bare"]}


def show(title, values, remark):
    print(f"{title:48}" + "".join(f"{value:10,.0f}" for value in values), "", remark, flush=True)


def show_ratios(title, values):
    bare, floor, traced = values
    show(title, values, f"{traced / bare:.2f} x bare, {traced / floor:.2f} x floor")


def in_scratch_folder(main):
    print(" " * 48 + "".join(f"{mode:>10}" for mode in MODES))
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
