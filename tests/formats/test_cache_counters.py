# SPDX-License-Identifier: MIT
"""Reading a thread trace's cache counters: the table, the tracks, and damage."""

import csv
import struct

import pytest
from support.counter_chunks import EVENTS, FORMS, TCP, events_chunk, hardware_counters, sums_chunk
from support.machine import checked_builds
from support.sqtt_files import DISPATCH, Stream, b00p, capture
from support.sqtt_reports import columns, export, report, save, says

# GFX11's tokens have only the low 36 bits of this. A tick is 20 cycles.
ORIGIN = (5 << 40) + 12345
TICKS = [ORIGIN + cycle // 20 for cycle in range(4000, 40_001, 4000)]

# Requests and misses up to each timestamp. The dispatches have samples 1 to 3, and 6 and 7.
SAMPLES = [(0, 0), (1000, 100), (2000, 200), (1000, 700), (0, 0), (8, 8), (500, 0), (500, 100),
           (0, 0), (0, 0)]
SPANS = [(4400, 15_600), (24_400, 31_600)]

every_form = pytest.mark.parametrize("form", FORMS)


def dispatches(gfx=11, spans=SPANS, origin=ORIGIN, **changes):
    stream = Stream(gfx)
    if origin:
        stream.real_time(origin)
    for number, (start, end) in enumerate(spans):
        stream.at(start).push(f"step {number}").bind(number + 1).event(DISPATCH, number, (1, 1, 1))
        stream.launch(0x1000 * (number + 1)).waves(1, end - start).pop()
    pipelines = [(1, "blur", 0x1000), (2, "reduce", 0x2000)]
    return b00p(capture(gfx, [stream], pipelines, **changes))


def all_caches(gfx=11):
    return {cache: [(r * n, m * n) for r, m in SAMPLES] for n, cache in enumerate(EVENTS[gfx], 1)}


def with_l2(samples=SAMPLES, ticks=TICKS, **options):
    return dispatches(**options) + FORMS["2.0"](11, ticks, {"L2": samples})


def rows(result, scope, *keys):
    return columns([row for row in result["caches"] if row["scope"] == scope], *keys)


@every_form
@pytest.mark.parametrize("gfx", EVENTS)
def test_the_capture_and_each_dispatch_have_their_sums(machine, gfx, form):
    result = report(machine, dispatches(gfx) + FORMS[form](gfx, TICKS, all_caches(gfx)), "--check")
    caches = list(enumerate(EVENTS[gfx], 1))

    assert rows(result, "capture", "cache", "requests", "misses", "hit_rate", "samples") == [
        (cache, 5008 * n, 1108 * n, pytest.approx(3900 / 5008, abs=1e-4), 10)
        for n, cache in caches]
    assert rows(result, "dispatch", "name", "cache", "requests", "hit_rate", "samples") == [
        (name, cache, requests * n, rate, samples)
        for name, requests, rate, samples in [("blur", 4000, 0.75, 3), ("reduce", 1000, 0.9, 2)]
        for n, cache in caches]
    assert {row["remark"] for row in result["caches"]} == {None}
    assert {row["start_cycle"] for row in result["caches"]} == {
        None, *(event["start_cycle"] for event in result["events"])}
    assert result["chunks"][-1]["remark"] is None
    assert len(result["caveats"]) == 1 and says(result, "no hardware's samples have checked")


def test_a_file_without_counters_has_an_empty_table_and_no_word_of_them(machine):
    result = report(machine, dispatches())
    assert result["caches"] == [] == result["caveats"]
    assert "Caches" not in machine.report("capture.rgp")


def test_people_and_spreadsheets_get_the_table(machine):
    lines = [line.split() for line in machine.report(save(machine, with_l2())).splitlines()]
    assert ["L2", "5008", "1108", "77.9%", "10"] in lines
    assert ["L2", "1000", "100", "90.0%", "2", "reduce"] in [line[2:] for line in lines]

    text = machine.run(machine.gputap, "report", "--csv", "--table", "caches", "capture.rgp").stdout
    assert columns(csv.DictReader(text.splitlines()), "scope", "cache", "requests") == [
        ("capture", "L2", "5008"), ("dispatch", "L2", "4000"), ("dispatch", "L2", "1000")]


def test_a_filter_selects_the_events_and_leaves_the_whole(machine):
    result = report(machine, with_l2(), "--name", "step 1")
    assert columns(result["caches"], "name", "requests") == [(None, 5008), ("reduce", 1000)]


@pytest.mark.parametrize("spans, remarks", [
    ([(4400, 9000), (10_000, 15_600)], ["approximate"] * 2),  # sample 2 covers both
    ([(4400, 15_600), (24_400, 60_000)], [None, "partial"]),  # the samples end first
    ([(4400, 15_600), (50_000, 60_000)], [None]),
])
def test_an_event_says_when_its_samples_are_not_its_own(machine, spans, remarks):
    result = report(machine, with_l2(spans=spans))
    assert rows(result, "dispatch", "remark") == [(remark,) for remark in remarks]


def test_one_shared_sample_among_many_is_no_cause_for_a_remark(machine):
    ticks = [ORIGIN + 20 * n for n in range(1, 101)]
    result = report(machine, with_l2([(10, 1)] * 100, ticks, spans=[(400, 8100), (8200, 8300)]))
    assert rows(result, "dispatch", "samples", "remark") == [(20, None), (1, "approximate")]


def test_there_is_no_rate_without_requests_or_with_too_many_misses(machine):
    result = report(machine, with_l2([(0, 0)] * 6 + [(10, 30)] + [(0, 0)] * 3))
    assert rows(result, "dispatch", "requests", "hit_rate", "remark") == [
        (0, None, None), (10, None, "more misses than requests")]


@pytest.mark.parametrize("options", [{"origin": None}, {"origin": ORIGIN + 10**8}])
def test_samples_on_another_clock_count_for_the_capture_only(machine, options):
    result = report(machine, with_l2(**options))
    assert columns(result["caches"], "scope", "requests") == [("capture", 5008)]
    assert says(result, "timestamps cannot be placed")

    trace = export(machine, with_l2(**options))
    assert list(trace.counters) == ["engine 0 waves"]
    assert any("timestamps cannot be placed" in note for note in trace.notes)


@every_form
def test_export_has_two_tracks_for_each_cache(machine, form):
    # The clock samples make tick ORIGIN the first second.
    file = dispatches(samples=[(10**9, ORIGIN), (2 * 10**9, ORIGIN + 10**8)])
    trace = export(machine, file + FORMS[form](11, TICKS, all_caches()))

    def track(name):
        return [((time - 10**9) // 2000, value) for time, value in trace.counters[name]]

    assert trace.counters.keys() == {
        "engine 0 waves",
        *(f"{c} cache {what}" for c in EVENTS[11] for what in ("requests", "hit %"))}
    assert track("instruction cache requests") == [
        (-1, 0), (1, 1000), (2, 2000), (3, 1000), (4, 0), (5, 8), (6, 500), (8, 0)]
    assert track("L2 cache hit %") == [(-1, 0), (1, 90), (3, 30), (4, 0), (6, 100), (7, 80), (8, 0)]
    assert [s.start - 10**9 for s in trace.of("dispatch")] == [2200, 12_200]


@pytest.mark.parametrize("counters, caches, caveat", [
    ([(TCP, 0, 9, [0xFFFF] * 10), (TCP, 0, 0x11, [1] * 10)], ["L0"], "10 x a cache counter that"),
    ([(TCP, 0, 9, [2] * 10), (TCP, 0, 0x11, [1] * 10)], ["L0"], "one instance of each cache only"),
    (hardware_counters(11, all_caches())[:-1], ["instruction", "scalar", "L0", "L1"],
     "the L2 cache, since the file has only some"),
    ([(TCP, 0, 0x55, [1] * 10)], [], "they are not those of the caches"),
], ids=["clamped", "one instance", "partial", "other events"])
def test_what_limits_the_figures_is_said(machine, counters, caches, caveat):
    result = report(machine, dispatches() + events_chunk(TICKS, counters))
    assert [cache for cache, in rows(result, "capture", "cache")] == caches and says(result, caveat)


def test_no_samples_an_unknown_version_and_an_unknown_gpu(machine):
    chunk = FORMS["2.0"](11, TICKS, all_caches())
    for data, caveat in [
        (dispatches() + events_chunk([], []), "have no sample"),
        (dispatches() + chunk[:6] + b"\3" + chunk[7:], "unknown type or version: counters"),
        (dispatches(9, origin=None) + chunk, "names no GPU whose events are known"),
    ]:
        result = report(machine, data)
        assert not result["caches"] and says(result, caveat) and len(result["events"]) == 2


def test_of_two_chunks_the_first_with_caches_is_read(machine):
    other, l2 = events_chunk(TICKS, [(TCP, 0, 0x55, [1] * 10)]), sums_chunk(TICKS, {"L2": SAMPLES})
    result = report(machine, dispatches() + other + l2 + l2)
    assert rows(result, "capture", "requests") == [(5008,)]
    assert columns(result["chunks"][-3:], "remark") == [(None,), (None,), ("skipped",)]


ALL, BUT_FIRST = list(EVENTS[11]), list(EVENTS[11])[1:]
FIRST_RECORD = 40 + 8 * len(TICKS)


@checked_builds
@pytest.mark.parametrize("form, offset, value, text, left", [
    ("2.0", 20, 8, "a header of 8 bytes", []),
    ("2.0", 24, 1 << 31, "timestamps of 2147483648 samples do not fit", []),
    ("2.0", 28, 1 << 30, "1073741824 counters of 20 bytes each cannot be", []),
    ("2.0", 32, 0, "counters of 0 bytes each cannot be", []),
    ("2.0", 40 + 8 * 4, 0, "sample 4 is older than the one before", []),
    ("2.0", FIRST_RECORD + 12, 1 << 31, "Instruction cache do not fit", BUT_FIRST),
    ("2.0", FIRST_RECORD + 12, 0, "Instruction cache do not fit", BUT_FIRST),
    ("2.0", FIRST_RECORD + 16, 3, "Instruction cache has values of 3 bytes", BUT_FIRST),
    ("1.3", 20, 1 << 20, "timestamps of 1048576 samples do not fit", []),
    ("1.3", FIRST_RECORD, 1 << 31, "Instruction cache do not fit", BUT_FIRST),
    ("sums", 16, 1 << 31, "a header of 2147483648 bytes", []),
    ("sums", FIRST_RECORD + 4, 0, "description does not fit", []),
    ("sums", 36, 0, "the Scalar cache has no component 'Requests'", []),
    ("sums", -4, 0x7FF80000, "the L2 cache has a count of nan", ALL[:-1]),
    ("sums", -4, 0xBFF00000, "the L2 cache has a count of -1", ALL[:-1]),
])
def test_damage_is_named_and_the_rest_is_reported(machine, form, offset, value, text, left):
    chunk = bytearray(FORMS[form](11, TICKS, all_caches()))
    struct.pack_into("<I", chunk, offset, value)
    result = report(machine, dispatches() + chunk)

    assert any(c.startswith("damaged: ") and "counters at offset" in c and text in c
               for c in result["caveats"]), result["caveats"]
    assert [cache for cache, in rows(result, "capture", "cache")] == left
    assert columns(result["events"], "pipeline", "waves") == [("blur", 1), ("reduce", 1)]


@checked_builds
@every_form
def test_a_file_cut_inside_the_values_keeps_the_whole_caches(machine, form):
    result = report(machine, (dispatches() + FORMS[form](11, TICKS, all_caches()))[:-5])
    assert says(result, "the file ends after") and says(result, "L2 cache do not fit")
    assert [cache for cache, in rows(result, "capture", "cache")] == ALL[:-1]


@every_form
def test_the_counters_are_found_after_a_stream_with_a_wrong_size(machine, form):
    data = bytearray(dispatches() + FORMS[form](11, TICKS, all_caches()))
    stream = report(machine, data)["chunks"][-2]
    struct.pack_into("<I", data, stream["offset"] + 8, 1 << 30)

    result = report(machine, data)
    assert says(result, "reading on at offset") and len(result["caches"]) == 15
