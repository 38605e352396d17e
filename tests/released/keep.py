#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Keeps a few files that a release writes, and what it reports of them, for test_released.py.

    tests/released/keep.py CHECKOUT

CHECKOUT is the release's source, built with its tests in CHECKOUT/build. The files go into a new
folder beside this script, named after the commit.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from released.readings import READINGS  # noqa: E402
from support.machine import DRIVERS, LAVAPIPE, Machine  # noqa: E402


def record(machine, name, *command, flags=()):
    machine.run(machine.gputap, "record", "-qo", f"{name}.pftrace", *flags, "--", *command,
                status=None)


def write_files(machine, checkout):
    life = machine.app("life")

    record(machine, "both-apis", machine.app("both_apis"))
    record(machine, "frames", "xvfb-run", "-a", "vkcube", "--c", 12, flags=["--detail", "draw"])
    record(machine, "commands", "sh", "-c", '"$0" every_command; "$1" kinds; "$1" labels',
           machine.app("cl_cases"), machine.app("vk_cases"))
    record(machine, "unfinished", life, "opencl", "start", "work=3", "blocked_work")
    record(machine, "killed", life, "vulkan", "start", "work=3", "sleep=300", "blocked_work",
           "kill")
    record(machine, "polling", life, "vulkan", "start", "work=1", "poll=100")

    example, = checkout.glob("**/an547.ld")
    machine.run(example.with_name("build"), "example.elf", "-DPRODUCT=55",
                *checkout.glob("tests/fakes/ethosu/*.c"))
    (machine.folder / "ethos-u.log").write_text(machine.run(
        "qemu-system-arm", "-M", "mps3-an547", "-nographic", "-semihosting", "-icount", "shift=0",
        "-kernel", "example.elf").stdout)

    machine.use_amd("navi21")
    machine.env["SCRIPT"] = "1|;|[shade|2|3|]|;"
    record(machine, "capture", machine.app("vk_cases"), "scripted",
           flags=["--sqtt", "submit=2", "--sqtt-buffer", "1M"])


def main(checkout):
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "--short=7", "HEAD"])
    kept = HERE / commit.decode().strip()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        machine = Machine(checkout / "build", folder, {
            "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "HOME": folder, "XDG_RUNTIME_DIR": folder,
            "VK_ICD_FILENAMES": DRIVERS / LAVAPIPE, "OCL_ICD_VENDORS": "pocl.icd"})
        write_files(machine, checkout)

        (kept / "read").mkdir(parents=True)
        for pattern in "*.pftrace", "*.rgp", "ethos-u.log":
            for path in folder.glob(pattern):
                shutil.copy(path, kept)
        for name, line in READINGS.items():
            output = machine.run(machine.gputap, *line.split()).stdout
            (kept / "read" / name).write_bytes(output.encode() or (folder / "out").read_bytes())


main(Path(sys.argv[1]).resolve())
