# SPDX-License-Identifier: MIT
"""PM4 streams, as bytes and as text, and the streams that the layer injects."""

import re

import pytest
from support import amd
from support.command_streams import (amd_dispatch, decode, halves, hex_text, indirect, pack, packet,
                                     parsed)
from support.machine import SHARED, checked_builds, needs_shared

A, B, C, D = 0x10000, 0x8001_0002_0000, 0x30000, 0x40000
ONE, TWO, THREE, NEVER = (amd_dispatch(groups) for groups in (1, 2, 3, 666))
CHAINED = ONE + indirect(C, TWO, chain=True) + NEVER
FOUR_DWORDS = [0] * 4
CHIPS = ["polaris10", "vega10", "navi10", "navi21", "navi31", "gfx1150", "gfx1201"]
RECORDED = SHARED / "data/radv-streams"

WALKS = {
    "a call ends with its size": ({A: indirect(B, ONE) + TWO, B: ONE + NEVER}, [1, 2], None),
    "a chain": ({A: CHAINED, C: TWO}, [1, 2], None),
    "a chain inside a call": ({A: indirect(B, CHAINED) + THREE, B: CHAINED, C: TWO},
                              [1, 2, 3], None),
    "twice is no loop": ({A: indirect(B, CHAINED) * 2, B: CHAINED, C: TWO}, [1, 2, 1, 2], None),
    "from a ring": ({A: indirect(B, FOUR_DWORDS + TWO) + THREE, B: indirect(C, ONE) + TWO, C: ONE},
                    [1, 2, 3], None),
    "an empty call": ({A: indirect(D, []) + ONE}, [1], None),
    "a patched chain": ({A: packet(0x37, 5 << 8, A + 24, 0, C) + indirect(0, TWO, chain=True),
                         C: TWO}, [2], None),
    "guarded work": ({A: packet(0x22, D, 0, 0, 5) + ONE + indirect(C, TWO), C: TWO}, [1, 2], None),
    "a loop": ({A: ONE + indirect(A, ONE + FOUR_DWORDS, chain=True)}, [1], ("loop", A + 20)),
    "a call of itself": ({A: indirect(A, FOUR_DWORDS)}, [], ("too-deep", A)),
    "missing": ({A: indirect(D, ONE) + NEVER}, [], ("missing-target", A)),
    "a guarded call": ({A: packet(0x22, D, 0, 0, 4) + indirect(C, TWO), C: TWO}, [],
                       ("undecidable", A + 20)),
    "predicated": ({A: indirect(C, TWO, flags=1), C: TWO}, [], ("undecidable", A)),
    "conditional": ({A: packet(0x3F, *[0] * 13) + NEVER}, [], ("undecidable", A)),
    "half a packet": ({A: ONE + NEVER[:3]}, [1], ("truncated", A + 20)),
    "a size that cuts a packet": ({A: indirect(C, FOUR_DWORDS), C: NEVER}, [], ("truncated", C)),
    "lost sync": ({A: ONE + [0] + NEVER}, [1], ("not-a-command", A + 20)),
}


@checked_builds
@pytest.mark.parametrize("case", WALKS)
def test_walk(machine, case):
    buffers, groups, finding = WALKS[case]
    result = decode(machine, hex_text(buffers), status=int(bool(finding)))
    assert result.groups == groups
    assert result.findings == ([f"{finding[0]} at {finding[1]:#014x}"] if finding else [])


PACKETS = {
    "EVENT_WRITE THREAD_TRACE_START": packet(0x46, 0x33),
    "SET_UCONFIG_REG SQ_THREAD_TRACE_CTRL=0x1 SQ_THREAD_TRACE_MASK=0x2 unfiltered":
        packet(0x79, 0x19EC, 1, 2, flags=4),
    "SET_UCONFIG_REG_PAIRS GRBM_GFX_INDEX=0xe0000000 0x30804=0x0":
        packet(0xBE, 0x200, 0xE0000000, 0x201, 0),
    "SET_SH_REG_PAIRS_PACKED COMPUTE_PGM_LO=0x5 COMPUTE_THREAD_TRACE_ENABLE=0x1":
        packet(0xBB, 2, 0x21E_020C, 5, 1),
    "SET_CONTEXT_REG 0x28040=0x7 predicated": packet(0x69, 0x10, 7, flags=1),
    "COPY_DATA SQ_THREAD_TRACE_CTRL <- 0x9": packet(0x40, 0x405, 9, 0, 0x2347, 0),
    "COPY_DATA 0x800100020000 <- SQ_THREAD_TRACE_WPTR": packet(0x40, 0x204, 0x2344, 0, *halves(B)),
    "WAIT_REG_MEM until 0x000000040000 & 0xff >= 0x3": packet(0x3C, 0x15, D, 0, 3, 0xFF, 4),
    "DRAW_INDEX_AUTO vertices=36": packet(0x2D, 36, 2),
    "UNKNOWN 0x1 0x2": packet(0xFE, 1, 2),
    "NOP": [0xFFFF1000],
    "NOP ": [0x80000000],
}
STREAM = sum(PACKETS.values(), [])


def rows(count):
    return [(4 * i, STREAM[i:i + count]) for i in range(0, len(STREAM), count)]


def words(dwords, form="08x", separator=" "):
    return separator.join(format(dword, form) for dword in dwords)


FORMS = {
    "bytes": pack(STREAM),
    "a packet a line": "# va=0xffff800100200000\n\n" + "".join(
        f"{words(dwords)} ; {name} 00000001\n" for name, dwords in PACKETS.items()),
    "one line": words(STREAM),
    "coloured": "".join(f"\033[1;36m{dword:08x}\033[0m " for dword in STREAM),
    "Windows": "\ufeffMy stream:\r\n\r\n" + words(STREAM, "08X", "\r\n"),
    "C": "uint32_t ib[] = {\n" + "".join(f"\t{words(row, '#x', ', ')}, /* a face */\n"
                                         for _, row in rows(3)) + "};\n",
    "gdb": "".join(f"{at:#x} <ib+{at}>:\t{words(row, '#010x', chr(9))}\n" for at, row in rows(4)),
    "xxd -e": "".join(f"{at:08x}: {words(row)}  .F..3...\n" for at, row in rows(4)),
    "od": "".join(f"{at:06x} {words(row)}\n" for at, row in rows(4)) + f"{4 * len(STREAM):06x}\n",
    "offset and value": "Offset \t Value\n" + "".join(f"{at:#x} \t {row[0]:#x}\n"
                                                      for at, row in rows(1)),
    "indexed log": "".join(f"[  12.{at:06}] [drm] ib[{at // 4}]=0x{row[0]:08X}\n"
                           for at, row in rows(1)),
    "log": "".join(f"> [  12.000100] {at:08x}: {words(row)}\n" for at, row in rows(8)),
}


@checked_builds
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_listing(machine, form):
    result = decode(machine, FORMS[form])
    assert [" ".join(command[2:]).strip() for command in result.commands] == [
        name.strip() for name in PACKETS]
    assert int(result.commands[-1][0], 16) == 4 * len(STREAM) - 4


def test_mesas_hang_report_prints_buffers_where_they_run(machine):
    def printed(dwords, indent=""):
        return "".join(f"{indent}{dword:08x}         {dword:#010x} (field)\n"
                       f"{indent}                  ENABLE = 1\n" for dword in dwords)

    called = TWO + indirect(D, THREE, chain=True)
    nested = (printed(indirect(B, called)) + "\n   ------------------ nested begin -------------\n"
              + printed(called + THREE, "    ") + "   ------------------- nested end -----------\n")
    result = decode(machine, "------------------ main IB begin - GFX ------------------\n"
                    + printed(ONE) + nested * 2 + printed(indirect(C, ONE, chain=True) + ONE)
                    + "------------------- main IB end - GFX -------------------\n")
    assert result.groups == [1, 2, 3, 2, 3, 1]


@pytest.mark.parametrize("text, message", [
    ("c0004600 00000033\nc0004600 0000034\n", "line 2: 0000034 is not a dword"),
    ("c0004600 00000033\nc00046O0 00000034\n", "line 2: c00046O0 is not a dword"),
    ("000000 ffff1000 ffff1000\n000008 ffff1000 ffff1000\n*\n000040\n", "line 3: repeated lines"),
    ("0: c0004600\n1: 00000033\n", "must count bytes"),
    ("0: c0004600 00000033\n0: c0004600 00000034\n", "two buffers disagree"),
    ("00000000: 0046 00c0 3300 0000  .F..3...\n", "xxd -e"),
    ("00000000  00 46 00 c0 33 00 00 00  |.F..3...|\n00000008\n", "xxd -e"),
])
def test_text_that_could_be_misread_is_refused(machine, text, message):
    assert message in decode(machine, text, "--gfx", "10", status=2).messages[0]


def test_register_names_follow_the_generation(machine):
    stream = pack(packet(0x79, 0x19E8, 1))
    names = [decode(machine, stream, *flags).details[0].replace("SQ_THREAD_TRACE_", "")
             for flags in (["--gfx", "11.5"], ["--gfx", "gfx12"], ["--gfx", "9"], [])]
    assert names == ["BUF0_BASE=0x1", "BUF0_BASE_HI=0x1", "0x367a0=0x1",
                     "BUF0_BASE|BUF0_BASE_HI=0x1"]
    assert "10.3" in decode(machine, stream, "--gfx", "7", status=2).messages[0]


def sqtt_streams(machine, chip, *flags, **env):
    result = machine.run(machine.gputap, "decode", "--json", "--sqtt-streams", chip, *flags, **env)
    return {(submission["engine"], submission["title"]): submission["commands"]
            for submission in parsed(result, ["--json"]).json["submissions"]}


def steps_of(commands):
    return [step for command in commands for step in amd.decode(*command["dwords"])]


@checked_builds
def test_sqtt_streams_of_every_chip_name_all_their_registers(machine):
    refusal = machine.run(machine.gputap, "decode", "--sqtt-streams", "r300", status=2).messages[0]
    chips = refusal.split("one of ")[1].split(", ")
    assert set(CHIPS) <= set(chips)

    for chip in chips:
        streams = sqtt_streams(machine, chip.upper())
        assert list(streams) == [(queue, title) for queue in ("graphics", "compute")
                                 for title in ("start", "stop", "disarm")]
        for (_, title), commands in streams.items():
            details = "\n".join(command["detail"] for command in commands)
            assert not re.search(r"0x\w+=|(?m:^|until |<- )0x[389]\w{3,4} [<&]", details), details
            assert ("until SQ_THREAD_TRACE_STATUS" in details) == (title == "stop")


def test_sqtt_streams_leave_out_fused_engines(machine):
    steps = steps_of(sqtt_streams(machine, "navi21", "--shader-engines", "d")["compute", "start"])
    assert [step[2] for step in steps if step[:2] == ("write", amd.SELECT_ENGINE)] == [
        0x40000000, 0x40020000, 0x40030000, 0xE0000000]
    result = machine.run(machine.gputap, "decode", "--sqtt-streams", "navi10", "--shader-engines",
                         "7", status=2)
    assert "has only 2" in result.messages[0]


@needs_shared
@pytest.mark.parametrize("chip", CHIPS)
def test_sqtt_streams_are_radvs(machine, chip):
    flags = ["--shader-engines", "d"] * (chip == "navi21")
    streams = sqtt_streams(machine, chip, *flags, GPUTAP_SQTT_BUFFER="1MiB")

    for queue, name in ("graphics", "gfx"), ("compute", "compute"):
        start, stop = (amd.all_steps(RECORDED / f"{chip}-{name}-{title}.txt")
                       for title in ("start", "stop"))
        assert amd.start_stream(steps_of(streams[queue, "start"]), chip) == amd.start_stream(
            start, chip)
        assert amd.stop_stream(steps_of(streams[queue, "stop"])) == amd.stop_stream(stop)


@needs_shared
@pytest.mark.parametrize("chip, level", list(zip(CHIPS, "8 9 10 10.3 11 11.5 12".split())))
def test_radvs_streams_get_their_names(machine, chip, level):
    paths = sorted(RECORDED.glob(f"{chip}-*.txt"))
    assert len(paths) == 4
    for path in paths:
        result = parsed(machine.run(machine.gputap, "decode", "--gfx", level, path))
        lines = [line.split(" ; ") for line in path.read_text().splitlines() if line[0] != "#"]
        assert [command[1:3] for command in result.commands] == [
            ["0x" + dwords[:8], remark.split()[0]] for dwords, remark in lines]

        for detail, (_, remark) in zip(result.details, lines):
            names = re.findall(r"\w*THREAD_TRACE\w+|GRBM\w+|\w+_FLUSH\b", remark)
            assert set(names) <= set(re.findall(r"\w+", detail))
