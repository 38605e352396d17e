# SPDX-License-Identifier: MIT
"""Both .rgp containers: damage, limits, and the rules of --check."""

import json
import random
import struct

import pytest
from support.machine import checked_builds
from support.sqtt_files import (BLUR, CONTAINERS, PIPELINES, SHADOWS, Stream, b00p, capture,
                                code_object, rdf, two_engines)
from support.sqtt_reports import columns, every_container, report, save, says


# Containers

@every_container
def test_unknown_chunks_are_listed_and_skipped(machine, write):
    result = report(machine, write(two_engines(11, extra=b"news" * 5)), "--check")

    assert ("type 99", "unknown") in columns(result["chunks"], "name", "remark")
    assert result["waves"] == 26 and says(result, "type 99")

    named = rdf(two_engines(11, extra=b"x")).replace(b"type 99", b"%s%n%s%")
    assert says(report(machine, named), "%s%n%s%")


def test_rdf_under_its_older_name(machine):
    data = rdf(two_engines(11))
    result = report(machine, b"RTA_DATA" + data[8:], "--check")

    assert result["waves"] == 26 and result == report(machine, data, "--check")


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


@pytest.mark.parametrize("around", [
    (b"\xdd\xff\xff\xff\xff" * 20, b""), (b"\xdf\xff\xff\xff\xff", b""),
    (b"\x91" * 1_000_000, b""), (b"\xc1", b"\xc1"), (b"", b"\xdb\xff\xff\xff\xff"),
    (b"", b"\xab.vgpr_count\xcf\xff"), (b"", b"\xab.vgpr_count"), (b"", b"\xdd"),
], ids=["huge arrays", "huge map", "deep", "unused tag", "huge text", "cut number", "no value",
        "cut header"])
def test_damaged_metadata_gives_what_it_has(machine, around):
    content = two_engines(11)
    content.objects[0] = BLUR, code_object(BLUR, around=around)

    assert columns(capped(machine, rdf(content))["pipelines"], "name", "vgprs")[0] == ("blur", 24)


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
