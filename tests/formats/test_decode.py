# SPDX-License-Identifier: MIT
"""The walker, on Intel batches and AUB files; and what all formats share."""

import gzip
import random
import re
import subprocess

import pytest
from support.command_streams import (END, HASWELL, NOOP, PIPE_CONTROL, RING, TIGER_LAKE, LegacyAub,
                                     MemtraceAub, call, decode, dispatch, goto, halves, hex_text,
                                     pack, parsed, run_capped, store)
from support.machine import SHARED, checked_builds, needs_shared

A, B, C, D = 0x10000, 0x20000, 0x7FFE_0003_0000, 0x40000
NEVER = dispatch(666)
SAMPLES = SHARED / "data/intel"


def at(kind, address):
    return f"{kind} at {address:#014x}"


def walk(machine, buffers, *flags, gen="9", status=0):
    return decode(machine, hex_text(buffers), "--gen", gen, *flags, status=status)


WALKS = {
    "a call comes back": ({A: dispatch(1) + call(B) + dispatch(3) + END + NEVER,
                           B: dispatch(2) + END + NEVER}, [1, 2, 3], []),
    "a goto does not": ({A: dispatch(1) + goto(C) + NEVER + END, C: dispatch(2) + END}, [1, 2], []),
    "a goto inside a call": ({A: call(B) + dispatch(3) + END, B: dispatch(1) + goto(C) + NEVER,
                              C: dispatch(2) + END}, [1, 2, 3], []),
    "the second level has no call": ({A: call(B) + dispatch(2) + END, B: call(C) + NEVER + END,
                                      C: dispatch(1) + END}, [1, 2], []),
    "twice is no loop": ({A: call(B) + call(B) + END, B: goto(C), C: dispatch(1) + END},
                         [1, 1], []),
    "a patched return": ({A: store(B + 64, *halves(A + 32)) + goto(B)
                          + store(B + 64, *halves(A + 64)) + goto(B) + dispatch(2) + END,
                          B: dispatch(1) + goto(0)}, [1, 1, 2], []),
    "backwards is no loop": ({A: goto(A + 76) + dispatch(1) + END + goto(A + 12)}, [1], []),
    "sign-extended": ({A: goto(0xFFFF_FFFE_0000_0000), 0xFFFE_0000_0000: dispatch(1) + END},
                      [1], []),
    "always skipped": ({A: [0x0080000F] + goto(B) + [0x00800000] + dispatch(1) + END}, [1], []),
    "to itself": ({A: goto(A)}, [], [at("loop", A)]),
    "a loop is listed once": ({A: dispatch(1) + dispatch(2) + goto(B), B: goto(A + 60)}, [1, 2],
                              [at("loop", B)]),
    "a loop in a call": ({A: call(B) + NEVER + END, B: dispatch(1) + call(B)}, [1],
                         [at("loop", B + 60)]),
    "a loop that stores": ({A: store(D, 1) + store(D, 2) + dispatch(1) + goto(A)}, [1, 1],
                           [at("loop", A + 92)]),
    "a missing goto": ({A: goto(B) + NEVER + END}, [], [at("missing-target", A)]),
    "a missing call": ({A: call(B) + NEVER + END}, [], [at("missing-target", A)]),
    "predicated": ({A: goto(B, 1 << 15) + NEVER + END, B: END}, [], [at("undecidable", A)]),
    "under a predicate": ({A: [0x00800003] + goto(B), B: END}, [], [at("undecidable", A + 4)]),
    "with an offset": ({A: goto(B, 1 << 16), B: END}, [], [at("undecidable", A)]),
    "a conditional end": ({A: [0x1B200002, 0, D, 0] + NEVER + END}, [], [at("undecidable", A)]),
    "patched from a register": ({A: [0x12000002, 0x2600, A + 20, 0] + goto(B), B: NEVER + END}, [],
                                [at("undecidable", A + 16)]),
    "half a command": ({A: dispatch(1) + NEVER[:9]}, [1], [at("truncated", A + 60)]),
    "no end": ({A: dispatch(1)}, [1], [at("truncated", A + 60)]),
    "garbage": ({A: NOOP + [0xDEADBEEF] + END}, [], [at("not-a-command", A + 4)]),
}


@checked_builds
@pytest.mark.parametrize("case", WALKS)
def test_walk(machine, case):
    buffers, groups, findings = WALKS[case]
    result = walk(machine, buffers, status=int(bool(findings)))
    assert (result.groups, result.findings) == (groups, findings)
    assert not findings or findings[0].split(" ", 1)[1] in result.messages[-1]


def test_nested_mode_has_a_third_level_and_no_fourth(machine):
    buffers = {A: call(B) + dispatch(3) + END, B: call(C) + dispatch(2) + END, C: dispatch(1) + END}
    assert walk(machine, buffers, "--nested", "on", gen="12").groups == [1, 2, 3]
    assert walk(machine, buffers, gen="12").groups == [1, 3]

    result = walk(machine, buffers | {C: call(D), D: END}, "--nested", "on", gen="12", status=1)
    assert result.findings == [at("too-deep", C)]


def test_keep_going(machine):
    buffers = {A: call(D) + dispatch(1) + goto(B, 1 << 15) + call(C) + dispatch(2) + END,
               B: NEVER + END, C: goto(D) + NEVER}
    result = walk(machine, buffers, "--keep-going", status=1)
    assert result.groups == [1, 2]
    assert result.findings == [at("missing-target", A), at("undecidable", A + 72),
                               at("missing-target", C)]


def run_reference(memory, start, nested):
    """The rules again, by recursion and with whole states. Returns the commands and the finding."""
    stored, listed = {}, []

    def read(address):
        return stored.get(address, memory[address])

    def run(address, level):
        seen = set()
        while True:
            if address not in memory:
                return "truncated", address
            header = read(address)
            size = 4 if header in NOOP + END else 4 * (header & 0xFF) + 8
            if address + size - 4 not in memory:
                return "truncated", address
            listed.append((address, header, level))
            seen.add((address, frozenset(stored.items())))

            following = address + size
            if [header] == END:
                return None
            if header >> 23 == 0x20:
                stored[read(address + 4)] = read(address + 12)
            elif header >> 23 == 0x31:
                target, calls = read(address + 4), header >> 22 & 1 and (level == 1 or nested)
                if header >> 15 & 1:
                    return "undecidable", address
                if calls and level == 3:
                    return "too-deep", address
                if target not in memory:
                    return "missing-target", address
                if calls and (finding := run(target, level + 1)):
                    return finding
                if not calls and (target, frozenset(stored.items())) in seen:
                    return "loop", address
                following = following if calls else target
            address = following

    finding = run(start, 1)
    return listed, finding


def random_program(chance, base):
    """Buffers whose jumps lead to commands, and whose stores redirect the jumps."""
    kinds = {"noop": 1, "work": 6, "store": 4, "call": 3, "goto": 3, "end": 1}
    plans = {}
    for number in range(chance.randint(1, 6)):
        address, plan = base + number * 0x2000 + chance.choice([0, 0xF0, 0xFF0]), []
        for kind in [*chance.choices(list(kinds), [2, 3, 3, 4, 1, 0.3], k=chance.randint(1, 7)),
                     chance.choice(["end"] * 4 + ["goto"] * 2 + ["work"])]:
            plan.append((address, kind))
            address += 4 * kinds[kind]
        plans[plan[0][0]] = plan

    commands = [command for plan in plans.values() for command in plan]
    jumps = [address for address, kind in commands if kind in ("call", "goto")] or [base - 8]

    def target(after=0):
        starts = [start for start in plans if start > after] or [commands[-1][0]]
        return chance.choices([chance.choice(starts), chance.choice(commands)[0], 8], [30, 8, 1])[0]

    def build(address, kind):
        return {"noop": NOOP, "work": PIPE_CONTROL, "end": END, "call": call(target(address)),
                "goto": goto(target(address), (chance.random() < 0.05) << 15),
                "store": store(chance.choice(jumps) + 4, target())}[kind]

    buffers = {start: [dword for command in plan for dword in build(*command)]
               for start, plan in plans.items()}
    return {start: dwords[:-1] if chance.random() < 0.03 else dwords
            for start, dwords in buffers.items()}


@checked_builds
@pytest.mark.parametrize("nested", [False, True])
def test_random_programs_agree_with_the_reference(machine, nested):
    chance, aub, expected = random.Random(7 + nested), LegacyAub(TIGER_LAKE), []
    for number in range(1500):
        buffers = random_program(chance, 0x100000 + number * 0x10000)
        for address, dwords in buffers.items():
            aub.write(address, dwords)
        aub.submit(goto(min(buffers)))
        memory = {address + 4 * i: dword
                  for address, dwords in buffers.items() for i, dword in enumerate(dwords)}
        expected.append(run_reference(memory, min(buffers), nested))

    listing = decode(machine, aub.data, "--json", "--nested", ["off", "on"][nested], status=1).json
    findings = {found["submission"]: (found["kind"], int(found["address"], 16))
                for found in listing["findings"]}
    assert expected == [
        ([(int(command["address"], 16), int(command["header"], 16), command["level"])
          for command in submission["commands"][1:]], findings.get(number))
        for number, submission in enumerate(listing["submissions"], 1)]

    endings = [finding and finding[0] for _, finding in expected]
    assert min(map(endings.count, [None, "loop", "missing-target", "undecidable", "truncated"])) > 9
    assert endings.count("too-deep") > 9 or not nested


@pytest.mark.parametrize("closed", [False, True])
def test_a_million_gotos_take_no_stack(machine, closed):
    count = 1_000_000
    last = goto(0) if closed else END
    (machine.folder / "chain").write_bytes(
        pack([dword for i in range(1, count + 1) for dword in (0x18800101, 16 * i, 0, 0)] + last))
    result = run_capped(machine, 32, "--gen", "9", "--stats", "chain", status=int(closed))
    assert re.search(rf"^ *{count + closed} +\d+  MI_BATCH_BUFFER_START$", result.stdout, re.M)
    assert parsed(result).findings == [at("loop", 16 * count)] * closed


def test_a_stream_that_multiplies_its_calls_is_cut_off(machine):
    (machine.folder / "calls").write_text(hex_text(
        {A: call(B) * 1000 + END, B: call(C) * 1000 + END, C: PIPE_CONTROL * 1000 + END}))
    flags = "--gen", "12", "--nested", "on", "--stats", "calls"
    assert "--limit" in run_capped(machine, 16, *flags, status=1).messages[0]
    assert re.search(r"#\s+\d+\s+9\d\d  in all",
                     run_capped(machine, 16, "--limit", "1000", *flags, status=1).stdout)


def test_stores_have_a_limit(machine):
    (machine.folder / "stores").write_bytes(
        pack([dword for i in range(1, 1_100_000) for dword in (0x10000002, 256 * i, 1, 1)]))
    result = run_capped(machine, 450, "--gen", "9", "--stats", "stores", status=1)
    assert "more than 256 MiB" in result.messages[0]


@pytest.mark.parametrize("gen, engine, header, dwords, name", [
    ("4", "render", 0x61040000, 1, "PIPELINE_SELECT"),
    ("4", "render", 0x780B0001, 1, "3DSTATE_VF_STATISTICS"),
    ("5", "render", 0x11000081, 3, "MI_LOAD_REGISTER_IMM"),
    ("7", "copy", 0x54F08006, 8, "XY_SRC_COPY_BLT"),
    ("7.5", "copy", 0x13004082, 4, "MI_FLUSH_DW"),
    ("hsw", "render", 0x71050509, 11, "GPGPU_WALKER"),
    ("0x1616", "render", 0x10000102, 260, "MI_STORE_DATA_IMM"),
    ("9", "render", 0x79170101, 259, "3DSTATE_SO_DECL_LIST"),
    ("9", "render", 0x71008000, 32770, "MEDIA_OBJECT"),
    ("11", "render", 0x71008004, 6, "MEDIA_OBJECT"),
    ("9", "video", 0x71001013, 21, "MFX_AVC_IMG_STATE"),
    ("9", "vcs1", 0x68000100, 1, "MFX_WAIT"),
    ("5", "video", 0x74080006, 8, "AVC_BSD_OBJECT"),
    ("6", "video", 0x70010004, 6, "MFX_SURFACE_STATE"),
    ("6", "video", 0x73280003, 5, "MFD_MPEG2_BSD_OBJECT"),
    ("7", "video", 0x77280004, 6, "MFD_JPEG_BSD_OBJECT"),
    ("9", "video", 0x74000024, 38, "MFX_VP8_PIC_STATE"),
    ("9", "vebox", 0x74000007, 9, "VEBOX_SURFACE_STATE"),
    ("9", "vebox", 0x75040000, 2, "SFC_FRAME_START"),
    ("9", "video", 0x75A10000, 2, "HUC_START"),
    ("11", "video", 0x73B0001F, 33, "HCP_VP9_PIC_STATE"),
    ("12", "video", 0x70870019, 27, "VDENC_WALKER_STATE"),
    ("12.5", "video", 0x71A00001, 3, "AVP_BSD_OBJECT"),
    ("xe2", "video", 0x73E00001, 3, "VVCP_BSD_OBJECT"),
    ("9", "render", 0x73280003, 5, "UNKNOWN"),
    ("Gen12", "render", 0x61040001, 3, "GPGPU_CSR_BASE_ADDRESS"),
    ("12", "render", 0x78FE0003, 5, "UNKNOWN"),
    ("12.5", "compute", 0x72080525, 39, "COMPUTE_WALKER"),
    ("xe2", "compute", 0xAD000003, 5, "RESOURCE_BARRIER"),
])
def test_lengths_and_names(machine, gen, engine, header, dwords, name):
    batch = pack([header] + [0] * (dwords - 1) + END)
    result = decode(machine, batch, "--gen", gen, "--engine", engine, "--address", "1000")
    assert [command[:3] for command in result.commands] == [
        ["0x000000001000", f"{header:#010x}", name],
        [f"{0x1000 + 4 * dwords:#014x}", "0x05000000", "MI_BATCH_BUFFER_END"]]


def test_details(machine):
    commands = {
        "GPGPU": [0x69040302],
        "0x2580=0x1 0x7034=0x60": [0x11000003, 0x2580, 1, 0x7034, 0x60],
        "0x000000040000 <- 0x5 0x6": store(D, 5, 6),
        "0x000000040000 <- register 0x2358": [0x12000002, 0x2358, D, 0],
        "register 0x2500 <- 0x000000040000": [0x14800002, 0x2500, D, 0],
        "register 0x2608 <- register 0x2600": [0x15000001, 0x2600, 0x2608],
        "until 0x000000040000 >= 0x7": [0x0E009002, 7, D, 0],
        "flush-data stall-commands timestamp-to=0x000000040000": [0x7A000004, 0x10C020, D, 0, 0, 0],
        "vertices=36 instances=2": [0x7B000005, 4, 36, 0, 2, 0, 0],
        "predicated indirect": [0x7105050D] + dispatch(9)[1:],
        "": END,
    }
    assert walk(machine, {A: sum(commands.values(), [])}).details == list(commands)


def test_a_bare_batch_finds_its_buffers_by_flags(machine):
    (machine.folder / "second").write_bytes(pack(dispatch(1) + END))
    batch = pack(call(C) + goto(A + 28) + END + dispatch(2) + END)

    assert "--gen" in decode(machine, batch, status=2).messages[0]
    assert "--buffer" in decode(machine, batch, "--gen", "9", status=1).messages[0]
    flags = "--gen", "9", "--address", hex(A), "--buffer", f"{C:x}=second"
    assert decode(machine, gzip.compress(batch), *flags).groups == [1, 2]

    clash = decode(machine, batch, *flags, "--buffer", f"{A + 8:x}=second", status=2)
    assert "two buffers disagree" in clash.messages[0]


@checked_builds
@pytest.mark.parametrize("options, by_queue, engine", [
    ({}, False, "rcs0"),
    ({"pci_id": 0, "simulator_id": 12, "engine": 0x22000}, False, "bcs0"),
    ({"pci_id": TIGER_LAKE, "engine": 0x1A000}, True, "ccs0"),
    ({"pci_id": 0, "simulator_id": 30, "local": True}, True, "rcs0"),
])
def test_memtrace_aub(machine, options, by_queue, engine):
    aub = MemtraceAub(**options)
    across_pages = C + 4096 - 20

    # Enough for the ring to wrap. Each submission finds other commands at the same address.
    for number in range(1, 301):
        aub.write(across_pages, dispatch(number) + call(RING) + END)
        aub.scatter({D: NOOP, RING: dispatch(1000 + number) + END})
        aub.data += pack([0xE0940009, *[0] * 10, 0xF7080002, 0, 0x6968])
        aub.submit(goto(across_pages) + NOOP, by_queue)

    result = decode(machine, aub.data)
    assert result.groups == [groups for n in range(1, 301) for groups in (n, 1000 + n)]
    assert f"# submit {engine} head=0xff0 tail=0x0\n" in result.stdout


def test_aub_nests_as_its_register_says(machine):
    aub = MemtraceAub(TIGER_LAKE)
    aub.scatter({A: call(B) + END, B: call(C) + dispatch(2) + END, C: dispatch(1) + END})
    for value in 0x0000_1000, 0x1000_1000, 0x1000_0000:
        aub.register(0x9C, value)
        aub.submit(goto(A) + NOOP, by_queue=True)
    assert decode(machine, aub.data).groups == [1, 1, 2, 1]


def test_legacy_aub_of_haswell(machine):
    aub = LegacyAub(HASWELL)
    aub.write(A, [0x10000002, 0, A + 20, B, 0x18C00100, 0, 0x71050009, 0, 0, 0, 7, 0, 1, 0, 1, 0, 0]
              + END)
    aub.write(B, END)
    aub.submit([0x18800000, A])
    aub.submit([0x18800000, B], ring_type=4)

    result = decode(machine, aub.data)
    assert result.details[2:5] == ["call 0x000000020000", "", "groups=7x1x1"]
    assert re.findall(r"# submit (\w+)", result.stdout) == ["rcs0", "bcs0"]


@checked_builds
def test_damaged_aub_keeps_what_came_before(machine):
    aub = MemtraceAub()
    aub.write(A, dispatch(1) + END)
    assert "submits nothing" in decode(machine, aub.data, status=1).messages[0]

    aub.submit(goto(A) + NOOP)
    whole = bytes(aub.data)
    aub.register(0x510, 0x900000)
    aub.register(0x550, 1)
    for content, cause in [(whole + b"\x05", "cut short"), (aub.data[:-4], "cut short"),
                           (whole + bytes(8), "no record starts"), (aub.data, "never written")]:
        result = decode(machine, content, status=1)
        assert result.groups == [1] and cause in result.messages[0]


def test_aub_of_an_unknown_device_needs_a_generation(machine):
    aub = LegacyAub(0xFFF0)
    aub.write(A, dispatch(1) + END)
    aub.submit(goto(A))
    assert re.search("0xfff0.*--gen", decode(machine, aub.data, status=2).messages[0])
    assert decode(machine, aub.data, "--gen", "9").groups == [1]


def test_aub_surfaces_are_not_copied_but_scraps_have_a_limit(machine):
    aub = MemtraceAub()
    aub.write(A, dispatch(1) + END)
    surface = [0] * 1024
    for page in range(10_000):
        aub.record(2, page * 4096, surface)
    aub.submit(goto(A) + NOOP)
    (machine.folder / "large").write_bytes(aub.data)
    assert parsed(run_capped(machine, 8, "large", status=0)).groups == [1]

    aub = MemtraceAub()
    for address in range(0, 140_000 * 4096, 2048):
        aub.record(2, address, [1])
    (machine.folder / "scraps").write_bytes(aub.data)
    assert "more than 512 MiB" in run_capped(machine, 640, "scraps", status=2).messages[0]


@checked_builds
def test_json_and_stats_agree_with_the_text(machine):
    buffers = {A: dispatch(1) + call(B) + call(B) + goto(D), B: PIPE_CONTROL + END}
    text = walk(machine, buffers, status=1)
    listing = walk(machine, buffers, "--json", status=1).json
    commands = listing["submissions"][0]["commands"]

    assert [[c["address"], c["header"], c["name"], c["detail"]] for c in commands] == [
        [*command[:3], command[3].strip()] for command in text.commands]
    assert commands[0]["dwords"] == dispatch(1) and int(commands[1]["call"], 16) == B
    assert (listing["device"], listing["finding_count"]) == ("Gen9", 1)

    counts = [("MI_BATCH_BUFFER_START", 3, 9), ("MI_BATCH_BUFFER_END", 2, 2),
              ("PIPE_CONTROL", 2, 12), ("GPGPU_WALKER", 1, 15)]
    stats = walk(machine, buffers, "--json", "--stats", status=1).json
    assert [tuple(row.values()) for row in stats["stats"]] == counts
    assert stats["findings"][0]["kind"] == "missing-target"
    rows = map(str.split, walk(machine, buffers, "--stats", status=1).stdout.splitlines())
    assert [(row[2], int(row[0]), int(row[1])) for row in rows if row[0] != "#"] == counts


def test_json_is_not_kept_in_memory(machine):
    (machine.folder / "batch").write_bytes(pack(PIPE_CONTROL) * 200_000 + pack(END))
    result = run_capped(machine, 8, "--gen", "9", "--json", "batch", status=0)
    assert result.stdout.count('"PIPE_CONTROL"') == 200_000


def test_a_cut_in_the_gzip_stream_is_a_finding(machine):
    result = decode(machine, gzip.compress(pack(dispatch(1) + END))[:-4], "--gen", "9", status=1)
    assert (result.groups, result.findings) == ([1], ["damaged"])


def test_standard_input(machine):
    result = subprocess.run([machine.gputap, "decode", "--gen", "9", "-"], capture_output=True,
                            input=pack(dispatch(4) + END), env={}, check=True)
    assert b"GPGPU_WALKER groups=4x1x1\n" in result.stdout


@checked_builds
@pytest.mark.parametrize("arguments, message", [
    ([], "expected one FILE"),
    (["batch", "batch"], "expected one FILE"),
    (["absent"], "cannot read absent"),
    (["."], "is a folder"),
    (["empty"], "is empty"),
    (["prose"], "holds no dwords"),
    (["picture"], "give --gen for Intel or --gfx for AMD"),
    (["--gen", "10.7", "batch"], "--gen 10.7: expected"),
    (["--gen", "9", "--gfx", "9", "batch"], "give one of them"),
    (["--gen", "9", "--engine", "steam", "batch"], "--engine steam: expected"),
    (["--address", "0x1002", "batch"], "--address 0x1002: expected"),
    (["--buffer", "batch", "batch"], "ADDRESS=FILE"),
    (["--nested", "maybe", "batch"], "on or off"),
    (["--limit", "-1", "batch"], "above 0"),
    (["--fast", "batch"], "unknown option --fast"),
])
def test_refusals(machine, arguments, message):
    for name, content in {"batch": pack(END), "empty": b"", "prose": b"It hung.\n",
                          "picture": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"}.items():
        (machine.folder / name).write_bytes(content)
    result = machine.run(machine.gputap, "decode", "--json", *arguments, status=2)
    assert message in result.messages[0] and not result.stdout


def expected_listing(name):
    lines = (SAMPLES / f"expected/{name}.txt").read_text().splitlines()
    return [line.split()[:3] for line in lines if not line.startswith("#")]


@needs_shared
@pytest.mark.parametrize("name, dispatches", [
    *[(f"anv-{chip}-chain", 300) for chip in ("hsw", "skl", "tgl", "dg2")],
    *[(f"anv-{chip}-secondary", 14) for chip in ("hsw", "skl", "tgl")],
    ("neo-cl-skl", 3), ("neo-l0-skl", 7)])
def test_real_aub_files(machine, name, dispatches):
    result = parsed(machine.run(machine.gputap, "decode", SAMPLES / f"aub/{name}.aub.gz"))
    assert [command[:3] for command in result.commands] == expected_listing(name)
    assert len(result.groups) == dispatches


@needs_shared
@pytest.mark.parametrize("name, pci_id", [
    ("gen4-3d", "0x2a02"), ("gm45-3d", "0x2a42"), ("gen5-3d", "0x0042"), ("gen6-3d", "0x0112"),
    ("gen7-3d", "0x0162"), ("gen7-2d-copy", "0x0162")])
def test_libdrms_batches(machine, name, pci_id):
    result = parsed(machine.run(machine.gputap, "decode", "--gen", pci_id, "--address", "12300000",
                                SAMPLES / f"libdrm/{name}.batch"))

    # libdrm does not know one command, and takes its payload for two more.
    payload = ["0x12300260", "0x12300264"] if name == "gen6-3d" else []
    assert [(int(address, 16), header) for address, header, *_ in result.commands] == [
        (int(address, 16), header) for address, header, _ in expected_listing(name)
        if address not in payload]
    assert "UNKNOWN" not in result.names
