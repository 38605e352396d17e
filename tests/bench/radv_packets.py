# SPDX-License-Identifier: MIT
"""What tracing adds to the work that RADV gives a GPU: radv_packets.py [BUILD]

The workload is apps/vk_load.c on the fake amdgpu device, which logs each packet. Packets are for
one submit of one command buffer, as the slope between a short and a long run. Buffer objects are
for the whole of the short run.
"""

import platform
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from overhead import BUILD

DISPATCHES, SHORT, LONG = 100, 10, 30
DISPATCH_DIRECT, WAIT_REG_MEM, EVENT_WRITE, RELEASE_MEM, ACQUIRE_MEM = 0x15, 0x3c, 0x46, 0x49, 0x58
PARTIAL_FLUSHES = 0x07, 0x0f, 0x10
COLUMNS = "packets", "dispatches", "end of pipe", "waits", "drains", "flushes", "buffer objects"


def count(folder, submits, usage, flags):
    """`flags` is None for a bare run."""
    log, buffers = folder / "packets", folder / "buffers"
    log.write_text("")
    buffers.write_text("")
    subprocess.run(
        [*([] if flags is None else [BUILD / "tools/gputap", "record", "-q", *flags]),
         BUILD / "tests/vk_load", str(DISPATCHES), str(submits), "1", "plain", *usage],
        cwd=folder, check=True, capture_output=True, env={
            "HOME": folder, "LD_PRELOAD": BUILD / "tests/libfake_amdgpu.so",
            "VK_ICD_FILENAMES": f"/usr/share/vulkan/icd.d/radeon_icd.{platform.machine()}.json",
            "FAKE_AMDGPU": "navi21", "FAKE_AMDGPU_LOG": log, "FAKE_AMDGPU_BUFFERS": buffers})

    counts = Counter({"buffer objects": len(buffers.read_text().split())})
    for line in log.read_text().splitlines():
        if not line.startswith(("job", "#")):
            header, *body = (int(word, 16) for word in line.split())
            opcode = header >> 8 & 0xff
            counts.update({
                "packets": 1, "dispatches": opcode == DISPATCH_DIRECT,
                "end of pipe": opcode == RELEASE_MEM, "waits": opcode == WAIT_REG_MEM,
                "drains": opcode == EVENT_WRITE and body[0] & 0x3f in PARTIAL_FLUSHES,
                "flushes": opcode == ACQUIRE_MEM})
    return counts


def figures(folder, usage, flags):
    short, long = (count(folder, submits, usage, flags) for submits in (SHORT, LONG))
    slopes = [(long[key] - short[key]) / (LONG - SHORT) for key in COLUMNS[:-1]]
    return [*slopes, short["buffer objects"]]


def show(title, values):
    print(f"{title:36}" + "".join(f"{value:>16}" for value in values), flush=True)


def main(folder):
    show(f"a submit of {DISPATCHES} dispatches", COLUMNS)
    for usage in [], ["reusable"], ["simultaneous"]:
        name = usage[0] if usage else "one-time"
        bare = figures(folder, usage, None)

        show(f"{name}, bare", [f"{value:g}" for value in bare])
        for flags in [], ["--detail", "submit"]:
            pairs = zip(figures(folder, usage, flags), bare)
            show(f"  tracing adds {' '.join(flags)}", [f"{more - less:+g}" for more, less in pairs])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
