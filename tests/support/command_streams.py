# SPDX-License-Identifier: MIT
"""Builds command streams and the files that hold them, independently of the product."""

import json
import struct
import zlib

HASWELL, SKYLAKE, TIGER_LAKE, LUNAR_LAKE = 0x0412, 0x1912, 0x9A49, 0x64A0
PAGE = 4096
RING = 0x5000

NOOP, END = [0], [0x05000000]
PIPE_CONTROL = [0x7A000004, 1 << 20, 0, 0, 0, 0]


def pack(dwords):
    return struct.pack(f"<{len(dwords)}I", *dwords)


def halves(address):
    return [address & 0xFFFFFFFF, address >> 32]


def goto(address, flags=0):
    return [0x18800101 | flags, *halves(address)]


def call(address):
    return goto(address, 1 << 22)


def store(address, *values):
    return [0x10000001 + len(values), *halves(address), *values]


def dispatch(groups):
    """A GPGPU_WALKER of Gen8 to 12."""
    return [0x7105000D, 0, 0, 0, 0, 0, 0, groups, 0, 0, 1, 0, 1, 0xFFFF, 0xFFFFFFFF]


def packet(opcode, *body, flags=0):
    return [3 << 30 | len(body) - 1 << 16 | opcode << 8 | flags, *body]


def amd_dispatch(groups):
    return packet(0x15, groups, 1, 1, 1)


def indirect(address, dwords, chain=False, flags=0):
    return packet(0x3F, *halves(address), len(dwords) | chain << 20 | 1 << 23, flags=flags)


def hex_text(buffers):
    return "".join(f"{address + 4 * i:#x}: {dword:08x}\n"
                   for address, dwords in buffers.items() for i, dword in enumerate(dwords))


class LegacyAub:
    def __init__(self, pci_id=SKYLAKE):
        comment = f"PCI-ID={pci_id:#x}".encode().ljust(16, b"\0")
        self.data = bytearray(pack([0xE085000F, 0x04000000, *[0] * 10, 16]) + comment)

    def block(self, kind, address, dwords):
        low, high = halves(address)
        self.data += pack([0xE0C10004, kind, 0, low, 4 * len(dwords), high, *dwords])

    def write(self, address, dwords):
        self.block(0x0001, address, dwords)

    def submit(self, ring, ring_type=2):
        self.block(ring_type << 8 | 2, RING, ring)


class MemtraceAub:
    """One context, with a ring of one page. Physical pages are in no order."""

    CONTEXT = 0x2000

    def __init__(self, pci_id=SKYLAKE, simulator_id=0, engine=0x2000, local=False):
        text = (f"PCI-ID={pci_id:#x} app" if pci_id else "NEO").encode().ljust(20, b"\0")
        self.data = bytearray(pack([0xF70E0009, 1, simulator_id << 8, 0, 0]) + text)
        self.engine, self.space, self.local = engine, 1 if local else 2, local
        self.next_page, self.tables, self.tail = 1 << 36, {}, 0
        self.root = self.allocate()

        for address in self.CONTEXT, self.CONTEXT + PAGE, RING:
            self.record(4, address // PAGE * 8, halves(self.allocate() | 1 | local << 1))
        image = [0] * 64
        image[9], image[11], (image[51], image[49]) = RING, 1, halves(self.root)
        self.record(0, self.CONTEXT + PAGE, image)

    def allocate(self):
        self.next_page -= 3 * PAGE
        return self.next_page

    def record(self, space, address, dwords):
        self.data += pack([0xF7060004 + len(dwords), *halves(address), space << 28,
                           4 * len(dwords), *dwords])

    def register(self, offset, value):
        self.data += pack([0xF7030005, self.engine + offset, 0x20000, 0xFFFFFFFF, 0, value])

    def physical(self, address):
        page = self.root
        for shift in 39, 30, 21, 12:
            entry = page + (address >> shift & 511) * 8
            if entry not in self.tables:
                self.tables[entry] = self.allocate()
                mark = (self.local and shift == 12) << 11
                self.record(self.space, entry, halves(self.tables[entry] | 3 | mark))
            page = self.tables[entry]
        return page + address % PAGE

    def write(self, address, dwords):
        while dwords:
            count = (PAGE - address % PAGE) // 4
            self.record(self.space, self.physical(address), dwords[:count])
            address, dwords = address + 4 * count, dwords[count:]

    def scatter(self, buffers):
        slots = [dword for address, dwords in buffers.items()
                 for dword in (*halves(self.physical(address)), 4 * len(dwords))]
        body = [self.space << 28, *slots, *[0] * (189 - len(slots)), *sum(buffers.values(), [])]
        self.data += pack([0xF70B0000 + len(body), *body])

    def submit(self, ring, by_queue=False):
        """Moves only the tail, as NEO does."""
        for dword in ring:
            self.record(0, RING + self.tail, [dword])
            self.tail = (self.tail + 4) % PAGE
        self.record(0, self.CONTEXT + PAGE + 4 * 7, [self.tail])

        descriptor = self.CONTEXT | 0x119
        for write in ([(0x510, descriptor), (0x514, 0), (0x550, 1)] if by_queue else
                      [(0x230, 0), (0x230, 0), (0x230, 0), (0x230, descriptor)]):
            self.register(*write)


def ascii85(data):
    data += bytes(-len(data) % 4)
    return "".join("".join(chr(33 + value // 85**power % 85) for power in range(4, -1, -1))
                   if value else "z" for value, in struct.iter_unpack("<I", data))


def whole_pages(dwords):
    return pack(dwords + [0] * (-len(dwords) % 1024))


def split(address, separator=" "):
    return f"0x{address >> 32:08x}{separator}{address & 0xFFFFFFFF:08x}"


def error_state(buffers, acthd, ipehr, style="zlib", pci_id=SKYLAKE, ring=None, head=0x0C,
                request=(0, 0x10), process="app"):
    """The first buffer is the batch. Styles: zlib, plain, guc, and the old hex."""
    batch = next(iter(buffers))
    ring = goto(batch) + NOOP if ring is None else ring
    lines = [f"GPU HANG: ecode 9:1:85dffffb, in {process} [77]", "Kernel: 6.1.0 x86_64",
             f"Active process (on ring rcs0): {process} [77]", f"PCI ID: {pci_id:#06x}",
             "PCI Revision: 0x06", "  fence[0] = 00000000"]

    if style == "guc":
        low, high = halves(acthd)
        lines += ["global --- GuC Error Capture on rcs0 command stream:",
                  "    i915-Eng-Name: rcs0 command stream", f"      IPEHR:  {ipehr:#010x}",
                  f"      ACTHD_LDW:  {low:#010x}", f"      ACTHD_UDW:  {high:#010x}",
                  f"      HEAD:  {head:#010x}", f"      TAIL:  {request[1]:#010x}", "  hung: 1"]
    elif style == "hex":
        lines += ["blt command stream:", "  HEAD: 0x00000040", "  TAIL: 0x00000040",
                  "  ACTHD: 0x00000040", "  IPEHR: 0x01000000", "render command stream:",
                  f"  HEAD: {head:#010x}", f"  TAIL: {request[1]:#010x}",
                  f"  ACTHD: {split(acthd)}", f"  IPEHR: {ipehr:#010x}", "  hangcheck: hung [40]",
                  "render ring --- 1 requests", "  seqno 0x00000005, emitted 100, tail 0x00000010"]
    else:
        lines += ["rcs0 command stream:", f"  START: {RING:#010x}",
                  f"  HEAD:  {head:#010x} [{request[0]:#010x}]",
                  f"  TAIL:  0x00000f00 [0x00000000, {request[1]:#010x}]", "  CTL:   0x00000001",
                  "  MODE:  0x00000000", f"  ACTHD: {split(acthd)}", f"  IPEHR: {ipehr:#010x}",
                  f"  batch: [{split(batch, '_')}, {split(batch + PAGE, '_')}]", "  hung: 1"]

    # The context lies at the batch's address, as it may: it is in the other address space.
    sections = [("HW context", batch, [0xFFFFFFFF] * 8)]
    sections += [("user" if address != batch else "batch", address, dwords)
                 for address, dwords in buffers.items()]
    for name, address, dwords in sections + [("ring", RING, ring)] * bool(ring):
        data = whole_pages(dwords)
        if style == "hex":
            owner = f" (submitted by {process} [77], ctx 1 [3], score 0)" * (name == "batch")
            name = {"batch": "gtt_offset", "ring": "ringbuffer"}.get(name, name)
            lines += [f"render ring{owner} --- {name} = {split(address)}"]
            lines += [f"{4 * i:08x} :  {value:08x}"
                      for i, (value,) in enumerate(struct.iter_unpack("<I", data))]
        else:
            lines += [f"rcs0 --- {name} = {split(address)}", "gtt_page_sizes = 0x00010000",
                      "~" + ascii85(data) if style == "plain"
                      else ":" + ascii85(zlib.compress(data))]
    return "\n".join(lines + ["available engines: 47", ""])


def coredump(buffers, acthd, ipehr, pci_id=TIGER_LAKE, mi_mode=0, batches=None):
    """xe's, with an idle engine before the one that hung."""
    lines = ["**** Xe Device Coredump ****", "Reason: Timedout job - seqno=5, guc_id=2",
             "module: xe", "Process: app [77]", f"PCI ID: {pci_id:#06x}", "", "**** GuC Log ****",
             "[LOG].length: 0x8", "[LOG].data: zz", "", "**** Contexts ****", "GuC ID: 2",
             "\tName: ccs2", "\tLRC Head: (memory) 0", "\t[HWCTX].length: 0x1000",
             "\t[HWCTX].data: " + "s8W-!" * 1024, "", "**** Job ****"]
    lines += [f"batch_addr[{i}]: {address:#018x}"
              for i, address in enumerate(batches or list(buffers)[:1])]
    lines += ["", "**** HW Engines ****"]
    for number, registers in enumerate([(0, 0), (acthd, ipehr)]):
        lines += [f"ccs{number} (physical), logical instance={number}", "\tRING_HEAD: 0x00000040",
                  "\tRING_MODE: 0x00001008", f"\tRING_MI_MODE: {mi_mode:#010x}",
                  f"\tACTHD: {registers[0]:#018x}", f"\tIPEHR: {registers[1]:#010x}"]
    lines += ["", "**** VM state ****", "[100].length: 0x40", "[100].error: -14"]
    for address, dwords in buffers.items():
        data = whole_pages(dwords)
        lines += [f"[{address:x}].length: {len(data):#x}", f"[{address:x}].properties: 0|0x1|0",
                  f"[{address:x}].data: {ascii85(data)}"]
    return "\n".join(lines + [""])


def decode(machine, content, *flags, status=0):
    """Runs the command on the content. Adds the split lines, the dispatches and the findings."""
    path = machine.folder / "input"
    path.write_bytes(content.encode(errors="surrogateescape") if isinstance(content, str)
                     else content)
    return parsed(machine.run(machine.gputap, "decode", *flags, "input", status=status), flags)


def parsed(result, flags=()):
    if "--json" in flags:
        result.json = json.loads(result.stdout)
        return result

    lines = result.stdout.splitlines()
    result.commands = [(line + " ").split(" ", 3) for line in lines if not line.startswith("#")]
    result.names = [command[2] for command in result.commands if len(command) > 2]
    result.details = [command[-1].strip() for command in result.commands]
    result.groups = [int(detail.split("=")[1].split("x")[0]) for detail in result.details
                     if detail.startswith("groups=")]
    result.findings = [line.split(": ")[1] for line in lines if line.startswith("# finding: ")]
    return result


def run_capped(machine, mebibytes, *arguments, status):
    """With 256 KiB of stack, so much memory of its own, and 20 s of processor time."""
    return machine.run("prlimit", f"--data={mebibytes << 20}", "--stack=262144", "--cpu=20",
                       machine.gputap, "decode", *arguments, status=status)
