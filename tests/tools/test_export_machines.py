# SPDX-License-Identifier: MIT
"""`gputap export` on traces of several machines."""

import pytest
from support.built import MS, START, US, Built, run_json
from support.capturing import capture_script
from support.machine import checked_builds
from support.traces import INSTANT

BOOTED = 1700_000_000_000 * MS
BOOTTIME = 6


def rank(machine, file, booted, start=0, host=None, boot="", suspended=0):
    """Every rank has pid 100 and GPU 0, and works for 10 ms from `start` on its own clock."""
    trace = Built(booted + suspended)
    trace.message.packet[0].snapshot.clocks.add(id=BOOTTIME, time=START + suspended)
    app = trace.process("solver")
    if host:
        app.event(app.own_track, INSTANT, 0, "gputap.machine", {"name": host, "boot": boot})
    app.call("vkQueueSubmit", start, US)
    app.slice(f"step of {file}", start, 10 * MS)
    app.frame(1, start, 10 * MS)
    return trace.save(machine.folder / file)


def merged(machine, *arguments, output="all"):
    machine.run(machine.gputap, "export", "-o", output, *arguments)
    return run_json(machine, "report", output)


def starts(report):
    return {row["machine"]: row["start_ns"] for row in report["worst_frames"]}


@checked_builds
@pytest.mark.parametrize("is_named", [True, False])
def test_equal_pids_and_gpus_stay_apart_and_line_up(machine, is_named):
    report = merged(machine, *(
        rank(machine, name, BOOTED + later, start, is_named and f"host {name}", f"boot {name}")
        for name, later, start in [
            ("a", 0, 0), ("b", 2000 * MS, -1997 * MS), ("c", -5 * MS, 10 * MS)]))
    names = [f"host {name}" if is_named else name for name in "abc"]

    assert starts(report) == dict(zip(names, [0, 3 * MS, 5 * MS])) and report["origin_ns"] == START
    assert report["whole"] and report["gpu_busy_ns"] == 30 * MS
    for table in "processes", "queues", "devices", "frames":
        assert sorted(row["machine"] for row in report[table]) == names
    assert {row["pid"] for row in report["processes"]} == {100}
    assert any("wall clocks" in line for line in report["caveats"])
    assert f"Test GPU, 1.0, on {names[1]}" in machine.report("all")


def test_perfetto_sees_the_machines(machine, perfetto):
    merged(machine, rank(machine, "a", BOOTED, suspended=7000 * MS),
           rank(machine, "b", BOOTED + 9000 * MS, -1997 * MS, suspended=0),
           rank(machine, "c", BOOTED + 1000 * MS, 5 * MS, suspended=6000 * MS))
    theirs = perfetto(machine.folder / "all")
    expected = [(None, START), (1, START + 3 * MS), (2, START + 5 * MS)]

    assert set(theirs.objections()) <= {"unknown_extension_fields"}
    assert theirs.sql("select raw_id, ts from gpu_slice join track t on t.id = track_id "
                      "left join machine m on m.id = t.machine_id order by ts") == expected
    assert theirs.sql("select raw_id, ts from slice s join thread_track t on t.id = track_id "
                      "join thread using (utid) join process p using (upid) "
                      "left join machine m on m.id = p.machine_id "
                      "where pid = 100 order by ts") == expected


@pytest.mark.parametrize("first, second, machines, apart", [
    (dict(), dict(booted=BOOTED + 50 * US), [None], 20 * MS),
    (dict(), dict(suspended=3600_000 * MS), [None], 20 * MS),
    (dict(host="a", boot="1"), dict(), [None], 20 * MS),
    (dict(host="a", boot="1"), dict(host="a", boot="1", booted=BOOTED + 900 * MS), [None], 20 * MS),
    (dict(host="a", boot="1"), dict(host="b", boot="1", booted=BOOTED + MS), ["a", "b"], 20 * MS),
    (dict(host="a", boot="1"), dict(host="b", boot="2"), ["a", "b"], 20 * MS),
    (dict(host="a"), dict(host="a", booted=BOOTED + 900 * MS), ["a", "a (2)"], 920 * MS),
], ids=["one boot", "a suspend", "a released trace", "the date was set", "containers",
        "booted together", "a reboot"])
def test_what_counts_as_one_machine(machine, first, second, machines, apart):
    report = merged(machine, rank(machine, "first", BOOTED, **first),
                    rank(machine, "second", **{"booted": BOOTED, "start": 20 * MS} | second))

    assert [row["machine"] for row in report["devices"]] == machines
    assert report["duration_ns"] == apart + 10 * MS


def test_runs_on_this_machine_are_one_machine(machine):
    for name in "abc":
        machine.run(machine.gputap, "record", "-o", name, machine.app("vk_cases"), "one_dispatch")
    assert [row["machine"] for row in merged(machine, *"abc")["processes"]] == [None] * 3


@checked_builds
def test_a_trace_from_before_the_first_one_booted(machine):
    report = merged(machine, rank(machine, "new", BOOTED),
                    rank(machine, "old", BOOTED - 60_000 * MS))
    assert starts(report) == {"old": 0, "new": 60_000 * MS} and report["origin_ns"] == START


def test_a_thread_trace_follows_its_run_to_another_clock(machine, perfetto):
    capture_script(machine, "submit=2", "1 ; [shade 2 3 ] ;")
    merged(machine, "gputap.pftrace", rank(machine, "old", 1000 * MS), "gputap-submit2.rgp")
    theirs = perfetto(machine.folder / "all")

    (track, start, end), = theirs.sql("select track_id, ts, ts + dur from gpu_slice "
                                      "where name = 'other' order by dur desc limit 1")
    events = theirs.sql("select track_id, ts from gpu_slice "
                        f"where name = 'dispatch' and ts > {START}")
    assert [on == track and start - MS <= time <= end + MS for on, time in events] == [True] * 2


@checked_builds
def test_an_export_is_merged_again_copied_and_cut(machine):
    a, b, c = (rank(machine, name, BOOTED + i * 20 * MS, host=name, boot=name)
               for i, name in enumerate("abc"))
    merged(machine, b, c, output="bc")
    report = merged(machine, a, "bc", rank(machine, "again", BOOTED + 40 * MS, 20 * MS, "c", "c"))

    assert sorted((row["start_ns"], row["machine"]) for row in report["worst_frames"]) == [
        (0, "a"), (20 * MS, "b"), (40 * MS, "c"), (60 * MS, "c")]
    assert [row["machine"] for row in report["devices"]] == ["a", "b", "c"]
    assert merged(machine, "all", output="copy") | {"file": "all"} == report

    for files in [a, b, c], ["copy"]:
        cut = merged(machine, "--from", "15ms", "--to", "45ms", *files)
        assert starts(cut) == {"b": 5 * MS, "c": 25 * MS} and cut["gpu_busy_ns"] == 15 * MS
