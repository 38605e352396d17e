# SPDX-License-Identifier: MIT
"""A thread that the kernel keeps waiting holds up no other, at any stage of a capture."""

import pytest
from support.capturing import grids, with_findings
from support.machine import both_radvs, every_build

pytestmark = both_radvs


@pytest.mark.threads
@every_build
@pytest.mark.parametrize("when, script, stops_apart", [
    ("submit=1", "1|;", False),  # the start and the stop are in the program's batch
    ("label=shade", "{shade|1|,|}|;", True),  # the layer submits the stop where the label ends
    ("submit=1..2", "1|;", True),  # it ends on the other queue, so the stop precedes the wait
])
def test_others_go_on_during_a_submit_or_a_wait(machine, when, script, stops_apart):
    machine.use_amd("navi21")
    machine.env["SCRIPT"] = script
    command = ["timeout", "-s", "KILL", 30, machine.app("vk_cases"), "stalled"]
    bare = with_findings(machine, machine.run(*command))
    traced = with_findings(machine, machine.record(
        *command, flags=["-q", "--sqtt", when, "--sqtt-buffer", "1M"]))
    program, with_layer = (result.stdout.split()[0] for result in (bare, traced))

    assert "s" in program and "w" in program
    assert with_layer.count("s") == program.count("s") + stops_apart
    assert len(traced.captures) == 1 and 1 in grids(traced)[0] and not traced.trace.losses
