# SPDX-License-Identifier: MIT
"""ci/check_layout.py, on a small tree that is in order until a test adds one fault."""

import json

import pytest
from support.machine import ROOT

SOUND = {
    "layer/hooks/draw.c": '#include "core/device.h"\nvoid draw(void) { stamp(); }',
    "layer/timing/stamp.c": "void stamp(void) { now(); }",
    "layer/sqtt/arm.c": "void arm(void) {}",
    "layer/core/device.h": "struct device { int id; };",
    "cl_ext/core/queue.c": "void enqueue(void) {} /* struct device { */",
    "common/now.c": '#include "now.h"\nvoid now(void) {}',
    "common/now.h": "enum clock { MONOTONIC };",
    "formats/parse.c": "void parse(void) { now(); count(); }",
    "ethosu/count.c": "void count(void) {}",
    "tools/report.c": "void report(void) { parse(); }",
    "tests/test.c": "struct device { int id; }; void test(void) { draw(); report(); }",
}


@pytest.fixture
def check(machine):
    def run(added, *folders, status=1):
        root, commands = machine.folder, []
        for name, text in (SOUND | added).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text + "\n")

        for name in (name for name in SOUND | added if name.endswith(".c")):
            output = root / "build" / f"{name.removeprefix('build/')}.o"
            output.parent.mkdir(parents=True, exist_ok=True)
            command = f"gcc -w -I{root}/layer -I{root} -c {root / name} -o {output}"
            machine.run(*command.split())
            commands.append({"directory": str(root / "build"), "command": command,
                             "file": f"../{name}", "output": str(output)})
        (root / "build/compile_commands.json").write_text(json.dumps(commands))

        return machine.run(ROOT / "ci/check_layout.py", "--root", root, *folders,
                           status=status).stdout.splitlines()
    return run


def test_a_sound_tree_passes(check):
    assert check({}, status=0) == []


@pytest.mark.parametrize("name, text, fault", [
    ("layer/core/up.c", "void up(void) { arm(); }", "layer/sqtt/arm.c: arm"),
    ("layer/timing/up.c", "void up(void) { arm(); }", "layer/sqtt/arm.c: arm"),
    ("cl_ext/hooks/across.c", "void across(void) { draw(); }", "layer/hooks/draw.c: draw"),
    ("formats/up.c", "void up(void) { report(); }", "tools/report.c: report"),
    ("tools/across.c", '#include "core/device.h"', "layer/core/device.h: #include"),
    ("ethosu/hosted.c", "#include <common/now.h>", "common/now.h: #include"),
    ("build/layer/core/table.c", "void table(void) { draw(); }", "layer/hooks/draw.c: draw"),
])
def test_a_wrong_direction(check, name, text, fault):
    assert check({name: text}) == [f"wrong direction: {name.removeprefix('build/')} -> {fault}"]


def test_a_file_outside_the_layout(check):
    assert check({"layer/loose.c": ""}) == ["in no folder of the layout: layer/loose.c"]


def test_a_circle_of_three(check):
    assert check({"tools/a.c": "void a(void) { b(); report(); }",
                  "tools/b.c": "extern int c; int b(void) { return c; }",
                  "tools/c.c": "int c; void d(void) { a(); }"}) == [
        "circle of 3 files:", "   tools/a.c -> tools/b.c: b", "   tools/b.c -> tools/c.c: c",
        "   tools/c.c -> tools/a.c: a"]


def test_a_shared_tag(check):
    assert check({"tools/own.c": "union device {\n int id; };"}) == [
        "several types are named device: layer/core/device.h tools/own.c"]


def test_common_code_that_only_the_command_uses(check):
    assert check({"common/sort.c": "void sort(void) {}", "common/sort.h": "",
                  "tools/diff.c": '#include "common/sort.h"\nvoid diff(void) { sort(); }'}) == [
        "no layer reaches common/sort.c", "no layer reaches common/sort.h"]


def test_folders_limit_the_faults(check):
    assert check({"layer/loose.c": ""}, "tools", "layer/core", status=0) == []
