#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What reading a thread trace costs: instructions a byte, speed, parallel gain and memory.

Needs valgrind and GNU time, 1 GB in the temporary folder, and an idle machine for the speeds.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
GPUTAP = TESTS.parent / "build/tools/gputap"
REAL = TESTS.parent.parent / "shared/data/sqtt"
MAX_INSTRUCTIONS, MAX_MEGABYTES = 20, 200

sys.path.insert(0, str(TESTS))
from support.sqtt_files import DISPATCH, Stream, b00p, capture, rdf  # noqa: E402


def dispatch(gfx, instructions):
    """Some 50 kB in random order: waves come and go, with so many instructions between."""
    rng, stream = random.Random(1), Stream(gfx, opening=False)
    free = [(slot, unit, simd) for slot in range(8) for unit in range(4) for simd in range(4)]
    resident = []
    names = ["valu"] * 12 + ["salu"] * 3 + ["immed"] * 2 + ["vmem", "lds", "smem"]

    stream.event(DISPATCH, 0, (64, 1, 1)).launch()
    while stream.offset < 50_000 or resident:
        starts = stream.offset < 50_000 and rng.randrange(128) < len(free)
        source, target = (free, resident) if starts else (resident, free)
        target.append(source.pop(rng.randrange(len(source))))
        (stream.start if starts else stream.end)(*target[-1])
        if rng.randrange(4) == 0:
            stream.at(stream.time + 12)
        for _ in range(instructions):
            stream.instruction(rng.randrange(8), rng.choice(names))
    return bytes(stream)


def repeat(gfx, block, size):
    return bytes(Stream(gfx)) + block * (size // len(block))


def workloads():
    for gfx in (9, 11, 12):
        for name, instructions in (("waves only", 0), ("instructions", 20)):
            yield f"GFX{gfx}, {name}", gfx, dispatch(gfx, instructions)
    for gfx, case in ((9, "gfx950"), (11, "gfx1100"), (12, "gfx1201")):
        if REAL.is_dir():
            data = (REAL / f"{case}-gemm/k0-se00.sqtt").read_bytes()
            yield f"GFX{gfx}, real", gfx, data[8:] + bytes(32)


def count_instructions(path):
    """Of reading and decoding, without the printing of the report."""
    result = subprocess.run(
        ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null",
         "--toggle-collect=tt_analysis_init", GPUTAP, "report", path, "--gfx", "9"],
        check=True, capture_output=True, text=True)
    return int(re.search(r"Collected : (\d+)", result.stderr)[1])


def run(path, *prefix):
    """Seconds on the clock and of CPU, the peak of memory in MB, and the waves."""
    result = subprocess.run(
        [*prefix, "/usr/bin/time", "-f", "%e %U %S %M", GPUTAP, "report", "--gfx", "9", "--json",
         path], check=True, capture_output=True, text=True)
    wall, user, system, kilobytes = map(float, result.stderr.split()[-4:])
    return wall, user + system, kilobytes / 1000, json.loads(result.stdout)["waves"]


def main(path):
    one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    passed = True

    for name, gfx, block in workloads():
        path.write_bytes(repeat(gfx, block, 4_000_000))
        cost = count_instructions(path) / path.stat().st_size
        path.write_bytes(repeat(gfx, block, 100_000_000))
        seconds = min(run(path, *one_core)[1] for _ in range(3))
        print(f"{name:22} {cost:5.1f} instructions a byte, {100 / seconds:4.0f} MB/s", flush=True)
        passed &= cost <= MAX_INSTRUCTIONS

    content = capture(11, [repeat(11, dispatch(11, 20), 170_000_000)] * 6)
    path.write_bytes(b00p(content))
    alone, (wall, cpu, megabytes, waves) = run(path, *one_core)[0], run(path)
    print(f"1 GB, B00P: {waves} waves in {wall:.1f} s and {megabytes:.0f} MB, "
          f"{alone / wall:.1f} times as fast on {len(os.sched_getaffinity(0))} cores as on one")

    noise = random.Random(1).randbytes(2_000_000)  # keeps the file within the limit on expansion
    content.extra = noise
    path.write_bytes(rdf(content, compress=True))
    wall, cpu, packed_megabytes, waves = run(path)
    print(f"1 GB, RDF with zstd: {waves} waves in {wall:.1f} s and {packed_megabytes:.0f} MB")
    return passed and max(megabytes, packed_megabytes) < MAX_MEGABYTES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder, "capture")))
