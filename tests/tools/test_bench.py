# SPDX-License-Identifier: MIT
"""`gputap bench`: its running of real commands, and its decisions on built traces."""

import json
import random
import signal
import subprocess
import time

import pytest
from support.built import MS, Built, by_name, run_json
from support.machine import ROOT, checked_builds


def command(machine, case, side):
    return f"{machine.app('regressions')} {case} {side}"


def logged(machine, letter):
    return f"printf {letter} >> order; {command(machine, 'more_launches', 'before')}"


@pytest.fixture(autouse=True)
def leaves_no_files(machine):
    scratch = machine.folder / "scratch"
    scratch.mkdir()
    machine.env["TMPDIR"] = scratch
    yield
    assert not list(scratch.glob("gputap*"))


@pytest.mark.alone
@pytest.mark.slow
def test_it_finds_a_large_input_that_got_slower(machine):
    commands = [command(machine, "large_input", side) for side in ("before", "after")]
    result = run_json(machine, "bench", "--fail-above", 10, *commands, status=1)
    relax = by_name(result["changes"])["relax"]

    assert [result["kind"], result["before"], result["after"]] == ["bench", *commands]
    assert relax["regression"] and 0.1 < relax["low"] < relax["change"] < relax["high"]
    assert 6 <= result["runs"] < 100 and result["confidence"] == 0.99


@checked_builds
def test_it_warms_up_takes_turns_and_keeps_to_its_budget(machine):
    result = machine.run(machine.gputap, "bench", "--runs", 3, logged(machine, "a"),
                         logged(machine, "b"))

    assert (machine.folder / "order").read_text() == "ab" + "ab" + "ba" + "ab"
    assert result.messages[0] == "warming up" and "counter" not in result.stdout + result.stderr
    assert result.stdout.splitlines()[1].startswith("  total GPU time ")
    assert "3 of each" in result.stdout and "with fewer than 6 runs" in result.stdout


@checked_builds
def test_one_command_is_measured(machine):
    result = run_json(machine, "bench", "--runs", 6, command(machine, "large_launch", "before"))
    large, small = (row for row in result["work"] if row["name"] == "relax")

    assert (large["count"], small["count"]) == (40, 160) and "grid 16x1x1" in large["size"]
    assert large["low_ns"] <= large["median_ns"] <= large["high_ns"]
    assert result["total_low_ns"] <= result["total_ns"] <= result["total_high_ns"]

    manual = (ROOT / "docs/comparing.md").read_text()
    assert not [key for key in [*result, *large] if f"`{key}`" not in manual]


@checked_builds
@pytest.mark.parametrize("script, status, said", [
    ("echo to stdout; echo to stderr >&2; exit 7", 7, "to stdout\nto stderr\n"),
    ("no-such-program", 127, "not found"),
    ("kill -SEGV $$", 139, "failed with status 139"),
    ("true", 2, "did not use Vulkan or OpenCL"),
    ("printf x >> count; GOOD; [ $(cat count) != xxx ] || exit 9", 9, "counter"),
], ids=["status", "not found", "signal", "no work", "later"])
def test_a_command_that_fails_stops_it(machine, script, status, said):
    good = command(machine, "more_launches", "before")
    result = machine.run(machine.gputap, "bench", good, script.replace("GOOD", good), status=status)
    assert said in result.stderr and not result.stdout


def test_a_signal_ends_the_command_and_gives_what_is_known(machine):
    script = f"{logged(machine, 'a')}; [ $(cat order) != aaa ] || {{ touch stuck; sleep 200; }}; :"
    bench = subprocess.Popen([machine.gputap, "bench", "--json", script], cwd=machine.folder,
                             env={key: str(value) for key, value in machine.env.items()},
                             stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    while not (machine.folder / "stuck").exists():
        assert bench.poll() is None
        time.sleep(0.05)

    bench.terminate()
    result = json.loads(bench.communicate(timeout=60)[0])
    assert bench.returncode == -signal.SIGTERM and result["runs"] == 1
    assert "warning: the runs were interrupted" in result["caveats"]


@pytest.mark.parametrize("arguments, message", [
    ("", "expected one or two commands"),
    ("a b c", "each in quotes"),
    ("--runs 0 a", "expected a number from 1"),
    ("--runs 3x a", "expected a number from 1"),
    ("--fail-above 5 a", "needs two commands"),
    ("--gate all a b", "--gate needs --fail-above"),
])
def test_bad_usage_runs_nothing(machine, arguments, message):
    line, = machine.run(machine.gputap, "bench", *arguments.split(), status=2).messages
    assert message in line


# Decisions

def replay(machine, slowdown, spread, drift=0.0, rounds=400, halved=(0, 0)):
    """Each run is steady in itself, at a speed of its own. Returns rounds, doubts, regressions.

    `halved` is the share of each side's runs that go at half that speed.
    """
    noise, luck, paths = random.Random(1), random.Random(1), []

    for i in range(rounds):
        state = noise.lognormvariate(0, drift)
        for factor, share in zip((1, slowdown), halved):
            factor *= 2 if luck.random() < share else 1
            trace, length = Built(), MS * state * factor * noise.lognormvariate(0, spread)
            app = trace.process()
            for j in range(4):
                app.slice("gemm", j * 100 * MS, length)
            paths.append(trace.save(machine.folder / str(len(paths))))

    done, doubts, *names = machine.run(machine.app("replay_bench"), 10, *paths).stdout.split()
    return int(done), int(doubts), names


def test_it_stops_as_soon_as_it_is_sure(machine):
    assert replay(machine, 1, 0.002, rounds=20) == (6, 0, [])
    assert replay(machine, 1.2, 0.002, rounds=20) == (6, 0, ["gemm"])
    assert replay(machine, 1.08, 0.001, rounds=20) == (6, 0, [])


def test_what_neighbouring_runs_share_is_no_noise(machine):
    assert replay(machine, 1.2, 0.002, drift=0.5, rounds=20) == (6, 0, ["gemm"])


def test_noise_takes_more_runs_and_then_leaves_a_doubt(machine):
    rounds, doubts, names = replay(machine, 1.2, 0.05, rounds=100)
    assert 6 < rounds < 100 and (doubts, names) == (0, ["gemm"])
    assert replay(machine, 1, 0.3, rounds=120) == (100, 1, [])


def test_a_suspicion_earns_more_runs(machine):
    rounds, _, names = replay(machine, 1.2, 0.35)
    assert rounds > 100 and names == ["gemm"]


def test_runs_at_half_speed_do_not_hide_a_change(machine):
    assert replay(machine, 1.2, 0.01, rounds=100, halved=(0.2, 0.2))[2] == ["gemm"]
    rounds, *result = replay(machine, 1, 0.01, rounds=100, halved=(0.2, 0.2))
    assert rounds < 100 and result == [0, []]


def test_a_change_that_few_runs_show_is_not_cleared(machine):
    assert replay(machine, 1, 0.01, halved=(0, 0.35))[2] == ["gemm"]
