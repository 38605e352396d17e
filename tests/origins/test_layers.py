# SPDX-License-Identifier: MIT
"""What the layers record of shaders, invocations, memory and windows."""

import pytest
from support.lives import files_in
from support.machine import checked_builds, every_build
from support.vulkan_cases import complaints

MIB = 1 << 20


def fragments(draws):
    """lavapipe shades whole blocks along the edge at which it clips the triangle."""
    return pytest.approx(draws * 64 * 64, rel=0.1)


def record(machine, case, *flags):
    """Above the validation layer, which must have nothing to say."""
    result = machine.record("stdbuf", "-o0", machine.app("origins"), case, flags=flags,
                            VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation",
                            **machine.synchronisation_checks)
    assert not complaints(result) and not result.trace.losses, result.stdout
    return result


def counts(slices):
    return [{key: int(value) for key, value in s.extras.items() if "invocations" in key}
            for s in slices]


@every_build
def test_invocations_of_each_dispatch_and_pass(machine):
    trace = record(machine, "vk_shaders", "--counters").trace

    assert counts(trace.of("dispatch")) == [{"invocations": 5 * 2 * width}
                                            for width in (4, 8, 32, 1, 1, 1)]
    assert counts(trace.of("pass")) == [{"vertex_invocations": 6,
                                         "fragment_invocations": fragments(2)}]
    assert not trace.of("draw")


def test_the_programs_own_statistics_come_first(machine):
    bare = machine.run(machine.app("origins"), "vk_own_statistics")
    traced = record(machine, "vk_own_statistics", "--counters")

    assert traced.stdout == bare.stdout and "answers 24 3" in bare.stdout
    assert counts(traced.trace.of("dispatch")) == [{}, {"invocations": 40}]
    assert counts(traced.trace.of("pass")) == [
        {}, {"vertex_invocations": 3, "fragment_invocations": fragments(1)}]
    assert any("the program's own statistics" in note for note in traced.trace.notes)


@checked_builds
def test_only_the_code_that_ran_is_saved_under_its_name(machine):
    trace = record(machine, "vk_shaders", "--shaders", "code").trace
    names = [s.name for s in trace.of("dispatch")]
    graphics = trace.of("pass")[0].name.split()[1]
    folder = machine.folder / "code"

    assert files_in(folder) == sorted({"_._wide_blur.comp.spv", f"{graphics}.vert.spv",
                                       f"{graphics}.frag.spv"} |
                                      {f"{name}.comp.spv" for name in names if "#" in name})
    for path in folder.iterdir():
        machine.run("spirv-val", path)

    # The same files are there already, and one of another run is left alone.
    (folder / "_._wide_blur.comp.spv").write_text("mine")
    before = set(files_in(folder))
    again = record(machine, "vk_shaders", "--shaders", "code").trace
    (wide,) = [s for s in again.instants["shader"] if "blur" in s["name"]]
    assert set(files_in(folder)) - before == {f"_._wide_blur.{wide['id']}.comp.spv"}
    assert (folder / "_._wide_blur.comp.spv").read_text() == "mine"


def test_opencl_source_is_saved(machine):
    record(machine, "cl_builds", "--shaders", "code")

    assert "*n += STEP" in (machine.folder / "code/add.cl").read_text()
    assert {name.split(".")[0] for name in files_in(machine.folder / "code")} == {"add"}


def test_a_folder_that_cannot_be_made_is_refused(machine):
    (machine.folder / "taken").touch()
    result = machine.run(machine.gputap, "record", "--shaders", "taken", "true", status=2)
    assert "taken: Not a directory" in result.stderr


def last_list(trace):
    rows = trace.instants["allocations"]
    start = max(i for i, row in enumerate(rows) if "track" not in row)
    return [(row.get("name"), row["count"], row["bytes"] / MIB) for row in rows[start + 1:]]


@every_build
def test_vulkan_memory_by_heap_and_by_name(machine):
    trace = machine.record(machine.app("origins"), "vk_memory").trace
    heap, total = ([value for _, value in sorted(trace.counters[f"Vulkan device 0 {name}"])]
                   for name in ("heap 0", "memory"))

    assert (max(heap), heap[-1]) == (66 * MIB + 4096, 26 * MIB) and total == [*heap, 0]
    assert last_list(trace) == [("arena", 1, 8), ("vertices", 1, 7), ("staging", 3, 6),
                                (None, 1, 5)]


def test_opencl_memory(machine):
    trace = machine.record(machine.app("origins"), "cl_memory").trace
    values = [value for _, value in sorted(trace.counters["OpenCL device 0 memory"])]

    assert (max(values), values[-1]) == (31 * MIB + 4096, 9 * MIB)
    assert last_list(trace) == [(None, 1, 8), (None, 1, 1)]


@pytest.mark.parametrize("flags, first, second", [
    ([], range(1, 31), range(1, 16)), (["--frames", "11..20"], range(11, 21), range(11, 16))])
def test_each_window_has_frames_of_its_own(desktop, flags, first, second):
    trace = desktop.record(desktop.app("windows"), flags=flags).trace
    frames = sorted((f.swapchain, f.present_mode, f.number) for f in trace.frames)

    assert frames == [(1, "immediate", n) for n in first] + [(2, "fifo", n) for n in second]
    assert len(trace.of("dispatch")) == len(first)
