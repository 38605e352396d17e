# SPDX-License-Identifier: MIT
"""What the Vulkan layer costs, beside the bare program and the floor: vulkan_overhead.py [BUILD]

The workload is apps/vk_load.c on lavapipe. Instructions are callgrind's, inside the program's
functions that record and that submit. CPU times are medians of runs that take turns.
"""

import platform
import re
import subprocess
from functools import partial

from overhead import BUILD, MODES, in_scratch_folder, medians, run_load, show, show_ratios

WARM_UP, ROUNDS = 4, 5
CALLGRIND = ["valgrind", "--tool=callgrind", "--instr-atstart=no", "--separate-threads=yes",
             "--callgrind-out-file=counts"]


def run(folder, dispatches, submits, threads, mode, under=(), flags=()):
    env = {"VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"}
    return run_load(folder, mode, env, *under, BUILD / "tests/vk_load", dispatches,
                    submits // threads, threads, flags=flags)


def instructions(folder, dispatches, submits, threads, mode, flags=()):
    """Those inside each of these functions, and all those of the threads that collect."""
    run(folder, dispatches, submits, threads, mode, CALLGRIND, flags)
    totals = dict.fromkeys(["load_record", "load_submit", "load_wait", "gt_source_write",
                            "collector"], 0)

    for path in folder.glob("counts-*"):
        listing = subprocess.run(
            ["callgrind_annotate", "--inclusive=yes", "--auto=no", "--threshold=100", path],
            capture_output=True, text=True).stdout
        path.unlink()

        collects = "write_device" in listing and "load_record" not in listing
        for name in totals:
            pattern = "PROGRAM TOTALS" if name == "collector" and collects else f":{name}\\b"
            counts = re.findall(rf"^ *([\d,]+) .*{pattern}", listing, re.MULTILINE)
            totals[name] += max((int(count.replace(",", "")) for count in counts), default=0)
    return totals


def show_added(title, counts, target):
    bare, floor, traced = counts
    show(title, counts, f"adds {traced - bare:,.0f} (target {target:,}; floor {floor - bare:,.0f})")


def show_writing(folder):
    """With batches that, even under valgrind, end before they would be listed as a stall."""
    plain, stacks, *kept = (
        instructions(folder, 200, 80, 1, "traced", flags)
        for flags in ([], ["--stacks"], ["--keep-last=10s"], ["--keep-last=1s"]))

    # Each submit also has its command buffer, its own call and a wait.
    writing = (plain["collector"] + plain["gt_source_write"]) / (80 * 203)
    print(f"an event, with all else that the collector does, takes {writing:,.0f} instructions")

    added = (stacks["load_record"] - plain["load_record"]) / 16_000
    print(f"--stacks adds {added:,.0f} to a dispatch (target 2,000)")

    without, long, short = (sum(each.values()) - each["gt_source_write"] for each in (plain, *kept))
    print(f"--keep-last 10s takes {long / without:.3f} x the instructions (target 1.05), "
          f"and 1s {short / without:.3f}", flush=True)


def main(folder):
    for threads in 1, 8:
        long = [instructions(folder, 1000, 16, threads, mode) for mode in MODES]
        short = [instructions(folder, 1, 400, threads, mode) for mode in MODES]

        show_added(f"instructions a dispatch, {threads} recording",
                   [totals["load_record"] / 16_000 for totals in long], 620)
        show_added(f"instructions a submit, {threads} submitting",
                   [totals["load_submit"] / 400 for totals in short], 1000)
        if threads == 1:
            waits = [totals["load_wait"] / 400 for totals in short]
            show("instructions a wait for one dispatch", waits, f"adds {waits[2] - waits[0]:,.0f}")

            writing = long[-1]["gt_source_write"] / (16 * 1003)
            print(f"a waiting thread writes an event in {writing:,.0f} instructions (target 300)")
            show_writing(folder)

    for threads in 1, 8:
        long = medians(partial(run, folder, 1000, 48, threads), ROUNDS)
        short = medians(partial(run, folder, 1, 8000, threads), ROUNDS)

        show_ratios(f"CPU ns to record a dispatch, {threads} recording", long["record_ns"])
        show_ratios(f"CPU ns in a submit, {threads} submitting", short["submit_ns"])
        show_ratios(f"CPU ns in the process, {threads} recording", long["process_ns"])

    once, tenfold = (medians(partial(run, folder, 1000, n, 1), 3) for n in (100, 1000))
    show("peak KiB", once["peak_kib"], "")
    show("peak KiB at ten times the length", tenfold["peak_kib"],
         f"{tenfold['peak_kib'][-1] / once['peak_kib'][-1] - 1:+.1%} (target 5%)")

    sizes = [size / (1000 * (1000 + WARM_UP)) for size in tenfold["bytes"]]
    show("bytes a dispatch", sizes, f"{sizes[-1]:.1f} (target 64)")

    packed = run(folder, 1000, 1000, 1, "traced", flags=["--compress"])["bytes"]
    print(f"with --compress: {packed / (1000 * (1000 + WARM_UP)):.1f} (target 10)")

    once, tenfold = (run(folder, 1000, n, 1, "traced", flags=["--keep-last", "500ms"])
                     for n in (300, 3000))
    print(f"with --keep-last, at ten times the length: {tenfold['bytes'] / once['bytes']:.2f} x "
          f"the size, {tenfold['peak_kib'] / once['peak_kib']:.2f} x the peak memory")


if __name__ == "__main__":
    in_scratch_folder(main)
