# SPDX-License-Identifier: MIT
"""The report of a thread trace: real streams, and tokens that the tests write."""

import gzip
import json
import random
import struct

import pytest
from support.machine import SHARED, checked_builds, needs_shared
from support.sqtt_files import (COMPUTE, DISPATCH, DISPATCH_INDIRECT, DRAW, FILL, GRAPHICS,
                                PIPELINES, SECOND_COMPUTE, SHADOWS, Stream, b00p, capture,
                                code_object, frame, rdf, two_engines)
from support.sqtt_reports import (columns, every_container, every_generation, export, mix, raw,
                                  report, save, says)


# What others wrote

@needs_shared
@pytest.mark.parametrize("case", [
    "gfx950-gemm", "gfx950-plus", "gfx1100-gemm", "gfx1100-gemm-3k", "gfx1100-plus", "gfx1100-sync",
    "gfx1200-gemm-3k", "gfx1201-gemm", "gfx1201-plus", "gfx1201-sync"])
def test_real_streams_match_amds_decoder(machine, case):
    folder = SHARED / "data/sqtt" / case
    expected = json.loads((folder / "expected.json").read_text())["streams"]
    results = json.loads(machine.run(machine.gputap, "report", "--json",
                                     *(folder / stream["file"] for stream in expected)).stdout)
    keys = "waves", "first_wave_start", "last_wave_end", "peak_waves", "instructions"

    assert len(results) == len(expected)
    for result, stream in zip(results, expected):
        bind, event = stream["markers"]
        assert columns(result["streams"], *keys) == columns([stream], *keys)
        assert mix(result) == stream["instructions_by_class"]
        assert (result["waves"], result["streams"][0]["markers"]) == (stream["waves"], 2)
        assert columns(result["events"], "pipeline_hash", "command", "grid", "waves") == [
            (bind["api_pso_hash"], event["cmd_id"], "x".join(map(str, event["dims"])),
             stream["waves"])]
        assert result["caveats"] == []


@needs_shared
@every_container
@pytest.mark.parametrize("case, gfx, waves, cycles", [
    ("gfx1100-gemm", 11, 1024, range(4171, 4300)), ("gfx1201-gemm", 12, 1024, range(5374, 5400)),
    ("gfx950-gemm", 9, 128, range(4196, 4300))])
def test_real_engines_join_into_one_dispatch(machine, write, case, gfx, waves, cycles):
    paths = sorted((SHARED / "data/sqtt" / case).glob("*.sqtt"))
    streams = [path.read_bytes() for path in (paths[:4] if gfx == 9 else paths)]  # one die
    event, = report(machine, write(capture(gfx, streams)))["events"]

    assert (event["waves"], event["grid"], event["remark"]) == (waves, "32x32x1", None)
    assert event["cycles"] in cycles


@needs_shared
def test_real_gfx9_stream_without_its_prefix(machine):
    data = (SHARED / "data/sqtt/gfx950-gemm/k0-se00.sqtt").read_bytes()[8:]
    assert "--gfx" in machine.run(machine.gputap, "report", save(machine, data), status=2).stderr

    stream, = report(machine, data, "--gfx", "gfx950")["streams"]
    assert (stream["waves"], stream["last_wave_end"], stream["instructions"]) == (32, 500312, 232)


@needs_shared
@pytest.mark.parametrize("name", [
    "polaris10-mesa25", "vega10-mesa25", "navi10-mesa25", "navi21-mesa25", "navi21-vkcube-mesa22",
    "navi21-vkcube-mesa25", "navi31-mesa25", "gfx1150-mesa25", "gfx1201-mesa26"])
def test_radvs_files_open_and_filler_is_undecodable(machine, name):
    path = SHARED / f"data/radv-rgp/{name}.rgp"
    result = report(machine, path)

    assert result["waves"] == 0 and result["streams"] and says(result, "undecodable")
    assert not any(stream["decoded"] for stream in result["streams"])
    assert sum(chunk["bytes"] for chunk in result["chunks"]) == path.stat().st_size - 56
    assert result["pipelines"] and all(p["vgprs"] and p["code_bytes"] for p in result["pipelines"])

    rules = {b["rule"] for b in report(machine, path, "--check", status=1)["breaches"]}
    assert rules == {"timestamp", "events"} | ({"rdna"} if name[:4] in ("pola", "vega") else set())


# Tokens

@checked_builds
@every_generation
@every_container
def test_a_frame(machine, gfx, write):
    result = report(machine, write(two_engines(gfx)))

    assert (result["waves"], result["device"], result["api"]) == (26, "test GPU", "Vulkan")
    assert columns(result["streams"], "engine", "waves", "first_wave_start", "last_wave_end",
                   "peak_waves") == [(0, 7, 2000, 601800, 4), (1, 19, 2700, 602500, 16)]
    assert columns(result["events"], "call", "pipeline", "label", "grid", "workgroup", "waves",
                   "cycles", "duration_ns", "peak_waves", "command_buffer", "remark") == [
        ("dispatch", "blur", "post", "8x4x1", "8x8x1", 22, 2000, 1000, 16, 2, None),
        ("draw", f"{SHADOWS:016x}", "frame", None, None, 4, 800, 400, 2, 6, "approximate")]
    assert result["events"][0]["peak_occupancy"] == 16 / 256
    assert result["events"][0]["mean_waves"] == (4 * 2000 + 16 * 1000) / 2000
    assert columns(result["labels"], "name", "label", "waves", "cycles") == [
        ("frame", None, 26, 599800), ("post", "frame", 22, 2000)]
    assert columns(result["barriers"], "name", "cycles") == [("pipeline barrier", 400)]
    assert columns(result["pipelines"], "name", "events", "vgprs", "sgprs", "lds_bytes") == [
        ("blur", 1, 24, 128, 4096), (None, 1, 24, 128, 4096)]

    ends = {"message": 2} if gfx >= 10 else {}
    assert mix(result) == dict(valu=4, salu=2, smem=2, vmem=2, lds=2, immed=2, export=2) | ends
    assert [event["instructions"] for event in result["events"]] == [result["instructions"], 0]


@pytest.mark.parametrize("gfx, token, bits", [
    (10, 0x31 | 3 << 7, 64), (11, 0x31 | 3 << 7, 48), (12, 0x31 | 3 << 7, 48),
    (10, 0x21 | 3 << 8, 64), (11, 0x21 | 3 << 8, 64), (12, 0x21 | 3 << 8, 72),
    (11, 0x05 | 3 << 5, 20), (12, 0x05 | 3 << 5, 24), (11, 0x06 | 3 << 5, 52),
    (11, 0x16 | 3 << 5, 28), (12, 0x06 | 3 << 7, 56), (12, 0x46 | 3 << 7, 32),
    (12, 0x66 | 3 << 7, 24), (12, 0x16 | 3 << 6, 48), (10, 0xe1 | 3 << 8, 32),
    (10, 0x61 | 3 << 8, 24), (10, 0x0f | 3 << 4, 8), (10, 0x14 | 3 << 5, 24)])
def test_other_tokens_keep_step_and_time(machine, gfx, token, bits):
    ones = (1 << bits) - (1 << min(bits, 12))
    stream = Stream(gfx).start(1).put(token | ones, bits).end(1)

    assert columns(raw(machine, stream)["streams"], "waves", "last_wave_end") == [(1, 3)]


def test_long_wave_starts(machine):
    for stream in (Stream(11).put(0x1c | 5 << 13 | 0xffff << 32, 48).at(8).end(5),
                   Stream(12).put(0x1c | 5 << 15 | 0xfe << 32, 40).at(8).end(5),
                   Stream(12).put(0x1c | 5 << 15 | 0xffff << 32, 48).at(8).end(5)):
        assert columns(raw(machine, stream)["streams"], "waves", "last_wave_end") == [(1, 8)]


@every_generation
def test_a_context_save_is_no_new_wave(machine, gfx):
    result = raw(machine, Stream(gfx).launch().start(1).at(40).start(1, count=66).at(80).end(1))
    assert (result["waves"], result["cycles"], result["caveats"]) == (1, 80, [])


def test_a_gfx9_timestamp_dates_the_reset_before_it(machine):
    stream = Stream(9).put(0x2ff0, 16).start(1).put(0x0100, 16).put(1 | (1 << 40) + 9000 << 16, 64)
    result = raw(machine, stream.end(1))

    assert columns(result["streams"], "first_wave_start", "last_wave_end") == [(9000, 9064)]


@every_generation
def test_instructions_belong_to_the_traced_unit(machine, gfx):
    stream = Stream(gfx, unit=1).event(DISPATCH, 0, (1, 1, 1)).launch().start(3, unit=0)
    stream.event(DISPATCH, 1, (1, 1, 1)).launch().start(3, unit=1).instruction(3, "salu")
    result = report(machine, b00p(capture(gfx, [stream.end(3, unit=0).end(3, unit=1)], unit=1)))

    assert [event["instructions"] for event in result["events"]] == [0, 1 + (gfx >= 10)]


def run_wave(stream, names):
    stream.start(3)
    for name in names.split():
        stream.instruction(3, name)
    return stream.end(3)


@pytest.mark.parametrize("gfx", [8, 9])
@pytest.mark.parametrize("names_unit", [False, True])
@pytest.mark.parametrize("waves, expected", [
    (["valu message immed valu message"], dict(valu=2, immed=1, message=1)),
    (["immed message immed immed message immed message"], dict(immed=4, message=1)),
    (["message salu immed message"], dict(salu=1, immed=1, message=2)),
    (["valu message", "immed message"], dict(valu=1, immed=1, message=2))])
def test_a_barrier_before_gfx10_is_one_instruction(machine, gfx, names_unit, waves, expected):
    stream = Stream(gfx).launch()
    for names in waves:
        run_wave(stream, names)
    result = report(machine, b00p(capture(gfx, [stream]))) if names_unit else raw(machine, stream)

    assert mix(result) == expected


def test_a_barrier_among_other_tokens(machine):
    issue, name = 13 | 2 << 14, 10 | 3 << 5 | 15 << 11
    stream = Stream(9).launch().start(3).start(4).start(3, unit=1).instruction(3, "message")
    stream.instruction(4, "immed").end(3, unit=1).start(3, unit=1).instruction(3, "immed")
    stream.put(issue, 32).instruction(3, "immed").put(name, 16)  # released before it is named
    stream.end(3).end(4).end(3, unit=1)

    assert mix(report(machine, b00p(capture(9, [stream])))) == dict(immed=3)


@pytest.mark.parametrize("gfx, name, token, bits", [
    (9, "export", 10 | 3 << 5 | 10 << 11, 16), (9, "export", 10 | 3 << 5 | 11 << 11, 16),  # grants
    *[(9, "vmem", 10 | 3 << 5 | replay << 11, 16) for replay in range(19, 25)],
    *[(gfx, "salu", 0x0e, 8) for gfx in (10, 11, 12)],  # executes
    *[(gfx, "vmem", 0x0f, 8) for gfx in (10, 11, 12)],
    *[(gfx, "salu", 0x14 | 1 << 11, 24) for gfx in (10, 11, 12)]])  # is ready
def test_an_instructions_second_token_is_not_counted(machine, gfx, name, token, bits):
    result = raw(machine, Stream(gfx).start(3).instruction(3, name).put(token, bits).end(3))

    assert mix(result) == {name: 1} | ({"message": 1} if gfx >= 10 else {})


@pytest.mark.parametrize("gfx", [9, 11])
@every_container
def test_a_stream_of_many_windows(machine, gfx, write):
    block, rng = Stream(gfx, opening=False), random.Random(1)
    for _ in range(101):
        block.push("x" * rng.randrange(30)).start(2).instruction(2, "valu")
        block.at(block.time + 100).end(2).pop()
    result = report(machine, write(capture(gfx, [bytes(Stream(gfx)) + bytes(block) * 100])))

    assert result["streams"][0]["bytes"] > 600_000 and not says(result, "lost")
    assert (result["waves"], result["cycles"], mix(result)["valu"]) == (10100, 1010000, 10100)
    assert len(result["labels"]) == 10100


@every_generation
def test_losses_are_counted_and_markers_recover(machine, gfx):
    stream = Stream(gfx).event(DISPATCH, 0, (1, 1, 1)).launch().start(1).marker(1 << 31, 2).lose()
    stream.at(100).end(2).event(DISPATCH, 1, (2, 1, 1)).launch().start(1).at(200).end(1).start(3)
    result = raw(machine, stream.at(300))

    assert (result["losses"], result["streams"][0]["unfinished_waves"]) == (1, 1)
    assert columns(result["events"], "grid", "waves", "remark") == [
        ("1x1x1", 1, "approximate"), ("2x1x1", 2, "unfinished")]
    for text in ("hardware dropped", "the start of a wave", "the end of a wave", "outlasts"):
        assert says(result, text)


@every_generation
def test_filler_and_noise_are_not_waves(machine, gfx):
    rng = random.Random(gfx)
    streams = [struct.pack(f"<{words}I", *range(first, first + words))
               for first in (0x5e000000 + (engine << shift) for engine in range(8)
                             for shift in (16, 20)) for words in (8, 64, 4096)]
    streams += [b"\x5e" + rng.randbytes(size - 1) for size in (256, 4096, 65536) for _ in range(8)]
    result = report(machine, b00p(capture(gfx, streams)))

    assert result["waves"] == 0 and not any(stream["decoded"] for stream in result["streams"])


# Whose waves

@every_generation
def test_markers_that_run_ahead_of_launches(machine, gfx):
    stream = Stream(gfx).event(DISPATCH, 0, (3, 1, 1)).launch().start(9)
    stream.event(DISPATCH, 1, (0, 1, 1)).event(DISPATCH_INDIRECT, 2).waves(2, 40)
    stream.launch().waves(5, 40).end(9)

    assert columns(raw(machine, stream)["events"], "command", "waves", "remark") == [
        (0, 3, None), (1, 0, None), (2, 5, None)]


def test_a_grid_confirms_its_waves_or_casts_doubt(machine):
    stream = Stream(11).launch()
    for command in range(4):
        stream.event(DISPATCH, command, (2, 1, 1))
    for waves in (4, 3, 2, 5):
        stream.launch(workgroup=(64, 1, 1)).waves(waves, 40)

    assert [event["remark"] for event in raw(machine, stream)["events"][1:]] == [
        None, "approximate", None, "approximate"]


@checked_builds
def test_dispatches_that_a_predicate_skips(machine):
    stream = Stream(11).launch()
    for groups, runs in ((3, True), (7, False), (11, False), (5, True), (9, True), (13, False)):
        stream.at(stream.time + 40).event(DISPATCH, groups, (groups, 1, 1))
        if runs:
            stream.launch(groups << 8).waves(groups, 40)

    assert columns(raw(machine, stream)["events"][1:], "command", "waves", "remark") == [
        (3, 3, None), (7, 0, None), (11, 0, None), (5, 5, None), (9, 9, None), (13, 0, None)]

    trace = export(machine, stream, "--waves")
    for dispatch in trace.of("dispatch")[1:]:
        waves = [wave for wave in trace.spans if wave.name == dispatch.name]
        assert len(waves) == int(dispatch.extras.get("waves", 0))


def test_a_draw_with_no_marker_does_not_prolong_a_dispatch(machine):
    stream = Stream(11).event(DISPATCH, 0, (9, 1, 1)).launch().waves(2, 40)
    result = raw(machine, stream.push("soon").waves(1, 40).at(9000).pop().waves(4, 40))

    assert columns(result["events"], "waves", "cycles") == [(3, 80)]
    assert result["waves"] == 7 and says(result, "4 x a wave that no marker")


@every_generation
def test_a_barrier_forgets_a_dispatch_that_never_ran(machine, gfx):
    stream = Stream(gfx).launch().event(DISPATCH, 0, (1, 1, 1)).barrier().barrier_end(waits=True)
    stream.event(DISPATCH, 1, (1, 1, 1)).launch().waves(3, 40)

    assert columns(raw(machine, stream)["events"][1:], "command", "waves") == [(0, 0), (1, 3)]


@every_generation
def test_queues_interleave(machine, gfx):
    stream = Stream(gfx).push("main").marker(DRAW << 7, 2)
    stream.on(COMPUTE).event(DISPATCH, 7, (1, 1, 1)).launch()
    stream.on(SECOND_COMPUTE).event(FILL, 8).launch().waves(1, 40).launch()
    stream.on(GRAPHICS).marker(5).waves(2, 40).on(COMPUTE).waves(3, 40)
    result = raw(machine, stream.on(SECOND_COMPUTE).waves(4, 40))

    assert columns(result["events"], "queue", "call", "command", "label", "waves") == [
        ("compute 0", "dispatch", 7, None, 3), ("compute 1", "fill buffer", 8, None, 5),
        ("graphics", "draw", 5, "main", 2)]
    assert len(raw(machine, stream, "--queue", "compute*")["events"]) == 2


@every_container
def test_launches_without_markers_are_named_by_address(machine, write):
    stream = Stream(11).marker(0x434f5200, 1).marker(0, 0, 0).waves(1, 40)
    for address in (PIPELINES[0][2], 0x70100, 0x90000):
        stream.launch(address).waves(2, 40)
    content = capture(11, [stream], PIPELINES[:1])
    content.objects.append((7, code_object(7, [("add", 0, 64), ("scale", 256, 64)], pal=False)))
    content.loads.append((7, 0x70000))
    result = report(machine, write(content))

    assert columns(result["events"], "call", "pipeline", "waves") == [
        ("launch", "blur", 2), ("launch", "scale", 2), ("launch", "shader at 0x90000", 2)]
    assert result["waves"] == 7 and says(result, "1 x a wave that no marker")


def test_engines_whose_clocks_drift_and_one_that_stops_early(machine):
    def engine(rate, count):
        stream = Stream(11)
        for number in range(count):
            stream.at(number * rate).event(DISPATCH, 0, (1, 1, 1)).launch().waves(1, 1000)
        return stream

    result = report(machine, b00p(capture(11, [engine(100_000, 8), engine(100_400, 10)])))
    assert [event["waves"] for event in result["events"]] == [2] * 8 + [1] * 2
    assert {event["cycles"] for event in result["events"]} == {1000}


def test_the_page_plots_occupancy(machine):
    path = save(machine, b00p(two_engines(11)))
    machine.run(machine.gputap, "report", "--html", "page", path)
    page = (machine.folder / "page").read_text()

    assert "Occupancy" in page and "engine 1" in page


def test_labels_stay_text(machine):
    stream = Stream(11).push("\x1b[31m\"a\udcff").push("four").push("y" * 5000).pop().pop().pop()
    names = [label["name"] for label in raw(machine, stream.pop())["labels"]]

    assert names[0].startswith("\x1b[31m\"a") and names[1:] == ["four", "y" * 1024]
    assert "\x1b" not in machine.report("capture.rgp")


# The command

def test_filters(machine):
    def calls(*flags):
        return [event["call"] for event in report(machine, data, *flags)["events"]]

    data = b00p(two_engines(11))
    assert calls("--name", "bl*") == calls("--name", "post") == ["dispatch"]
    assert calls("--to", "0.001ms") == ["dispatch"]
    assert calls("--name", "draw") == calls("--from", "0.1ms") == ["draw"]
    assert calls("--name", "frame") == ["dispatch", "draw"]
    assert mix(report(machine, data, "--name", "draw")) == {}


@pytest.mark.parametrize("text, name", [
    ("9", "GFX9"), ("GFX9", "GFX9"), ("gfx90a", "GFX9"), (" 8 ", "GFX8"), ("10.3", "GFX10"),
    ("gfx1030", "GFX10"), ("11_5", "GFX11"), ("gfx1201", "GFX12")])
def test_naming_a_generation(machine, text, name):
    stream = Stream(int(name[3:]), opening=False).launch().waves(16, 40)
    result = report(machine, stream, "--gfx", text)

    assert (result["generation"], result["waves"]) == (name, 16)


def test_raw_streams_that_cannot_be_read(machine):
    def refusal(data, *flags):
        result = machine.run(machine.gputap, "report", *flags, save(machine, data), status=2)
        assert not result.stdout
        return result.messages[0]

    assert "--gfx" in refusal(frame(9))
    assert "expected 8, 9" in refusal(frame(9), "--gfx", "13")
    assert "undecodable as a GFX11" in refusal(b"some text\n" * 99, "--gfx", "11")
    assert "version 5" in refusal(Stream(13))
    assert "ends inside its header" in refusal(b"B00P\1")
    assert says(report(machine, frame(12), "--gfx", "9"), "read as GFX12")
    assert report(machine, gzip.compress(bytes(frame(10))))["waves"] == 7


def test_diff_by_pipeline_and_label(machine):
    save(machine, b00p(two_engines(11)), "a")
    save(machine, rdf(two_engines(11, blur_cycles=2800)), "b")

    def diff(*arguments, status):
        return machine.run(machine.gputap, "diff", "--fail-above", 30, *arguments, status=status)

    output = diff("a", "b", status=1).stdout
    assert all("40" in line for name in ("blur", "post")
               for line in [next(line for line in output.splitlines() if name in line)])
    diff("b", "a", status=0)
    diff("--name", "draw", "a", "b", status=0)
