# SPDX-License-Identifier: MIT
"""Hang dumps of i915 and xe, whole and as they arrive in bug reports."""

import re
import shutil
import textwrap
import zlib

import pytest
from support.command_streams import (END, LUNAR_LAKE, NOOP, PIPE_CONTROL, RING, ascii85, call,
                                     coredump, decode, dispatch, error_state, goto, pack, parsed,
                                     run_capped)
from support.machine import SHARED, checked_builds, needs_shared

BATCH, SECOND = 0xFFFE_0001_0000, 0xFFFE_0002_0000
WALKER, STALL = dispatch(0)[0], PIPE_CONTROL[0]
STEP = 4 * len(dispatch(0) + PIPE_CONTROL)


def work(numbers):
    return [dword for number in numbers for dword in dispatch(number) + PIPE_CONTROL]


BUFFERS = {BATCH: work(range(1, 21)) + goto(SECOND), SECOND: work(range(21, 41)) + END}
HUNG = SECOND + 4 * STEP
STYLES = ["zlib", "plain", "guc", "hex", "xe"]


def dump(style, buffers=BUFFERS, acthd=HUNG, ipehr=WALKER, **options):
    return (coredump(buffers, acthd, ipehr, **options) if style == "xe"
            else error_state(buffers, acthd, ipehr, style, **options))


def verdict_of(result):
    return result.stdout.split("# format:")[0]


@checked_builds
@pytest.mark.parametrize("style", STYLES)
def test_a_dump_opens_with_the_verdict(machine, style):
    result = decode(machine, dump(style))
    engine = "ccs1" if style == "xe" else "rcs0"
    lines = verdict_of(result).splitlines()

    assert lines[0] == f"# verdict: {engine} hung at {HUNG:#x} in GPGPU_WALKER, number 25 of 40"
    assert lines[4] == f"# => {HUNG:#x} 0x7105000d GPGPU_WALKER groups=25x1x1"
    assert len(lines) == 8 and "groups=24x" in lines[2] and "groups=26x" in lines[6]
    assert result.groups == list(range(1, 41)) and "# process: app [77]\n" in result.stdout

    verdict, = decode(machine, dump(style), "--json", "--stats").json["verdicts"]
    assert [verdict[key] for key in ("engine", "address", "name", "ordinal", "total")] == [
        engine, hex(HUNG), "GPGPU_WALKER", 25, 40]
    assert [command.get("running") for command in verdict["commands"]].index(True) == 3


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


fold = each_line(lambda line: "\n".join(line[i:i + 100] for i in range(0, len(line) or 1, 100)))

PREFIXES = [
    ">> ", ">>>", "> >> ", "| ", "[   88.104200] ", "<3>[   88.104200][ T123] [drm] ",
    "[   88.104200] xe 0000:00:02.0: [drm] *ERROR* Tile0: GT0: Capture 1.17: ",
    "[Sun Mar  1 12:00:07 2026] i915 0000:00:02.0: [drm:print_state [i915]] ",
    "> Mar 01 12:00:07 host kernel: xe 0000:03:00.0: [drm] ERROR ",
    "2026-03-01T12:00:07.104200+01:00 host kernel: [   88.104200] #011",
    "kern  :err   : 2026-03-01T12:00:07,104200+01:00 ", "3,1234,88104200,-;[drm] \\x09",
    "\033[32m[  +0.000007] \033[0m\033[33mxe 0000:00:02.0\033[0m\033[31m: [drm] *ERROR* ",
]

PASTES = {
    **{prefix: lambda text, prefix=prefix: each_line(prefix.__add__)(fold(text) + "\n")
       for prefix in PREFIXES},
    "a fence without line ends": lambda text: f"```{text.rstrip()}```",
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "spaces for tabs": lambda text: text.expandtabs(),
    "no indentation": each_line(str.strip),
    "no-break spaces": each_line(lambda line: re.sub(r"\s", "\xa0", line)),
    "double spacing": each_line(lambda line: line + "  \n"),
    "quoted": each_line(lambda line: "> > " + line),
    "folded": fold,
    "wrapped at words": each_line(lambda line: textwrap.fill(line, 72, break_on_hyphens=False)),
    "in a report": lambda text: f"\ufeffIt hung.\nACTHD: 0x00000004?\n```\n{text}```\nThanks!",
    "ending in data": lambda text: text.replace("\navailable engines: 47\n", "") + "\n</pre>\n",
    "no last line end": str.rstrip,
    "coloured": lambda text: re.sub(r"ACTHD\w*|rcs0|render ring", "\033[1;31m\\g<0>\033[m", text),
    "a stray zero": lambda text: "\0" + text,
}


@pytest.mark.parametrize("style", STYLES)
def test_a_pasted_dump_gives_the_same_answer(machine, style):
    clean = decode(machine, dump(style))
    for name, paste in PASTES.items():
        pasted = decode(machine, paste(dump(style)))
        assert (verdict_of(pasted), pasted.commands) == (verdict_of(clean), clean.commands), name


@checked_builds
@pytest.mark.parametrize("style", STYLES)
def test_a_dump_that_is_cut_short_gives_the_answer_or_the_cause(machine, style):
    text = dump(style)
    answer = decode(machine, text).stdout.splitlines()[4]
    start = text.index("PCI ID") + 15
    for size in [*range(start, start + 900, 90), *range(start + 900, len(text), len(text) // 12)]:
        result = decode(machine, text[:size], status=None)
        if result.returncode == 0:
            assert answer in result.stdout and result.groups == list(range(1, 41))
        else:
            assert result.returncode in (1, 2) and re.search(
                'cut short|ends at line|holds no batch|input does not hold',
                result.stdout + result.stderr)
            assert "# =>" not in result.stdout or answer in result.stdout


@pytest.mark.parametrize("style, damage, cause", [
    ("zlib", lambda line: line[:30] + "!" + line[30:-1], "altered"),
    ("zlib", lambda line: line[:30] + "{" + line[31:], "altered"),
    ("plain", lambda line: line[:102], "cut short"),
    ("xe", lambda line: line.replace("zzz", "zz", 1), "lost characters"),
])
def test_damaged_data_is_named_with_its_line(machine, style, damage, cause):
    lines = dump(style).splitlines()
    index = next(i + 2 for i, line in enumerate(lines) if re.search(r"user =|20000\].length", line))
    lines[index] = damage(lines[index])
    result = decode(machine, "\n".join(lines), status=1)
    assert re.search(f"finding: damaged: .*{SECOND:#x}, on line {index + 1}, .*{cause}",
                     result.stdout)
    assert result.groups[:20] == list(range(1, 21))


def test_lost_lines_are_named(machine):
    result = decode(machine, dump("hex").replace("00000100 : ", "", 2), status=1)
    assert "cut short" in result.stdout
    result = decode(machine, re.sub(r"00000100 : .*\n", "", dump("hex")), status=1)
    assert "has lost some of its lines" in result.stdout
    result = decode(machine, re.sub(r"rcs0 --- user.*\n", "", dump("zlib")), status=1)
    assert "has lost its heading" in result.stdout


@pytest.mark.parametrize("options, phrases", [
    ({"acthd": HUNG + 24}, [f"at {HUNG:#x} in GPGPU_WALKER"]),
    ({"acthd": HUNG + STEP, "ipehr": STALL},
     [f"at {HUNG + 60:#x} in PIPE_CONTROL, number 25", "ACTHD is just past it",
      f"before it is number 25, GPGPU_WALKER at {HUNG:#x}"]),
    ({"ipehr": 0x0E000002}, ["in GPGPU_WALKER", "IPEHR holds 0x0e000002 (MI_SEMAPHORE_WAIT)"]),
    ({"buffers": {BATCH: PIPE_CONTROL * 2 + END}, "acthd": BATCH + 24, "ipehr": STALL},
     ["number 2 of 2", "or in the one before it"]),
    ({"buffers": BUFFERS | {BATCH: call(SECOND) * 3 + END}}, ["number 5 of 60", "runs 3 times"]),
    ({"buffers": BUFFERS | {BATCH: END}}, ["does not come there", "groups=25x1x1"]),
    ({"acthd": 0x7000_0000}, ["at 0x000070000000\n", "lacks that address", "was GPGPU_WALKER"]),
    ({"ring": goto(BATCH) + PIPE_CONTROL + NOOP, "request": (0, 40), "head": 0x600024,
      "acthd": 0x600024, "ipehr": STALL}, [f"at {RING + 12:#014x} in PIPE_CONTROL"]),
])
def test_verdicts(machine, options, phrases):
    verdict = verdict_of(decode(machine, dump("zlib", **options)))
    assert [phrase for phrase in phrases if phrase not in verdict] == []


@pytest.mark.parametrize("style", ["zlib", "guc", "hex"])
def test_the_ring_says_where_the_batch_starts_even_as_it_wraps(machine, style):
    ring = PIPE_CONTROL + goto(0x9000) + [0] * 1011 + goto(BATCH + 10 * STEP) + NOOP
    result = decode(machine, dump(style, ring=ring, head=0x200FFC, request=(0xFF0, 24)))
    assert result.groups == list(range(11, 41))
    assert result.commands[-1][:3] == [f"{RING:#014x}", "0x7a000004", "PIPE_CONTROL"]


@pytest.mark.parametrize("ring", [[], goto(0x9000) + NOOP])
def test_without_a_ring_that_leads_there_the_batch_is_walked(machine, ring):
    result = decode(machine, dump("zlib", ring=ring))
    assert "from the batch" in result.stdout and result.groups == list(range(1, 41))


def test_the_ring_can_call_into_the_context(machine):
    ring = goto(BATCH) + [0x18800001, 0x7000, 0] + PIPE_CONTROL
    context = "rcs0 --- HW context = 0x00000000 00007000\n~" + ascii85(pack(dispatch(41) + END))
    text = dump("zlib", ring=ring, request=(0, 48)) + context
    assert decode(machine, text).groups == list(range(1, 42))


def test_a_verdict_knows_when_its_total_is_not_whole(machine):
    text = dump("zlib", BUFFERS | {SECOND: work(range(21, 31)) + goto(0x9000)})
    assert "number 25 of at least 30\n" in decode(machine, text, status=1).stdout


def test_an_error_state_of_gen4(machine):
    text = dump("hex", {0x20000: [0x7B000004, 3, 0, 1, 0, 0] + END}, 0x20000, 0x7B000004,
                pci_id=0x2A02, ring=[0x18800180, 0x20000], head=8, request=(0, 8))
    result = decode(machine, text.replace("0x00000000 ", "0x"))
    assert result.details == ["call 0x000000020000", "vertices=3 instances=1", ""]
    assert result.stdout.startswith("# verdict: rcs0 hung at 0x000000020000 in 3DPRIMITIVE")


def test_xe_nests_as_its_register_says(machine):
    buffers = {BATCH: call(SECOND) + END, SECOND: call(0x8000) + dispatch(2) + END,
               0x8000: dispatch(1) + END}
    for mi_mode, flags, groups in [(0, [], [1]), (0x1000, [], [1, 2]),
                                   (0x1000, ["--nested", "off"], [1])]:
        text = dump("xe", buffers, 0x8000, mi_mode=mi_mode)
        assert decode(machine, text, *flags).groups == groups


def test_xe_with_a_parallel_job_and_with_one_that_never_started(machine):
    buffers = {0xFFFF_8000_0000_0000: dispatch(1) + END, SECOND: dispatch(2) + END}
    result = decode(machine, dump("xe", buffers, SECOND, batches=list(buffers)))
    assert result.groups == [1, 2] and f"ccs1 hung at {SECOND:#x}" in result.stdout

    text = re.sub(r"(?s)HW Engines.*VM state", "", dump("xe", {BATCH: END}, pci_id=LUNAR_LAKE))
    result = decode(machine, text)
    assert result.stdout.startswith("# verdict: ccs hung, but the dump has no ACTHD")
    assert "# device: Xe2" in result.stdout and result.names == ["MI_BATCH_BUFFER_END"]


@checked_builds
def test_text_from_a_dump_stays_text(machine):
    text = dump("zlib", process='é"\\\x1b[2J\udcff%n')
    shown = 'é"\\\\x1b[2J\\xff%n [77]'
    assert f"# process: {shown}\n" in decode(machine, text).stdout
    assert decode(machine, text, "--json").json["process"] == shown


def test_only_walked_buffers_are_unpacked_and_those_have_a_limit(machine):
    # After a full flush, the same bytes stand for each further mebibyte of zeroes.
    packer = zlib.compressobj()
    first, more = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    bomb = "rcs0 --- user = 0x00000001 00000000\n:" + ascii85(first + more * 600) + "\n"

    (machine.folder / "unused").write_text(dump("zlib") + bomb)
    assert len(parsed(run_capped(machine, 8, "unused", status=0)).groups) == 40

    (machine.folder / "used").write_text(dump("zlib", {BATCH: goto(1 << 32)}) + bomb)
    assert "more than 512 MiB" in run_capped(machine, 800, "used", status=2).messages[0]


@pytest.mark.skipif(not shutil.which("intel_error_decode"), reason="needs intel-gpu-tools")
@pytest.mark.parametrize("style", ["zlib", "plain"])
def test_igt_reads_the_same_dwords(machine, style):
    text = dump(style, {0x20000: work(range(1, 9)) + END}, 0x20000, pci_id=0x0162, ring=[])
    text = re.sub(r"gtt_page_sizes.*\n|rcs0 --- HW context.*\n.*\n.*\n", "", text)
    commands = decode(machine, text, "--json", "--gen", "9").json["submissions"][0]["commands"]

    output = machine.run("intel_error_decode", "input").stdout
    theirs = re.findall(r"(?m)^0x0002[0-9a-f]{4}: +(?:HEAD +)?0x([0-9a-f]{8}):", output)
    ours = [f"{dword:08x}" for command in commands for dword in command["dwords"]]
    assert len(ours) == 8 * 21 + 1 and ours == theirs[:len(ours)]


@needs_shared
def test_the_sample_error_state(machine):
    samples = SHARED / "data/intel"
    result = decode(machine, (samples / "error-state/made-skl-zlib.txt").read_bytes())
    assert result.stdout.startswith(
        "# verdict: rcs0 hung at 0xfffeffff635c in GPGPU_WALKER, number 250 of 300\n")

    submissions = re.split(r"# submit.*\n", (samples / "expected/anv-skl-chain.txt").read_text())
    assert [command[:3] for command in result.commands] == [
        line.split() for line in submissions[2].splitlines()]
