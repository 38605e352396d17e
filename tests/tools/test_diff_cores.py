# SPDX-License-Identifier: MIT
"""One pair of runs on a software driver, which the scheduler gives one core or two."""

import random

import pytest
from support.built import MS, Built, by_name, run_json
from support.machine import checked_builds


def write_run(machine, name, cores, gemm=1, own_threads=0, jitter=0):
    """`reduce` runs on one thread. The program's own threads take `own_threads` ms in each step."""
    trace, time, cpu = Built(), 0, MS
    app, noise = trace.process(device="llvmpipe"), random.Random(name)

    for step in range(60):
        compiling = 0 if step else 80 * MS
        for kernel, cost, threads in ("gemm", 6 * MS * gemm, cores), ("reduce", 2 * MS, 1):
            cost *= 1 + jitter * noise.random()
            app.slice(kernel, time, compiling + cost / threads)
            time += compiling + int(cost / threads)
            cpu += compiling + cost
        cpu += own_threads * MS
        app.instant("gputap.cpu", ns=int(cpu))
    return trace.save(machine.folder / name)


def regressions(machine, a, b, *flags, status):
    result = run_json(machine, "diff", "--fail-above", 10, *flags, a, b, status=status)
    return {name: row["measure"] for name, row in by_name(result["changes"]).items()
            if row["regression"]}


@checked_builds
@pytest.mark.parametrize("before, after", [(2, 1), (1, 2)])
@pytest.mark.parametrize("flags", [[], ["--name=gemm"], ["--name=reduce"]])
def test_other_cores_are_no_regression(machine, before, after, flags):
    a, b = write_run(machine, "a", before), write_run(machine, "b", after)
    assert regressions(machine, a, b, *flags, status=0) == {}


@pytest.mark.parametrize("before, after, measure", [
    (1, 1, "p5"), (2, 2, "p5"), (2, 1, "p5"), (1, 2, "core time")])
def test_twice_the_work_is_one_on_any_cores(machine, before, after, measure):
    a, b = write_run(machine, "a", before), write_run(machine, "b", after, gemm=2)
    assert regressions(machine, a, b, status=1) == {"gemm": measure}


def test_a_little_more_time_does_not_hide_much_more_core_time(machine):
    a, b = write_run(machine, "a", 1), write_run(machine, "b", 2, gemm=2.16)
    assert regressions(machine, a, b, status=1) == {"gemm": "core time"}


def test_busy_threads_of_the_program_do_not_hide_it(machine):
    a, b = (write_run(machine, f"{gemm}", 1, gemm, own_threads=40) for gemm in (1, 2))
    assert regressions(machine, a, b, status=1) == {"gemm": "p5"}


@pytest.mark.parametrize("gemm, jitter, runs, verdict", [
    (1.35, 0.1, 1, "unclear"), (1.35, 0, 1, "slower"), (1.35, 0.1, 3, "slower"),
    (2, 0.1, 1, "slower")])
def test_one_pair_cannot_tell_more_work_from_a_slower_core(machine, gemm, jitter, runs, verdict):
    before = [write_run(machine, f"a{i}", 1, jitter=jitter) for i in range(runs)]
    after = [write_run(machine, f"b{i}", 1, gemm, jitter=jitter) for i in range(runs)]
    result = run_json(machine, "diff", *before, "--vs", *after)
    assert by_name(result["changes"])["gemm"]["verdict"] == verdict
