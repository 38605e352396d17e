# SPDX-License-Identifier: MIT
"""Kernels that LLVM assembles, and the tokens that waves leave as they run them."""

import functools
import subprocess
import tempfile
from pathlib import Path

from support.sqtt_files import COMPUTE, Stream

CHIPS = {8: "gfx803", 9: "gfx942", 10: "gfx1030", 11: "gfx1100", 12: "gfx1201"}
BASE = 0x7f12_3456_0000
TEXT = 0x1700  # where the first function is in a linked code object


@functools.cache
def assemble(chip, source, linked=True):
    """A line `@name` starts a function."""
    lines, open_function = [".text"], None
    for line in [*map(str.strip, source.splitlines()), "@"]:
        if not line.startswith("@"):
            lines.append(line)
            continue
        if open_function:
            lines.append(f".size {open_function}, . - {open_function}")
        if open_function := line[1:] and f'"{line[1:]}"':
            lines += [".p2align 8", f".protected {open_function}",
                      f".type {open_function},@function", f".globl {open_function}",
                      f"{open_function}:"]

    with tempfile.TemporaryDirectory() as folder:
        system = "amdhsa" if linked else "amdpal"
        subprocess.run(["llvm-mc-19", f"-triple=amdgcn-amd-{system}", f"-mcpu={chip}",
                        "--amdhsa-code-object-version=4", "-filetype=obj", "-o", "code"],
                       input="\n".join(lines), text=True, cwd=folder, check=True)
        if linked:
            subprocess.run(["ld.lld", "-shared", f"--section-start=.text={TEXT:#x}", "code", "-o",
                            "code"], cwd=folder, check=True)
        return Path(folder, "code").read_bytes()


def wait_for_loads(gfx, limit):
    return f"s_wait_loadcnt {limit}" if gfx == 12 else f"s_waitcnt vmcnt({limit})"


def kernel(gfx, name="main", inside=""):
    """A loop over two loads, then a barrier and a call."""
    return f"""
        @{name}
        s_load_dword s4, s[0:1], 0x0
        {"s_wait_kmcnt 0" if gfx == 12 else "s_waitcnt lgkmcnt(0)"}
        1:
        global_load_dword v1, v0, s[2:3]
        global_load_dword v2, v0, s[2:3] offset:64
        {wait_for_loads(gfx, 1)}
        {"s_delay_alu instid0(VALU_DEP_1)" if gfx >= 11 else ""}
        v_mul_f32 v1, 0x40490fdb, v1
        {inside}
        {wait_for_loads(gfx, 0)}
        s_add_i32 s4, s4, -1
        s_cbranch_scc1 1b
        {"s_barrier_signal -1" if gfx == 12 else "s_barrier"}
        {"s_barrier_wait -1" if gfx == 12 else ""}
        s_swappc_b64 s[30:31], s[6:7]
        s_endpgm
        @{name}_helper
        v_sqrt_f32 v1, v1
        s_setpc_b64 s[30:31]
    """


def return_offset(gfx):
    """Of the kernel's s_endpgm, with nothing inside."""
    return {9: 0x3c, 10: 0x3c, 11: 0x40, 12: 0x4c}[gfx]


# GFX9's, and RDNA's
OPERATIONS = {"salu": (1, 0), "smem": (0, 1), "load": (14, 47), "store": (4, 36), "lds": (6, 41),
              "valu": (5, None), "slow": (18, 11), "double": (18, 15), "taken": (12, 3),
              "not taken": (13, 4), "jump": (7, 5), "message": (15, 9), "barrier": (15, 19),
              "signal": (None, 122), "trap": (29, 6), "return": (7, 117), "replay": (24, None),
              "neighbour": (None, 80)}


class Traced(Stream):
    """A stream with instruction timing. The methods are for the wave in `self.slot`."""

    def __init__(self, gfx, header=0):
        super().__init__(gfx, opening=False)
        self.slot = 0
        if gfx >= 10:
            self.put(0x11 | gfx - 8 << 7 | header, 64)
        else:
            self.put(0xf8011, 64).put(1 << 13, 16).put(1 | 1 << 56, 64)
        self.on(COMPUTE)

    @property
    def bits(self):
        return 4 * len(self._nibbles)

    def after(self, cycles):
        return self.at(self.time + cycles) if cycles else self

    def wave(self, slot):
        self.slot = slot
        return self

    def _issue(self, state):
        return self.put(13 | state << 8 + 2 * self.slot, 32)

    def name(self, operation):
        return self.put(10 | self.slot << 5 | OPERATIONS[operation][0] << 11, 16)

    def issue(self):
        return self._issue(2)

    def ready(self):
        return self._issue(1) if self.gfx < 10 else self.put(0x14 | 1 << 8 + self.slot, 24)

    def does(self, *operations, each=0):
        for operation in operations:
            self.after(each)
            if self.gfx < 10:
                self._issue(3) if operation == "wait" else self.issue().name(operation)
            elif operation in ("wait", "valu"):
                self.put((13 if operation == "wait" else 3) | self.slot << 7, 12)
            else:
                fields = self.slot | OPERATIONS[operation][1] << 5
                self.put(2 | fields << (7 if self.gfx == 12 else 8), 20)
        return self

    def lands(self, address):
        if self.gfx < 10:
            return self.put(11 | self.slot << 5 | address >> 2 << 16, 64)
        return self.put(0x21 | self.slot << 11 | address >> 2 << 16, 72 if self.gfx == 12 else 64)

    def begins(self):
        return self.start(self.slot)

    def ends(self):
        return (self.does("message") if self.gfx < 10 else self).end(self.slot)

    def loads(self, number, base, size=0x3000, unloads=False, before_trace=False):
        """ROCm's marker."""
        self._register(0xc342, 0x434f5200)
        for field, value in ((1, size), (2, base & 0xffffffff), (3, base >> 32), (4, 0),
                             (5, number), (6, 0), (0, unloads | before_trace << 1)):
            self._register(0xc342, 4 | field << 8)._register(0xc342, value)
        return self

    def runs_kernel(self, entry=BASE + TEXT, turns=3, latency=400, inside=(), longer_by=0):
        """One wave through kernel(). Both of its jumps get their targets late."""
        self.begins().after(100).does("smem").after(200).does("wait")
        for turn in range(turns):
            self.does("load", "load", each=4).after(latency).does("wait")
            self.after(8).ready().after(12).does("valu").does(*inside, each=4)
            self.after(40).does("wait")
            self.does("salu", "taken" if turn < turns - 1 else "not taken", each=4)

        self.after(4).does("signal" if self.gfx == 12 else "barrier").after(60)
        if self.gfx in (9, 12):
            self.does("wait").after(4)
        self.does("jump").does("slow", "jump", each=8).lands(entry + 0x100).after(20).ends()
        return self.lands(entry + return_offset(self.gfx) + longer_by)


def one_wave(gfx, entry=BASE + TEXT, **options):
    return Traced(gfx).launch(entry).runs_kernel(entry, **options)
