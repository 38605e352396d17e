# SPDX-License-Identifier: MIT
"""Work has the same name, however its code reaches the pipeline."""

import re

import pytest
from support.machine import ROOT, checked_builds, every_build_and_release
from support.traces import in_sequence
from support.vulkan_cases import DRAWS

# The program needs the newest headers for these. The layer does not.
with_either_headers = pytest.mark.parametrize("layer", ["build", "build-current"])
current = pytest.mark.parametrize("build", ["current"], indirect=True)


def names_by_way(trace):
    dispatches = trace.of("dispatch")

    assert [s.grid[0] for s in dispatches] == list(range(1, len(dispatches) + 1))
    assert re.fullmatch("main#[0-9a-f]{8}", dispatches[0].name)
    return [s.name for s in dispatches]


@every_build_and_release
def test_cleared_names_inline_modules_and_libraries(run_vulkan, machine):
    # Debian 12's validation layer wants a linked pipeline to repeat its libraries' state.
    trace = run_vulkan("cleared_inline_and_linked", valid=machine.is_current)
    plain, *others = names_by_way(trace)
    whole, linked, named = (s.name for s in trace.of("pass"))

    assert others == [plain, plain, "blur"]
    assert linked == whole and named == "64x64 water"


@checked_builds
def test_module_identifiers(run_vulkan, machine):
    machine.use_amd("navi21")

    # Debian 12's validation layer crashes on a stage without a module, traced or not.
    trace = run_vulkan("module_identifiers", validate=False)
    plain, *others = names_by_way(trace)

    assert others == [plain, "blur"]
    assert {s.workgroup for s in trace.of("dispatch")} == {(4, 2, 1)}


@current
@with_either_headers
def test_pipeline_binaries(run_vulkan, machine, layer):
    machine.use_amd("navi21", is_backport=True)
    machine.gputap = ROOT / layer / "tools/gputap"
    trace = run_vulkan("pipeline_binaries", validate=False)
    plain, first, second, *from_a_file = names_by_way(trace)

    assert first == second == plain
    assert [s.workgroup for s in trace.of("dispatch")[1:3]] == [(4, 2, 1), (8, 2, 1)]
    assert len(set(from_a_file)) == 2
    assert names_by_way(run_vulkan("pipeline_binaries", validate=False))[3:] == from_a_file


@current
@with_either_headers
def test_shader_objects(run_vulkan, machine, layer):
    machine.gputap = ROOT / layer / "tools/gputap"
    trace = run_vulkan("shader_objects", flags=DRAWS)

    assert len(names_by_way(trace)) == 3 and len(set(names_by_way(trace))) == 1
    assert {s.workgroup for s in trace.of("dispatch")} == {(4, 2, 1)}
    assert [s.name for s in trace.of("draw")] == ["water", "terrain"]


@current
@with_either_headers
def test_ray_tracing(run_vulkan, machine, layer):
    machine.gputap = ROOT / layer / "tools/gputap"
    trace = run_vulkan("ray_tracing")
    work = [s for s in trace.slices if s.stage != "command buffer"]

    assert [(s.stage, s.name) for s in work] == [
        ("other", "vkCmdBuildAccelerationStructuresKHR"), ("dispatch", "shadow rays")]
    assert in_sequence(work) and trace.called("vkCreateRayTracingPipelinesKHR")
