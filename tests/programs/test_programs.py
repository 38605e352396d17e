# SPDX-License-Identifier: MIT
"""Programs that we did not write."""

import bz2
import json
import re
from collections import Counter

import pytest
from support.machine import ROOT, SHARED, needs_shared, release
from support.traces import assert_between_submit_and_wait, in_sequence


def run_both_ways(machine, *command, flags=(), **options):
    """Bare and traced, above the validation layer, which must have nothing new to say."""
    options |= machine.synchronisation_checks
    options["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
    bare = machine.run(*command, **options)
    traced = machine.record(*command, flags=flags, **options)
    said = [set(re.findall(r"Validation [\w ]+: \[ (\S+) \]", result.stdout + result.stderr))
            for result in (bare, traced)]

    assert said[1] <= said[0], traced.stdout
    return bare, traced


def same_lines(pattern, bare, traced):
    lines = re.findall(pattern, bare.stdout)
    return lines and lines == re.findall(pattern, traced.stdout)


def test_vkcube(desktop):
    trace = run_both_ways(desktop, "vkcube", "--c", "100")[1].trace
    submits = {call.submission: call for call in trace.called("vkQueueSubmit")}

    assert [frame.number for frame in trace.frames] == list(range(1, 101)) and not trace.losses
    assert len(trace.called("vkQueuePresentKHR")) == 100
    assert len(trace.called("vkAcquireNextImageKHR")) == 100
    for frame, its_pass in zip(trace.frames, trace.of("pass"), strict=True):
        assert frame.start <= submits[its_pass.submission].start <= frame.end
    assert "100 frames" in desktop.report()


def test_a_range_of_frames(desktop):
    trace = run_both_ways(desktop, "vkcube", "--c", "30", flags=["--frames", "11..20"])[1].trace

    assert [frame.number for frame in trace.frames] == list(range(11, 21)) and not trace.losses
    assert len(trace.of("pass")) == len(trace.called("vkQueueSubmit")) == 10


def test_glmark2_through_zink(desktop):
    desktop.env |= {"LIBGL_ALWAYS_SOFTWARE": 1, "MESA_LOADER_DRIVER_OVERRIDE": "zink",
                    "GALLIUM_DRIVER": "zink"}
    bare, traced = run_both_ways(desktop, "glmark2", "--validate", "-b", "build",
                                 flags=["--detail", "draw"])
    assert same_lines("Validation: Success", bare, traced) and traced.trace.of("draw")

    trace = desktop.record("glmark2", "-s", "320x240", "-b", "build:nframes=30",
                           flags=["--detail", "draw"]).trace
    assert len(trace.of("draw")) >= 30 and len(trace.of("pass")) >= 30


def test_ffmpeg(machine):
    bare, traced = run_both_ways(machine, *(
        "ffmpeg -init_hw_device vulkan=v:0 -filter_hw_device v -f lavfi -i testsrc2=s=320x240:d=1 "
        "-vf format=yuv420p,hwupload,scale_vulkan=160:120,hwdownload,format=yuv420p -f md5 -"
    ).split())

    assert same_lines(r"MD5=\w+", bare, traced) and not traced.trace.losses
    assert len(traced.trace.of("dispatch")) == 25 and traced.trace.of("transfer")


@pytest.mark.parametrize("build", ["current"], indirect=True)
def test_current_ffmpeg(machine):
    command = [release("ffmpeg") / "bin/ffmpeg", *(
        "-init_hw_device vulkan=v:0 -filter_hw_device v -f lavfi -i testsrc2=s=320x240:d=1 -vf "
        "format=yuv420p,hwupload,gblur_vulkan=size=31,hflip_vulkan,hwdownload,format=yuv420p "
        "-f md5 -").split()]
    bare, traced = machine.run(*command), machine.record(*command)
    dispatches = traced.trace.of("dispatch")

    assert same_lines(r"MD5=\w+", bare, traced) and not traced.trace.losses
    assert sorted(Counter(s.name for s in dispatches).values()) == [25, 50]
    assert in_sequence(dispatches)


@pytest.mark.slow
def test_vkd3d(desktop):
    trace = run_both_ways(desktop, "timeout", "5", "vkd3d-gears", status=124)[1].trace
    assert trace.frames and trace.of("pass")


@pytest.mark.slow
def test_clpeak(machine):
    trace = machine.record("clpeak", "--kernel-latency").trace

    assert len(trace.of("kernel")) == len(trace.called("clEnqueueNDRangeKernel")) > 1000
    assert in_sequence(trace.of("kernel")) and not trace.losses


@pytest.mark.slow
def test_piglit(machine):
    def outcomes(name, *launcher):
        machine.run(*launcher, "piglit", "run", "cl", "-1", "-t", "^api@", "-t", "^custom@", name)
        with bz2.open(machine.folder / name / "results.json.bz2") as file:
            results = json.load(file)
        return {test: result["result"] for test, result in results["tests"].items()}

    bare = outcomes("bare")
    assert list(bare.values()).count("pass") > 30
    assert outcomes("traced", machine.gputap, "record", "--") == bare
    assert " kernel " in machine.report()


def test_pyopencl(machine):
    program = ["python3", ROOT / "tests/apps/pyopencl_arrays.py"]
    bare, traced = machine.run(*program), machine.record(*program)

    assert traced.stdout == bare.stdout == "333833500\n"
    assert len(traced.trace.of("kernel")) >= 3 and not traced.trace.losses


@pytest.mark.slow
def test_clblast(machine):
    program = machine.app("clblast_gemm")
    bare, traced = machine.run(program), machine.record(program)

    assert traced.stdout == bare.stdout == "64\n"
    assert any("gemm" in s.name.lower() for s in traced.trace.of("kernel"))


@pytest.fixture
def workload(machine):
    def compile_it(name, library):
        source = SHARED / "workloads"
        machine.run("glslangValidator", "-V", "--vn", "storm_spv", source / "vk_storm.comp",
                    "-o", "vk_storm_spv.h")
        machine.run("cc", "-O2", "-I.", "-pthread", "-o", name, source / f"{name}.c", library)
        return machine.folder / name
    return compile_it


@needs_shared
@pytest.mark.parametrize("mode", ["rerecord", "resubmit", "secondary"])
def test_vk_storm(machine, workload, mode):
    program = [workload("vk_storm", "-lvulkan"), "-n", 300, "-m", 10, "-t", 2, "-M", mode]
    trace = run_both_ways(machine, *program)[1].trace

    assert trace.stages() == {"dispatch": 6000, "command buffer": 20} and not trace.losses
    assert_between_submit_and_wait(trace, trace.slices, {"vkWaitForFences"})


@needs_shared
def test_cl_storm(machine, workload):
    trace = machine.record(workload("cl_storm", "-lOpenCL"), 3000, 2).trace

    assert trace.stages() == {"kernel": 6002, "transfer": 2} and not trace.losses
    assert_between_submit_and_wait(trace, trace.of("kernel"), {"clFinish"})
