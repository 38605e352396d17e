# SPDX-License-Identifier: MIT
import struct


def pointer(offset):
    return struct.pack("<Q", 0xA5 << 56 | offset & 0xFFFF)


def placeholder(tag):
    return struct.pack("<6I", 0xC0044000, 0x100505, tag, 0, 0x1000, 1)


def seeds(machine):
    streams = pointer(96) + struct.pack("<Q", 6) + pointer(96) + struct.pack("<Q", 12)
    objects = pointer(64).ljust(32, b"\0") + pointer(80).ljust(32, b"\0")

    yield objects + streams + placeholder(1) + placeholder(2)
    yield b"".join(map(pointer, (0, -8, 4092, 4096))) * 4 + b"\xff" * 64
