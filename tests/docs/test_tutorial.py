# SPDX-License-Identifier: MIT
"""Runs the commands of docs/tutorial.md on PoCL, and checks what its text says of their output."""

import re
import shutil

import pytest
from support.built import by_name, run_json
from support.machine import ROOT

STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def titles(output):
    return re.findall(r"^(?!Findings)[A-Z].*", output, re.MULTILINE)


def verdict(output):
    return re.search(r"(\w+) +kernel +level_rows", output)[1]


@pytest.mark.alone
def test_the_tutorial_is_true(machine):
    shutil.copytree(ROOT / "docs/tutorial", machine.folder, dirs_exist_ok=True)
    machine.env["PATH"] = f"{machine.gputap.parent}:{machine.env['PATH']}"
    verdicts = []

    for command, shown in STEP.findall((ROOT / "docs/tutorial.md").read_text()):
        fails = command.startswith("diff") or "--fail-above" in command
        printed = machine.run("sh", "-c", command, status=int(fails)).stdout

        if command.startswith(("gputap report", "gputap diff")):
            assert titles(printed) == titles(shown)
        else:
            assert printed == shown
        if command.startswith("gputap diff"):
            verdicts.append((verdict(printed), verdict(shown)))

    assert verdicts == [("faster", "faster"), ("REGRESSION", "REGRESSION")]

    report = run_json(machine, "report", "slow.pftrace")
    work, calls = by_name(report["work"]), by_name(report["calls"])

    # On a loaded machine the kernels wait for a core, and no longer set the pace.
    kinds = [row["kind"] for row in report["findings"]]
    assert "gpu-bound" in kinds or report["phases"][0]["steady_share"] < 0.6
    assert report["work"][0]["name"] == "level_rows" and work["level_rows"]["count"] == 50
    assert work["level_rows"]["median_ns"] > 5 * work["darken"]["median_ns"]
    assert calls["clEnqueueReadBuffer"]["median_ns"] > 5 * work["clEnqueueReadBuffer"]["median_ns"]
