# SPDX-License-Identifier: MIT
"""Runs report and export on a thread trace, and picks from the results."""

import json

import pytest
from support.sqtt_files import CONTAINERS, GENERATIONS
from support.traces import Trace

every_generation = pytest.mark.parametrize("gfx", GENERATIONS)
every_container = pytest.mark.parametrize("write", CONTAINERS.values(), ids=CONTAINERS)


def save(machine, data, name="capture.rgp"):
    (machine.folder / name).write_bytes(bytes(data))
    return name


def report(machine, data, *flags, status=0):
    path = data if hasattr(data, "exists") else save(machine, data)
    return json.loads(
        machine.run(machine.gputap, "report", "--json", *flags, path, status=status).stdout)


def raw(machine, stream, *flags):
    return report(machine, stream, "--gfx", stream.gfx, *flags)


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def mix(result):
    return dict(columns(result["instruction_mix"], "class", "count"))


def says(result, text):
    return any(text in caveat for caveat in result["caveats"])


def export(machine, data, *arguments):
    result = machine.run(machine.gputap, "export", "-o", "out", *arguments, save(machine, data))
    trace = Trace(machine.folder / "out")
    trace.messages = result.messages
    return trace
