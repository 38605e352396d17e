# SPDX-License-Identifier: MIT
"""Intel's CPU runtime, which has the extensions of its GPU runtime."""

from collections import Counter

import pytest
from support.machine import both_releases, release
from support.traces import assert_between_submit_and_wait, in_sequence

pytestmark = both_releases

INTEL_ICD = "etc/OpenCL/vendors/intel-ocl-cpu.icd"


@pytest.fixture
def run_case(machine):
    def run(name, losses=None):
        bare = machine.run(machine.app("cl_cases"), name)
        traced = machine.record(machine.app("cl_cases"), name)

        assert traced.stdout == bare.stdout and traced.trace.losses == (losses or {})
        return traced.trace

    machine.env["OCL_ICD_VENDORS"] = release("intel") / INTEL_ICD
    return run


def test_unified_memory_commands_are_slices(run_case):
    trace = run_case("unified_memory")

    assert [(s.name.removeprefix("clEnqueue"), int(s.extras["bytes"])) for s in trace.slices] == [
        ("MemsetINTEL", 400), ("MemFillINTEL", 200), ("MigrateMemINTEL", 100), ("MemcpyINTEL", 300),
        ("ReadBuffer", 4)]
    assert not trace.notes


def test_each_platform_gets_its_own_function(run_case, machine):
    vendors = machine.folder / "vendors"
    vendors.mkdir()
    (vendors / "intel.icd").symlink_to(release("intel") / INTEL_ICD)
    (vendors / "pocl.icd").symlink_to(release("pocl") / "etc/OpenCL/vendors/pocl.icd")
    machine.env["OCL_ICD_VENDORS"] = vendors

    copies = run_case("every_platform").of("transfer", "clEnqueueMemcpyINTEL")
    assert len({s.gpu for s in copies}) == 2


@pytest.mark.parametrize("name, kernels", [("many", 20000), ("polling", 50), ("callbacks", 50)])
def test_kernels(run_case, name, kernels):
    trace = run_case(name)

    assert len(trace.of("kernel")) == kernels and in_sequence(trace.of("kernel"))
    assert len({clock.method for clock in trace.clocks}) == 1


def test_threads(run_case):
    trace = run_case("threads")

    assert sorted(Counter(s.queue for s in trace.of("kernel")).values()) == [500] * 4 + [2000]
    assert_between_submit_and_wait(trace, trace.of("kernel"), {"clFinish", "clWaitForEvents"})
