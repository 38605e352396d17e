# SPDX-License-Identifier: MIT
"""Cache counters beside a thread trace: the packets, the chunk, and how the sampler is left."""

import json
import signal

import pytest
from support import amd
from support.capturing import (both_queues, capture, capture_script, capture_with_radv, grids,
                               run_directly, script_with_radv)
from support.machine import both_radvs, checked_builds
from support.traces import Trace

ON = ["--sqtt-counters", "on"]
CHIPS = ["navi10", "navi21-dead-3", "vangogh", "navi31", "navi31-dead-5"]
UNTIL_WRITTEN = "$until_ls_*.parts/*.rgp;do_sleep_0.02;done_2>/dev/null;sleep_0.2"

# What the fake's weights come to, for work with an even number of workgroups.
RATES = {"instruction": 0.925, "scalar": 0.5, "L0": 0.75, "L1": 0.6, "L2": 0.9}


def report(machine, name):
    return json.loads(machine.run(machine.gputap, "report", "--json", name).stdout)


def rates(result, scope="capture"):
    return [(row["cache"], row["hit_rate"]) for row in result["caches"] if row["scope"] == scope]


@both_queues
@pytest.mark.parametrize("chip", CHIPS)
def test_packets_and_chunk_are_those_of_radv_25(machine, chip, queue):
    script = f"{queue[0]} 6000 ;"
    oracle = script_with_radv(machine, chip, script)
    result = capture_script(machine, "submit=1", script, chip, flags=[*ON, "--sqtt-buffer", "32M"])

    ours = amd.counter_streams(result.packets, chip)
    assert ours == amd.counter_streams(oracle.packets, chip) and len(ours[0]) > 80

    # Each of the fake's values says which instance and event it came from.
    ours, radvs = result.captures["gputap-submit1.rgp"], oracle.capture
    assert ours.kinds[-1] == radvs.kinds[-1] == 8 and any(ours.counters.values[-1])
    assert (ours.counters.header, ours.counters.records, ours.counters.values) == (
        radvs.counters.header, radvs.counters.records, radvs.counters.values)
    assert rates(report(machine, oracle.path)) == list(RATES.items())


@pytest.mark.parametrize("chip", ["navi10", "navi21-dead-3"])
def test_the_older_chunk_of_radv_22_is_read(desktop, chip):
    oracle = capture_with_radv(desktop, chip, counters=True)
    result = report(desktop, oracle.path)

    assert (result["chunks"][-1]["version"], result["chunks"][-1]["name"]) == ("1.3", "counters")
    assert rates(result)[:4] == list(RATES.items())[:4] and 0.8 <= rates(result)[4][1] <= 0.9
    assert any("one instance of each cache" in caveat for caveat in result["caveats"])


@both_radvs
@checked_builds
@both_queues
@pytest.mark.parametrize("chip", ["navi10", "navi31"])
def test_capture_report_and_export_agree(machine, chip, queue):
    result = capture_script(machine, "submit=1..2", f"{queue[0]} 6000 ; 6001 ;", chip, flags=ON)
    read = report(machine, "gputap-submit1.rgp")

    assert result.messages == ["thread trace in gputap-submit1.rgp"]
    assert rates(read, "dispatch") == [*RATES.items(), *(RATES | {"L2": 0.8}).items()]
    assert read["caches"][0]["requests"] > 0

    machine.run(machine.gputap, "export", "-o", "merged", "gputap.pftrace", "gputap-submit1.rgp")
    merged = Trace(machine.folder / "merged")
    busy = [point for point in merged.counters["L2 cache hit %"] if point[1]]
    assert [percent for _, percent in busy] == [90, 80]
    for (time, _), item in zip(busy, merged.of("dispatch")):
        assert item.start - 50_000 <= time <= item.end


def test_they_are_off_unless_asked_for(machine):
    result = capture(machine, "navi31")
    assert 8 not in result.captures["gputap-submit3.rgp"].kinds
    assert {s[2] for s in result.steps if s[:2] == ("write", amd.COUNTER_CONTROL)} == {0}


@pytest.mark.parametrize("chip, quirk, reason", [
    ("navi21", "", "a shader engine other than the last ones is fused off"),
    ("navi31-dead-4", "", "a shader engine other than the last ones is fused off"),
    ("navi10", "fused-cus", "too many compute units are fused off"),
    ("vega10", "", "GFX10, 10.3 and 11.0 only"),
    ("gfx1150", "", "GFX10, 10.3 and 11.0 only"),
])
def test_a_refusal_keeps_the_thread_trace(machine, chip, quirk, reason):
    machine.has_radv_25 = chip == "gfx1150"
    result = capture(machine, chip, flags=ON, FAKE_AMDGPU_QUIRK=quirk)
    refusal, _ = result.messages

    assert "will have no cache counters" in refusal and reason in refusal
    assert refusal in result.trace.notes and grids(result) == [[3, 3, 3]]
    assert 8 not in result.captures["gputap-submit3.rgp"].kinds


@checked_builds
@pytest.mark.parametrize("quirk, reason", [
    ("no-samples", "took no sample"), ("torn-sample", "whole samples"),
    ("stuck-samples", "rising times"),
])
@pytest.mark.parametrize("chip", ["navi10", "navi31"])
def test_a_ring_that_makes_no_sense_is_left_out(machine, chip, quirk, reason):
    result = capture(machine, chip, flags=ON, FAKE_AMDGPU_QUIRK=quirk)

    assert "has no cache counters" in result.messages[1] and reason in result.messages[1]
    read = report(machine, "gputap-submit3.rgp")
    assert read["waves"] == 9 and not read["caches"]


def test_a_ring_that_wrapped_is_left_out_and_the_next_is_larger(machine):
    # A dispatch makes two samples, and 16 KiB hold twelve.
    work = "2 " * 8
    result = capture_script(machine, "submit=1,2", f"{work}; {UNTIL_WRITTEN} {work};", "navi31",
                            flags=[*ON, "--sqtt-buffer", "16K"])

    assert result.messages[1] == ("gputap-submit1.rgp has no cache counters: their ring was full. "
                                  "The next capture gets 32 KiB; see --sqtt-buffer")
    assert 8 not in result.captures["gputap-submit1.rgp"].kinds and len(result.messages) == 3
    assert len(result.captures["gputap-submit2.rgp"].counters.ticks) == 17


def test_a_ring_that_is_used_again_has_only_its_own_samples(machine):
    result = capture_script(machine, "submit=1,2", f"2 2 2 ; {UNTIL_WRITTEN} 2 ;", "navi10",
                            flags=ON)
    assert [len(result.captures[f"gputap-submit{n}.rgp"].counters.ticks) for n in (1, 2)] == [7, 3]


@both_queues
@pytest.mark.parametrize("chip", ["navi10", "navi31"])
@pytest.mark.parametrize("ending, status", [(", X", 0), ("; K", -signal.SIGKILL)])
def test_the_job_that_switches_the_trace_off_stops_the_sampling(machine, chip, queue, ending,
                                                                status):
    # Otherwise the fake ends the process, or `record`, with status 99.
    result = capture_script(machine, "submit=1..9", f"{queue[0]} 1 {ending}", chip, flags=ON,
                            status=status)

    assert ("write", amd.COUNTER_CONTROL, 0x10, "set") in result.steps
    assert ("write", amd.COUNTER_CONTROL, 0, "set") in result.jobs[-1].steps
    assert {step[0] for step in result.jobs[-1].steps} == {"write"}


def uconfig(register, value):
    return f"c0017900,{(register - 0x30000) // 4:x},{value:x}"


def select(engine):
    return uconfig(amd.SELECT_ENGINE, 0x60000000 | engine << 16)


SAMPLE, STOP = uconfig(amd.COUNTER_CONTROL, 0x10), uconfig(amd.COUNTER_CONTROL, 0x20)
DISARM_ENGINE = f"{select(0)},c0044000,405,0,0,2347,0"
RING = ",".join([uconfig(0x36780, 0x7F), uconfig(0x37200, 4096 << 16)])


@pytest.mark.parametrize("steps, complaint", [
    ([SAMPLE], "sampling starts before the trace has"),
    (["start", SAMPLE], "without stages, an interval or an aligned ring"),
    (["start", RING], "after the trace is armed"),
    ([select(1), uconfig(0x3721C, 0)], "engine 1, which is fused off"),
    ([uconfig(0x3721C, 0)], "wrong engines selected"),
    ([select(0), uconfig(0x3721C, 8), uconfig(0x37220, 1)], "out of order"),
    ([uconfig(0x36700, 1), select(0), uconfig(0x36700, 1)], "is filtered out"),
    (["count", "start", STOP], "must never be stopped"),
    (["count", "start", "c0004600,34"], "the trace stops before the counters do"),
    (["count", "start", DISARM_ENGINE], "still sampled when the process ended"),
])
def test_the_fake_is_strict(machine, steps, complaint):
    assert complaint in run_directly(machine, "vangogh", "gfx", *steps, status=99).stderr
