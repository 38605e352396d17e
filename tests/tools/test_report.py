# SPDX-License-Identifier: MIT
"""`gputap report` on traces whose every time is known."""

import csv
import gzip
import io
import os
import random
import re
import statistics
import subprocess

import numpy
import pytest
from support.built import (HARMFUL_NAMES, MS, US, Built, by_name, game, report_on, run_json,
                           write_long_trace)
from support.machine import ROOT, checked_builds


@pytest.fixture
def played(machine):
    return game().save(machine.folder / "game")


def gputap(machine, *arguments, **options):
    return machine.run(machine.gputap, *arguments, **options)


def percentile(values, percent):
    return sorted(values)[-(-len(values) * percent // 100) - 1]


@checked_builds
def test_statistics_are_exact_for_few_distinct_times(machine):
    trace, noise = Built(), random.Random(1)
    app, lengths = trace.process(), {}
    for count in 1, 2, 19, 20, 21, 1000:
        lengths[str(count)] = [2 * noise.randrange(1, 10 * MS) for _ in range(count)]
    for i, (name, length) in enumerate((n, t) for n, times in lengths.items() for t in times):
        app.slice(name, i * 100 * MS, length)
    report = run_json(machine, "report", trace.save(machine.folder / "t"))

    assert [row["name"] for row in report["work"]] == sorted(
        lengths, key=lambda name: -sum(lengths[name])) and not report["caveats"]
    for row in report["work"]:
        times = lengths[row["name"]]
        assert [row[f"{key}_ns"] for key in "total mean median p95 p99 min max".split()] == [
            sum(times), sum(times) // len(times), statistics.median(times),
            percentile(times, 95), percentile(times, 99), min(times), max(times)]
        assert row["share"] == pytest.approx(sum(times) / sum(map(sum, lengths.values())))
        assert (row["count"], row["quantile_error"]) == (len(times), 0)


def test_a_long_trace_fits_in_little_memory_and_states_its_error(machine):
    lengths = write_long_trace(machine.folder / "long", 600_000, names=2)
    result = machine.run("prlimit", "--data=20000000", "--cpu=30", machine.gputap, "report",
                         "--csv", "long")

    for row in csv.DictReader(io.StringIO(result.stdout)):
        times, error = lengths[int(row["name"][-1])::2], float(row["quantile_error"])
        assert (int(row["total_ns"]), int(row["max_ns"])) == (times.sum(), times.max())
        assert int(row["median_ns"]) == pytest.approx(numpy.median(times), rel=error)
        assert int(row["p95_ns"]) == pytest.approx(percentile(times, 95), rel=error)
        assert 0 < error < 0.004
    assert result.stdout.count("\n") == 3 and "percentiles are within 0." in result.stderr


@checked_builds
def test_times_of_every_size_stay_exact(machine):
    trace = Built()
    app = trace.process()
    times = [(1 << bits) + off for bits in range(1, 58) for off in (-1, 0)]
    for time in times:
        app.slice("any", 0, time)

    (row,) = report_on(machine, trace)["work"]
    assert [row[f"{key}_ns"] for key in "total median p95 max".split()] == [
        sum(times), int(statistics.median(times)), percentile(times, 95), max(times)]
    assert [row["duration_ns"] for row in report_on(machine, trace, "--table=slices")["slices"]
            ] == times


@checked_builds
def test_names_may_have_any_ids_and_be_replaced(machine):
    trace = Built()
    app = trace.process()
    for number, name in (1 << 60, "far"), (500, "soon near"), (500, "replaced"):
        app.interned["names", name] = number
        app.packet(interned={"names": [{"id": number, "name": name.encode()}]})
        app.slice(name, 0, MS)
        for i in range(100):
            app.intern("names", f"{name} {i}")

    assert {row["name"]: row["count"] for row in report_on(machine, trace)["work"]} == {
        "far": 1, "soon near": 1, "replaced": 1}


def test_many_busy_queues_fit_in_little_memory(machine):
    lengths = write_long_trace(machine.folder / "t", 600_000, queues=100)
    result = machine.run("prlimit", "--data=14000000", machine.gputap, "report", "--csv",
                         "--table=queues", "t")

    assert {row["name"]: int(row["busy_ns"]) for row in csv.DictReader(io.StringIO(result.stdout))
            } == {f"queue {i}": lengths[i::100].sum() for i in range(100)}
    assert "out of order" not in result.stderr


@checked_builds
@pytest.mark.parametrize("seed", range(3))
def test_what_the_second_pass_skips_changes_nothing(machine, seed):
    """Of a folder it skips nothing. A submit lies far from its work, in time and in the file."""
    trace, chance, time = Built(), random.Random(seed), 0
    app = trace.process()
    for number in range(1, 41):
        began, calls = time, []
        for i in range(60):
            time += int(chance.paretovariate(1) * 20 * US)
            length = chance.randrange(US, MS)
            calls.append((time, app.slice(f"scene {number // 9}", time, length, "command buffer")))
            app.slice(f"work {chance.randrange(number)}", time + length // 2, length // 4)
            time += length
        for start, work in calls:
            app.call("vkQueueSubmit", max(start - chance.choice([1, 90 * MS]), 0), US, 1, [work])
            app.call(chance.choice(["vkWaitForFences", "vkCreateComputePipelines"]), start,
                     chance.randrange(3 * MS))
        app.frame(number, began, time - began)

    (machine.folder / "parts").mkdir()
    trace.save(machine.folder / "parts/part-0")
    whole = run_json(machine, "report", "parts")
    assert len(whole["gaps"]) == 10 and len(whole["worst_frames"]) == 5
    assert run_json(machine, "report", "parts/part-0") | {"file": "parts"} == whole


def test_a_gap_knows_a_submit_from_long_before(machine):
    trace = Built()
    app = trace.process()
    app.slice("early", 0, 100 * MS)
    late = app.slice("late", 150 * MS, MS)
    for i in range(1000):
        app.call("vkQueueSubmit", i * US, 1, caused=[late] * (i == 500))

    assert [gap["queued_ns"] for gap in report_on(machine, trace)["gaps"]] == [50 * MS]


def test_only_the_start_of_an_old_page_is_read(machine, played):
    page = machine.folder / "page"
    gputap(machine, "report", "--html", page, played)
    fresh = page.read_bytes()
    page.write_bytes(fresh + (ROOT / "tests/released/a1fdcf1/ethos-u.log").read_bytes())

    gputap(machine, "report", "--html", page, played)
    assert page.read_bytes() == fresh


@checked_builds
def test_queues_frames_transfers_and_losses(machine, played):
    report = run_json(machine, "report", played)
    queues, (frames,), worst = by_name(report["queues"]), report["frames"], report["worst_frames"]
    span = 59 * 10200 * US + 39 * MS

    assert (report["kind"], report["gpu_span_ns"], report["whole"]) == ("trace", span, False)
    assert queues["graphics [game 100]"]["share"] == pytest.approx(60 * 9 * MS / span)
    assert queues["copy [game 100]"]["busy_ns"] == 30 * MS
    assert report["processes"] == [
        {"name": "game", "pid": 100, "gpu_busy_ns": 540 * MS, "machine": None}]

    assert (frames["count"], frames["median_ns"], frames["max_ns"]) == (60, 10200 * US, 40200 * US)
    assert frames["fps"] == pytest.approx(60 / 0.642) and len(worst) == 5
    assert [worst[0][key] for key in ("number", "start_ns", "gpu_busy_ns", "host", "call")] == [
        41, 408 * MS, 9 * MS, "compiling", "vkCreateGraphicsPipelines"]

    assert report["transfers"] == [{"name": "upload", "bytes": 240_000_000, "total_ns": 30 * MS,
                                    "bytes_per_second": 8_000_000_000}]
    assert by_name(report["calls"])["vkQueueSubmit"]["total_ns"] == 6 * MS
    assert report["losses"][0]["reason"] == "backlog"
    assert machine.report(played).endswith("\nleft out: 3 x events that came too fast\n")


@checked_builds
def test_gaps_say_what_the_host_did(machine):
    trace = Built()
    app, bystander = trace.process(), trace.process("bystander", 200)
    bystander.call("clBuildProgram", 0, 1000 * MS)

    app.slice("first", 0, MS)
    app.call("clWaitForEvents", 0, 100 * MS, thread=1)
    app.call("clBuildProgram", 10 * MS, 60 * MS)
    app.slice("built", 101 * MS, MS)

    app.call("vkWaitForFences", 102 * MS, 70 * MS)
    app.call("vkQueueSubmit", 99 * MS, MS, caused=[app.slice("held back", 182 * MS, MS)])

    app.call("vkWaitForFences", 183 * MS, MS)
    app.slice("spans the gap", 182 * MS, 70 * MS, "label")
    buffer = app.slice("buffer", 243 * MS, 3 * MS, "command buffer")
    app.call("vkQueueSubmit", 240 * MS, MS, caused=[buffer - 1, buffer])
    app.slice("slept", 244 * MS, MS)

    app.call("vkQueueSubmit", 246 * MS, 39 * MS)
    app.slice("slow submit", 286 * MS, MS)
    app.slice("on another queue", 287 * MS, 500 * MS, queue="copy")
    app.slice("last", 787 * MS, MS)

    gaps = run_json(machine, "report", trace.save(machine.folder / "t"))["gaps"]
    assert [(g["start_ns"] / MS, g["duration_ns"] / MS, g["host"], g["call"], g["next"],
             g["queued_ns"]) for g in gaps] == [
        (1, 100, "compiling", "clBuildProgram", "built", None),
        (102, 80, "waiting", "vkWaitForFences", "held back", 80 * MS),
        (183, 60, "not submitting", None, "slept", 2 * MS),
        (246, 40, "submitting", "vkQueueSubmit", "slow submit", None)]
    assert (gaps[0]["compiling_ns"], gaps[0]["waiting_ns"]) == (60 * MS, 99 * MS)
    assert run_json(machine, "report", "--queue=graphics", "t")["gaps"][0]["next"] == "last"


def test_the_gaps_of_a_real_program_are_those_between_its_command_buffers(machine):
    trace = machine.record(machine.app("vk_cases"), "steady").trace
    buffers = trace.of("command buffer")
    gaps = run_json(machine, "report", "gputap.pftrace")["gaps"]

    assert [gap["duration_ns"] for gap in gaps] == sorted(
        (b.start - a.end for a, b in zip(buffers, buffers[1:])), reverse=True)[:10]
    assert all(gap["next"] == trace.of("dispatch")[0].name and gap["queued_ns"] is not None
               and gap["submitting_ns"] for gap in gaps)


@pytest.mark.parametrize("flags, counts", [
    ("--name *ing", {"lighting": 60}),
    ("--name b[k-m]oom", {"bloom": 60, "bloom ": 1}),
    ("--queue copy", {"upload": 60}),
    ("--queue c*100?", {"upload": 60}),
    ("--process t??l", {"bloom ": 1}),
    ("--process 200", {"bloom ": 1}),
    ("--from 10.2ms --to 0.0306 --name shadows", {"shadows": 2}),
    ("--from 0 --to 1ms", {}),
])
def test_filters(machine, flags, counts):
    trace = game()
    trace.process("tool", 200).slice("bloom", 100 * MS, MS, "kernel")
    report = run_json(machine, "report", *flags.split(), trace.save(machine.folder / "t"))
    assert {row["name"] + " " * (row["stage"] == "kernel"): row["count"]
            for row in report["work"]} == counts


def test_a_window_clips_busy_time_and_a_name_leaves_shares_alone(machine, played):
    assert run_json(machine, "report", "--from=5ms", "--to=7ms", played)["gpu_busy_ns"] == 2 * MS
    assert run_json(machine, "report", "--name=bloom", played)["work"][0]["share"] == pytest.approx(
        60 / 570)
    assert run_json(machine, "report", "--queue", "copy [game 100]", played)["work"]
    assert "no work passes" in gputap(machine, "report", "--name=blom", played).stdout


@checked_builds
def test_sorting_and_the_number_of_rows(machine, played):
    def names(*flags):
        return [row["name"] for row in run_json(machine, "report", *flags, played)["work"]]

    assert names("--sort=name") == ["bloom", "lighting", "shadows", "upload", "scene"]
    assert names("--sort", "P95", "--reverse", "--top=2") == ["upload", "bloom", "scene"]
    assert "and 3 more" in gputap(machine, "report", "--top=1", played).stdout


@checked_builds
def test_csv_has_what_json_has_and_the_manual_has_every_field(machine, played):
    trace = game()
    trace.process().slice("hangs", 0, 0, unfinished=1)
    report = run_json(machine, "report", trace.save(machine.folder / "game"))
    manual = (ROOT / "docs/reports.md").read_text()

    for key, rows in report.items():
        assert f"`{key}`" in manual
        if key != "caveats" and isinstance(rows, list):
            output = gputap(machine, "report", "--csv", "--table", key, played, played).stdout
            assert list(csv.DictReader(io.StringIO(output))) == 2 * [
                {"file": "game"} | {
                    field: "" if value is None else str(value).lower() if isinstance(value, bool)
                    else str(value) for field, value in row.items()} for row in rows]
            assert all(f"`{field}`" in manual for row in rows[:1] for field in row)
    assert run_json(machine, "report", played, played) == [report, report]


@checked_builds
@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_names_stay_text(machine, locale):
    trace = Built()
    for i, name in enumerate(HARMFUL_NAMES):
        app = trace.process(name, 100 + i, device=name, driver=name)
        app.slice(name, 0, 100 - i, queue=name)
        app.instant("gputap.note", text=name)
    path = trace.save(machine.folder / "=\x1b")

    def output(*arguments):
        data = subprocess.run([machine.gputap, *arguments, path], cwd=machine.folder, check=True,
                              env=machine.env | {"LC_ALL": locale}, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT).stdout.decode()
        assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f]", data)
        return data

    assert "two\\x0alines\\x0d" in output("report") and "%s%n" in output("diff", path)
    assert "<img" not in output("report", "--html", "-") and "u001b" in output("report", "--json")
    assert [row["name"] for row in run_json(machine, "report", path, LC_ALL=locale)["work"]] == [
        name.encode(errors="surrogateescape").decode(errors="backslashreplace").replace(
            "\x9b", "\\xc2\\x9b") for name in HARMFUL_NAMES]

    output("report", "--csv")
    rows = list(csv.reader(io.StringIO(
        gputap(machine, "report", "--csv", path, LC_ALL=locale).stdout)))
    assert len(rows) == 1 + len(HARMFUL_NAMES) and {len(row) for row in rows} == {len(rows[0])}
    assert not any(re.match(r"\s*[-=+@]", cell) for row in rows for cell in row)
    assert {'say "hi", twice', "'=1+1", "naïve 影"} < {cell for row in rows for cell in row}


def on_a_terminal(machine, command, **env):
    return machine.run("script", "-qec", command, os.devnull, TERM="xterm", **env).stdout


def test_colour_is_for_terminals_that_want_it(machine, played):
    command = f"{machine.gputap} report {played}"
    coloured = on_a_terminal(machine, command)

    assert "\x1b[1mWork" in coloured and coloured == on_a_terminal(machine, command, NO_COLOR="")
    assert (re.sub("\x1b\\[\\d+m", "", coloured) == on_a_terminal(machine, command, NO_COLOR=1)
            == gputap(machine, "report", played, TERM="xterm").stdout)


def test_slow_input_shows_progress_only_on_a_terminal(machine, played):
    command = f"(sleep 0.6; cat {played}) | {machine.gputap} report --json - > out"
    shown = on_a_terminal(machine, command)

    assert re.match(r"gputap: receiving \d+ MiB", shown)
    assert not shown.splitlines()[-1].strip() and "game" in (machine.folder / "out").read_text()
    assert not machine.run("sh", "-c", command).stderr


@pytest.mark.parametrize("content", [
    b"\n\nPMU results\n" * 40, b"\n" * 300, b"\n\x04Pass\n\x042222", b"\n\x00" * 9, b"\n"])
def test_what_only_starts_like_a_trace_is_not_one(machine, content):
    (machine.folder / "t").write_bytes(content)
    assert "is not a trace" in gputap(machine, "report", "t", status=2).stderr


def test_too_many_names_share_a_row(machine):
    write_long_trace(machine.folder / "t", 70_000, names=70_000)
    result = machine.run("prlimit", "--data=40000000", machine.gputap, "report", "--csv", "t")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))

    assert rows[0]["name"] == "(others)" and sum(int(row["count"]) for row in rows) == 70_000
    assert len(rows) > 40_000 and "too many names" in result.stderr
    assert run_json(machine, "report", "--name", "kernel 69999", "t")["work"][0]["count"] == 1


@pytest.mark.parametrize("kind, status, message", [
    ("bomb", 2, "more than 250 times its size"),
    ("processes", 2, "more than 256 MiB of names, threads and processes"),
    ("packet", 0, "the trace is damaged"),
])
def test_past_a_limit_comes_a_quick_answer(machine, kind, status, message):
    start = game().message.SerializeToString()
    (machine.folder / "t").write_bytes({
        "bomb": lambda: gzip.compress(start) + gzip.compress(bytes(1 << 24)) * 4000,
        "processes": lambda: start + b"".join(
            bytes([10, 4, 80, i & 127 | 128, i >> 7 & 127 | 128, i >> 14]) for i in range(1 << 18)),
        "packet": lambda: start + b"\n\x80\x80\x80\x04" + bytes(8 << 20),
    }[kind]())

    result = machine.run("prlimit", "--data=200000000", "--cpu=10", "--fsize=300000000",
                         machine.gputap, "report", "t", status=status, TMPDIR=machine.folder)
    assert message in result.stdout + result.stderr and len(list(machine.folder.iterdir())) == 1


@checked_builds
@pytest.mark.parametrize("arguments, message", [
    ("--json --csv game", "choose one of"),
    ("--top 0 game", "expected a number from 1, or all"),
    ("--sort cost game", "the first has count, total, mean"),
    ("--reverse game", "needs --sort"),
    ("--csv --table kernels game", "it has findings, work, unfinished"),
    ("--from soon game", "--from soon: expected a time"),
    ("--from 2s --to 1s game", "--to must be later"),
    ("--waves game", "unknown option --waves"),
    ("--html game", "no file to read"),
    ("--html game game", "game is a recording (trace) and is not overwritten"),
    ("--html no/page game", "cannot write no/page"),
    ("--html page game missing", "cannot read missing"),
])
def test_a_mistake_gets_one_line_and_changes_nothing(machine, played, arguments, message):
    result = gputap(machine, "report", *arguments.split(), status=2)
    line, = result.stderr.splitlines()
    assert message in line and not result.stdout
    assert [path.read_bytes() for path in machine.folder.iterdir()] == [
        game().message.SerializeToString()]
