# SPDX-License-Identifier: MIT
"""Reads PM4 listings and .rgp files, independently of the product."""

import struct
from types import SimpleNamespace

SELECT_ENGINE, COMPUTE_ENABLE = 0x30800, 0xB878
GATING = {0x372FC, 0x37390}
SQG = {0x9100, 0x31100, 0x31120}
CS_FLUSH, PS_FLUSH, START, STOP, FINISH = 0x407, 0x410, 0x33, 0x34, 0x37

# For each generation, the register that holds the low bits of an engine's page number.
BASES = {"polaris10": 0x30CC0, "vega10": 0x30CC0, "navi10": 0x8D00, "navi21": 0x8D00,
         "vangogh": 0x8D00, "navi31": 0x367A0, "gfx1150": 0x367A0, "gfx1201": 0x3679C}


def is_trace_register(register):
    return (register in {SELECT_ENGINE, COMPUTE_ENABLE, 0x36020, *GATING, *SQG}
            or 0x30CC0 <= register <= 0x30CF0 or 0x8D00 <= register <= 0x8D3C
            or 0x36798 <= register <= 0x367E8)


def decode(header, *body):
    """What a packet does that matters to a thread trace, whichever packet says it."""
    opcode, how = header >> 8 & 0xFF, "unfiltered" if header & 4 else "set"
    base = {0x79: 0x30000, 0xBE: 0x30000, 0x76: 0xB000, 0xBA: 0xB000}.get(opcode)

    if opcode in (0x79, 0x76):
        writes = [(base + 4 * ((body[0] & 0xFFFF) + i), v, how) for i, v in enumerate(body[1:])]
    elif opcode in (0xBE, 0xBA):
        writes = [(base + 4 * r, v, how) for r, v in zip(body[::2], body[1::2])]
    elif opcode == 0x40 and body[0] == 0x405:
        writes = [(4 * body[3], body[1], "privileged")]
    else:
        return {
            0x15: [("work",)], 0x2D: [("work",)], 0x46: [("event", body[0] if body else 0)],
            0x3C: [("wait", *body)] if body and not body[0] & 0x10 else [],
            0x40: [("save", *body[:4])] if body and body[0] & 0xF == 4 else [],
            0x42: [("flush", header)], 0x43: [("flush", header, *body)],
            0x58: [("flush", header, *body)],
        }.get(opcode, [])
    return [("write", *write) for write in writes if is_trace_register(write[0])]


def read_jobs(path):
    """A listing of hex packets, as the steps of each job."""
    jobs = [SimpleNamespace(queue=None, steps=[])]
    for line in path.read_text().splitlines():
        if line.startswith("job"):
            jobs.append(SimpleNamespace(queue=line.split()[1], steps=[]))
        elif not line.startswith("#"):
            jobs[-1].steps += decode(*(int(word, 16) for word in line.split(";")[0].split()))
    return jobs


def all_steps(path):
    return [step for job in read_jobs(path) for step in job.steps]


def switches(step, on):
    return step == ("event", START if on else STOP) or step[:3] == ("write", COMPUTE_ENABLE, on)


def drain_before(steps, index):
    index = max(i for i in range(index) if steps[i] == ("event", CS_FLUSH))
    return index - (steps[index - 1] == ("event", PS_FLUSH))


def start_stream(steps, chip):
    """From the drain to the start, with the first engine's buffer moved to address 0."""
    last = next(i for i, step in enumerate(steps) if switches(step, True))
    stream = steps[drain_before(steps, last):last + 1]
    base = BASES[chip.split("-")[0]]
    origin = next(step[2] for step in stream if step[:2] == ("write", base))
    return [(*s[:2], s[2] - origin, s[3]) if s[:2] == ("write", base) else s for s in stream]


def stop_stream(steps):
    """From the drain to the last trace register, with the first record moved to address 0."""
    stop = next(i for i, step in enumerate(steps) if switches(step, False))
    last = next(i for i in range(stop, len(steps))
                if steps[i][0] == "write" and steps[i][1] in SQG)
    last += any(step[0] == "write" and step[1] in GATING for step in steps[last + 1:last + 2])
    return [(*s[:4], s[4] % 4096) if s[0] == "save" else s
            for s in steps[drain_before(steps, stop):last + 1]]


def captured(steps):
    """The steps from the start to the stop."""
    first, last = (next(i for i, s in enumerate(steps) if switches(s, on)) for on in (True, False))
    return steps[first:last]


def read_rgp(path):
    data = path.read_bytes()
    rgp = SimpleNamespace(header=struct.unpack_from("<5I", data), kinds=[], descriptions=[],
                          streams={})

    offset = rgp.header[4]
    while offset < len(data):
        kind, index, _, minor, major, size = struct.unpack_from("<BBHHHi", data, offset)
        chunk = data[offset:offset + size]
        assert len(chunk) == size >= 16

        rgp.kinds.append(kind)
        if kind == 0:
            rgp.asic, rgp.asic_version = chunk[16:], (major, minor)
        elif kind == 1:
            engine, version, specification, _, unit = struct.unpack_from("<iihhi", chunk, 16)
            assert index == len(rgp.descriptions)
            rgp.descriptions.append((engine, version, specification, unit))
        elif kind == 2:
            assert struct.unpack_from("<ii", chunk, 16) == (offset + 24, size - 24)
            rgp.streams[rgp.descriptions[index][0]] = chunk[24:]
        offset += size
    return rgp


def filler(engine, units):
    """What the fake's engine writes."""
    return b"".join(struct.pack("<I", 0x5E000000 + (engine << 20) + i) for i in range(units * 8))
