# SPDX-License-Identifier: MIT
"""From a row of the report back to a shader, and to a line of the program."""

import json
import shutil
from pathlib import Path

import pytest
from support.lives import files_in
from support.machine import checked_builds, every_build

SOURCE = (Path(__file__).parents[1] / "apps/origins.c").read_text().splitlines()


def place(function, comment):
    line, = [i + 1 for i, text in enumerate(SOURCE) if text.endswith(f"/* {comment} */")]
    return f"{function} origins.c:{line}"


CALLERS = {place("simulate", "direct dispatch"): 2, place("simulate", "fill"): 2,
           place("launch", "inlined dispatch"): 2}


def report(machine, *flags, path="gputap.pftrace"):
    return json.loads(machine.run(machine.gputap, "report", "--json", *flags, path).stdout)


def callers(machine, path="gputap.pftrace"):
    rows = report(machine, "--by", "caller", path=path)["work"]
    return {row["caller"]: row["count"] for row in rows if row["stage"] != "command buffer"}


@every_build
@pytest.mark.parametrize("layers", [None, "VK_LAYER_KHRONOS_validation"])
def test_callers_lie_past_the_loader_and_the_layers(machine, layers):
    machine.record(machine.app("origins"), "vk_callers", flags=["--stacks"],
                   VK_INSTANCE_LAYERS=layers)
    assert callers(machine) == CALLERS


@every_build
def test_opencl_callers_and_builds(machine):
    machine.record(machine.app("origins"), "cl_builds", flags=["--stacks", "--shaders", "code"])
    rows = report(machine)["shaders"]

    assert callers(machine)[place("enqueue_one", "enqueue")] == 3
    assert [(row["name"], row["stage"], row["build_options"], row["created_at"])
            for row in rows] == [
        ("add", "kernel", options, place("cl_builds", "build"))
        for options in ("-DSTEP=1", "-DSTEP=10")]
    assert all(row["compile_ns"] > 0 and "work" in row["statistics"].lower() for row in rows)
    assert sorted((row["size"].split(", ")[-1], row["count"])
                  for row in report(machine, "--by", "size", "--name", "add")["work"]) == [
        ("-DSTEP=1", 2), ("-DSTEP=10", 1)]


@every_build
def test_a_way_that_was_come_before_is_not_taken_for_another(machine):
    trace = machine.record(machine.app("origins"), "vk_ways", flags=["--stacks"]).trace
    texts = {str(stack["id"]): stack["text"].splitlines() for stack in trace.instants["stack"]}

    assert [texts[s.extras["stack"]][3] for s in trace.of("dispatch")] == 20 * [
        place("by_night", "by night"), place("by_day", "by day"), place("by_day", "by day")]


def test_the_trace_keeps_its_names_when_the_program_is_gone(machine):
    program = shutil.copy(machine.app("origins"), machine.folder)
    machine.record(program, "vk_callers", flags=["--stacks"])
    Path(program).unlink()

    assert callers(machine) == CALLERS
    assert report(machine)["shaders"][0]["hint"] == "count_comp"


@checked_builds
def test_a_trace_made_without_record_is_named_later_but_not_by_another_build(machine):
    program = shutil.copy(machine.app("origins"), machine.folder)
    machine.run(program, "vk_callers", GPUTAP=1, GPUTAP_STACKS=1, GPUTAP_OUTPUT="own.pftrace",
                XDG_DATA_DIRS=machine.build / "json")
    assert callers(machine, "own.pftrace") == CALLERS

    machine.run(machine.gputap, "export", "-o", "named.pftrace", "own.pftrace")
    shutil.copy(machine.app("vk_cases"), program)
    assert callers(machine, "named.pftrace") == CALLERS

    unnamed = callers(machine, "own.pftrace")
    assert len(unnamed) == 3 and all(name.startswith("origins+0x") for name in unnamed)


@pytest.mark.parametrize("strip, form", [("--strip-debug", "simulate origins"),
                                         ("--strip-all", "origins+0x")])
def test_a_stripped_program_gets_what_is_left(machine, strip, form):
    machine.run("strip", strip, "-o", "origins", machine.app("origins"))
    machine.record("./origins", "vk_callers", flags=["--stacks"])
    assert any(name.startswith(form) for name in callers(machine))


def test_by_caller_without_stacks_says_why(machine):
    machine.record(machine.app("origins"), "vk_callers")
    assert callers(machine).keys() == {None}
    assert "record with --stacks" in machine.run(machine.gputap, "report", "--by", "caller",
                                                 "gputap.pftrace").stdout


def test_perfetto_has_callers_and_whole_stacks(machine, perfetto):
    machine.record(machine.app("origins"), "vk_callers", flags=["--stacks"])
    trace = perfetto(machine.folder / "gputap.pftrace")
    values = "select distinct string_value from args where key = '{}'".format

    assert {text for text, in trace.sql(values("caller"))} == CALLERS.keys()
    assert any(text.splitlines()[:2] == [place("launch", "inlined dispatch"),
                                         place("illuminate", "call of launch")]
               for text, in trace.sql(values("debug.text")))


@checked_builds
def test_what_each_name_stands_for(machine):
    result = machine.record(machine.app("origins"), "vk_shaders")
    found = report(machine)
    rows = found["shaders"]

    assert [(row["stage"], row["workgroup"], row["specialisation"], row["hint"])
            for row in rows] == [
        ("compute", "4x2x1", "7=4", "count_comp"),
        ("compute", "8x2x1", "7=8", "count_comp"),
        ("compute", "32x2x1", "7=32", None),
        ("compute", "1x2x1", None, "count.comp"),
        ("compute", "1x2x1", None, "count_comp"),
        ("compute", "1x2x1", None, "build_from_heap"),
        ("fragment", None, None, "triangle_frag")]
    assert all(row["entry_point"] == "main" and row["compile_ns"] > 0 and not row["statistics"]
               for row in rows)
    assert rows[3]["source"].endswith("/count.comp")

    hints = {row["name"]: row["hint"] for row in rows}
    assert {row["name"].removeprefix("64x64 "): row["hint"] for row in found["work"]
            if row["stage"] != "command buffer"} == hints
    assert "build_from_heap" in result.stderr
    assert report(machine, "--name", "*blur")["shaders"] == [rows[2]]


def test_invocations_add_up_for_each_name(machine):
    machine.record(machine.app("origins"), "vk_callers", flags=["--counters"])
    row, = report(machine)["counters"]
    assert (row["count"], row["invocations"]) == (4, 2 * (2 + 3) * 8)


@checked_builds
def test_radv_gives_registers_and_assembly_only_when_asked(machine):
    machine.use_amd("navi21")
    machine.record(machine.app("origins"), "vk_shaders")
    assert report(machine)["shaders"][0]["registers"] is None

    machine.record(machine.app("origins"), "vk_shaders", flags=["--shaders", "code"])
    row = report(machine)["shaders"][3]
    assert row["registers"] > 0 and row["spills"] == 0 and row["occupancy"] > 0
    assert f"VGPRs={row['registers']};" in row["statistics"]

    name = row["name"]
    assert {f"{name}.comp.asm", f"{name}.comp.spv"} < set(files_in(machine.folder / "code"))
    assert "s_endpgm" in (machine.folder / f"code/{name}.comp.asm").read_text()
