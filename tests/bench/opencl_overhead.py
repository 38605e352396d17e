# SPDX-License-Identifier: MIT
"""What the OpenCL layer costs, beside the bare program and the floor: opencl_overhead.py [BUILD]

The workload is apps/cl_load.c on PoCL. Instructions are callgrind's, over all threads, as the slope
between a short and a long run, each the median of three. How PoCL's threads take turns still moves
them by a few hundred.
CPU times are medians of runs that take turns.
"""

import re
from functools import partial
from pathlib import Path

from overhead import BUILD, MODES, in_scratch_folder, medians, run_load, show, show_ratios

CALLGRIND = "valgrind", "--tool=callgrind", "--callgrind-out-file=counts", "--compress-strings=no"
SHORT, LONG, TIMED, ROUNDS = 2048, 12288, 102400, 7


def run(folder, count, threads, mode, under=(), flags=()):
    env = {"OCL_ICD_VENDORS": "pocl.icd"}
    return run_load(folder, mode, env, *under, BUILD / "tests/cl_load", count // threads, threads,
                    flags=flags)


def read_counts(path):
    """All instructions, and those inside gputap's libraries."""
    text, own = path.read_text(), 0

    # The line after a call has the cost of the callee, which has lines of its own.
    for library in re.sub(r"\ncalls=.*\n.*", "", text).split("\nob=")[1:]:
        if Path(library.partition("\n")[0]).name.startswith("libgputap"):
            own += sum(map(int, re.findall(r"\n[-+*\d]+ (\d+)", library)))
    return int(re.search(r"\ntotals: (\d+)", text)[1]), own


def instructions(folder, mode, threads, flags=()):
    def counts_of_one(count):
        run(folder, count, threads, mode, CALLGRIND, flags)
        return read_counts(folder / "counts")

    def counts(count):
        return sorted(counts_of_one(count) for _ in range(3))[1]

    return [(long - short) / (LONG - SHORT) for long, short in zip(counts(LONG), counts(SHORT))]


def main(folder):
    # PoCL's binary is for one kind of processor, and valgrind poses as another.
    run(folder, 1, 1, "bare", under=("valgrind", "--tool=none"))

    for threads, target in (1, 1200), (8, 1500):
        counts, own = zip(*(instructions(folder, mode, threads) for mode in MODES))
        bare, floor, traced = counts
        show(f"instructions an enqueue, {threads} enqueuing", counts,
             f"adds {traced - bare:,.0f} (target {target:,}; floor {floor - bare:,.0f})")
        show("  of these in gputap's libraries", own, "target 800")
        if threads == 1:
            stacks = instructions(folder, "traced", threads, ["--stacks"])[1]
            print(f"--stacks adds {stacks - own[-1]:,.0f} (target 2,000)")

    (folder / "cl_load.bin").unlink()
    run(folder, 1, 1, "bare")
    for threads in 1, 8:
        figures = medians(partial(run, folder, TIMED, threads), ROUNDS)
        show_ratios(f"CPU ns in the call, {threads} enqueuing", figures["enqueue_ns"])
        show_ratios(f"CPU ns in the process, {threads} enqueuing", figures["process_ns"])

    once = medians(partial(run, folder, TIMED, 1), 3)
    tenfold = medians(partial(run, folder, 10 * TIMED, 1), 1)
    show("peak KiB", once["peak_kib"], "")
    show("peak KiB at ten times the length", tenfold["peak_kib"],
         f"{tenfold['peak_kib'][-1] / once['peak_kib'][-1] - 1:+.1%} (target 5%)")

    for count, figures in (TIMED, once), (10 * TIMED, tenfold):
        sizes = [size / count for size in figures["bytes"]]
        show(f"bytes a kernel with its call, {count:,} kernels", sizes,
             f"{sizes[-1]:.1f} (target 128)")

    packed = run(folder, TIMED, 1, "traced", flags=["--compress"])["bytes"]
    print(f"with --compress: {packed / TIMED:.1f} (target 20)")


if __name__ == "__main__":
    in_scratch_folder(main)
