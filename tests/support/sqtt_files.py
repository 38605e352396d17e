# SPDX-License-Identifier: MIT
"""Writes SQTT streams and both .rgp containers, independently of the product."""

import ctypes
import struct
from types import SimpleNamespace

GENERATIONS = (8, 9, 10, 11, 12)
GRAPHICS, COMPUTE, SECOND_COMPUTE = (0, 0), (1, 0), (1, 1)  # micro engine, pipe
DRAW, DISPATCH, DISPATCH_INDIRECT, FILL = 0, 6, 7, 14
SHADER_HZ, TICK_HZ = 2_000_000_000, 100_000_000


class Stream:
    """One engine's tokens. A method adds its token at cycle `time`, a multiple of 4."""

    def __init__(self, gfx, unit=0, opening=True):
        self.gfx, self.time, self.queue = gfx, 0, GRAPHICS
        self._nibbles = bytearray()
        if opening and gfx >= 10:
            self.put(0x11 | gfx - 8 << 7 | unit << 15, 64)
        elif opening:
            self.put(1 << 13, 16).put(1 | 1 << 56, 64)

    def __bytes__(self):
        nibbles = self._nibbles + bytes(-len(self._nibbles) % 64)
        return bytes(low | high << 4 for low, high in zip(nibbles[::2], nibbles[1::2]))

    @property
    def offset(self):
        return len(self._nibbles) // 2

    def put(self, value, bits):
        assert 0 <= value < 1 << bits
        self._nibbles += bytes(value >> shift & 15 for shift in range(0, bits, 4))
        return self

    def _timestamp(self, flags, value):
        return self.put(1 | flags | value << (16 if self.gfx == 10 else 12),
                        48 if self.gfx == 11 else 64)

    def at(self, time):
        step, self.time = time - self.time, time
        assert step >= 0 and step % 4 == 0
        if self.gfx < 10:
            if step <= 1020:
                return self.put(step // 4 << 4, 16)
            return self.put(0x2ff0, 16).put(1 | (1 << 40) + time << 16, 64)
        if 4 <= step < 20:
            return self.put(8 | step - 4 << 4, 8)
        if step < 512:
            return self.put(0x51 | step << 7, 24)
        return self._timestamp(1 << 14 if self.gfx == 10 else 0, step)

    def real_time(self, ticks):
        flag, bits = {10: (2 << 14, 48), 11: (1 << 9, 36), 12: (1 << 7, 52)}[self.gfx]
        return self._timestamp(flag, ticks % (1 << bits))

    def lose(self):
        if self.gfx < 10:
            return self.put(2 << 13, 16)
        return self.put(0x51 | 1 << 16, 24) if self.gfx == 10 else self._timestamp(1 << 8, 0)

    def on(self, queue):
        self.queue = queue
        return self

    def start(self, slot, unit=0, simd=0, count=1):
        engine, pipe = self.queue
        if self.gfx < 10:
            source = pipe if engine else 16
            place = unit << 6 | slot << 10 | simd << 14
            return self.put(3 | place | source << 16 | count << 22, 32)
        rest = slot << 15 | pipe << 20 | engine << 22 if self.gfx == 12 else \
            slot << 13 | pipe << 21 | engine << 23
        return self.put(0xc | simd << 8 | unit << 10 | rest | count << 25, 32)

    def end(self, slot, unit=0, simd=0):
        if self.gfx < 10:
            return self.put(6 | unit << 6 | slot << 10 | simd << 14, 16)
        return self.put(0x15 | simd << 9 | unit << 11 | slot << 15, 20)

    def waves(self, count, cycles):
        """They start together, and end together."""
        for wave in range(count):
            self.start(wave % 8, unit=wave // 8)
        self.at(self.time + cycles)
        for wave in range(count):
            self.end(wave % 8, unit=wave // 8)
        return self

    def instruction(self, slot, name):
        if self.gfx < 10:
            if name == "immed":
                return self.put(13 | 3 << 8 + 2 * slot, 32)
            kind = {"smem": 0, "salu": 1, "vmem": 2, "valu": 5, "lds": 6, "export": 9,
                    "message": 15}[name]
            return self.put(13 | 2 << 8 + 2 * slot, 32).put(10 | slot << 5 | kind << 11, 16)
        if name == "valu":
            return self.put(3 | slot << 7, 12).put(0x8e, 8)
        if name == "immed":
            return self.put(13 | slot << 7, 12)
        kind = {"salu": 0, "smem": 1, "export": 21, "lds": 41, "vmem": 47}[name]
        return self.put(2 | (slot | kind << 5) << (7 if self.gfx == 12 else 8), 20)

    def _register(self, address, value, compute=False):
        engine, pipe = self.queue
        if self.gfx >= 10:
            return self.put(9 | pipe << 7 | engine << 9 | compute << 15 | address << 16 |
                            value << 32, 64)
        if compute:
            return self.put(15 | pipe << 5 | engine << 7 | address << 9 | value << 16, 48)
        return self.put(2 | pipe << 5 | engine << 7 | 0x8c00 | address << 16 | value << 32, 64)

    def launch(self, entry=0x1000, workgroup=(64, 1, 1)):
        for address, value in zip((7, 8, 9, 12, 13),
                                  (*workgroup, entry >> 8 & 0xffffffff, entry >> 40)):
            self._register(address, value, compute=True)
        engine, pipe = self.queue
        if self.gfx < 10:
            return self._register(0, 0x45, compute=True)
        return self.put(0x71 | pipe << 14 | engine << 16 | 2 << 18 | 0x45 << 20, 64)

    def marker(self, *dwords):
        for number, dword in enumerate(dwords):
            self._register(0xc342 + number % 2, dword)
        return self

    def event(self, call, command, grid=(), buffer=2):
        return self.marker(call << 7 | bool(grid) << 31, buffer, command, *grid)

    def bind(self, api_hash, compute=True):
        return self.marker(12 | compute << 7, api_hash & 0xffffffff, api_hash >> 32)

    def begin(self, buffer):
        return self.marker(1 | buffer << 7, 0, 0, 7)

    def finish(self, buffer):
        return self.marker(2 | buffer << 7, 0, 0)

    def barrier(self):
        return self.marker(3, 1)

    def barrier_end(self, waits=False):
        return self.marker(4 | waits << 30, 0)

    def transition(self):
        return self.marker(9, 0)

    def push(self, text):
        data = text.encode(errors="surrogateescape")
        data += bytes(-len(data) % 4)
        return self.marker(5 | 2 << 12, len(data), *struct.unpack(f"<{len(data) // 4}I", data))

    def pop(self):
        return self.marker(5 | 1 << 12)


def pack(value):
    """MessagePack."""
    if isinstance(value, int):
        return bytes([value]) if value < 128 else b"\xcf" + value.to_bytes(8, "big")
    if isinstance(value, str):
        return bytes([0xa0 | len(value)] if len(value) < 32 else [0xd9, len(value)]) + \
            value.encode()
    if isinstance(value, list):
        return bytes([0x90 | len(value)]) + b"".join(map(pack, value))
    return bytes([0x80 | len(value)]) + b"".join(pack(k) + pack(v) for k, v in value.items())


def code_object(pipeline_hash, functions=(("_amdgpu_cs_main", 0, 64),), without=(), pal=True,
                around=(b"", b"")):
    pipeline = {".spill_threshold": 0xffff, ".user_data_limit": 32, ".api": "x" * 40,
                ".hardware_stages": {".cs": {".vgpr_count": 24, ".sgpr_count": 128,
                                             ".lds_size": 4096, ".scratch_memory_size": 0}},
                ".internal_pipeline_hash": [pipeline_hash, pipeline_hash]}
    metadata = pack({"amdpal.pipelines": [{k: v for k, v in pipeline.items() if k not in without}]}
                    if pal else {"amdhsa.kernels": [{".vgpr_count": 8}]})
    metadata = metadata.join(around)
    note = struct.pack("<3I8s", 7, len(metadata), 32, b"AMDGPU") + metadata

    names, symbols = b"\0", bytes(24)
    for name, offset, size in functions:
        symbols += struct.pack("<IBBHQQ", len(names), 0x12, 0, 2, offset, size)
        names += name.encode() + b"\0"

    body, headers = b"", bytes(64)
    for kind, data, link in ((3, names, 0), (1, bytes(256), 0), (2, symbols, 1), (7, note, 0)):
        data += bytes(-len(data) % 4)
        headers += struct.pack("<IIQQQQIIQQ", 0, kind, 0, 0, 64 + len(body), len(data), link, 0, 4,
                               24 * (kind == 2))
        body += data + bytes(-len(data) % 8)
    return b"\x7fELF\2\1\1" + struct.pack("<B8xHHIQQQIHHHHHH", 65 if pal else 64, 1, 224, 1, 0, 0,
                                          64 + len(body), 0, 64, 0, 0, 64, 5, 1) + body + headers


def capture(gfx, streams, pipelines=(), **changes):
    """A file's content, for either container. A pipeline is (hash, name, address)."""
    return SimpleNamespace(**{
        "gfx": gfx, "streams": [bytes(stream) for stream in streams], "shader_hz": SHADER_HZ,
        "memory_hz": 10**9, "lds": 65536, "specification": 1, "unit": 0, "api": True,
        "correlations": [(key, key, name) for key, name, _ in pipelines],
        "objects": [(key, code_object(key)) for key, _, _ in pipelines],
        "loads": [(key, address) for key, _, address in pipelines],
        "submits": [], "samples": [], "extra": None,  # (buffer, API id, ticks); (ns, ticks)
    } | changes)


def structure(size, *fields):
    data = bytearray(size)
    for offset, layout, *values in fields:
        struct.pack_into("<" + layout, data, offset, *values)
    return bytes(data)


SQTT_VERSIONS = {8: 5, 9: 6, 10: 7, 11: 11, 12: 12}


def b00p(c):
    file = bytearray(structure(56, (0, "4s4I", b"B00P", 1, 5, 1, 56)))

    def chunk(kind, body, index=0, minor=0):
        file.extend(struct.pack("<BBxxHHI4x", kind, index, minor, 0, 16 + len(body)) + body)

    def table(kind, size, records):
        if records:
            chunk(kind, struct.pack("<4I", len(file), 0, size, len(records)) + b"".join(records))

    chunk(7, structure(112, (88, "Q", 10**9))[16:])
    chunk(0, structure(768, (24, "QQ", c.shader_hz, c.memory_hz), (56, "4I", 2, 8, 2, 16),
                       (96, "I", {8: 3, 9: 5, 10: 9, 11: 12, 12: 16}[c.gfx]),
                       (148, "I8s", c.lds, b"test GPU"), (424, "Q", TICK_HZ),
                       (460, "16H", *[0xf] * 16))[16:], minor=5)
    if c.api:
        chunk(3, structure(544, (0, "I", 1)), minor=2)
    table(9, 0, [struct.pack("<I", len(elf)) + elf for _, elf in c.objects])
    table(10, 40, [struct.pack("<8x3Q8x", address, key, key) for key, address in c.loads])
    table(11, 88, [struct.pack("<3Q64s", api, key, key, name.encode())
                   for api, key, name in c.correlations])
    if c.submits:
        chunk(5, struct.pack("<4I24x", 1, 24, len(c.submits), 56 * len(c.submits)) + b"".join(
            struct.pack("<4xI16xQ8xQQ", buffer, api, ticks, ticks + 1)
            for buffer, api, ticks in c.submits))
    for sample in c.samples:
        chunk(6, struct.pack("<QQ8x", *sample))
    if c.extra:
        chunk(99, c.extra)
    for engine, stream in enumerate(c.streams):
        chunk(1, struct.pack("<IIHHI", engine, SQTT_VERSIONS[c.gfx], c.specification, 0, c.unit),
              engine, minor=2)
        chunk(2, struct.pack("<II", len(file) + 24, len(stream)) + stream, engine)
    return bytes(file)


def zstd(data):
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.restype = ctypes.c_size_t
    room = ctypes.create_string_buffer(len(data) + len(data) // 100 + 1024)
    size = library.ZSTD_compress(room, ctypes.c_size_t(len(room)), data,
                                 ctypes.c_size_t(len(data)), 1)
    return ctypes.string_at(room, size)


def rdf(c, compress=False):
    file, index = bytearray(32), bytearray()

    def chunk(name, version, data, header=b""):
        stored = zstd(data) if compress else data
        index.extend(struct.pack("<16sB3xI5Q", name, compress, version, len(file), len(header),
                                 len(file) + len(header), len(stored), len(data) * compress))
        file.extend(header + stored)

    def table(name, version, records):
        if records:
            chunk(name, version, b"".join(records), struct.pack("<I", len(records)))

    chunk(b"AsicInfo", 3, structure(608, (8, "3Q", c.shader_hz, c.memory_hz, TICK_HZ),
                                    (64, "4I", 2, 8, 2, 16), (104, "H", c.gfx),
                                    (156, "I8s", c.lds, b"test GPU"), (444, "16H", *[0xf] * 16)))
    if c.api:
        chunk(b"ApiInfo", 2, struct.pack("<IHH", 4, 1, 3))
    for key, elf in c.objects:
        chunk(b"CodeObject", 2, elf, struct.pack("<8xQQ", key, key))
    table(b"COLoadEvent", 3, [struct.pack("<8x3Q8x", at, key, key) for key, at in c.loads])
    table(b"PsoCorrelation", 3, [struct.pack("<8x3Q64s", api, key, key, name.encode())
                                 for api, key, name in c.correlations])
    table(b"COCorrelation", 4, [struct.pack("<4QI4x", key, key, used, used, 1)
                                for key, used in getattr(c, "links", ())])
    for buffer, api, ticks in c.submits:
        chunk(b"QueueEvent", 1, struct.pack("<20xI16xQ8xQQ", buffer, api, ticks, ticks + 1))
    if c.extra:
        chunk(b"type 99", 1, c.extra)
    for engine, stream in enumerate(c.streams):
        chunk(b"SqttData", 5, stream, struct.pack("<6IQ8x", 0, engine, SQTT_VERSIONS[c.gfx],
                                                  c.specification, 0, c.unit, len(stream)))
    file[:32] = struct.pack("<8sI4xQQ", b"AMD_RDF ", 3, len(file), len(index))
    return bytes(file + index)


CONTAINERS = {"b00p": b00p, "rdf": rdf, "zstd": lambda content: rdf(content, compress=True)}

BLUR, SHADOWS = 0xb1b1b1b1b1b1b1b1, 0x5ad05ad0
PIPELINES = ((BLUR, "blur", 0x8000_0001_0000), (SHADOWS, "", 0x8000_0002_0000))


def frame(gfx, lag=0, waves=4, blur_cycles=2000, ticks=None):
    """Two command buffers as one engine sees them, whose clock is `lag` cycles ahead."""
    s = Stream(gfx)

    def at(time):
        s.at(time + lag)
        return s.real_time(ticks + time // 20) if ticks else s

    at(1000).begin(2).push("frame").push("post").bind(BLUR).event(DISPATCH, 0, (8, 4, 1))
    at(2000).launch(PIPELINES[0][2], (8, 8, 1)).start(9)
    for name in ("valu", "valu", "salu", "smem", "vmem", "lds", "immed", "export"):
        s.instruction(9, name)
    s.end(9).waves(waves, blur_cycles).pop()
    at(5000).barrier().transition()
    at(5400).barrier_end(waits=True).finish(2)
    at(600_000).begin(4).begin(6).bind(SHADOWS, compute=False).event(DRAW, 0, buffer=6)
    at(601_000).waves(2, 800).finish(6).pop().finish(4)
    return s


def two_engines(gfx, ticks=None, blur_cycles=2000, **changes):
    return capture(gfx, [frame(gfx, 0, 4, blur_cycles, ticks), frame(gfx, 700, 16, 1000, ticks)],
                   PIPELINES, **changes)
