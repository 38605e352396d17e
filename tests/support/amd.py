# SPDX-License-Identifier: MIT
"""Reads PM4 listings and .rgp files, independently of the product."""

import struct
from types import SimpleNamespace

import msgpack

SELECT_ENGINE, COMPUTE_ENABLE = 0x30800, 0xB878
COUNTER_CONTROL, RING_BASE, RING_SIZE = 0x36020, 0x37204, 0x3720C
GATING = {0x372FC, 0x37390}
SQG = {0x9100, 0x31100, 0x31120}
CS_FLUSH, PS_FLUSH, START, STOP, FINISH = 0x407, 0x410, 0x33, 0x34, 0x37

# For each generation, the register that holds the low bits of an engine's page number.
BASES = {"polaris10": 0x30CC0, "vega10": 0x30CC0, "navi10": 0x8D00, "navi21": 0x8D00,
         "vangogh": 0x8D00, "navi31": 0x367A0, "gfx1150": 0x367A0, "gfx1201": 0x3679C}


def is_trace_register(register):
    return (register in {SELECT_ENGINE, COMPUTE_ENABLE, COUNTER_CONTROL, *GATING, *SQG}
            or 0x30CC0 <= register <= 0x30CF0 or 0x8D00 <= register <= 0x8D3C
            or 0x36798 <= register <= 0x367E8)


def decode(header, *body, matters=is_trace_register):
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
    return [("write", *write) for write in writes if matters(write[0])]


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


def counter_steps(packet):
    """As decode(), but with every register, and with the lines that WRITE_DATA loads."""
    header, *body = packet
    if opcode_of(packet) == 0x37 and not body[0] >> 8 & 0xF:
        return [("feed", header, *body)]
    return decode(*packet, matters=lambda register: True)


def counter_streams(packets, chip):
    """A start and a stop with counters, without the ring's address and indices of no effect."""
    steps = [step for packet in packets for step in counter_steps(packet)
             if step[:2] not in (("write", RING_BASE), ("write", RING_BASE + 4))]
    is_index = [step[:2] == ("write", SELECT_ENGINE) for step in steps]
    steps = [step for i, step in enumerate(steps) if is_index[i:i + 2] != [True, True]]

    started = next(i for i, step in enumerate(steps) if switches(step, True))
    counting = steps.index(("write", 0xB82C, 1, "set"))
    return (start_stream(steps, chip) + steps[started + 1:counting + 1],
            stop_stream(steps[counting:]))


def captured(steps):
    """The steps from the start to the stop."""
    first, last = (next(i for i, s in enumerate(steps) if switches(s, on)) for on in (True, False))
    return steps[first:last]


def read_packets(path):
    """Every packet of a listing."""
    return [[int(word, 16) for word in line.split()] for line in path.read_text().splitlines()
            if not line.startswith(("job", "#"))]


def packets_captured(packets):
    first, last = (
        next(i for i, p in enumerate(packets) if any(switches(s, on) for s in decode(*p)))
        for on in (True, False))
    return packets[first + 1:last]


def opcode_of(packet):
    return packet[0] >> 8 & 0xFF


def disturbances(packets):
    """What waits, flushes a cache or runs a shader, without the addresses in it."""
    kept = []
    for header, *body in packets:
        opcode = opcode_of([header])
        if opcode in (0x15, 0x16, 0x24, 0x27, 0x2D, 0x42, 0x43, 0x58):
            kept.append((header, *body))
        elif opcode == 0x3C or opcode == 0x46 and body[0] & 0x3F not in (0x15, 0x35):
            kept.append((header, body[0]))
        elif opcode in (0x47, 0x49) and body[0] != 0x528:  # all but a plain end of pipe
            kept.append((header, body[0]))
    return kept


def read_markers(packets):
    """The markers as tuples, with ("done",) for each hardware event that closes work."""
    items = []
    for header, *body in packets:
        if opcode_of([header]) == 0x79 and body[0] == 0x342:
            items += body[1:]
        elif opcode_of([header]) == 0x46 and body[0] == 0x35:
            items.append("done if" if header & 1 else "done")

    markers, items = [], iter(items)
    for first in items:
        if isinstance(first, str):
            markers.append((first,))
            continue

        def take(count):
            return [next(items) for _ in range(count)]

        kind, subject = first & 15, first >> 7 & 0xFFFFF
        if kind == 0:
            markers.append(("event", subject, *take(5 if first >> 31 else 2)[2:]))
        elif kind == 1:
            markers.append(("start", first >> 27, take(3)[2] & 7))
        elif kind in (2, 4, 9):
            take(2 if kind == 2 else 1)
            markers.append(({2: "end", 4: "barrier end", 9: "transition"}[kind],))
        elif kind == 3:
            markers.append(("barrier", *take(1)))
        elif kind == 5 and first >> 12 == 1:
            markers.append(("pop",))
        elif kind == 5:
            words = take(next(items) // 4)
            markers.append(("push" if first >> 12 else "insert",
                            struct.pack(f"<{len(words)}I", *words).rstrip(b"\0").decode()))
        elif kind == 6:
            markers.append(("return" if first >> 27 else "call", subject))
        else:
            assert kind == 12
            low, high = take(2)
            markers.append(("bind", first >> 7 & 1, high << 32 | low))
    return markers


def read_code_object(elf):
    """Its bytes, the code of each symbol, and the pipeline's metadata."""
    table, count = struct.unpack_from("<Q", elf, 40)[0], struct.unpack_from("<H", elf, 60)[0]
    sections = {}
    for i in range(count):
        kind, _, _, offset, size = struct.unpack_from("<IQQQQ", elf, table + 64 * i + 4)
        sections[kind] = elf[offset:offset + size]
    text, symbols, strings, note = (sections[kind] for kind in (1, 2, 3, 7))

    shaders = {strings[name:].split(b"\0")[0].decode(): text[value:value + size]
               for name, _, value, size in struct.iter_unpack("<IIQQ", symbols[24:])}
    unpacker = msgpack.Unpacker()
    unpacker.feed(note[20:])
    metadata, = next(unpacker)["amdpal.pipelines"]
    return SimpleNamespace(elf=elf, shaders=shaders, metadata=metadata)


def read_counters(chunk):
    """Version 2.0. The header is without its padding, in which RADV leaves whatever was there."""
    _, start, samples, count, size, _ = struct.unpack_from("<6I", chunk, 16)
    records = [struct.unpack_from("<5I", chunk, start + 8 * samples + size * i)
               for i in range(count)]
    return SimpleNamespace(
        header=chunk[:12] + chunk[16:start], ticks=struct.unpack_from(f"<{samples}Q", chunk, start),
        records=records,
        values=[struct.unpack_from(f"<{samples}H", chunk, start + r[3]) for r in records])


def read_rgp(path):
    data = path.read_bytes()
    rgp = SimpleNamespace(header=struct.unpack_from("<5I", data), kinds=[], descriptions=[],
                          streams={}, code={}, loaded={}, names={}, submits=[], clocks=[])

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
        elif kind == 3:
            rgp.instruction_mode = chunk[544]
        elif kind == 5:
            rgp.submits = [
                SimpleNamespace(queue=e[3], submission=e[5], cpu=e[6], start=e[7], end=e[8])
                for e in struct.iter_unpack("<IIQIIQQQQ", chunk[32 + 24 * chunk[16]:])]
        elif kind == 6:
            rgp.clocks.append(struct.unpack_from("<QQ", chunk, 16))
        elif kind == 8 and major == 2:
            rgp.counters = read_counters(chunk)
        elif kind == 9:
            rest = chunk[32:]
            while rest:
                length = 4 + struct.unpack_from("<I", rest)[0]
                code, rest = read_code_object(rest[4:length]), rest[length:]
                rgp.code[code.metadata[".internal_pipeline_hash"][0]] = code
        elif kind == 10:
            rgp.loaded = {e[3]: e[2] for e in struct.iter_unpack("<IIQQQQ", chunk[32:])}
        elif kind == 11:
            rgp.names = {e[0]: e[3].rstrip(b"\0").decode()
                         for e in struct.iter_unpack("<QQQ64s", chunk[32:])}
        offset += size
    return rgp
