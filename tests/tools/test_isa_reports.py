# SPDX-License-Identifier: MIT
"""Where a capture's code comes from, its text, and what report and diff make of its lines."""

import csv
import json
import struct

import pytest
from support.kernels import BASE, CHIPS, TEXT, Traced, assemble, kernel, one_wave
from support.machine import checked_builds, release
from support.sqtt_files import capture, rdf
from support.sqtt_reports import columns, report, save, says

pytestmark = checked_builds
ENTRY = BASE + TEXT


@pytest.fixture
def code(machine):
    return save(machine, assemble(CHIPS[11], kernel(11)), "code.elf")


def test_text_has_the_ten_hottest_lines_and_csv_has_all(machine, code):
    command = machine.gputap, "report", "--code", code, save(machine, one_wave(11))
    section = machine.run(*command).stdout.split("Hottest lines")[1].split("\n\n")[0].splitlines()
    table = machine.run(*command, "--csv", "--table", "isa").stdout
    rows = list(csv.DictReader(table.splitlines()))

    assert len(section) == 2 + 10
    assert " ".join(section[2].split()) == (
        "3 1200 1197 0 72.3% main 0x1c s_waitcnt vmcnt(1) (for 0xc)")
    assert list(rows[0])[:8] == ["file", "shader", "offset", "text", "hits", "cycles",
                                 "stall_cycles", "idle_cycles"]
    assert len(rows) == 15 and rows[6]["text"] == "v_mul_f32_e32 v1, 0x40490fdb, v1"
    assert "s_setpc_b64" in machine.run(*command, "--table", "isa").stdout


# LLVM

@pytest.mark.parametrize("library, cause", [
    ("none", "no LLVM was found"), ("/no/such/file", "no LLVM was found"),
    ("libz.so.1", "no LLVM was found"), ("libLLVM-14.so.1", "does not know gfx1100")])
def test_without_a_fit_llvm_a_line_is_its_class_and_bytes(machine, code, library, cause):
    result = machine.run(machine.gputap, "report", "--json", "--code", code,
                         save(machine, one_wave(11)), GPUTAP_LLVM=library)
    document = json.loads(result.stdout)

    assert not result.stderr and says(document, cause)
    assert columns(document["isa"][6:7], "text", "hits") == [("valu 100202ff 40490fdb", 3)]


def test_a_word_that_llvm_refuses_is_still_walked(machine):
    elf = assemble(CHIPS[11], "@main\n .long 0xd5810000, 0x04c24110\n s_endpgm")
    stream = Traced(11).launch(ENTRY).begins().does("valu").ends()
    result = report(machine, stream, "--code", save(machine, elf, "code.elf"))

    assert columns(result["isa"], "text", "hits") == [
        ("valu d5810000 04c24110", 1), ("s_endpgm", 1)]


def test_a_word_on_which_llvm_crashes_costs_only_its_own_text(machine):
    """LLVM 23 does, on this image instruction."""
    machine.env["GPUTAP_LLVM"] = max(release("vulkan").glob("lib/libLLVM.so.*"))
    elf = assemble(CHIPS[12], "@main\n v_nop\n .long 0xe747b197, 0x7face9cd, 0x221b82ac\n s_endpgm")
    result = report(machine, Traced(12), "--table", "isa", "--code", save(machine, elf, "code.elf"))

    assert [row["text"] for row in result["isa"]][::2] == ["v_nop", "s_endpgm"]


def test_a_newer_chip_is_read_as_its_forerunner(machine):
    machine.env["GPUTAP_LLVM"] = "libLLVM-15.so.1"
    elf = save(machine, assemble("gfx1151", kernel(11)), "code.elf")

    assert report(machine, one_wave(11), "--code", elf)["isa"][-1]["text"] == "s_setpc_b64 s[30:31]"


@pytest.mark.parametrize("size, mask", [(32, "vcc_lo"), (64, "vcc")])
def test_the_text_is_for_the_wave_size(machine, size, mask):
    elf = assemble(CHIPS[11], f"""
        @main
        v_cmp_eq_u32 vcc_lo, v0, v1
        s_endpgm
        .amdgpu_pal_metadata
        amdpal.pipelines: [{{.hardware_stages: {{.cs: {{.wavefront_size: {size}}}}}}}]
        .end_amdgpu_pal_metadata
        .text""", linked=False)
    result = report(machine, Traced(11), "--table", "isa", "--code", save(machine, elf, "code.elf"))

    assert result["isa"][0]["text"] == f"v_cmp_eq_u32_e32 {mask}, v0, v1"


# Code that is damaged, or not the right one

def change_text_section(elf, field, value):
    elf, table = bytearray(elf), struct.unpack_from("<Q", elf, 40)[0]
    header = next(at for at in range(table, len(elf), 64) if elf[at + 8] & 4)
    struct.pack_into("<Q", elf, header + field, value)
    return bytes(elf)


DAMAGE = {
    "is not an ELF file": lambda elf: b"__CLANG_OFFLOAD_BUNDLE__" + elf,
    "is cut short": lambda elf: elf[:len(elf) // 2],
    "has a section of code that lies outside it": lambda elf: change_text_section(elf, 24, 1 << 40),
    "has a function that lies outside its code": lambda elf: change_text_section(elf, 32, 16),
}


@pytest.mark.parametrize("text", DAMAGE)
def test_a_damaged_code_object_is_named_and_the_rest_is_reported(machine, text):
    good = assemble(CHIPS[11], kernel(11), linked=False)
    stream = one_wave(11).launch(0x9000).runs_kernel(0x9000)
    content = capture(11, [stream], [(7, "good", ENTRY), (8, "bad", 0x9000)],
                      objects=[(7, good), (8, DAMAGE[text](good))])
    inside = report(machine, rdf(content))
    beside = report(machine, stream, "--code", save(machine, DAMAGE[text](good), "bad.elf"))

    assert says(inside, f"the code object {text}") and says(inside, "damaged: CodeObject at offset")
    assert (inside["waves"], inside["walked_waves"]) == (2, 1)
    assert says(beside, f"damaged: the code object bad.elf {text}")
    assert (beside["waves"], beside["isa"]) == (2, [])


def test_code_without_symbols_is_one_function(machine):
    elf = save(machine, assemble(CHIPS[11], "v_nop\n s_endpgm"), "bare.elf")
    result = report(machine, Traced(11).launch(ENTRY).begins().does("valu").ends(), "--code", elf)

    assert columns(result["isa"], "shader", "hits") == [("bare.elf", 1)] * 2


def test_code_of_another_machine_or_generation_is_not_used(machine):
    other = save(machine, assemble(CHIPS[12], kernel(12)), "other.elf")
    result = report(machine, one_wave(11), "--code", other, "--code", "/bin/true")

    assert says(result, "other.elf is for GFX12, and the trace is of GFX11")
    assert says(result, "/bin/true is an ELF file for another machine")
    assert result["waves_without_code"] == 1


@pytest.mark.parametrize("argument, message", [
    ("gone.elf", "cannot read gone.elf"), ("code.elf@high", "does not end in an address")])
def test_a_wrong_argument(machine, code, argument, message):
    result = machine.run(machine.gputap, "report", "--code", argument,
                         save(machine, one_wave(11)), status=2)
    assert message in result.stderr and not result.stdout


# rocprofv3

@pytest.fixture
def rocprof(machine):
    """Saves a file where `rocprofv3 --att -d out` does."""
    (machine.folder / "out/host").mkdir(parents=True)
    return lambda name, data: machine.folder / save(machine, data, f"out/host/{name}")


def launch_of(gfx, number, **options):
    stream = Traced(gfx).loads(1, 0x5000_0000).loads(number, BASE)
    return stream.launch(ENTRY).runs_kernel(**options)


@pytest.mark.parametrize("gfx", [9, 11, 12])
def test_what_rocprofv3_leaves(machine, rocprof, gfx):
    chip = CHIPS[gfx]
    rocprof(f"my_run_{chip}_code_object_id_2.out", assemble(chip, kernel(gfx, "_Z4blurPfi")))
    rocprof(f"my_run_{chip}_code_object_id_3.out", assemble(chip, kernel(gfx, "sharpen")))
    rocprof(f"other_{chip}_code_object_id_2.out", assemble(chip, kernel(gfx, "wrong")))
    rocprof("my_run_results.db", b"SQLite")
    streams = [rocprof(f"my_run_4711_shader_engine_{engine}_{dispatch}.att",
                       launch_of(gfx, number, turns=dispatch))
               for dispatch, number in ((2, 2), (3, 3), (10, 2)) for engine in (0, 1)]
    whole, one = report(machine, machine.folder / "out"), report(machine, streams[2])

    assert columns(whole["events"], "pipeline", "waves") == [
        ("blur", 2), ("sharpen", 2), ("blur", 2)]
    assert all(a["start_cycle"] + a["cycles"] <= b["start_cycle"]
               for a, b in zip(whole["events"], whole["events"][1:]))
    assert whole["walked_waves"] == 6 and says(whole, "3 separate traces")
    assert {(row["shader"], row["hits"]) for row in whole["isa"] if row["class"] == "vmem"} == {
        ("blur", 24), ("sharpen", 6)}
    assert one["events"][0]["pipeline"] == one["isa"][0]["shader"] == "sharpen"
    assert not one["caveats"]


def test_an_address_that_is_loaded_twice_and_a_marker_that_comes_late(machine, rocprof):
    for number, name in ((1, "first"), (2, "second")):
        rocprof(f"7_gfx1100_code_object_id_{number}.out", assemble(CHIPS[11], kernel(11, name)))
    stream = one_wave(11).loads(1, BASE, before_trace=True).loads(1, BASE, unloads=True)
    stream.loads(2, BASE).launch(ENTRY).runs_kernel(turns=5)
    result = report(machine, rocprof("7_1_shader_engine_0_1.att", stream))

    assert [event["pipeline"] for event in result["events"]] == ["first", "second"]
    assert {(row["shader"], row["hits"]) for row in result["isa"] if row["class"] == "vmem"} == {
        ("first", 3), ("second", 5)}


def test_a_folder_with_two_processes_and_lost_code(machine, rocprof):
    rocprof("7_gfx1100_code_object_id_1.out", assemble(CHIPS[11], kernel(11)))
    for process in (7, 8):
        rocprof(f"{process}_1_shader_engine_0_1.att", launch_of(11, 2))
    result = report(machine, machine.folder / "out")

    assert says(result, "1 x a stream of another process")
    assert (result["waves"], result["waves_without_code"]) == (1, 1)
    machine.run(machine.gputap, "export", "-o", "all.pftrace", "--waves", "out")


# diff

def diff(machine, *arguments):
    return json.loads(machine.run(machine.gputap, "diff", "--json", *arguments).stdout)


@pytest.mark.parametrize("library", ["", "none"])
def test_diff_aligns_the_lines_and_compares_them_for_each_wave(machine, code, library):
    machine.env["GPUTAP_LLVM"] = library
    edited = kernel(11, inside="ds_read_b32 v9, v0").replace("v2, v0", "v7, v0")
    after = Traced(11).launch(ENTRY)
    for _ in range(2):
        after.runs_kernel(latency=900, inside=["lds"], longer_by=8)
    new_code = save(machine, assemble(CHIPS[11], edited), "new.elf")
    result = diff(machine, "--code", code, "--code", new_code,
                  save(machine, one_wave(11), "a"), save(machine, after, "b"))

    assert columns(result["lines"], "shader", "before_offset", "after_offset", "before_cycles",
                   "after_cycles", "change_cycles", "remark") == [
        ("main", 0x1c, 0x1c, 1200, 2700, 1500, None), ("main", None, 0x2c, None, 3, 3, "new")]


def test_diff_aligns_long_shaders_with_different_names(machine):
    def run(name, extra, stall):
        body = [f"v_add_f32 v{i % 200}, v{i % 7}, v{extra}" if i % 5 else f"s_mov_b32 s0, {i}"
                for i in range(5000)]
        source = "\n".join([f"@{name}", *["ds_nop"] * extra, *body, "s_nop 0", "s_endpgm"])
        stream = Traced(11).launch(ENTRY).begins().does(*["lds"] * extra)
        stream.does(*["valu" if i % 5 else "salu" for i in range(5000)]).after(stall).does("wait")
        elf = assemble(CHIPS[11], source, linked=False)
        return save(machine, rdf(capture(11, [stream.ends()], [(7, name, ENTRY)],
                                         objects=[(7, elf)])), name)

    result = diff(machine, run("old", 0, 100), run("new", 30, 300))

    assert says(result, "new is taken for a new version of old")
    assert columns(result["lines"], "text", "change_cycles", "remark") == [
        ("s_nop 0", 200, None), *[("ds_nop", 1, "new")] * 30]
