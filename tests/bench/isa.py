#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What the time of each line costs: instructions for each byte of tokens, and memory.

Needs valgrind and GNU time, and 300 MB in the temporary folder.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
GPUTAP = TESTS.parent / "build/tools/gputap"
MAX_INSTRUCTIONS, MAX_GROWTH_MEGABYTES = 60, 4

sys.path.insert(0, str(TESTS))
from support.kernels import BASE, CHIPS, TEXT, Traced, assemble, kernel  # noqa: E402

ARITHMETIC = "@main\n1:\n" + "v_add_f32 v0, v1, v2\n" * 200 + "s_cbranch_scc1 1b\ns_endpgm"


def arithmetic(stream):
    """Eight waves in turn, and nothing but the shortest tokens that there are."""
    for slot in range(8):
        stream.wave(slot).begins()
    for operation in (["valu"] * 200 + ["taken"]) * 4 + ["valu"] * 200 + ["not taken"]:
        for slot in range(8):
            stream.wave(slot).does(operation)
    for slot in range(8):
        stream.wave(slot).ends()


def stalls(stream):
    """With what RADV's settings add on RDNA: tokens as instructions execute, and padding."""
    stream.begins()
    for number in range(200):
        (stream.ready().after(4) if number % 4 == 0 else stream).does("valu")
        if stream.gfx > 9:
            stream.put(0xe, 8).put(0, 4)
    stream.does("not taken").ends()


def short_waves(stream):
    """Of a kernel of ten instructions, on a chip with 31 other waves for each traced one."""
    for _ in range(64):
        for other in range(31):
            stream.start(other % 8, unit=1 + other // 8)
        stream.begins().does(*["valu"] * 9).ends()
        for other in range(31):
            stream.end(other % 8, unit=1 + other // 8)


def workloads():
    for gfx in (9, 11, 12):
        yield gfx, "arithmetic", ARITHMETIC, arithmetic
        yield gfx, "stalls", ARITHMETIC, stalls
        yield gfx, "loads and waits", kernel(gfx), lambda stream: stream.runs_kernel(turns=50)
        yield gfx, "short waves", "@main\n" + "v_nop\n" * 9 + "s_endpgm", short_waves


def write(folder, gfx, source, play, size):
    stream = Traced(gfx).launch(BASE + TEXT)
    head = bytes(stream)
    stream.put(0, 8 * len(head) - stream.bits)
    play(stream)
    block = bytes(stream)[len(head):]

    (folder / "code").write_bytes(assemble(CHIPS[gfx], source))
    (folder / "stream").write_bytes(head + block * (size // len(block)))
    return (folder / "stream").stat().st_size


def run(folder, *prefix):
    """The whole report, but for LLVM. Returns what the prefix has printed."""
    result = subprocess.run(
        [*prefix, GPUTAP, "report", "--json", "--code", folder / "code", folder / "stream"],
        check=True, capture_output=True, text=True, env=os.environ | {"GPUTAP_LLVM": "none"})
    report = json.loads(result.stdout)
    assert sum(line["hits"] for line in report["isa"]) == report["instructions"] > 0
    return result.stderr


def main(folder):
    passed = True

    for gfx, name, source, play in workloads():
        costs = []
        for wanted in (100_000, 1_100_000):
            size = write(folder, gfx, source, play, wanted)
            log = run(folder, "valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null")
            costs.append((size, int(re.search(r"Collected : (\d+)", log)[1])))
        cost = (costs[1][1] - costs[0][1]) / (costs[1][0] - costs[0][0])
        print(f"GFX{gfx}, {name:16} {cost:5.1f} instructions a byte", flush=True)
        passed &= cost <= MAX_INSTRUCTIONS

    megabytes = []
    for size in (30_000_000, 300_000_000):
        write(folder, 11, ARITHMETIC, arithmetic, size)
        megabytes.append(int(run(folder, "/usr/bin/time", "-f", "%M").split()[-1]) / 1000)
        print(f"{size // 10**6} MB of tokens in {megabytes[-1]:.0f} MB of memory")
    return passed and megabytes[1] - megabytes[0] <= MAX_GROWTH_MEGABYTES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
