# SPDX-License-Identifier: MIT
"""Reading thread traces: real streams and RADV's files, and files that the tests write."""

import gzip
import json
import random
import struct
from collections import Counter

import pytest
from conftest import SHARED, checked_builds, needs_shared
from perfetto import COUNTER, Trace, inside, trace_type
from sqtt_files import (BLUR, COMPUTE, CONTAINERS, DISPATCH, DISPATCH_INDIRECT, DRAW, FILL,
                        GENERATIONS, GRAPHICS, PIPELINES, SECOND_COMPUTE, SHADOWS, Stream, b00p,
                        capture, code_object, frame, rdf, two_engines)

every_generation = pytest.mark.parametrize("gfx", GENERATIONS)
every_container = pytest.mark.parametrize("write", CONTAINERS.values(), ids=CONTAINERS)


def save(machine, data, name="capture.rgp"):
    (machine.folder / name).write_bytes(bytes(data))
    return name


def report(machine, data, *flags, status=0):
    path = data if hasattr(data, "exists") else save(machine, data)
    return json.loads(
        machine.run(machine.gputap, "report", "--json", *flags, path, status=status).stdout)


def raw(machine, stream, *flags):
    return report(machine, stream, "--gfx", stream.gfx, *flags)


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def mix(result):
    return dict(columns(result["instruction_mix"], "class", "count"))


def says(result, text):
    return any(text in caveat for caveat in result["caveats"])


# What others wrote

@needs_shared
@pytest.mark.parametrize("case", sorted(p.parent.name for p in SHARED.glob("data/sqtt/*/*.json")))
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
@pytest.mark.parametrize("name", sorted(p.name for p in SHARED.glob("data/radv-rgp/*.rgp")))
def test_radvs_files_open_and_filler_is_undecodable(machine, name):
    path = SHARED / "data/radv-rgp" / name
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


# Containers

@every_container
def test_unknown_chunks_are_listed_and_skipped(machine, write):
    result = report(machine, write(two_engines(11, extra=b"news" * 5)), "--check")

    assert ("type 99", "unknown") in columns(result["chunks"], "name", "remark")
    assert result["waves"] == 26 and says(result, "type 99")

    named = rdf(two_engines(11, extra=b"x")).replace(b"type 99", b"%s%n%s%")
    assert says(report(machine, named), "%s%n%s%")


def test_a_pipeline_of_linked_code_objects(machine):
    content = two_engines(11, links=[(BLUR, 77)])
    content.objects[0], content.loads[0] = (77, code_object(BLUR)), (77, PIPELINES[0][2])

    assert report(machine, rdf(content), "--check")["pipelines"][0]["vgprs"] == 24


@checked_builds
@every_container
def test_a_file_that_is_cut_short(machine, write):
    content = two_engines(11)
    content.streams[1] += random.Random(1).randbytes(2000).translate(bytes(range(14, 16)) * 128)
    data = write(content)
    end = len(data) if write is b00p else struct.unpack_from("<Q", data, 16)[0]
    result = report(machine, data[:end - 40])

    # A zstd block is whole or nothing.
    assert result["waves"] == (7 if write is CONTAINERS["zstd"] else 26)
    assert says(result, "damaged") and result["events"][0]["grid"] == "8x4x1"


@pytest.mark.parametrize("size", [0, 0x7fffffff])
def test_each_chunk_with_a_wrong_size(machine, size):
    data = b00p(two_engines(11, samples=[(1, 1)]))
    for chunk in report(machine, data)["chunks"]:
        damaged = bytearray(data)
        struct.pack_into("<I", damaged, chunk["offset"] + 8, size)
        result = report(machine, damaged, "--check", status=1)

        assert result["waves"] == 26 and result["events"][0]["pipeline"] == "blur"
        assert columns(result["breaches"], "rule", "chunk", "offset") == [
            ("structure", chunk["name"], chunk["offset"] + 8)]


def capped(machine, data):
    result = machine.run("prlimit", f"--data={200 << 20}", "--cpu=5", machine.gputap, "report",
                         "--json", save(machine, data))
    return json.loads(result.stdout)


def test_limits(machine):
    bomb = bytearray(rdf(capture(11, [bytes(Stream(11)) + bytes(20 << 20)]), compress=True))
    assert len(bomb) < 4000 and says(capped(machine, bomb), "1000 times its size")

    large = bytearray(rdf(capture(11, [], extra=random.Random(1).randbytes(1 << 20)), True))
    struct.pack_into("<Q", large, struct.unpack_from("<Q", large, 16)[0] + 56, 900 << 20)
    assert says(capped(machine, large), "more than 128 MiB")

    many = capped(machine, rdf(capture(11, [Stream(11)] * 300)))
    assert len(many["streams"]) == 256 and says(many, "more than 256 streams")


def test_the_limit_on_events(machine):
    launches = (0x71 | 2 << 18 | 1 << 20).to_bytes(8, "little") * 1_000_100
    data = bytes(Stream(11)) + launches + bytes(Stream(11, opening=False).waves(3, 40))
    result = machine.run("prlimit", f"--data={600 << 20}", "--cpu=10", machine.gputap, "report",
                         "--name", "none", save(machine, data))

    assert "more than 1000000 events" in result.stdout and "3 x a wave" in result.stdout


# --check

@checked_builds
@every_container
@pytest.mark.parametrize("gfx", [10, 11, 12])
def test_a_sound_file_passes(machine, write, gfx):
    result = report(machine, write(two_engines(gfx)), "--check")
    assert (result["breach_count"], result["breaches"]) == (0, [])


def with_object(**options):
    return {"objects": [(BLUR, code_object(BLUR, **options)), (SHADOWS, code_object(SHADOWS))]}


def with_stream(stream):
    return {"streams": [bytes(stream.launch().waves(16, 40))]}


ASIC, OBJECTS = ("ASIC info", "AsicInfo"), ("code objects", "CodeObject")
DESCRIPTION, DATA = ("SQTT description", "SqttData"), ("SQTT data", "SqttData")
BREACHES = {
    "shader clock": ("clocks", ASIC, {"shader_hz": 0}),
    "memory clock": ("clocks", ASIC, {"memory_hz": 0}),
    "specification is 0": ("instrumentation", DESCRIPTION, {"specification": 0}),
    "is bound": ("binds", DATA, with_stream(Stream(11).bind(5))),
    "inside another": ("barriers", DATA, with_stream(Stream(11).barrier().barrier())),
    "outside any": ("barriers", DATA, with_stream(Stream(11).transition())),
    "bytes apart": ("adjacent", OBJECTS, with_object(functions=[("a", 0, 8), ("b", 1 << 20, 8)])),
    "no loader event": ("hashes", OBJECTS, {"loads": [(BLUR, 0x1000)]}),
    "loader event's hash": ("hashes", ("loader events", "COLoadEvent"),
                            {"loads": [(BLUR, 0x1000), (SHADOWS, 0x2000), (9, 0x3000)]}),
    "pipeline's hash": ("hashes", ("pipeline correlation", "PsoCorrelation"),
                        {"correlations": [(BLUR, BLUR, ""), (SHADOWS, SHADOWS, ""), (9, 9, "")]}),
    "no correlation": ("hashes", OBJECTS,
                       {"correlations": [(BLUR, BLUR, ""), (SHADOWS, BLUR, "")]}),
    ".spill_threshold": ("metadata", OBJECTS, with_object(without=[".spill_threshold"])),
    ".user_data_limit": ("metadata", OBJECTS, with_object(without=[".user_data_limit"])),
    "LDS": ("units", ASIC, {"lds": 131072}),
    "unit 3 is a CU": ("units", DESCRIPTION, {"unit": 3}),
    "lost its start": ("timestamp", DATA, with_stream(Stream(11, opening=False))),
    "older than RDNA": ("rdna", ASIC, {"gfx": 9, **with_stream(Stream(9))}),
    "no stream has a draw": ("events", DATA, {"streams": [bytes(Stream(11))]}),
    "no API info": ("chunks", ("file", "file"), {"api": False}),
}


@pytest.mark.parametrize("write", [b00p, rdf])
@pytest.mark.parametrize("text", BREACHES)
def test_each_breach(machine, write, text):
    rule, chunks, changes = BREACHES[text]
    content = two_engines(11)
    vars(content).update(changes)
    result = report(machine, write(content), "--check", status=1)

    assert set(columns(result["breaches"], "rule", "chunk")) == {(rule, chunks[write is rdf])}
    assert text in result["breaches"][0]["text"]
    assert "breaches" not in report(machine, write(content))


def test_a_breach_has_the_offset_of_its_cause(machine):
    stream = Stream(11).launch().barrier()
    marker = stream.offset
    data = b00p(capture(11, [stream.barrier()] * 2, lds=0x23456))
    result = report(machine, data, "--check", status=1)

    assert columns(result["breaches"], "rule", "offset") == [
        ("units", data.index(struct.pack("<I", 0x23456))),
        ("barriers", data.index(bytes(stream)) + marker)]


# export

TICKS, NS = (3 << 36) - 10_000, 5_000_000_000_000  # GFX11's 36 bits wrap in the frame
CLOCKS = {"samples": [(NS - 10**7, TICKS - 10**6), (NS + 10**7, TICKS + 10**6)],
          "submits": [(2, 41, TICKS + 50), (4, 42, TICKS + 30_000)]}


def export(machine, data, *arguments):
    result = machine.run(machine.gputap, "export", "-o", "out", *arguments, save(machine, data))
    trace = Trace(machine.folder / "out")
    trace.messages = result.messages
    return trace


def trace_with_capture(machine, start, name="capture.rgp"):
    """An exported trace, with one more slice: the one that `record` writes about a capture."""
    export(machine, Stream(11).push("earlier").pop())
    packets = trace_type().FromString((machine.folder / "out").read_bytes())
    packet = next(p for p in packets.packet if p.HasField("slice"))
    stages = {entry.name: entry.id for p in packets.packet for entry in p.interned.specifications}

    packet.timestamp, packet.slice.duration, packet.slice.submission = start, 400_000, 41
    packet.slice.text, packet.slice.stage = b"thread trace", stages[b"other"]
    packet.slice.extras.add(name="file", value=name)
    return save(machine, packets.SerializeToString(), "run.pftrace")


@checked_builds
@every_generation
def test_export(machine, gfx):
    trace = export(machine, b00p(two_engines(gfx)))
    blur, = trace.of("dispatch")
    frame_label, post = sorted(trace.of("label"), key=lambda label: label.name)

    assert (blur.name, blur.start, blur.end, blur.extras["waves"]) == ("blur", 500, 1500, "22")
    assert (blur.extras["grid"], blur.extras["valu"]) == ("8x4x1", "4")
    assert inside(blur, post) and inside(post, frame_label)
    assert inside(*trace.of("draw"), frame_label)
    assert trace.stages() == {"dispatch": 1, "draw": 1, "label": 2, "other": 1, "command buffer": 3}
    assert trace.counters["engine 1 waves"] == [(500, 16), (1000, 0), (300000, 2), (300400, 0)]
    assert not trace.spans and "stated shader clock, from 0" in trace.notes[0]


def test_export_of_single_waves(machine):
    trace = export(machine, b00p(two_engines(12)), "--waves")
    blur, = trace.of("dispatch")

    assert Counter(wave.name for wave in trace.spans) == {"blur": 22, f"{SHADOWS:016x}": 4}
    assert all(inside(wave, blur) for wave in trace.spans if wave.name == "blur")


def test_a_long_counter_is_thinned_and_keeps_its_peak(machine):
    block = bytes(Stream(11, opening=False).waves(1, 40).at(80))
    burst = bytes(Stream(11, opening=False).waves(30, 4))
    data = b00p(capture(11, [bytes(Stream(11)) + block * 75_000 + burst + block * 75_000]))
    machine.run(machine.gputap, "export", "-o", "out", save(machine, data))
    values = [p.event.value for p in trace_type().FromString(
        (machine.folder / "out").read_bytes()).packet if p.event.type == COUNTER]

    assert len(values) <= 200_002 and max(values) == 30 and values[-1] == 0


@pytest.mark.parametrize("gfx, ticks, method", [
    (10, TICKS, "real-time tokens"), (11, TICKS, "real-time tokens"),
    (12, TICKS, "real-time tokens"), (9, None, "queue timings"),
    (12, TICKS + 10**9, "queue timings")])
def test_waves_land_under_their_submits(machine, gfx, ticks, method):
    run = trace_with_capture(machine, NS)
    # The stated clock is wrong, as when the pstate could not be pinned.
    data = b00p(two_engines(gfx, ticks, shader_hz=10**9, **CLOCKS))
    trace = export(machine, data, "--waves", run)
    captured, = trace.of("other", "thread trace")
    (blur,), (draw,) = trace.of("dispatch"), trace.of("draw")

    assert f"timed by {'the ' * ('queue' in method)}{method}" in " ".join(trace.notes)
    assert (blur.start - NS, blur.end - NS, draw.start - NS) == (1000, 2000, 300_500)
    assert (blur.submission, draw.submission) == (41, 42)
    assert blur.queue == draw.queue == captured.queue and len(trace.of("command buffer")) == 1
    assert len(trace.spans) == 26 and all(inside(wave, captured) for wave in trace.spans)
    assert {(wave.name == "blur", wave.submission) for wave in trace.spans} == {
        (True, 41), (False, 42)}


def test_a_capture_without_clocks_starts_with_its_slice(machine):
    trace = export(machine, b00p(two_engines(11)), trace_with_capture(machine, NS))

    assert [(s.start - NS, s.submission) for s in trace.of("dispatch")] == [(500, 41)]
    assert "which is approximate" in " ".join(trace.notes)


def test_a_renamed_capture_is_found_by_its_time(machine):
    run = trace_with_capture(machine, NS, "old name.rgp")
    assert export(machine, b00p(two_engines(9, **CLOCKS)), run).of("draw")[0].submission == 42


def test_another_writers_api_ids_are_no_submissions(machine):
    run = trace_with_capture(machine, NS - 10**9, "other.rgp")
    trace = export(machine, b00p(two_engines(9, **CLOCKS)), run)

    assert [(s.start - NS, s.submission) for s in trace.of("dispatch")] == [(1000, 0)]
    assert "does not mention capture.rgp" in trace.messages[0]
