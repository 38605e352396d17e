# SPDX-License-Identifier: MIT
"""What `diff` compares with what, and what each gate fails on."""

import pytest
from support.built import MS, US, Built, by_name, run_json
from support.machine import checked_builds
from support.traces import INSTANT


def write(machine, path, step, steps=60, prepare=lambda app: None):
    """`step` gives the name, the length and perhaps more about each piece of work of one step."""
    trace, time = Built(), 0
    app = trace.process()
    prepare(app)
    for i in range(steps):
        for name, length, *more in step(i):
            app.slice(name, time, length, **(more[0] if more else {}))
            time += int(length) + US
    return trace.save(machine.folder / path)


def diff(machine, before, after, *flags, status=0, **options):
    paths = write(machine, "a", before, **options), write(machine, "b", after, **options)
    return run_json(machine, "diff", "--fail-above", 10, *flags, *paths, status=status)


def rows(result, *keys):
    return [tuple(row[key] for key in keys) for row in result["changes"]]


def grid(x):
    return {"grid": (x, 1, 1)}


# Sizes

def small_and_large(large, size=64):
    return lambda i: [("relax", 20 * US, grid(1))] * 4 + [("relax", large, grid(size))]


@checked_builds
def test_each_size_has_its_row(machine):
    result = diff(machine, small_and_large(MS), small_and_large(5 * MS), status=1)
    assert rows(result, "size", "verdict", "change", "count_after") == [
        ("grid 64x1x1", "slower", 4, 60), ("grid 1x1x1", "same", 0, 240)]


def test_a_launch_that_grew_is_compared_with_what_it_was(machine):
    result = diff(machine, small_and_large(MS), small_and_large(2 * MS, 128), status=1)
    assert rows(result, "size_before", "size", "regression")[0] == ("grid 64x1x1", "grid 128x1x1",
                                                                    True)
    assert "(grid 128x1x1; was grid 64x1x1)" in machine.run(machine.gputap, "diff", "a", "b").stdout


def test_another_mix_of_the_same_sizes_is_no_slower_execution(machine):
    result = diff(machine, small_and_large(MS), lambda i: small_and_large(MS)(i)[3:])
    assert rows(result, "verdict") == [("same",), ("same",)]


def test_a_new_size_is_new_work(machine):
    def after(i):
        return [*small_and_large(MS)(i), ("relax", MS, grid(65))]

    result = diff(machine, small_and_large(MS), after, "--gate", "new", status=1)
    assert [(row["name"], row["size"]) for row in result["appeared"]] == [("relax", "grid 65x1x1")]


@checked_builds
@pytest.mark.parametrize("steps", [20, 500])
def test_sizes_that_never_repeat_are_compared_together(machine, steps):
    def growing(factor):
        return lambda i: [("attend", factor * (MS + i * US), grid(1 + i))]

    result = diff(machine, growing(1), growing(1.5), steps=steps, status=1)
    assert rows(result, "size", "count_after") == [(None, steps)] and not result["appeared"]


@pytest.mark.parametrize("period, measure", [(5, "p95"), (50, "mean")])
def test_time_that_depends_on_the_data_shows_at_the_slow_end(machine, period, measure):
    def step(slow):
        return lambda i: [("search", slow if i % period == 3 else 100 * US)]

    result = diff(machine, step(120 * US), step(240 * US if period == 5 else 18 * MS), steps=3200,
                  status=1)
    assert rows(result, "measure", "regression") == [(measure, True)]


# Running numbers

@checked_builds
def test_numbered_labels_fold_and_leave_room_for_other_names(machine):
    def run(path, factor):
        trace = Built()
        app = trace.process()
        for i in range(60000):
            app.slice(f"frame {i}", i * US, US, "label")
        for i in range(40):
            for j, (name, stage) in enumerate([("late", "dispatch"), ("blur 2", "label")]):
                app.slice(name, (100 + 10 * i + 5 * j) * MS, factor * MS, stage)
        return trace.save(machine.folder / path)

    result = run_json(machine, "diff", "--fail-above", 10, run("a", 1), run("b", 3), status=1)
    assert sorted(rows(result, "name", "count_after", "regression")) == [
        ("blur 2", 40, True), ("frame N", 60000, False), ("late", 40, True)]
    assert not [caveat for caveat in result["caveats"] if "too many names" in caveat]


@pytest.mark.parametrize("names, expected", [
    (lambda i: [f"frame {i}"], {"frame N"}),
    (lambda i: [f"frame{i:04}"] * 6, {"frameN"}),
    (lambda i: [f"conv1 step {i}", f"conv2 step {i}"], {"conv1 step N", "conv2 step N"}),
    (lambda i: [f"layer {j}" for j in range(40)], {f"layer {j}" for j in range(40)}),
    (lambda i: [f"size {i // 6}"] * 20, {f"size {j}" for j in range(10)}),
], ids=["running", "in a word", "beside another", "coming back", "a few at length"])
def test_only_a_number_that_runs_is_folded(machine, names, expected):
    def step(i):
        return [(name, MS, {"stage": "label"}) for name in names(i)]

    assert set(by_name(diff(machine, step, step)["changes"])) == expected


def test_a_number_that_runs_on_one_side_folds_on_both(machine):
    result = diff(machine, lambda i: [(f"step {i}", MS)], lambda i: [(f"step {900 + i % 3}", MS)])
    assert rows(result, "name") == [("step N",)] and not result["appeared"] + result["went"]


# Edited shaders

@checked_builds
@pytest.mark.parametrize("clue", ["hint", "function", "line", "none"])
def test_edited_shaders_match_by_what_is_known_of_them(machine, clue):
    def run(path, shaders, first_line):
        def prepare(app):
            for number, name, _ in shaders:
                app.instant("gputap.stack", id=number, text=(
                    f"f{number} a.c:{first_line}" if clue == "function" else
                    f"main a.c:{first_line + 2 * number}"))
                if clue == "hint":
                    app.event(app.own_track, INSTANT, 0, "gputap.shader",
                              {"id": name[5:], "name": name, "source": f"s{number}.comp"})

        return write(machine, path, prepare=prepare, step=lambda i: [
            (name, length, {"stack": number} if clue in ("function", "line") else {})
            for number, name, length in shaders])

    a = run("a", [(1, "main#0000000a", MS), (2, "main#0000000b", 5 * MS)], 10)
    b = run("b", [(2, "main#0000000d", 5 * MS), (1, "main#0000000c", MS)], 12)
    result = run_json(machine, "diff", a, b)

    assert {(old[-1], new[-1]) for old, new in rows(result, "name_before", "name")} == (
        {("a", "d"), ("b", "c")} if clue == "none" else {("a", "c"), ("b", "d")})


# Gates

def game(machine, path, launches=1, helper="fast", hitch=0, memory=1000):
    trace, time = Built(), 0
    app = trace.process()
    app.counter("Vulkan device 0 heap 0", 0, 1 << 30)
    for value in memory // 2, memory, 0:
        app.counter("Vulkan device 0 memory", 0, value)

    for number in range(1, 801):
        length = 10 * MS + (hitch if number % 50 == 0 else 0)
        for i in range(launches):
            app.slice("light", time + i * MS, MS)
        app.slice(helper, time + 5 * MS, 100 * US if helper == "fast" else 2 * MS)
        app.frame(number, time, length)
        time += length
    return trace.save(machine.folder / path)


@checked_builds
@pytest.mark.parametrize("change, failing", [
    ({}, []),
    ({"launches": 3}, ["total", "count"]),
    ({"helper": "fallback"}, ["total", "new"]),
    ({"hitch": 20 * MS}, ["frames"]),
    ({"memory": 1200}, ["memory"]),
    ({"memory": 1100}, []),
], ids=str)
def test_each_gate_fails_on_its_own_kind_of_change(machine, change, failing):
    flags = ["--fail-above", 10, game(machine, "a"), game(machine, "b", **change)]
    default = run_json(machine, "diff", *flags)
    everything = run_json(machine, "diff", "--gate", "all", *flags, status=int(bool(failing)))

    assert [row["gate"] for row in default["gates"] if row["above_limit"]] == failing
    assert not [row for row in default["gates"] if row["regression"]]
    assert default["caveats"] == [
        f"note: --gate {','.join(failing)} would have failed, but was not chosen"] * bool(failing)
    assert everything["regressions"] == len(failing) and not everything["caveats"]

    for gate in ["execution", "total", "count", "new", "frames", "memory"]:
        machine.run(machine.gputap, "diff", "--gate", gate, *flags, status=int(gate in failing))


def test_gates_add_up_and_replace_the_default(machine):
    def slower(i):
        return [("light", 2 * MS)]

    assert "--gate execution,total would" in diff(
        machine, lambda i: [("light", MS)], slower, "--gate", "count")["caveats"][0]
    for flags in ["--gate", "Count, TOTAL"], ["--gate=total", "--gate=count"]:
        result = diff(machine, lambda i: [("light", MS)], slower, *flags, status=1)
        assert result["regressions"] == 1 and rows(result, "regression") == [(False,)]


def test_tiny_work_may_be_unclear_but_leaves_nothing_undecided(machine):
    def step(i):
        return [("light", MS)] + [("read", 5 * US)] * (i == 0)

    result = diff(machine, step, step)
    assert rows(result, "name", "verdict") == [("light", "same"), ("read", "unclear")]
    assert result["undecided"] == 0 and result["changes"][1]["runs_needed"] >= 6


def test_the_total_comes_first_and_is_the_reports(machine):
    a, b = game(machine, "a"), game(machine, "b", launches=3)
    result = run_json(machine, "diff", a, b)

    assert [result["total_before"], result["total_after"]] == [
        run_json(machine, "report", path)["gpu_busy_ns"] for path in (a, b)]
    assert machine.run(machine.gputap, "diff", a, b).stdout.splitlines()[1] == (
        "  total GPU time  880.00 ms, then 2.48 s: +181.8%, slower")


# Real programs

def record_both(machine, case):
    for side in "before", "after":
        machine.run(machine.gputap, "record", "-q", "-o", side, machine.app("regressions"), case,
                    side)
    return ["--fail-above", 10, "before", "after"]


@pytest.mark.alone
@pytest.mark.parametrize("case, name, size", [
    ("large_launch", "relax", "grid 16x1x1"),
    ("costly_build", "solve", "-DWEIGHT=90"),
    ("after_many_labels", "late", "grid 1x1x1"),
])
def test_a_real_regression_fails_the_default_gate(machine, case, name, size):
    result = run_json(machine, "diff", *record_both(machine, case), status=1)
    assert [row for row in result["changes"]
            if row["regression"] and row["name"] == name and size in row["size"]]


@pytest.mark.parametrize("case, gate", [("more_launches", "count"), ("fallback", "new")])
def test_a_real_regression_fails_its_gate(machine, case, gate):
    result = run_json(machine, "diff", "--gate", "all", *record_both(machine, case), status=1)
    assert gate in {row["gate"] for row in result["gates"] if row["regression"]}
