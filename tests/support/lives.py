# SPDX-License-Identifier: MIT
"""What the tests that run apps/life.c share."""

import shlex

import pytest

NOBODY = 65534
TRACE = "gputap.pftrace"


@pytest.fixture(params=["vulkan", "opencl"])
def life(request, machine):
    """Makes a command line of apps/life.c."""
    def command(*steps):
        return [machine.app("life"), request.param, *steps]

    command.api = request.param
    return command


@pytest.fixture
def faulty(machine):
    machine.env["LD_PRELOAD"] = machine.app("libfake_faults.so")
    return machine


def without_launcher(machine):
    return {"GPUTAP": 1, "XDG_DATA_DIRS": f"{machine.build}/json:/usr/share",
            "OPENCL_LAYERS": machine.build / "cl_ext/libgputap_cl.so"}


def script(command):
    return shlex.join(map(str, command))


def work_in(trace):
    return [s for s in trace.of("dispatch") + trace.of("kernel")
            if not s.extras.keys() & {"unfinished", "untimed"}]


def events_in(trace):
    return len(trace.slices) + len(trace.calls) + len(trace.notes) + sum(
        map(len, trace.counters.values()))


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())
