# SPDX-License-Identifier: MIT
"""Thread traces as Perfetto tracks, alone and on their run's timeline."""

from collections import Counter

import pytest
from support.machine import checked_builds
from support.sqtt_files import SHADOWS, Stream, b00p, capture, two_engines
from support.sqtt_reports import every_generation, export, save
from support.traces import COUNTER, inside, trace_type

TICKS, NS = (3 << 36) - 10_000, 5_000_000_000_000  # GFX11's 36 bits wrap in the frame
CLOCKS = {"samples": [(NS - 10**7, TICKS - 10**6), (NS + 10**7, TICKS + 10**6)],
          "submits": [(2, 41, TICKS + 50), (4, 42, TICKS + 30_000)]}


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
