# SPDX-License-Identifier: MIT
"""What `record` and `export` write, opened in Perfetto's own trace processor."""

import gzip
import signal
from collections import Counter

import pytest
from support.built import game
from support.capturing import capture_script
from support.lives import TRACE, script, without_launcher, work_in
from support.machine import ROOT
from support.perfetto import Refused
from support.sqtt_files import b00p, two_engines
from support.sqtt_reports import save
from support.traces import Trace, trace_type


@pytest.fixture
def opened(machine, perfetto):
    """Perfetto must show each slice, call and counter where our schema says that it is."""
    def run(name=TRACE):
        ours, theirs = Trace(machine.folder / name), perfetto(machine.folder / name)

        # Version 47 knows neither the names of GPU slices nor the arrows to them.
        arrows = sum(bool(call.caused or call.waited) for call in ours.calls)
        assert theirs.objections() == ({"unknown_extension_fields": arrows} if arrows else {})

        assert ours.slices and Counter(theirs.sql(
            "select t.name, s.name, ts, ts + dur, submission_id "
            "from gpu_slice s join track t on t.id = track_id"
        )) == Counter((s.queue, s.stage, s.start, s.end, s.submission) for s in ours.slices)

        assert Counter(theirs.sql(
            "select pid, tid, s.name, ts, ts + dur from slice s "
            "join thread_track t on t.id = track_id join thread using (utid) "
            "join process using (upid)"
        )) == Counter((c.pid, c.tid, c.name, c.start, c.end) for c in ours.calls)

        assert Counter(theirs.sql(
            "select t.name, s.name, ts, ts + dur from slice s join track t on t.id = track_id "
            "where t.type not in ('gpu_track', 'thread_track') and s.name not like 'gputap.%'"
        )) == Counter((s.track, s.name, s.start, s.end) for s in ours.frames + ours.spans)

        assert Counter(theirs.sql(
            "select name, ts, value from counter join track t on t.id = track_id"
        )) == Counter((name, *point) for name, points in ours.counters.items() for point in points)

        ours.sql = theirs.sql
        return ours
    return run


def annotations(trace, name, key):
    return [value for value, in trace.sql(
        f"select extract_arg(arg_set_id, 'debug.{key}') from slice where name = '{name}' "
        "order by ts")]


def test_both_apis(machine, opened):
    machine.record(machine.app("both_apis"))
    trace = opened()

    assert [trace.stages()[stage] for stage in ("dispatch", "pass", "kernel")] == [20] * 3
    assert trace.counters and set(annotations(trace, "gputap.clock", "api")) == {"Vulkan", "OpenCL"}
    assert trace.sql("select extract_arg(arg_set_id, 'bytes') from gpu_slice "
                     "where name = 'transfer'") == [("4",)]


def test_frames(desktop, opened):
    desktop.record("vkcube", "--c", 10, flags=["--detail", "draw"])
    assert annotations(opened(), "frame", "number") == list(range(1, 11))


def test_labels_of_both_apis(machine, opened):
    machine.record("sh", "-c", '"$0" labels && "$1" extension', machine.app("vk_cases"),
                   machine.app("cl_cases"))
    assert len(opened().of("label")) == 5 + 2


def test_several_processes_keep_their_own_queues(machine, opened):
    machine.record("sh", "-c", " & ".join(
        script([machine.app("life"), api, "start", "work=5"]) for api in ["vulkan", "opencl"] * 2
    ) + " & wait")
    trace = opened()

    assert trace.sql("select name from process where pid > 0") == [("life",)] * 4
    assert trace.sql("select count(*) from gpu_slice where name in ('dispatch', 'kernel') "
                     "group by track_id") == [(5,)] * 4


def test_a_killed_run(machine, life, opened):
    machine.record(*life("start", "work=3", "blocked_work", "kill"), status=-signal.SIGKILL)
    trace = opened()
    assert len(work_in(trace)) == 3
    assert annotations(trace, "gputap.loss", "reason") == ["sudden-end"]


def test_files_of_processes_alone_and_joined(machine, opened):
    for name in "first", "second":
        machine.run(machine.app("vk_cases"), "one_dispatch", GPUTAP_OUTPUT=name,
                    **without_launcher(machine))
    machine.run(machine.gputap, "export", "-o", "out", "first", "second")

    assert [len(opened(name).of("dispatch")) for name in ("first", "out")] == [1, 2]


def test_a_thread_trace_on_the_timeline_of_its_run(machine, opened):
    capture_script(machine, "submit=2", "1 ; [shade 2 3 ] ;", "navi31",
                   flags=["--sqtt-counters", "on"])
    machine.run(machine.gputap, "export", "--waves", "-o", "out", TRACE, "gputap-submit2.rgp")
    trace = opened("out")

    assert trace.of("other", "thread trace") and trace.spans
    assert any(name.endswith("waves") for name in trace.counters)
    assert "L2 cache hit %" in trace.counters


def test_a_thread_trace_alone(machine, opened):
    machine.run(machine.gputap, "export", "--waves", "-o", "out",
                save(machine, b00p(two_engines(12))))
    assert len(opened("out").spans) == 26


def test_an_ethos_u_log(machine, opened):
    machine.run(machine.gputap, "export", "-o", "out", ROOT / "tests/released/a1fdcf1/ethos-u.log")
    trace = opened("out")
    assert len(trace.slices) == 6 and "AXI0 read (bytes a second)" in trace.counters


# That the judge can object

@pytest.fixture
def judge(machine, perfetto):
    def run(data):
        (machine.folder / "built").write_bytes(data)
        return perfetto(machine.folder / "built")
    return run


def test_a_sound_trace_is_whole_even_when_gzipped(judge):
    theirs = judge(gzip.compress(game().message.SerializeToString()))

    assert set(theirs.objections()) == {"unknown_extension_fields"}
    assert theirs.sql("select count(*) from gpu_slice") == [(300,)]


def test_a_trace_without_its_clocks_is_objected_to(judge):
    trace = trace_type()(packet=game().message.packet[1:])
    assert "clock_sync_failure" in judge(trace.SerializeToString()).objections()


def test_a_trace_with_a_cut_packet_in_its_middle_is_refused(judge):
    data = game().message.SerializeToString()
    with pytest.raises(Refused):
        judge(data[:-3] + data)
