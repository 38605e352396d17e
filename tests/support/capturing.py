# SPDX-License-Identifier: MIT
"""Takes thread traces under the real RADV on the fake kernel device."""

import os
import re
import shutil
from pathlib import Path

from support import amd
import pytest

ENGINES = {
    "polaris10": [0, 1, 2, 3], "vega10": [0, 1, 2, 3], "navi10": [0, 1], "navi21": [0, 2, 3],
    "vangogh": [0], "vangogh-fused-backend": [0], "navi31": [0, 1, 2, 3, 4, 5],
    "navi31-dead-4": [0, 1, 2, 3, 5], "navi31-dead-5": [0, 1, 2, 3, 4],
}
RECORDED = ["polaris10", "vega10", "navi10", "navi21", "navi31", "gfx1150", "gfx1201"]
ORACLE = ["polaris10", "vega10", "navi10", "navi21", "vangogh", "vangogh-fused-backend"]

both_queues = pytest.mark.parametrize("queue", ["gfx", "compute"])


def with_findings(machine, result):
    log = machine.folder / "packets.log"
    result.jobs, result.steps = amd.read_jobs(log), amd.all_steps(log)
    result.packets, result.chains = amd.read_packets(log), log.read_text().count("# chain")
    result.captures = {path.name: amd.read_rgp(path) for path in machine.folder.glob("*.rgp")}
    log.unlink()
    return result


def capture_case(machine, chip, case, when, flags=(), **options):
    machine.use_amd(chip)
    return with_findings(machine, machine.record(
        machine.app("vk_cases"), case, **options,
        flags=["-q", "--sqtt", when, "--sqtt-buffer", "1M", *flags]))


def capture_script(machine, when, script, chip="navi21", **options):
    """vk_sqtt_cases.c has the script's steps. Here they have spaces between them."""
    steps = [step.replace("_", " ") if step[0] == "$" else step for step in script.split()]
    return capture_case(machine, chip, "scripted", when, SCRIPT="|".join(steps), **options)


def capture(machine, chip, when="submit=3", queues="g", ending="", **options):
    """Five submits, on the queues in turn, of which the nth has n dispatches of n workgroups."""
    submits = (f"{queues[(n - 1) % len(queues)]} {f'{n} ' * n};" for n in range(1, 6))
    return capture_script(machine, when, " ".join([*submits, ending]), chip, **options)


def run_directly(machine, chip, queue, *steps, status=0):
    machine.use_amd(chip)
    return machine.run(machine.app("sqtt_direct"), queue, "direct.rgp", *steps, status=status)


def run_with_radvs_capture(machine, program, *arguments, **env):
    # RADV writes to /tmp, under the program's name and the second. Other workers must not meet it.
    copy = machine.folder / f"{Path(program).name}{os.getpid()}"
    if not copy.exists():
        shutil.copy(program, copy)

    result = with_findings(machine, machine.run(copy, *arguments, **env))
    result.path = machine.folder / "radvs.capture"
    shutil.move(re.search(r"RGP capture saved to '(.*)'", result.stderr)[1], result.path)
    result.capture = amd.read_rgp(result.path)
    return result


def capture_with_radv(desktop, chip, counters=False):
    """RADV's own capture of vkcube's third frame."""
    desktop.use_amd(chip)
    trigger = ({"MESA_VK_TRACE": "rgp", "MESA_VK_TRACE_FRAME": 2} if desktop.has_radv_25
               else {"RADV_THREAD_TRACE": 2})
    return run_with_radvs_capture(
        desktop, shutil.which("vkcube"), "--c", "4", **trigger,
        RADV_THREAD_TRACE_CACHE_COUNTERS=str(counters).lower(),
        RADV_THREAD_TRACE_BUFFER_SIZE=1 << 20)


def script_with_radv(machine, chip, script):
    """RADV 25's own capture of a script's one submit. By default it has counters."""
    machine.has_radv_25 = True
    machine.use_amd(chip)
    return run_with_radvs_capture(
        machine, machine.app("vk_cases"), "scripted", SCRIPT="|".join(script.split()),
        MESA_VK_TRACE="rgp", MESA_VK_TRACE_PER_SUBMIT=1)


def capture_vkcube(desktop, when="frame=3"):
    return with_findings(desktop, desktop.record(
        "vkcube", "--c", "4", flags=["-q", "--sqtt", when, "--sqtt-buffer", "1M"]))


def traced_packets(result):
    """For each capture, the packets between its start and its stop."""
    captures, is_on = [], False
    for packet in result.packets:
        steps = amd.decode(*packet)
        if any(amd.switches(step, not is_on) for step in steps):
            is_on = not is_on
            captures += [[]] * is_on
        elif is_on:
            captures[-1].append(packet)
    return captures


def grids(result):
    """For each capture, the width of each of its dispatches."""
    return [[packet[1] for packet in packets if amd.opcode_of(packet) == 0x15]
            for packets in traced_packets(result)]
