# SPDX-License-Identifier: MIT
"""Every opcode that LLVM knows, against what gputap makes of its encoding alone."""

import re

import pytest
from support.kernels import BASE, TEXT, Traced, assemble
from support.sqtt_reports import report, save

CHIPS = {"gfx803": 8, "gfx900": 9, "gfx942": 9, "gfx1010": 10, "gfx1030": 10, "gfx1100": 11,
         "gfx1150": 11, "gfx1201": 12}
NOP = 0xbf800000
SOURCES = (0, 255, 249, 250, 233)  # a register, a literal, SDWA, DPP16, DPP8

CLASSES = [
    ("s_c?branch_?(scc|vcc|exec|cdbg|$)", "branch"), ("s_(call|setpc|swappc|rfe_b64)", "call"),
    ("s_endpgm", "end"), ("s_code_end", "padding"), ("s_barrier(_wait)?$", "barrier"),
    ("s_(delay_alu|wait_alu|waitcnt_depctr|singleuse)", "hint"), ("s_wait(cnt|_[^e]|_exp)", "wait"),
    ("s_(load|store|buffer|atomic|atc|scratch|dcache|mem|gl1|prefetch|get_waveid)", "smem"),
    ("s_", "salu control"), ("v_", "valu"), ("ds_|lds_", "lds"), ("exp", "export"),
    ("t?buffer_|flat_|global_|scratch_|image_", "vmem")]


def candidates(gfx):
    """First and second words, of which LLVM accepts some."""
    for source in SOURCES:
        yield from ((op << 25 | source, 0) for op in range(62))
        yield from ((0x3f << 25 | op << 9 | source, 0) for op in range(0, 128, 3))
        yield from ((0x3e << 25 | op << 17 | source, 0) for op in range(0, 256, 7))
    for operands in (0, 255, 255 << 8):
        yield from ((0x80000000 | op << 23 | operands, 0) for op in range(96))
        yield from ((0xbf000000 | op << 16 | operands, 0) for op in range(17))
    yield from ((0xbe800000 | op << 8 | source, 0) for op in range(128) for source in (0, 255))
    yield from ((0xb0000000 | op << 23 | register << 16, 0)
                for op in range(29) for register in (0, 0x7c, 0x7d))
    yield from ((NOP | op << 16, 0) for op in range(128))

    long_vector, packed = (0xd0000000, 0xd3800000) if gfx < 10 else (0xd4000000, 0xcc000000)
    for second in (0, 255, 255 << 9, 255 << 18, 250 | 256 << 9, 233 | 256 << 9)[:1 + 5 * (gfx > 9)]:
        yield from ((long_vector | op << 16, second) for op in range(0, 896, 11))
        yield from ((packed | op << 16 | 1 << 14, second | 3 << 27) for op in range(44))
    if gfx >= 11:
        yield from ((0xc8000000 | x << 22 | y << 17 | one, 1 << 9 | other)
                    for x in range(12) for y in range(0, 19, 2)
                    for one, other in ((256, 257), (255, 257), (256, 255)))
        yield from ((0xcd000000, 256 | 256 << 9 | 256 << 18), (0xce000000, 0))

    yield from ((0xd8000000 | op << (17 if gfx < 10 else 18), 0) for op in range(0, 256, 5))
    yield from (((0xc0020000 if gfx < 10 else 0xf4000000) | op << (13 if gfx == 12 else 18), 0)
                for op in range(44))
    yield (0xc4000000 if gfx < 10 else 0xf8000000), 0
    yield from vector_memory(gfx)


def vector_memory(gfx):
    for op in range(144):
        if gfx == 12:
            for returns in (0, 1 << 20):
                yield from ((prefix << 24 | op << 14 | 0x7c, returns) for prefix in (0xec, 0xee))
                yield 0xc4000000 | op << 14, returns | 1 << 23
                yield 0xd0400000 | op << 14, returns
            yield 0xe4400000 | op << 14, 0
            continue
        for returns in (0, 1):
            yield 0xe0000000 | op << 18 | returns << 14, 0
            flat = 2 << 16 | returns << 14 if gfx == 11 else 2 << 14 | returns << 16
            if op < 128:
                yield 0xdc000000 | op << 18 | flat * (gfx > 8), 0
            if op < 64:
                yield 0xf0000100 | op << 18 | returns << (14 if gfx == 11 else 13), 0
        if op < 8:
            yield 0xe8080000 | op << (16 if gfx == 10 else 15), 0
            yield 0xf0000100 | (1 | 1 << 2 if gfx == 11 else 2 | 1 << 3) * (gfx > 9), 0


def as_llvm_reads(machine, chip, pairs):
    """The text and the words of those that are instructions."""
    source = "\n".join(f"f{i}: .long {first}, {second}, 0, {NOP}, {NOP}"
                       for i, (first, second) in enumerate(pairs))
    path = save(machine, assemble(chip, source, linked=False), "all.o")
    listing = machine.run("llvm-objdump-19", "-d", path).stdout
    found = re.findall(r"^\w+ <f\d+>:\n\t(\w.*?) *// \w+: ((?:[0-9A-F]{8} ?)+)", listing, re.M)

    # LLVM also accepts junk in a field that an opcode does not use. The text then repeats.
    first = dict(reversed(found))
    return [(text, words.lower().split()) for text, words in first.items() if "Invalid" not in text]


def as_source(words):
    return ".long " + ", ".join(f"0x{word}" for word in words)


@pytest.mark.parametrize("chip", CHIPS)
def test_lengths_and_classes(machine, chip):
    known = as_llvm_reads(machine, chip, candidates(CHIPS[chip]))
    known = [(text, words) for text, words in known if text != "s_code_end"]
    code = assemble(chip, "@all\n" + "\n".join(as_source(words) for _, words in known))
    machine.env["GPUTAP_LLVM"] = "none"
    empty = bytes(Traced(max(CHIPS[chip], 9)))
    rows = report(machine, empty[8 * (CHIPS[chip] == 8):], "--gfx", CHIPS[chip], "--table", "isa",
                  "--code", save(machine, code, "code.elf"))["isa"]

    assert len(known) > 900
    for (text, words), row in zip(known, rows, strict=True):
        classes = next(names for pattern, names in CLASSES if re.match(pattern, text.split()[0]))
        assert row["encoding"].split() == words and row["class"] in classes.split(), text


@pytest.mark.parametrize("chip", ["gfx1030", "gfx1100", "gfx1201"])
def test_which_counter_an_access_raises(machine, chip):
    gfx = CHIPS[chip]
    waits = ({name: f"s_wait_{name}cnt 0" for name in ("load", "store", "sample", "bvh")}
             if gfx == 12 else {"load": "s_waitcnt vmcnt(0)", "store": "s_waitcnt_vscnt null, 0"})
    known = [(text, words) for text, words in as_llvm_reads(machine, chip, vector_memory(gfx))
             if re.match(r"\w+_(load|store|atomic|sample|gather|bvh)", text)]
    source = "\n".join(line for _, words in known for line in (as_source(words), *waits.values()))
    stream = Traced(gfx).launch(BASE + TEXT).begins()
    for _ in known:
        stream.does("load", *["wait"] * len(waits), each=16)
    code = save(machine, assemble(chip, f"@all\n{source}\ns_endpgm"), "code.elf")
    rows = iter(report(machine, stream.ends(), "--code", code)["isa"])

    assert len(known) > 200
    for text, _ in known:
        if "atomic" in text:
            expected = "load" if re.search(r"\bglc\b|_RETURN", text) else "store"
        elif gfx == 12 and re.search("sample|gather|msaa|bvh", text):
            expected = "bvh" if "bvh" in text else "sample"
        else:
            expected = "store" if "_store" in text else "load"
        next(rows)
        assert [name for name in waits if next(rows)["waited_for"]] == [expected], text
