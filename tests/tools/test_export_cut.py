# SPDX-License-Identifier: MIT
"""`gputap export --from`, `--to` and `--frames`."""

import pytest
from support.built import MS, START, US, Built, game, run_json
from support.machine import checked_builds
from support.segments import segment
from support.sqtt_files import b00p, two_engines
from support.sqtt_reports import save
from support.traces import COUNTER, INSTANT, trace_type

OF_THE_FILE = {"file", "origin_ns", "duration_ns", "slice_count", "caveats"}


def export(machine, *arguments, **options):
    return machine.run(machine.gputap, "export", "-o", "cut", *arguments, **options)


def comparable(report):
    """What a report says of its events, with their starts on the trace's clock."""
    for row in (row for rows in report.values() if isinstance(rows, list) for row in rows):
        if isinstance(row, dict) and row.get("start_ns") is not None:
            row["start_ns"] += report["origin_ns"]
    for row in report["findings"]:
        row["share"] = round(row["share"], 6)  # A cut to the end is a nanosecond longer.
    for row in report["slowest"]:
        del row["first"]  # A cut does not know what came before it.
    return {key: value for key, value in report.items() if key not in OF_THE_FILE}


def assert_agrees(machine, original, *flags):
    cut = run_json(machine, "report", "cut")
    filtered = run_json(machine, "report", *flags, original)

    assert cut["work"] and comparable(cut) == comparable(filtered)
    assert set(filtered["caveats"]) < set(cut["caveats"])
    assert any("cut from a trace of" in line for line in cut["caveats"])
    return cut


@checked_builds
@pytest.mark.parametrize("flags", [
    "--from 100ms --to 200ms", "--from 405ms --to 410ms", "--to 5ms", "--from 600ms",
    "--from 102ms --to 1min"])
def test_a_cut_reads_as_the_original_does_with_the_same_flags(machine, flags):
    name = game().save(machine.folder / "game")
    export(machine, *flags.split(), name)

    assert_agrees(machine, name, *flags.split())
    assert (machine.folder / "cut").stat().st_size < (machine.folder / name).stat().st_size * 0.9


def test_a_recording_is_cut_and_opens_in_perfetto(machine, perfetto):
    whole = machine.record(machine.app("both_apis")).trace
    origin = run_json(machine, "report", "gputap.pftrace")["origin_ns"]
    start, end = (whole.of("kernel")[i].start + 1 for i in (5, 15))
    flags = ["--from", f"{(start - origin) / US}us", "--to", f"{(end - origin) / US}us"]
    export(machine, *flags, "gputap.pftrace")

    cut, filtered = (run_json(machine, "report", *more)
                     for more in (["cut"], [*flags, "gputap.pftrace"]))
    assert cut["whole"] and (cut["origin_ns"], cut["duration_ns"]) == (start, end - start)
    for key in "work", "queues", "calls", "devices", "processes", "gpu_busy_ns":
        assert cut[key] == filtered[key]

    theirs = perfetto(machine.folder / "cut")
    assert set(theirs.objections()) <= {"unknown_extension_fields"}
    assert sorted(theirs.sql("select t.name, ts, ts + dur from gpu_slice "
                             "join track t on t.id = track_id")) == sorted(
        (s.queue, s.start, s.end) for s in whole.slices if s.start < end and s.end > start)
    assert theirs.sql("select count(*) from slice where dur < 0") == [(0,)]
    assert theirs.sql("select min(ts) from counter") == [(start,)]


@checked_builds
def test_frames(machine):
    name = game().save(machine.folder / "game")
    export(machine, "--frames", "40..42", name)
    cut = assert_agrees(machine, name, "--from", "397.8ms", "--to", "458.4ms")

    assert sorted(row["number"] for row in cut["worst_frames"]) == [40, 41, 42]
    assert cut["worst_frames"][0]["host"] == "compiling"


def test_a_cut_can_be_filtered_cut_again_and_copied(machine):
    name = game().save(machine.folder / "game")
    export(machine, "--from", "105ms", "--to", "300ms", name)
    first = (machine.folder / "cut").rename(machine.folder / "first")
    expected = comparable(run_json(machine, "report", "--from", "155ms", "--to", "300ms", name))

    flags = ["--from", "50ms", "--to", "1s", first]
    assert comparable(run_json(machine, "report", *flags)) == expected
    export(machine, *flags)
    assert comparable(run_json(machine, "report", "cut")) == expected
    export(machine, first)
    assert (machine.folder / "cut").read_bytes() == first.read_bytes()


def test_a_cut_does_not_hide_what_it_is_merged_with(machine):
    export(machine, "--frames", "2", game().save(machine.folder / "game"))
    other = Built()
    other.process("other", 200).slice("late", 900 * MS, MS)
    machine.run(machine.gputap, "export", "-o", "all", "cut", other.save(machine.folder / "other"))

    assert "late" in [row["name"] for row in run_json(machine, "report", "all")["work"]]


def test_a_cut_of_segments(machine):
    (machine.folder / "game").write_bytes(b"".join(
        segment(game(), start, start + 100 * MS) for start in range(200 * MS, 700 * MS, 100 * MS)))
    export(machine, "--from", "50ms", "--to", "250ms", "game")
    assert_agrees(machine, "game", "--from", "50ms", "--to", "250ms")


@checked_builds
def test_counters_and_instants(machine):
    trace = Built()
    app = trace.process()
    memory = app.track("memory", name=b"memory", counter={"unit": 3})
    app.slice("work", 0, 100 * MS)
    for time in range(0, 100, 10):
        app.event(memory, COUNTER, time * MS, None, {}, value=time)
        app.event(app.own_track, INSTANT, time * MS, "gputap.flight",
                  {"at": time, "queue": str(time), "state": "moving"})
    app.event(app.own_track, INSTANT, 90 * MS, "gputap.note", {"text": "a late note"})
    export(machine, "--from", "25ms", "--to", "50ms", trace.save(machine.folder / "in"))

    packets = trace_type().FromString((machine.folder / "cut").read_bytes()).packet
    events = [(p.timestamp - START, p.event) for p in packets if p.HasField("event")]
    assert sorted((time, e.value) for time, e in events if e.type == COUNTER) == [
        (25 * MS, 20), (30 * MS, 30), (40 * MS, 40)]
    assert [a.number for _, e in events for a in e.annotations if a.name == "at"] == [30, 40]
    assert all(25 * MS <= time < 50 * MS for time, _ in events)

    report = run_json(machine, "report", "cut")
    assert "note: a late note" in report["caveats"] and report["gpu_busy_ns"] == 25 * MS


@checked_builds
@pytest.mark.parametrize("start, end, hangs", [
    (0, 1500, False), (1600, 1800, False), (2500, 2900, False), (2900, 3100, True),
    (3400, 3600, True), (3700, 3900, True), (1500, 5000, True), (4500, 5000, False)])
def test_a_cut_neither_hides_a_hang_nor_invents_one(machine, start, end, hangs):
    """Work is merely slow from 1 s to 2 s. Other work hangs from 3 s until it is killed."""
    trace = Built()
    app = trace.process()
    trace.process("bystander", 200).slice("steady", 0, 5000 * MS)

    def flight(time, state, **fields):
        app.event(app.own_track, INSTANT, time * MS, "gputap.flight",
                  {"queue": "compute", "state": state, **fields})

    for began, name in (1000, "slow"), (3000, "endless"):
        flight(began + 450, "stalled")
        flight(began + 450, "running", stage="kernel", name=name, count=1, age_ns=450 * MS)
        for later in range(500, 1000, 50):
            flight(began + later, "still")
        if name == "slow":
            flight(2000, "moving")

    flags = ["--from", f"{start}ms", "--to", f"{end}ms", trace.save(machine.folder / "in")]
    export(machine, *flags)
    cut, filtered = run_json(machine, "report", "cut"), run_json(machine, "report", *flags)

    assert cut["unfinished"] == filtered["unfinished"]
    assert [row["name"] for row in cut["unfinished"]] == ["endless"] * hangs


@checked_builds
@pytest.mark.parametrize("arguments, message", [
    ("--from soon game", "--from soon: expected a time"),
    ("--from 2s --to 1s game", "--to must be later than --from"),
    ("--to 0 game", "--to must be later than --from"),
    ("--from 5s game", "--from 5.00 s is past the end of the trace, which lasts 642.00 ms"),
    ("--frames 0..3 game", "--frames 0..3: expected a frame or a range"),
    ("--frames 9..3 game", "--frames 9..3: expected a frame or a range"),
    ("--frames 61..70 game", "its frames run from 1 to 60"),
    ("--frames 1 compute", "the trace has no frames"),
    ("--frames 1..2 --to 1s game", "either by --frames or by --from and --to"),
    ("--to 1s idle", "there is nothing to cut"),
    ("--to 1s game capture", "is not a trace, so it cannot be cut"),
    ("--to 1s foreign", "holds another tool's events"),
])
def test_a_bad_cut_is_refused_with_its_cause(machine, arguments, message):
    game().save(machine.folder / "game")
    compute = Built()
    app = compute.process()
    compute.save(machine.folder / "idle")
    app.slice("work", 0, US)
    compute.save(machine.folder / "compute")
    trusted_uid = b"\x0a\x02\x18\x01"
    (machine.folder / "foreign").write_bytes(compute.message.SerializeToString() + trusted_uid)
    (machine.folder / save(machine, b00p(two_engines(12)))).rename(machine.folder / "capture")

    line, = export(machine, *arguments.split(), status=2).messages
    assert message in line and not (machine.folder / "cut").exists()
