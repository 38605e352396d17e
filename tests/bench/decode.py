# SPDX-License-Identifier: MIT
"""How fast `gputap decode` is beside intel_dump_decode, and how it grows. Needs intel-gpu-tools.

    /usr/bin/python3 tests/bench/decode.py

Times are processor time, the least of five runs in turn, with the output thrown away.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from support.command_streams import (END, NOOP, MemtraceAub, coredump, dispatch, goto,  # noqa: E402
                                     pack)

DECODE = [ROOT / "build/tools/gputap", "decode"]
IVY_BRIDGE = "0x0162"  # the last generation that intel_dump_decode knows
MIB = 1 << 20

# State and a draw, in 32 dwords: intel_dump_decode loses a command that spans two of its reads.
DRAW = [[0x11000001, 0x2580, 1], [0x7A000003, 0x101020, 0, 0, 0], [0x78240000, 0x41],
        [0x782A0000, 0x80], [0x78230000, 0xC0], [0x78080003, 0x400C, 0x1000, 0x1FFF, 0],
        [0x78090001, 0x2400000, 0x11130000], [0x78300000, 0x2010200],
        [0x7B000005, 4, 36, 0, 1, 0, 0], NOOP]


def measure(*commands):
    """The seconds and the peak mebibytes of each."""
    def once(command):
        child = subprocess.Popen(["/usr/bin/time", "-f", "%M", *command], text=True,
                                 stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        peak = int(child.stderr.read().split()[-1]) / 1024
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime, peak

    return [min(runs) for runs in zip(*([once(command) for command in commands] for _ in range(5)))]


def batch(folder, draws):
    path = folder / f"{draws}.batch"
    path.write_bytes(pack(sum(DRAW, [])) * draws + pack(END))
    return path


def count(pattern, command):
    return len(re.findall(pattern, subprocess.run(command, capture_output=True).stdout, re.M))


def speed(folder):
    draws = 50_000
    path, commands = batch(folder, draws), len(DRAW) * draws + 1
    ours = [*DECODE, "--gen", IVY_BRIDGE, path]
    theirs = ["intel_dump_decode", "--binary", "--devid", IVY_BRIDGE, path]
    assert count(rb"^0x", ours) == commands
    assert count(rb"3DPRIMITIVE", ours) == count(rb"3DPRIMITIVE", theirs) == draws

    results = measure(theirs, ours, [*ours, "--json"], [*ours, "--stats"])
    for name, (seconds, _) in zip(["intel_dump_decode", "text", "--json", "--stats"], results):
        print(f"{name:18} {commands / seconds / 1e6:6.2f} M commands/s"
              f" {results[0][0] / seconds:6.1f} x")
    return results[0][0] / results[1][0]


def aub(folder, mebibytes):
    """A small batch after each mebibyte of surfaces."""
    file = MemtraceAub()
    for number in range(mebibytes):
        for address in range(number * MIB, (number + 1) * MIB, 65536 // 2):
            file.data += pack([0xF7062004, address, 0, 2 << 28, 32768]) + bytes(32768)
        file.write(0x10000, dispatch(1) * 100 + END)
        file.submit(goto(0x10000) + NOOP)
    path = folder / f"{mebibytes}.aub"
    path.write_bytes(file.data)
    return path


def xe_dump(folder, mebibytes):
    """A small batch among buffers that nothing jumps to."""
    path = folder / f"{mebibytes}.dump"
    with path.open("w") as file:
        file.write(coredump({0x10000: dispatch(1) + END}, 0x10000, dispatch(1)[0]))
        for number in range(1, mebibytes + 1):
            file.write(f"[{number * MIB:x}].length: {MIB // 5 * 4:#x}\n"
                       f"[{number * MIB:x}].data: {'s8W-!' * (MIB // 5)}\n")
    return path


def growth(folder):
    for name, make, size, flags in [("batch", batch, 1 << 16, ["--gen", "7"]), ("AUB", aub, 64, []),
                                    ("xe dump", xe_dump, 64, [])]:
        paths = make(folder, size), make(folder, 8 * size)
        small, large = measure(*([*DECODE, *flags, path] for path in paths))
        sizes = [path.stat().st_size // MIB for path in paths]
        print(f"{name:8} {sizes[0]:3} to {sizes[1]:3} MiB: {large[0] / small[0]:4.1f} x the time;"
              f" peak memory {small[1]:.0f} to {large[1]:.0f} MiB")
        for path in paths:
            path.unlink()


with tempfile.TemporaryDirectory() as temporary:
    ratio = speed(Path(temporary))
    growth(Path(temporary))
sys.exit(0 if ratio >= 5 else "The target is 5 times the speed of intel_dump_decode.")
