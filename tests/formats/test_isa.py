# SPDX-License-Identifier: MIT
"""The time of each line: waves walked through kernels that LLVM assembles."""

import pytest
from support.kernels import BASE, CHIPS, TEXT, Traced, assemble, kernel, one_wave, wait_for_loads
from support.machine import ROOT, checked_builds
from support.sqtt_files import CONTAINERS, DRAW, GRAPHICS, capture
from support.sqtt_reports import columns, every_container, report, save, says

pytestmark = checked_builds
every_generation = pytest.mark.parametrize("gfx", [9, 10, 11, 12])
ENTRY = BASE + TEXT
OUTCOMES = ("walked_waves", "cut_waves", "given_up_waves", "ambiguous_waves",
            "waves_without_code", "graphics_waves")


def lines(machine, stream, source=None, *flags):
    code = save(machine, assemble(CHIPS[stream.gfx], source or kernel(stream.gfx)), "code.elf")
    return report(machine, stream, "--code", code, *flags)


def outcomes(result):
    return {key.replace("_waves", ""): result[key] for key in OUTCOMES if result[key]}


def times(result):
    return columns(result["isa"], "hits", "cycles", "stall_cycles", "idle_cycles")


def hits(result):
    return [row["hits"] for row in result["isa"]]


@every_generation
def test_a_loop_a_barrier_and_a_call(machine, gfx):
    result = lines(machine, one_wave(gfx))
    one = 4 if gfx == 9 else 1  # the cycles of a plain instruction
    gap = 4 - one
    barrier = {9: [(1, 64, 60, 0)], 12: [(1, 1, 0, 3), (1, 60, 59, 0)]}.get(gfx, [(1, 63, 3, 0)])

    assert outcomes(result) == {"walked": 1}
    assert times(result) == [
        (1, one, 0, 100),
        (1, 200, 200 - one, 0),
        (3, 3 * one, 0, 3 * gap),
        (3, 3 * one, 0, 3 * gap),
        (3, 1200, 1200 - 3 * one, 0),
        *[(0, 0, 0, 0)] * (gfx >= 11),
        (3, 36 + 3 * one, 36, 3 * (8 - one)),
        (3, 120, 120 - 3 * one, 0),
        (3, 3 * one, 0, 3 * gap),
        (3, 3 * one, 0, 3 * gap),
        *barrier,
        (1, one, 0, 3 * (gfx == 12)),
        (1, 4, 0, 16) if gfx == 9 else (1, 19, 0, 0),
        (1, 4, 0, 8 - one),
        (1, one, 0, 4),
    ]
    assert sum(hits(result)) == result["instructions"]
    assert says(result, "untested on GFX10") == (gfx == 10)

    # Each cycle of the wave is on one line. On GFX9 its end comes as s_endpgm is issued.
    assert sum(cycles + idle for _, cycles, _, idle in times(result)) == \
        result["events"][0]["cycles"] + 4 * (gfx == 9)


@every_generation
def test_a_stalled_wait_names_its_loads(machine, gfx):
    rows = lines(machine, one_wave(gfx))["isa"]
    first, second = (hex(row["offset"]) for row in rows if row["class"] == "vmem")

    assert [row["waited_for"] for row in rows if row["waited_for"]] == ["0x0", first, second]
    assert [row["waited_for"] for row in lines(machine, one_wave(gfx, latency=4))["isa"]
            if row["class"] == "wait"] == ["0x0", None, second]


@every_generation
def test_a_wait_for_the_last_turn_and_for_the_caller(machine, gfx):
    source = f"""
        @main
        1:
        {wait_for_loads(gfx, 0)}
        global_load_dword v1, v0, s[2:3]
        ds_read_b32 v2, v0
        s_cbranch_scc1 1b
        s_call_b64 s[30:31], 2f
        @callee
        2:
        {"s_wait_loadcnt_dscnt 0" if gfx == 12 else "s_waitcnt vmcnt(0) lgkmcnt(0)"}
        s_endpgm
    """
    stream = Traced(gfx).launch(ENTRY).begins()
    stream.does("wait", "load", "lds", "taken", "wait", "load", "lds", "not taken", "jump", "wait",
                each=100).lands(ENTRY + 0x100).ends()
    rows = lines(machine, stream, source)["isa"]

    assert [row["waited_for"] for row in rows if row["class"] == "wait"] == [
        "0x4", f"main+0x4, main+{rows[2]['offset']:#x}"]
    assert times({"isa": rows})[0][3] == 100


@every_generation
def test_waves_in_turn_and_long_waves(machine, gfx):
    source = """
        @main
        1:
        v_mov_b32 v0, v1
        s_swappc_b64 s[30:31], s[6:7]
        s_cbranch_scc1 1b
        s_endpgm
        @helper
        s_setpc_b64 s[30:31]
    """
    stream, turns = Traced(gfx).launch(ENTRY), {2: 9000, 7: 20}
    for slot in turns:
        stream.wave(slot).begins().start(slot, unit=1)
    for turn in range(9000):
        for slot in (slot for slot in turns if turn < turns[slot]):
            stream.wave(slot).does("valu", "jump", "jump").lands(ENTRY + 0x100)
            stream.does("taken" if turn + 1 < turns[slot] else "not taken").lands(ENTRY + 8)
    for slot in turns:
        stream.wave(slot).end(slot, unit=1).ends()
    result = lines(machine, stream, source)

    assert outcomes(result) == {"walked": 2}
    assert sorted(hits(result)) == [2, 9020, 9020, 9020, 9020]


@every_generation
@pytest.mark.parametrize("fault", ["extra", "early end", "wild jump", "no target"])
def test_a_wave_that_does_not_fit_adds_to_no_line(machine, gfx, fault):
    stream = one_wave(gfx)
    if fault == "extra":
        stream.runs_kernel(inside=["lds"])
    elif fault == "early end":
        stream.begins().does("smem", "wait", "load", each=40).ends()
    elif fault == "wild jump":
        stream.runs_kernel(longer_by=0x4000)
    else:
        stream.lands = lambda address: stream
        stream.runs_kernel()
    result = lines(machine, stream)

    assert outcomes(result) == {"walked": 1, "given_up": 1}
    assert says(result, "1 x a traced wave that was given up")
    assert result["isa"] == lines(machine, one_wave(gfx))["isa"]


@every_generation
@pytest.mark.parametrize("cause", ["loss", "end of the stream", "context save"])
def test_a_wave_that_is_cut_short_counts_that_far(machine, gfx, cause):
    stream = Traced(gfx).launch(ENTRY).begins().does("smem", "wait", "load", each=8)
    if cause != "end of the stream":
        (stream.lose() if cause == "loss" else stream.start(0, count=66)).does("salu", "lds").ends()
    result = lines(machine, stream)

    assert outcomes(result) == {"cut": 1} and says(result, "cut short")
    assert hits(result)[:5] == [1, 1, 1, 0, 0]


@every_generation
def test_a_trap_handler_is_on_no_line(machine, gfx):
    stream = Traced(gfx).launch(ENTRY).begins().does("salu", "trap", "lds", "wait", each=100)
    stream.does("smem", "return", each=100).lands(ENTRY + 8).does("valu", each=8).ends()
    result = lines(machine, stream, "@main\n s_mov_b32 s0, 0\n s_trap 2\n v_nop\n s_endpgm")

    assert outcomes(result) == {"walked": 1}
    assert hits(result) == [1, 1, 1, 1] and times(result)[2][3] == 8


def test_gfx9_names_its_issues_late_and_replays_them(machine):
    stream = Traced(9).launch(ENTRY).begins()
    stream.issue().after(4).issue().after(4).name("valu").name("salu")
    stream.issue().after(4).does("wait").name("load").does("replay").issue().end(0).name("message")
    result = lines(machine, stream, """
        @main
        s_mov_b32 s0, 0
        v_nop
        global_load_dword v1, v0, s[2:3]
        s_nop 0
        s_endpgm""")

    assert outcomes(result) == {"walked": 1} and hits(result) == [1] * 5


def test_rdna_tokens_of_other_simds_void_loads_and_the_rate_of_doubles(machine):
    stream = Traced(11, header=6 << 28).launch(ENTRY).begins()
    stream.does("double", "neighbour", "wait", each=40).ends()
    result = lines(machine, stream, """
        @main
        v_add_f64 v[0:1], v[0:1], v[0:1]
        global_load_dword v1, v0, s[2:3]
        s_endpgm""")

    assert times(result)[:2] == [(1, 32, 0, 40), (1, 49, 48, 0)]


@pytest.mark.parametrize("has_token", [False, True])
@pytest.mark.parametrize("after, tokens", [
    ("v_nop", ["valu"]), ("s_nop 1\n s_nop 1\n v_nop", ["wait", "wait", "valu"]),
    ("global_inv\n s_nop 1", ["load", "wait"]), ("global_inv\n s_nop 1", ["wait", "wait"])])
def test_a_hidden_barrier_wait_gets_the_gap(machine, has_token, after, tokens):
    stream = Traced(12, header=1 << 59).launch(ENTRY).begins().does("signal").after(100)
    stream.does(*["wait"] * has_token, *tokens, "salu").ends()
    result = lines(machine, stream, f"""
        @main
        s_barrier_signal -1
        s_barrier_wait -1
        {after}
        s_mov_b32 s0, 0
        s_endpgm""")

    assert outcomes(result) == {"walked": 1} and set(hits(result)) == {1}
    assert times(result)[1][1] == 99 + has_token


@pytest.mark.parametrize("has_token", [0, 1])
def test_a_wait_for_dependencies_may_leave_a_token(machine, has_token):
    own = ["wait"] * has_token
    stream = Traced(11).launch(ENTRY).begins().does(*own, "wait", *own, "valu", "salu").ends()
    result = lines(machine, stream, """
        @main
        s_waitcnt_depctr 0xfff
        s_nop 0
        s_waitcnt_depctr 0xfff
        v_nop
        s_mov_b32 s0, 0
        s_endpgm""")

    assert hits(result) == [has_token, 1, has_token, 1, 1, 1]


def pipeline_capture(gfx, streams):
    """As a driver writes it: an unlinked object, which is loaded where its code starts."""
    elf = assemble(CHIPS[gfx], kernel(gfx), linked=False)
    return capture(gfx, streams, [(7, "blur", ENTRY)], objects=[(7, elf)])


@pytest.mark.parametrize("container", ["rdf", "zstd"])
def test_a_container_has_its_code_and_engines_add_up(machine, container):
    result = report(machine, CONTAINERS[container](pipeline_capture(11, [one_wave(11)] * 3)))

    assert outcomes(result) == {"walked": 3}
    assert {row["shader"] for row in result["isa"]} == {"blur main", "blur main_helper"}
    assert hits(result) == [3 * count for count in hits(lines(machine, one_wave(11)))]


def test_an_entry_whose_high_bits_were_set_before_the_trace(machine):
    stream = Traced(11).launch(ENTRY % (1 << 40)).runs_kernel(ENTRY)
    result = report(machine, CONTAINERS["rdf"](pipeline_capture(11, [stream])))

    assert outcomes(result) == {"walked": 1}


def test_a_b00p_file_with_a_linked_object(machine):
    content = capture(12, [one_wave(12)], [(7, "", BASE)],
                      objects=[(7, assemble(CHIPS[12], kernel(12)))])
    result = report(machine, CONTAINERS["b00p"](content))

    assert result["isa"] == lines(machine, one_wave(12))["isa"]


@every_container
def test_graphics_waves_and_waves_without_code_are_counted(machine, write):
    stream = Traced(11).on(GRAPHICS).launch(BASE + TEXT).runs_kernel()
    stream.event(DRAW, 1).begins().does("valu").ends().launch(0x5000).begins().does("valu").ends()
    code = save(machine, assemble(CHIPS[11], kernel(11)), "code.elf")
    result = report(machine, write(capture(11, [stream])), "--code", f"{code}@{BASE:#x}")

    assert outcomes(result) == {"walked": 1, "graphics": 1, "waves_without_code": 1}
    assert says(result, "1 x a traced wave of graphics") and says(result, "the first at 0x5000")


def test_filters_select_the_waves(machine):
    stream = one_wave(11).launch(ENTRY + 0x200).runs_kernel(ENTRY + 0x200, turns=5)
    code = save(machine, assemble(CHIPS[11], kernel(11) + kernel(11, "other")), "code.elf")
    result = report(machine, stream, "--code", f"{code}@{BASE}", "--name", "other")

    assert outcomes(result) == {"walked": 1} and max(hits(result)) == 5
    assert {row["shader"] for row in result["isa"]} == {"other", "other_helper"}


def test_without_an_address_only_one_kernel_may_fit(machine):
    def shaders(*sources):
        names = [save(machine, assemble(CHIPS[11], source), f"{i}.elf")
                 for i, source in enumerate(sources)]
        result = report(machine, one_wave(11), *(f"--code={name}" for name in names))
        return outcomes(result), {row["shader"] for row in result["isa"]}

    other = kernel(11, "other", inside="v_nop")
    assert shaders(other, kernel(11)) == ({"walked": 1}, {"main", "main_helper"})
    assert shaders(kernel(11, "twin"), kernel(11)) == ({"ambiguous": 1}, set())
    assert shaders(other, other) == ({"given_up": 1}, set())


def test_the_table_has_all_code_when_it_is_asked_for(machine):
    source = kernel(11) + "@unused\n v_nop\n s_endpgm\n s_code_end\n .long 0x12345678"

    assert "unused" not in {row["shader"] for row in lines(machine, one_wave(11), source)["isa"]}
    assert columns(lines(machine, one_wave(11), source, "--table", "isa")["isa"][-2:],
                   "shader", "offset", "address", "text", "hits") == [
        ("unused", 0, "0x1900", "v_nop", 0), ("unused", 4, "0x1904", "s_endpgm", 0)]
    assert says(report(machine, one_wave(11), "--table", "isa"), "--code FILE can give it")


def test_the_code_that_the_layer_saves_from_radv(machine):
    result = report(machine, ROOT / "tests/released/9f941a9/capture-submit2.rgp", "--table", "isa")
    names = [row["text"].split()[0] for row in result["isa"]]

    assert names[-1] == "s_endpgm" and all("_" in name for name in names)
    assert outcomes(result) == {"given_up": 5}  # The fake runs no shaders.
