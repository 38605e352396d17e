# SPDX-License-Identifier: MIT
"""`gputap diff` on built traces, so that no verdict depends on this machine's timing."""

import random

import pytest
from support.built import MS, US, Built, by_name, run_json
from support.machine import ROOT, checked_builds

KERNELS = {"gemm": 800 * US, "dot": 400 * US, "axpy": 200 * US}


def write_run(machine, name, seed=0, kernels=KERNELS, rounds=200, unsteady=False, speed=1,
              slower=lambda kernel, part: 1, **process):
    """An unsteady machine has states that last for tens of rounds, and stalls."""
    trace, noise, time, state = Built(), random.Random(f"{name} {seed}"), 0, 1
    app = trace.process(**process)

    for i in range(rounds):
        if unsteady and noise.random() < 0.05:
            state = noise.choice([1, 1, 1.2, 1.6])
        for kernel, length in kernels.items():
            length *= speed * state * slower(kernel, i / rounds) * (1 + 0.02 * noise.random())
            length *= 3 if unsteady and noise.random() < 0.1 else 1
            app.slice(kernel, time, length)
            time += int(length) + US
    return trace.save(machine.folder / name)


def only(wanted, factor):
    return lambda kernel, part: factor if kernel == wanted else 1


def verdicts(machine, *arguments, status=0):
    changes = run_json(machine, "diff", "--fail-above", 10, *arguments, status=status)["changes"]
    return {row["name"]: row["verdict"] for row in changes if row["verdict"] != "same"}


@checked_builds
def test_the_limit_decides_the_status(machine):
    a, b = write_run(machine, "a"), write_run(machine, "b", slower=only("axpy", 1.2))
    first, *others = run_json(machine, "diff", "--fail-above=15%", a, b, status=1)["changes"]

    assert (first["name"], first["regression"], first["unit"]) == ("axpy", True, "ns")
    assert first["change"] == pytest.approx(0.2, abs=0.005) and 0 < first["noise"] < 0.02
    assert [row["verdict"] for row in others] == ["same", "same"]
    assert run_json(machine, "diff", "--fail-above=25", a, b)["changes"][0]["verdict"] == "slower"
    assert verdicts(machine, b, a) == {"axpy": "faster"}
    assert verdicts(machine, "--name", "gemm", a, b) == {}
    assert "REGRESSION  dispatch  axpy\n" in machine.run(
        machine.gputap, "diff", a, b, "--fail-above", 5, status=1).stdout
    assert "slower" in machine.run(machine.gputap, "diff", a, b).stdout


@pytest.mark.parametrize("slower, names", [
    (lambda kernel, part: 1.2, set(KERNELS)),
    (lambda kernel, part: 2 if kernel == "dot" and round(part * 200) % 4 == 0 else 1, {"dot"}),
    (lambda kernel, part: 1.5 if kernel == "dot" and part > 0.6 else 1, {"dot"}),
], ids=["all work", "every fourth execution", "one phase"])
def test_on_a_steady_machine_any_slowdown_is_real(machine, slower, names):
    a, b = write_run(machine, "a"), write_run(machine, "b", slower=slower)
    assert verdicts(machine, a, b, status=1) == dict.fromkeys(names, "slower")


def test_a_first_execution_that_compiles_is_no_regression(machine):
    cold = write_run(machine, "cold", slower=lambda _, part: 1 if part else 300)
    assert verdicts(machine, write_run(machine, "a"), cold) == {}


@pytest.mark.parametrize("seed", range(8))
def test_on_an_unsteady_machine_drift_passes_and_one_slower_kernel_does_not(machine, seed):
    a = write_run(machine, "a", seed, unsteady=True)
    drifted = write_run(machine, "b", seed, unsteady=True, speed=1.15)
    planted = write_run(machine, "c", seed, unsteady=True, slower=only("gemm", 1.2))

    assert set(verdicts(machine, a, drifted).values()) == {"unclear"}
    assert verdicts(machine, a, planted, status=1) == {"gemm": "slower", "dot": "unclear",
                                                       "axpy": "unclear"}


@checked_builds
def test_more_runs_settle_what_one_pair_cannot(machine):
    def runs(name, speed):
        return [write_run(machine, f"{name}{i}", kernels={"lone": MS}, unsteady=True,
                          speed=speed * (1 + i / 100)) for i in range(4)]

    a, b, twins = runs("a", 1), runs("b", 1.2), runs("c", 1)
    assert verdicts(machine, a[0], b[0]) == {"lone": "unclear"}
    assert verdicts(machine, *a, "--vs", *b, status=1) == {"lone": "slower"}
    assert verdicts(machine, *a, "--vs", *twins) == {}


@pytest.mark.parametrize("seed", range(4))
def test_on_an_unsteady_machine_a_doubling_of_all_work_is_caught(machine, seed):
    a = write_run(machine, "a", seed, unsteady=True)
    b = write_run(machine, "b", seed, unsteady=True, speed=2)
    assert verdicts(machine, a, b, status=1) == dict.fromkeys(KERNELS, "slower")


@pytest.mark.parametrize("device, status", [("Test GPU", 1), ("pthread-skylake", 0)])
def test_a_software_driver_may_have_twice_the_cores_for_a_while(machine, device, status):
    lucky = write_run(machine, "a", device=device,
                      slower=lambda kernel, part: 0.5 if kernel == "gemm" and part < 0.6 else 1)
    verdict = verdicts(machine, lucky, write_run(machine, "b", device=device), status=status)
    assert verdict == {"gemm": "slower" if status else "unclear"}


def test_steady_runs_that_differ_among_themselves_prove_little(machine):
    a, b = ([write_run(machine, f"{speed}", speed=speed) for speed in speeds]
            for speeds in [(1, 1.4, 1.2), (1.15, 1.41, 1.3)])
    assert set(verdicts(machine, *a, "--vs", *b).values()) == {"unclear"}


def test_the_runs_that_it_asks_for_are_enough(machine):
    def runs(name, speed, count):
        return [write_run(machine, f"{name}{i}", kernels={"lone": MS}, rounds=1,
                          speed=speed * (1.05 if i % 2 else 0.95)) for i in range(count)]

    first = run_json(machine, "diff", "--fail-above", 10, *runs("a", 1, 4), "--vs",
                     *runs("b", 1.15, 4))
    needed = first["runs_needed"]
    assert first["changes"][0]["verdict"] == "unclear" and 4 < needed < 30
    assert verdicts(machine, *runs("a", 1, needed), "--vs", *runs("b", 1.15, needed),
                    status=1) == {"lone": "slower"}


def test_one_execution_proves_nothing(machine):
    a, b = write_run(machine, "a", rounds=1), write_run(machine, "b", rounds=1, speed=2)
    result = run_json(machine, "diff", "--fail-above", 10, a, b)

    assert {(row["verdict"], row["noise"]) for row in result["changes"]} == {("unclear", None)}
    assert (result["undecided"], result["runs_needed"]) == (3, result["changes"][0]["runs_needed"])
    assert f"about {result['runs_needed']} runs of each side would tell" in result["caveats"][0]


@checked_builds
def test_work_that_appeared_went_or_had_its_shader_edited(machine):
    a = write_run(machine, "a", kernels={"old": MS, "main#0000000a": MS, "main#0000000b": MS,
                                         "blit#00000001": MS, "blit#00000002": MS})
    b = write_run(machine, "b", kernels={"new": MS, "main#0000000a": MS, "main#0000000c": 2 * MS,
                                         "blit#00000003": MS})
    result = run_json(machine, "diff", "--fail-above", 10, a, b, status=1)

    assert [(row["name_before"], row["name"]) for row in result["changes"]] == [
        ("main#0000000b", "main#0000000c"), ("main#0000000a", "main#0000000a")]
    assert set(by_name(result["appeared"])) == {"new", "blit#00000003"}
    assert set(by_name(result["went"])) == {"old", "blit#00000001", "blit#00000002"}

    manual = (ROOT / "docs/comparing.md").read_text()
    assert not [key for key in [*result, *result["changes"][0], *result["went"][0],
                                *result["gates"][0]] if f"`{key}`" not in manual]


def test_other_circumstances_get_a_warning(machine):
    trace = Built()
    app = trace.process(device="New GPU", driver="2.0")
    app.slice("gemm", 0, MS)
    app.slice("thread trace", MS, MS, "other", pstate="peak", file="a.rgp")
    app.instant("gputap.loss", reason="backlog", text="too fast", count=3)
    a, b = write_run(machine, "a"), trace.save(machine.folder / "b")

    assert run_json(machine, "diff", a, b)["caveats"][:4] == [
        "warning: the device differs: Test GPU, then New GPU",
        "warning: the driver differs: 1.0, then 2.0",
        "warning: the pstate differs: none recorded, then peak",
        "warning: b lacks 3 events; 'gputap report' says why"]
    assert run_json(machine, "diff", a, a)["caveats"] == []


def test_the_work_of_two_real_runs_matches(machine):
    for name in "ab":
        machine.run(machine.gputap, "record", "-o", name, machine.app("both_apis"))
    result = run_json(machine, "diff", "a", "b")

    assert {"simulate", "scene", "bump"} < set(by_name(result["changes"]))
    assert not result["appeared"] and not result["went"]
    assert not [caveat for caveat in result["caveats"] if caveat.startswith("warning")]


@checked_builds
@pytest.mark.parametrize("arguments, message", [
    ("a", "expected two runs"),
    ("a a a", "expected two runs"),
    ("a a --vs", "expected two runs"),
    ("--fail-above ten a a", "expected a percentage"),
    ("--fail-above -1 a a", "expected a percentage"),
    ("--fail-above nan a a", "expected a percentage"),
    ("a missing", "cannot read missing"),
    ("a idle", "idle has no timed work"),
    ("--name x a a", "no timed work that passes the filters"),
    ("--fail-above 5 a other", "no work in common"),
    ("--fail-above 5 --gate count,execution a other", "no work in common"),
    ("--fail-above 5 --gate frames a a", "no figures for that gate"),
    ("--gate all a a", "--gate needs --fail-above"),
    ("--fail-above 5 --gate total,speed a a", "expected some of execution"),
    ("--fail-above 5 --gate , a a", "expected some of execution"),
])
def test_what_cannot_be_compared_never_passes(machine, arguments, message):
    write_run(machine, "a", rounds=3)
    write_run(machine, "idle", rounds=0)
    write_run(machine, "other", rounds=3, kernels={"x": MS})
    line, = machine.run(machine.gputap, "diff", *arguments.split(), status=2).messages
    assert message in line
