# SPDX-License-Identifier: MIT
import shutil

from conftest import ROOT


def test_an_installed_gputap_works_without_its_build_tree(machine):
    prefix, build = machine.folder / "any prefix", machine.folder / "build"
    machine.run("meson", "setup", build, ROOT, f"--prefix={prefix}", "-Doptimization=0")
    machine.run("meson", "install", "-C", build)
    shutil.rmtree(build)

    machine.gputap = prefix / "bin/gputap"
    stages = machine.record(machine.app("both_apis")).trace.stages()

    assert stages["dispatch"] == stages["kernel"] == 20
    assert machine.run(machine.gputap, "doctor").stdout.count("the layer loads") == 2
    assert (prefix / "include/CL/cl_gputap.h").exists() and not list(prefix.rglob("*fake*"))
