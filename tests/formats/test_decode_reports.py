# SPDX-License-Identifier: MIT
"""Hang dumps of old and new kernels, and the pieces of them that bug reports hold."""

import bz2
import lzma
import quopri
import re
import subprocess

import pytest
from support.command_streams import (END, NOOP, PIPE_CONTROL, ascii85, coredump, decode, dispatch,
                                     error_state, goto, pack)
from support.machine import checked_builds

BATCH = 0x70_0000
STALL, INTERRUPT = PIPE_CONTROL[0], 0x01000000
BUFFERS = {BATCH: dispatch(1) + PIPE_CONTROL + END}
I915 = error_state(BUFFERS, BATCH + 60, STALL, "plain")
XE = coredump(BUFFERS, BATCH + 60, STALL)


def engine(title, **registers):
    return f"{title} command stream:\n" + "".join(
        f"  {name}: {value:#010x}\n" for name, value in registers.items())


def buffer(heading, address, dwords):
    return f"{heading} = {address:#010x}\n" + "".join(
        f"{4 * i:08x} :  {dword:08x}\n" for i, dword in enumerate(dwords))


def xe_engine(**registers):
    return "PCI ID: 0x64a0\nccs0 (physical), logical instance=0\n" + "".join(
        f"\t{name}: {value:#010x}\n" for name, value in registers.items())


def verdicts(machine, text, status=1):
    return decode(machine, text, "--json", status=status).json["verdicts"]


def refusal(machine, content, *flags):
    result = decode(machine, content, *flags, status=2)
    assert result.stdout == "" and len(result.messages) == 1
    return result.messages[0]


# Where the engine stood

IN_RING = "hung in its ring, outside any batch, at offset 0x2a0"


@checked_builds
@pytest.mark.parametrize("text, address, ending", [
    (engine("rcs0", START=0x9000, HEAD=0x0c6002a0, ACTHD=0x0c6002a0, IPEHR=STALL), 0x92a0,
     " (0x92a0)"),
    (engine("rcs0", START=0x9000, HEAD=0x0c6002a0, ACTHD=0x92a0, IPEHR=STALL), 0x92a0, " (0x92a0)"),
    (engine("render", HEAD=0x0c6002a0, ACTHD=0x0c6002a0, IPEHR=STALL), None, ""),
    (xe_engine(RING_START=0x9000, RING_HEAD=0x4002a0, ACTHD=0x4002a0, IPEHR=STALL), 0x92a0,
     " (0x92a0)"),
    (xe_engine(RING_START=0x9000, RING_HEAD=0x2a0, ACTHD=0x4002a0, IPEHR=STALL), 0x92a0,
     " (0x92a0)"),
], ids=["wraps", "an address", "no START", "xe", "xe, HEAD without wraps"])
def test_a_position_in_the_ring_is_no_address(machine, text, address, ending):
    verdict, = verdicts(machine, "PCI ID: 0x1912\n" + text)
    assert verdict["text"][0].endswith(IN_RING + ending) and verdict["name"] == "PIPE_CONTROL"
    assert verdict["address"] == (address and f"{address:#014x}")


def test_without_head_the_rings_own_commands_show_it(machine):
    text = "PCI ID: 0x0102\n" + engine("Render", ACTHD=0x31e00008, IPEHR=STALL)
    verdict, = verdicts(machine, text)
    assert "may instead mean offset 0x8 of the ring" in verdict["text"][2]

    verdict, = verdicts(machine, text + buffer("render ring --- ringbuffer", 0x9000,
                                               NOOP * 2 + PIPE_CONTROL))
    assert verdict["address"] == "0x000000009008" and "outside any batch" in verdict["text"][2]


def test_registers_that_are_zero_or_were_not_captured_give_no_address(machine):
    verdict, = verdicts(machine, xe_engine(RING_START=0x9000, RING_HEAD=0, ACTHD=0, IPEHR=0))
    assert (verdict["address"], verdict["name"]) == (None, None)

    verdict, = verdicts(machine, "PCI ID: 0x56a0\n" + engine("rcs0", ACTHD=0x1000) +
                        "  hung: 0\n  Missing GuC capture node for bcs0\n  hung: 1\n")
    assert verdict["text"] == ["bcs0 hung, but the GuC captured no registers to say where"]


# Which engine

@pytest.mark.parametrize("title, heading, name", [
    ("Video (BSD)", "gen6 bsd ring", "vcs0"), ("bsd", "bsd ring", "vcs0"),
    ("Blitter", "blt ring", "bcs0"), ("blt", "blitter ring", "bcs0"),
    ("vebox", "video enhancement ring", "vecs0"), ("bsd2", "bds2 ring", "vcs1"),
    ("bsd2", "bsd2 ring", "vcs1"), ("bsd2", "vcs2", "vcs1"), ("vcs2", "vcs2", "vcs2"),
    ("Render", "", "rcs0"), (None, "", "rcs0"),
])
def test_every_kernels_names_for_an_engine(machine, title, heading, name):
    text = engine(title, ACTHD=BATCH + 4, IPEHR=0x13000002)
    text = text + engine("ccs0", ACTHD=0x40, IPEHR=INTERRUPT) if title else text.split("\n", 1)[1]
    text += buffer(f"{heading} --- gtt_offset", BATCH, NOOP + [0x13000002, 0, 0, 0] + END)

    verdict, = verdicts(machine, "PCI ID: 0x1626\n" + text, status=0)
    assert verdict["text"] == [f"{name} hung at {BATCH + 4:#014x} in MI_FLUSH_DW, number 1 of 1"]


def test_a_buffer_of_an_unknown_engine_is_not_dropped_in_silence(machine):
    result = decode(machine, I915 + buffer("steam0 --- batch", 0x8000, END), status=1)
    assert f"line {len(I915.splitlines()) + 1} is left out" in result.messages[0]


@pytest.mark.parametrize("lead, video, blamed", [
    ("", dict(IPEHR=INTERRUPT), ["rcs0 hung"]),
    ("", dict(HEAD=0x200040, TAIL=0x40), ["rcs0 hung"]),
    ("", {}, ["vcs0 may have hung", "rcs0 may have hung"]),
    ("Active process (on ring bsd): app [7]\n", {}, ["vcs0 hung"]),
    ("GPU HANG: ecode 6:1:0x1, in app [7], reason: No progress on bsd ring, action: reset\n", {},
     ["vcs0 hung"]),
    ("GPU HANG: ecode 6:1:0x1, in app [7], hang on vcs0, rcs0\n", {}, ["vcs0 hung", "rcs0 hung"]),
], ids=["interrupt", "drained", "unsure", "process", "reason", "both"])
def test_only_what_the_dump_shows_is_blamed(machine, lead, video, blamed):
    text = lead + "PCI ID: 0x0102\n" + engine("bsd", ACTHD=0x1f0000, **video) + engine(
        "render", ACTHD=0x3f0000, IPEHR=STALL)
    assert [verdict["text"][0].split(" at ")[0] for verdict in verdicts(machine, text)] == blamed


# Missing memory

@checked_builds
@pytest.mark.parametrize("memory, cause", [
    ("**** VM state ****\n[0].error: -19\n", "the kernel captured no buffer (error -19, ENODEV)"),
    ("**** VM state ****\n[0].error: -12\n", "the kernel captured no buffer (error -12, ENOMEM)"),
    ("**** VM state ****\n[0].error: 0\n", "the kernel captured no buffer (it gives no cause)"),
    ("**** VM state ****\n[700000].length: 0x1000\n[700000].error: -14\n", "(error -14, EFAULT"),
    ("**** VM state ****\n[700000].length: 0x1000\n[700000].error: -512\n", "(error -512"),
    ("", 'the text has no "VM state" section'),
], ids=range(6))
def test_xe_says_why_its_memory_is_missing(machine, memory, cause):
    result = decode(machine, XE.split("**** VM")[0] + memory, "--json", status=1)
    where, why, last = result.json["verdicts"][0]["text"]

    assert where == ("ccs1 hung at 0x00000070003c, 0x3c bytes past the batch's start at "
                     "0x000000700000")
    assert cause in why and cause in result.json["memory"] and last.endswith("PIPE_CONTROL")
    assert "cut short" not in result.stdout


def test_i915_states_the_batchs_start_without_its_data(machine):
    verdict, = verdicts(machine, I915.split("rcs0 ---")[0])
    assert "0x3c bytes past the batch's start" in verdict["text"][0]


# Which generation

def unknown(text):
    return re.sub(r"PCI ID: .*", "PCI ID: 0xfff0", text)


@pytest.mark.parametrize("text, device", [
    (unknown(XE) + "Type: main\nIP ver: 30.3.0\nType: media\nIP ver: 13.0.0\n", "Xe3"),
    (unknown(XE) + "Type: media\nIP ver: 13.1.0\nType: main\nIP ver: 20.2.0\n", "Xe2"),
    (unknown(XE) + "IP ver: 12.74.4\n", "Gen12.5"),
    (unknown(XE) + "IP ver: 35.10.0\n", "Xe3P"),
    (unknown(I915), "Gen9"),
    (I915.replace("PCI ID", "PCI"), "Gen9"),
    (unknown(I915).replace("ecode 9", "ecode 12") + "graphics version: 12.71\n", "Gen12.5"),
    (unknown(I915).replace("ecode 9", "ecode 12") + "Platform: DG2\n", "Gen12.5"),
    (unknown(I915).replace("ecode 9:1", "ecode 0") + "gen: 8\n", "Gen8"),
], ids=range(9))
def test_a_dump_that_states_its_generation_needs_no_known_id(machine, text, device):
    result = decode(machine, text, "--json", status=None).json
    assert result["device"] == device and result["generation"].startswith("as line")


@pytest.mark.parametrize("text, words", [
    (unknown(XE) + "IP ver: 0.0.0\n", "unknown device (PCI id 0xfff0); name the generation"),
    (unknown(XE) + "IP ver: 40.0.0\n", "states an unknown generation, 40; name the generation"),
    (unknown(I915).replace("ecode 9:1", "ecode 4"), "unknown device"),
    (XE.replace("PCI ID", "PCI"), 'no "PCI ID" line; name the generation with --gen'),
], ids=range(4))
def test_a_dump_that_does_not_is_asked_for_it(machine, text, words):
    assert words in refusal(machine, text)


@pytest.mark.parametrize("pci_id, gen", [(0x3582, 2), (0x27a2, 3), (0xa011, 3), (0xfff0, 3)])
def test_gen2_and_gen3_are_refused_without_advice_that_fails(machine, pci_id, gen):
    text = I915.replace("0x1912", hex(pci_id)).replace("ecode 9", f"ecode {gen}")
    assert refusal(machine, text) == f"input is from a Gen{gen} GPU; expected Gen4 or later"


# The text

@pytest.mark.parametrize("quote", ["", ">", ">>", "> ", "> >"])
def test_data_may_start_with_a_quote_mark(machine, quote):
    value = 0x5c000000
    assert ascii85(pack([value])).startswith(">")
    text = error_state({BATCH: [0x11000001, value, value] + END}, BATCH, 0x11000001, "plain")
    folded = text.replace(ascii85(pack([value, value])), f"\n{ascii85(pack([value]))}" * 2)
    quoted = "".join(f"{quote}{line}\n" for line in folded.splitlines())

    assert decode(machine, quoted, "--json").json == decode(machine, text, "--json").json


def test_colours_stay_out_of_the_facts(machine):
    text = re.sub(r"(?m)HANG|app|^~.*|\[77\]$", "\033[01;31m\033[K\\g<0>\033[m\033[K", I915)
    assert decode(machine, text).stdout == decode(machine, I915).stdout


def test_the_reason_is_the_dumps_and_not_that_of_a_log_above_it(machine):
    log = "[ 9.1] i915 0000:00:02.0: [drm] GPU HANG: ecode 9:4:00000001, in other [5]\n"
    assert decode(machine, log + I915).stdout == decode(machine, I915).stdout


@pytest.mark.parametrize("text", [I915, XE], ids=["i915", "xe"])
def test_refusals_say_what_was_found_and_what_was_expected(machine, text):
    numbered = "".join(f"{i}:{line}\n" for i, line in enumerate(text.splitlines(), 1))
    assert re.search(r'line (\d+): found "\1:.cs0 .*"; expected an engine\'s name',
                     refusal(machine, numbered))

    for content, found in [
        *((text.encode(name), name[:6].upper())
          for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        (bz2.compress(text.encode()), "bzip2"), (lzma.compress(text.encode()), "xz"),
        (quopri.encodestring(text.encode()), "quoted-printable"),
    ]:
        for flags in [], ["--gen", "9"]:
            assert re.search(f"{found}.*; expected", refusal(machine, content, *flags))


@pytest.mark.parametrize("text, words", [
    ("$ sudo cat /sys/class/drm/card0/error | head -n 100\nNo error state collected\n",
     'says "no error state collected"; expected'),
    ("[ 9.1] i915 0000:00:02.0: [drm] GPU HANG: ecode 9:1:85dffffb, in app\n",
     "/sys/class/drm/card*/error"),
    ("[ 9.1] xe 0000:00:02.0: [drm] Xe device coredump has been created\n", "devcoredump/data"),
], ids=["empty", "i915's log", "xe's log"])
def test_what_is_posted_in_place_of_a_dump(machine, text, words):
    assert words in refusal(machine, text)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_messages_come_after_the_listing(machine, flags):
    content = pack(NOOP * 999 + goto(0x9000))
    apart = decode(machine, content, "--gen", "9", *flags, status=1)
    together = subprocess.run([machine.gputap, "decode", "--gen", "9", *flags, "input"], text=True,
                              cwd=machine.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    assert len(apart.messages) == 2 and together.stdout == apart.stdout + apart.stderr


def test_a_stray_zero_in_a_short_paste(machine):
    text = xe_engine(ACTHD=0x1000, IPEHR=STALL)
    assert verdicts(machine, text + "\0\n") == verdicts(machine, text)
