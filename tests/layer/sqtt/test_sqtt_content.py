# SPDX-License-Identifier: MIT
"""What a thread trace says about its work: markers, code and times."""

import itertools
import json
import re

import pytest
from support import amd
from support.capturing import (ENGINES, capture, capture_case, capture_script, capture_vkcube,
                               capture_with_radv, traced_packets, with_findings)
from support.machine import both_radvs, every_build
from support.traces import Trace, inside

pytestmark = both_radvs

GENERATIONS = ["polaris10", "vega10", "navi10", "navi21", "navi31"]
PIPELINE_BARRIER, BEGIN_PASS, END_PASS = 24, 31, 33
DRAW, DISPATCH, INDIRECT, COPY, FILL = 0, 6, 7, 8, 14
DMA_DATA = 0x50


def markers_of(result):
    return amd.read_markers(amd.packets_captured(result.packets))


def without_calls(markers):
    return [marker for marker in markers if marker[0] not in ("call", "return")]


@pytest.mark.parametrize("chip", GENERATIONS)
def test_every_kind_of_marker(machine, chip):
    result = capture_case(machine, chip, "every_marker", "submit=2")
    names = result.captures["gputap-submit2.rgp"].names
    markers = [(*m[:2], names[m[2]].split("#")[0]) if m[0] == "bind" else m
               for m in without_calls(markers_of(result))]

    barrier, done = [("barrier", 1), ("barrier end",)], ("done",)
    drawing = [("bind", 0, "main"), ("event", DRAW), done]
    assert markers == [
        ("start", 0, 7), ("push", 'outer "é"'), ("bind", 1, "counter"),
        ("event", DISPATCH, 5, 1, 1), done, *barrier, ("barrier", 1), ("pop",), ("barrier end",),
        ("event", INDIRECT), done, *barrier, ("event", FILL), done, *barrier,
        ("event", COPY), done, *barrier,
        ("event", DISPATCH, 7, 1, 1), ("done if",), ("event", DISPATCH, 9, 1, 1), ("done if",),
        *drawing, ("start", 0, 7), *drawing, ("end",), *barrier, ("end",)]


@pytest.mark.parametrize("chip", GENERATIONS)
def test_a_capture_adds_no_drain_and_no_dispatch(machine, chip):
    traced = capture_case(machine, chip, "every_marker", "submit=2")
    bare = with_findings(machine, machine.run(machine.app("vk_cases"), "every_marker"))

    ours = amd.disturbances(amd.packets_captured(traced.packets))
    theirs = amd.disturbances(bare.packets)

    # The stop opens with a drain of its own. The bare run has the driver's preamble in front.
    stop = max(i for i, packet in enumerate(ours) if packet[1:] == (amd.PS_FLUSH,))
    assert stop > 20 and ours[:stop] == theirs[-stop:]


def seen_by_the_program(markers):
    """Without the barriers and clears that RADV makes for a pass, and its copy for a present."""
    kept, depth = [], 0

    # Later releases put an empty command buffer in front, for a timestamp.
    markers = markers[2:] if markers[1] == ("end",) else markers
    for marker in markers[:markers.index(("end",)) + 1]:
        is_internal = marker in [("call", PIPELINE_BARRIER), ("return", PIPELINE_BARRIER)]
        if marker[0] == "return" and marker[1] in (BEGIN_PASS, END_PASS):
            depth -= 1
        if not depth and not is_internal and not marker[0].startswith("barrier"):
            kept.append(marker[:2] if marker[0] == "bind" else marker)
        depth += marker[0] == "call" and marker[1] in (BEGIN_PASS, END_PASS)
    return kept


@pytest.mark.parametrize("chip", ["polaris10", "vega10", "navi10", "navi21"])
def test_vkcube_has_the_markers_and_the_code_of_radvs_own_capture(desktop, chip):
    oracle, result = capture_with_radv(desktop, chip), capture_vkcube(desktop)
    radvs, ours = oracle.capture, result.captures["gputap-frame3.rgp"]

    # Queue timings and calibration came to RADV after 22.3. We calibrate twice, and it once.
    kinds = [kind for kind, _ in itertools.groupby(ours.kinds)]
    assert [kind for kind in kinds if desktop.has_radv_25 or kind not in (5, 6)] == radvs.kinds
    assert markers_of(result) != [] and seen_by_the_program(markers_of(oracle)) == [
        m[:2] if m[0] == "bind" else m for m in markers_of(result)]

    (our_hash,), (their_hash,) = ([m[2] for m in markers_of(r) if m[0] == "bind"]
                                  for r in (result, oracle))
    our_code, their_code = ours.code[our_hash], radvs.code[their_hash]
    assert list(ours.code) == list(ours.loaded) == list(ours.names) == [our_hash]
    assert our_code.shaders.keys() == their_code.shaders.keys()

    # RADV also has the padding after the last instruction.
    for symbol, code in our_code.shaders.items():
        assert re.fullmatch(re.escape(code) + b"(\0\0\x9f\xbf)*", their_code.shaders[symbol])

    assert our_code.metadata.keys() == their_code.metadata.keys()
    assert our_code.elf[48:52] == their_code.elf[48:52]
    for stage, fields in their_code.metadata[".hardware_stages"].items():
        assert our_code.metadata[".hardware_stages"][stage].items() >= fields.items()


@pytest.mark.parametrize("chip, mapping", [
    ("polaris10", {".vertex": ".ls", ".hull": ".hs", ".domain": ".es", ".geometry": ".gs"}),
    ("vega10", {".vertex": ".hs", ".hull": ".hs", ".domain": ".gs", ".geometry": ".gs"}),
    ("navi21", {".vertex": ".hs", ".hull": ".hs", ".domain": ".gs", ".geometry": ".gs"}),
])
def test_binutils_and_llvm_read_the_code_of_every_stage(machine, chip, mapping):
    code, = capture_case(machine, chip, "every_stage", "submit=2").captures[
        "gputap-submit2.rgp"].code.values()
    (machine.folder / "code.elf").write_bytes(code.elf)

    assert {stage: shader[".hardware_mapping"][0] for stage, shader in
            code.metadata[".shaders"].items()} == mapping | {".pixel": ".ps"}

    read = machine.run("readelf", "-a", "-W", "code.elf")
    assert not read.stderr and "AMD GPU" in read.stdout and "NT_AMDGPU_METADATA" in read.stdout
    assert "amdpal.pipelines" in machine.run("llvm-readelf", "-n", "code.elf").stdout

    for symbol, data in code.shaders.items():
        start = int(re.search(rf"(\w+) +{len(data)} FUNC .* {symbol}", read.stdout)[1], 16)
        listing = machine.run("llvm-objdump", "-d", f"--start-address={start}",
                              f"--stop-address={start + len(data)}", "code.elf").stdout
        assert ".long" not in listing and "s_endpgm" in listing.splitlines()[-1]


def copies(packets):
    """Copies that wait, and so are no prefetch."""
    return [p for p in packets if amd.opcode_of(p) == DMA_DATA and p[1] >> 31 and p[6] & 0xFFFF]


@pytest.mark.parametrize("when, script", [
    ("submit=2", "p 1 ; 1 ; 1 ;"), ("submit=1", "p 1 ; 1 ;"), ("submit=1..2", "; p 1 ; 1 ;"),
])
def test_code_is_copied_once_and_outside_the_capture(machine, when, script):
    result = capture_script(machine, when, script)
    rgp, = result.captures.values()

    assert [rgp.names[key] for key in rgp.code] == ["kernel 1"]
    assert len(copies(result.packets)) == 1 and not copies(amd.packets_captured(result.packets))


@every_build
def test_code_is_copied_inside_a_capture_only_on_request(machine):
    def take(*flags):
        result = capture_script(machine, "submit=1..3", "p 1 ; p 2 ; p 3 ;", flags=flags)
        rgp = result.captures["gputap-submit1.rgp"]
        (machine.folder / "gputap-submit1.rgp").unlink()
        copies = [p for p in traced_packets(result)[0] if amd.opcode_of(p) == 0x50]
        return [rgp.names[key] for key in rgp.code], len(copies), result

    names, copies, result = take()
    assert names == ["kernel 1", "kernel 3"]
    assert "1 pipelines that first ran in its middle; --sqtt-code always" in result.stderr

    names, more_copies, result = take("--sqtt-code", "always")
    assert names == ["kernel 1", "kernel 2", "kernel 3"] and more_copies == copies + 1
    assert "so their code was copied inside it" in result.trace.notes[0]


@pytest.mark.parametrize("queue", ["g", "c"])
@pytest.mark.parametrize("chip", GENERATIONS)
def test_queue_timings_and_the_slice_agree_with_the_timeline(machine, chip, queue):
    result = capture(machine, chip, "submit=2..3", queue)
    rgp, (span,) = result.captures["gputap-submit2.rgp"], result.trace.of("other", "thread trace")
    (cpu_0, gpu_0), (cpu_1, gpu_1) = rgp.clocks

    assert span.extras == {"file": "gputap-submit2.rgp", "pstate": "profile_peak"}
    assert [s.submission for s in result.trace.of("command buffer") if inside(s, span)] == [2, 3]
    assert [s.submission for s in rgp.submits] == [2, 3] and span.submission == 2

    for submit in rgp.submits:
        item, = (s for s in result.trace.of("command buffer") if s.submission == submit.submission)
        call, = (c for c in result.trace.calls if item.id in c.caused)
        assert call.start <= submit.cpu <= call.end and item.queue == span.queue
        for ticks, ns in (submit.start, item.start), (submit.end, item.end):
            assert abs(cpu_0 + (ticks - gpu_0) * (cpu_1 - cpu_0) / (gpu_1 - gpu_0) - ns) < 50_000


@pytest.mark.parametrize("queue", ["g", "c"])
@pytest.mark.parametrize("chip", GENERATIONS)
def test_our_timestamps_are_the_packets_that_radv_uses(machine, chip, queue):
    def timestamps(packets):
        shapes = {0x40: lambda p: p[1] & 15 == 9 and p[:2], 0x47: lambda p: [*p[:2], p[3] >> 16],
                  0x49: lambda p: p[2] >> 29 == 3 and p[:3]}
        found = (shapes[amd.opcode_of(p)](p) for p in packets if amd.opcode_of(p) in shapes)
        return [shape for shape in found if shape]

    ours = capture_script(machine, "frame=9", f"{queue} ;", chip)
    radvs = with_findings(machine, machine.record(
        machine.app("vk_cases"), "scripted", SCRIPT=f"{queue}|;"))
    assert timestamps(ours.packets) and timestamps(ours.packets) == timestamps(radvs.packets)[:3]


@pytest.mark.threads
@every_build
def test_eight_threads_secondaries_and_chain_boundaries(machine):
    result = capture_case(machine, "navi21", "marking_threads", "submit=1",
                          flags=["--sqtt-buffer", "8M"])
    markers = [m for m in without_calls(markers_of(result)) if m[0] in ("push", "event", "done")]

    assert result.chains >= 16 and result.messages == ["thread trace in gputap-submit1.rgp"]
    assert markers == [marker for groups in range(1, 9) for i in range(1500) for marker in [
        ("push", f"{groups}:{i:0{1 + i % 41}}"), ("event", DISPATCH, groups, 1, 1), ("done",)]]


def test_a_placeholder_that_fails_its_check_is_left_alone_and_harmless(machine):
    result = capture_case(
        machine, "navi21", "one_dispatch", "submit=1", VK_ADD_LAYER_PATH=machine.build / "tests",
        VK_INSTANCE_LAYERS="VK_LAYER_FAKE_skew", FAKE_SKEW="change-markers")

    # It runs as the driver wrote it. The fake would have objected to a target that is not resident.
    assert "marker could not be placed" in result.stderr and not result.captures
    assert any(amd.opcode_of(p) == 0x40 and p[2] >> 20 == 0x988 for p in result.packets)


@pytest.mark.parametrize("case", ["every_marker", "every_stage"])
def test_validation_has_nothing_to_say_about_a_capture(machine, case):
    result = capture_case(machine, "navi21", case, "submit=2",
                          VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")
    assert result.captures["gputap-submit2.rgp"].code and "Validation" not in result.stdout


def test_without_instruction_timing_the_mask_is_radvs(desktop):
    desktop.env["RADV_THREAD_TRACE_INSTRUCTION_TIMING"] = "false"
    desktop.env["GPUTAP_SQTT_INSTRUCTIONS"] = "off"
    oracle, result = capture_with_radv(desktop, "navi10"), capture_vkcube(desktop)

    assert amd.start_stream(result.steps, "navi10") == amd.start_stream(oracle.steps, "navi10")
    assert result.captures["gputap-frame3.rgp"].instruction_mode == 0


def test_without_the_option_nothing_is_marked_or_claimed(machine):
    machine.use_amd("navi21")
    result = with_findings(machine, machine.record(
        machine.app("vk_cases"), "every_marker", flags=["-q"], FAKE_AMDGPU_QUIRK="vmid-held"))

    assert not amd.read_markers(result.packets) and not result.messages
    assert len(result.trace.of("dispatch")) == 4


@pytest.mark.parametrize("queue", ["g", "c"])
@pytest.mark.parametrize("chip", GENERATIONS)
def test_capture_file_report_and_export_agree(machine, chip, queue):
    script = f"{queue} 9 ; p [solve 70 [edge 3 ] ] ; p 11 ; 9 ;"
    result = capture_script(machine, "submit=2..3", script, chip)

    # RGP's one objection is to the older chips themselves.
    is_rdna = chip.startswith("navi")
    report = json.loads(machine.run(machine.gputap, "report", "--json", "--check",
                                    "gputap-submit2.rgp", status=int(not is_rdna)).stdout)
    assert [breach["rule"] for breach in report["breaches"]] == ["rdna"] * (not is_rdna)
    assert [(e["grid"], e["waves"], e["pipeline"], e["label"]) for e in report["events"]] == [
        ("70x1x1", 70, "kernel 1", "solve"), ("3x1x1", 3, "kernel 1", "edge"),
        ("11x1x1", 11, "kernel 2", None)]
    assert (report["waves"], report["losses"]) == (84, 0)
    assert [stream["engine"] for stream in report["streams"]] == ENGINES[chip]

    machine.run(machine.gputap, "export", "-o", "merged", "gputap.pftrace", "gputap-submit2.rgp")
    merged, (span,) = Trace(machine.folder / "merged"), result.trace.of("other")
    assert [(s.submission, s.queue) for s in merged.of("dispatch")] == [
        (n, span.queue) for n in (2, 2, 3)]
    for item in merged.of("dispatch"):
        buffer, = (s for s in result.trace.of("command buffer") if s.submission == item.submission)
        assert buffer.start - 50_000 <= item.start <= item.end <= buffer.end + 50_000


def test_without_instruction_timing_there_are_waves_and_no_instructions(machine):
    def report(*flags):
        capture_script(machine, "submit=1", "64 ;", flags=flags)
        return json.loads(machine.run(machine.gputap, "report", "--json",
                                      "gputap-submit1.rgp").stdout)

    assert report()["instructions"] > 0
    assert report("--sqtt-instructions", "off").items() >= {"waves": 64, "instructions": 0}.items()
