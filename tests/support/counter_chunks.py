# SPDX-License-Identifier: MIT
"""Writes the three forms of an .rgp file's counter chunk, independently of the product."""

import struct

SQ, TCP, GL1C, GL2C, SQ_WGP = 6, 10, 35, 38, 49
TITLES = {"instruction": "Instruction", "scalar": "Scalar", "L0": "L0", "L1": "L1", "L2": "L2"}

# The block, and the events for hits, misses and duplicate misses, or for requests and misses.
# The files of sqtt_files.py call their GFX10 chip 10.3.
EVENTS = {
    10: {"instruction": (SQ, 0x12C, 0x12D, 0x12E), "scalar": (SQ, 0x14F, 0x150, 0x151),
         "L0": (TCP, 9, 0x12), "L1": (GL1C, 0xE, 0x12), "L2": (GL2C, 3, 0x2B)},
    11: {"instruction": (SQ_WGP, 0x10E, 0x10F, 0x110), "scalar": (SQ_WGP, 0x126, 0x127, 0x128),
         "L0": (TCP, 9, 0x11), "L1": (GL1C, 0xE, 0x12), "L2": (GL2C, 3, 0x2B)},
    12: {"instruction": (SQ_WGP, 0x12E, 0x12F, 0x130), "scalar": (SQ_WGP, 0x146, 0x147, 0x148),
         "L0": (TCP, 9, 0x11), "L2": (GL2C, 3, 0x2A)},
}


def chunk(kind, major, minor, body):
    return struct.pack("<B3xHHI4x", kind, minor, major, 16 + len(body)) + body


def timestamps(ticks):
    return struct.pack(f"<{len(ticks)}Q", *ticks)


def hardware_counters(gfx, caches):
    """(block, instance, event, values) from each cache's (requests, misses), in two instances."""
    counters = []
    for cache, samples in caches.items():
        block, *events = EVENTS[gfx][cache]
        rows = samples if len(events) == 2 else [(r - m, m - m // 4, m // 4) for r, m in samples]
        for event, values in zip(events, zip(*rows)):
            counters += [(block, 0, event, [v // 3 for v in values]),
                         (block, 1, event, [v - v // 3 for v in values])]
    return counters


def events_chunk(ticks, counters, old=False, value="H", interval=4096):
    size, record = struct.calcsize(value), 16 if old else 20
    first, records, values = 8 * len(ticks) + record * len(counters), b"", b""
    for block, instance, event, own in counters:
        offset = first + len(values)
        records += (struct.pack("<4I", block, instance, offset, event) if old else
                    struct.pack("<5I", block, instance, event, offset, size))
        values += struct.pack(f"<{len(own)}{value}", *own)

    header = (struct.pack("<4I", 0, len(ticks), len(counters), interval) if old else
              struct.pack("<6I", 0, 40, len(ticks), len(counters), record, interval))
    return chunk(8, *((1, 3) if old else (2, 0)), header + timestamps(ticks) + records + values)


def sums_chunk(ticks, caches, interval=4096):
    def record(name, fields, members=(), text=""):
        fixed = 16 + 4 * len(fields)
        tail = (name + text).encode() + struct.pack(f"<{len(members)}I", *members)
        return struct.pack(f"<{fixed // 4}I", fixed + len(tail), fixed, len(name), len(text),
                           *fields) + tail

    # As in RADV's, there are counters that are no cache's.
    counters, columns = [record("Fetch size", (0, 4))], [[64] * len(ticks)]
    components, parts = [], []
    for cache, samples in caches.items():
        counters.append(record(f"{TITLES[cache]} cache hit", (3, 1),
                               range(len(parts), len(parts) + 3), "How often it hits."))
        columns.append([100 * (r - m) / r if r else 0 for r, m in samples])
        components += [record(name, (5,)) for name in ("Requests", "Hits", "Misses")]
        parts += zip(*((r, r - m, m) for r, m in samples))

    header = struct.pack("<7I", 44, 0, len(ticks), 1, len(counters), len(components), interval)
    group = record("Cache", (len(caches),), range(1, len(counters)))
    return chunk(128, 0, 0, b"".join([
        header, timestamps(ticks), group, *counters, *components,
        *(struct.pack(f"<{len(ticks)}d", *column) for column in columns + parts)]))


FORMS = {
    "1.3": lambda gfx, ticks, caches: events_chunk(ticks, hardware_counters(gfx, caches), old=True),
    "2.0": lambda gfx, ticks, caches: events_chunk(ticks, hardware_counters(gfx, caches)),
    "2.0-wide": lambda gfx, ticks, caches: events_chunk(ticks, hardware_counters(gfx, caches),
                                                        value="I"),
    "sums": lambda gfx, ticks, caches: sums_chunk(ticks, caches),
}
