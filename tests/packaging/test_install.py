# SPDX-License-Identifier: MIT
"""
Installing from a clone and from the packages, and builds that leave something out. The clone has
only what is committed. Nothing is installed on the machine itself.
"""

import json
import platform
import re
import shlex
import shutil
from pathlib import Path

import pytest
from cl_ext.test_clocks import assert_true_times
from support.capturing import grids, with_findings
from support.machine import DRIVERS, ROOT, Machine
from support.traces import assert_between_submit_and_wait

# Without optimisation, GCC takes the bound of a strnlen() for the size that it reads.
QUICKLY = ["-Doptimization=0", "-Ddebug=false", "-Dwerror=true", "-Dc_args=-Wno-stringop-overread"]
NAMES = {"vulkan": "Vulkan", "opencl": "OpenCL", "amd": "AMD"}

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the 32-bit layers are i386")

# They build and package the tree many times, in folders that one worker keeps for them all.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("packaging")]


@pytest.fixture(scope="module")
def workshop(tmp_path_factory, base_environment):
    return Machine(ROOT / "build", tmp_path_factory.mktemp("workshop"), base_environment)


def install_clone(workshop, prefix, *options, **env):
    """Builds in one folder for all, and then moves the clone out of the installed files' reach."""
    source, aside = workshop.folder / "clone", workshop.folder / "aside"
    is_first = not aside.exists()
    if is_first:
        workshop.run("git", "clone", ROOT.as_uri(), source)
    else:
        aside.rename(source)

    try:
        build = source / "build"
        if not is_first:
            workshop.run("meson", "configure", "--clearcache", build)
        workshop.run("meson", "setup", *QUICKLY, f"--prefix={prefix}", *options, build, source,
                     *([] if is_first else ["--reconfigure"]), **env)
        workshop.run("meson", "install", "-C", build, **env)

        # Every header that was read. An earlier build's objects are still in ninja's log.
        objects = [c["output"] for c in json.loads((build / "compile_commands.json").read_text())]
        return workshop.run("ninja", "-C", build, "-t", "deps", *objects).stdout
    finally:
        source.rename(aside)


@pytest.fixture(scope="module")
def prefix(workshop):
    install_clone(workshop, workshop.folder / "any prefix", *(f"-D{name}=auto" for name in NAMES))
    return workshop.folder / "any prefix"


def use(machine, prefix):
    machine.gputap = prefix / "bin/gputap"


def record_both_apis(machine, **options):
    program = shutil.copy(machine.app("both_apis"), machine.folder)
    result = machine.record(program, flags=["-q"], **options)
    result.work = result.trace.stages()["dispatch"], result.trace.stages()["kernel"]
    return result


def assert_works(machine, prefix):
    use(machine, prefix)
    result = record_both_apis(machine, LD_DEBUG="files")
    loaded = re.findall(r"calling init: (.*/lib\w*gputap[^/]*)$", result.stderr, re.MULTILINE)

    assert result.work == (20, 20) and "simulate" in machine.report()
    assert len(loaded) == 3 and all(Path(path).resolve().is_relative_to(prefix) for path in loaded)
    assert machine.run(machine.gputap, "doctor").stdout.count("the layer loads") == 2
    assert len(machine.run(machine.gputap, "--version").stdout.splitlines()) == 1


def test_a_clone_installs_to_any_prefix(machine, prefix):
    assert_works(machine, prefix)
    assert not list(prefix.rglob("*fake*")) and (prefix / "share/doc/gputap/README.md").exists()
    assert (prefix / "share/man/man1/gputap.1").is_file()
    assert (prefix / "share/bash-completion/completions/gputap").is_file()

    # For Steam's container, which does not expand $ORIGIN.
    layer = next(prefix.glob("lib*/**/libVkLayer_gputap.so"))
    assert f"runpath: [$ORIGIN:{layer.parent}]" in machine.run("readelf", "-d", layer).stdout


def test_an_installed_tree_can_be_moved(machine, prefix):
    moved = prefix.rename(machine.folder / "moved")
    try:
        assert_works(machine, moved)
    finally:
        moved.rename(prefix)


def test_a_missing_layer_is_named(machine, prefix):
    copy = shutil.copytree(prefix, machine.folder / "copy", symlinks=True,
                           ignore=shutil.ignore_patterns("libgputap_cl.so"))
    result = machine.run(copy / "bin/gputap", "record", "true", status=125)
    assert result.messages[0].startswith("the OpenCL layer is not where")


def test_pkg_config_finds_the_header_and_the_files(machine, prefix):
    def ask(question):
        folder = next(prefix.glob("lib*/**/gputap.pc")).parent
        return machine.run("pkg-config", question, "gputap", PKG_CONFIG_PATH=folder).stdout.strip()

    def path(variable):
        return Path(ask(f"--variable={variable}").replace("\\ ", " "))

    (machine.folder / "user.c").write_text(
        "#include <CL/cl_gputap.h>\ncl_device_clock_gputap user;\n")
    machine.run("gcc", "-c", "user.c", *shlex.split(ask("--cflags")))

    assert f"gputap {ask('--modversion')}\n" == machine.run(machine.gputap, "--version").stdout
    assert path("opencl_layer").is_file() and (path("ethosudir") / "gt_ethosu_pmu.c").is_file()


# Each option's pkg-config files, and a header that only its code reads.
NEEDS = {
    "vulkan": (["vulkan"], "/vulkan_core.h"),
    "opencl": (["OpenCL"], "/CL/cl.h"),
    "amd": (["libdrm_amdgpu", "libzstd", "msgpack", "msgpack-c"], "/amdgpu.h"),
}


def hide_libraries(machine, names):
    folder = machine.folder / "pkgconfig"
    folder.mkdir()
    places = machine.run("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip()
    files = {path.name: path for place in places.split(":") for path in Path(place).glob("*.pc")}
    for name, path in files.items():
        if path.stem not in names:
            (folder / name).symlink_to(path)
    return folder


def assert_refuses_amd(machine):
    (machine.folder / "a.rgp").write_bytes(b"B00P" + bytes(100))
    (machine.folder / "b.rgp").write_bytes(b"AMD_RDF " + bytes(100))
    (machine.folder / "bare").write_bytes(bytes.fromhex("001000c0 00000000"))

    for line in ["report a.rgp", "report --gfx 10 bare", "diff b.rgp b.rgp", "export -o out a.rgp",
                 "decode --gfx 10 bare", "decode --sqtt-streams navi21"]:
        result = machine.run(machine.gputap, *line.split(), status=2)
        assert result.messages[0].startswith("this build has no AMD support, so it cannot")


@pytest.mark.parametrize("how", ["disabled", "absent"])
@pytest.mark.parametrize("lacking", [["vulkan"], ["opencl"], ["amd"], list(NAMES)], ids="+".join)
def test_a_build_says_what_it_lacks_and_does_the_rest(machine, workshop, lacking, how):
    prefix = machine.folder / "prefix"
    options = [f"-D{name}={'disabled' if name in lacking and how == 'disabled' else 'auto'}"
               for name in NAMES]
    hidden = [library for name in lacking for library in NEEDS[name][0]]
    hidden += ["libdrm"] * (len(lacking) == len(NAMES))

    headers = install_clone(workshop, prefix, *options, PKG_CONFIG_LIBDIR=(
        hide_libraries(machine, hidden) if how == "absent" else None))
    assert [name for name in NAMES if NEEDS[name][1] not in headers] == lacking

    record_both_apis(machine)
    use(machine, prefix)
    assert "simulate" in machine.report()
    assert machine.run(machine.gputap, "--version").stdout.splitlines()[1:] == [
        f"built without {NAMES[name]} support" for name in lacking]

    if "amd" in lacking:
        assert_refuses_amd(machine)

    if len(lacking) == len(NAMES):
        result = machine.run(machine.gputap, "record", "true", status=125)
        assert "no Vulkan or OpenCL support" in result.messages[0]
        assert not list(prefix.rglob("*.so*"))
    elif lacking == ["amd"]:
        result = record_both_apis(machine, GPUTAP_SQTT="submit=2")
        assert result.work == (20, 20)
        assert result.messages == ["no thread trace: this build has no AMD support"]
        assert "no AMD support" in machine.run(machine.gputap, "doctor", "--sqtt", status=2).stderr
    else:
        result = record_both_apis(machine)
        assert result.work == ((0, 20) if lacking == ["vulkan"] else (20, 0))
        assert result.messages[0].startswith(f"this build has no {NAMES[lacking[0]]} support")
        assert f"-D{lacking[0]}=enabled" in machine.run(machine.gputap, "doctor").stdout


@pytest.fixture(scope="module")
def packages(workshop):
    widths = [[], ["--32-bit"]] if platform.machine() == "x86_64" else [[]]
    return [workshop.run(ROOT / "ci/package", *flag, "packages", *QUICKLY).stdout.strip()
            for flag in widths]


def dpkg(machine, root, *arguments):
    """The scratch root has no libraries, so their dependencies are only warned about."""
    (root / "var/lib/dpkg").mkdir(parents=True, exist_ok=True)
    return machine.run("dpkg", f"--root={root}", f"--log={root}/log", "--force-depends",
                       "--force-architecture", "--force-not-root", "--force-bad-path", *arguments)


@pytest.fixture
def usr(machine, packages):
    dpkg(machine, machine.folder / "root", "--install", *packages)
    use(machine, machine.folder / "root/usr")
    return machine.folder / "root/usr"


def test_the_package_installs_and_is_removed_whole(machine, packages):
    root = machine.folder / "root"
    dpkg(machine, root, "--install", packages[0])
    assert_works(machine, root / "usr")

    for path in ["include/CL/cl_gputap.h", "share/man/man1/gputap.1.gz",
                 "share/bash-completion/completions/gputap", "share/doc/gputap/copyright"]:
        assert (root / "usr" / path).is_file()
    assert not dpkg(machine, root, "--verify", "gputap").stdout

    dpkg(machine, root, "--remove", "gputap")
    assert not (root / "usr").exists()


def test_the_packages_depend_on_what_they_link(machine, packages):
    for package in packages:
        depends = machine.run("dpkg-deb", "--field", package, "Depends").stdout
        assert "libc6 (" in depends and "libdrm-amdgpu1 (" in depends
        for library in ["libjson-c5 (", "libmsgpackc2 ("]:
            assert (library in depends) == (package == packages[0])


@pytest.fixture(scope="module")
def i386(workshop):
    """A folder with 32-bit builds of the test programs and the fakes."""
    folder, tests = workshop.folder / "i386", ROOT / "tests"
    library = ["-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,nodelete"]
    folder.mkdir()

    for name, patterns, flags in [
        ("vk_cases", "apps/vk_app.c apps/vk_target.c apps/vk_*_cases.c",
         ["-lvulkan", "-I", ROOT / "build/tests/libvk_app.a.p",
          "-I", ROOT / "build/tests/vk_cases.p"]),
        ("cl_cases", "apps/cl_app.c apps/cl_*cases.c",
         ["-lOpenCL", "-I", ROOT / "cl_ext/include"]),
        ("libfake_cl_runtime.so", "fakes/cl_runtime.c", library),
        ("libfake_amdgpu.so", "fakes/amdgpu/*.c fakes/drm/*.c",
         [*library, "-I/usr/include/libdrm"]),
    ]:
        sources = [path for pattern in patterns.split() for path in tests.glob(pattern)]
        workshop.run("gcc", "-m32", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", "-o", folder / name,
                     *sources, *flags)
    return folder


BOTH_LAVAPIPES = f"{DRIVERS}/lvp_icd.x86_64.json:{DRIVERS}/lvp_icd.i686.json"


@needs_x86
def test_both_widths_work_side_by_side(machine, usr, i386):
    assert_works(machine, usr)

    trace = machine.record("sh", "-c", '"$0" kinds && "$1" kinds', machine.app("vk_cases"),
                           i386 / "vk_cases", VK_ICD_FILENAMES=BOTH_LAVAPIPES).trace
    work = [(s.stage, s.name, s.grid, s.workgroup) for s in sorted(trace.slices,
                                                                   key=lambda s: s.id)]

    assert len(trace.processes) == 2 and not trace.losses
    assert len(work) == 16 and work[:8] == work[8:]
    assert_between_submit_and_wait(trace, trace.slices, {"vkWaitForFences", "vkQueueWaitIdle"})


@needs_x86
@pytest.mark.parametrize("switch", [{"GPUTAP": 1}, {"VK_INSTANCE_LAYERS": "VK_LAYER_GPUTAP_trace"}],
                         ids=["GPUTAP", "VK_INSTANCE_LAYERS"])
def test_each_loader_takes_its_own_manifest_without_complaint(machine, usr, i386, switch):
    for number, program in enumerate([machine.app("vk_cases"), i386 / "vk_cases"]):
        result = machine.run(program, "one_dispatch", **switch, GPUTAP_OUTPUT=f"{number}.pftrace",
                             VK_ICD_FILENAMES=BOTH_LAVAPIPES, XDG_DATA_DIRS=usr / "share",
                             VK_LOADER_DEBUG="warn,error")

        assert not re.search("^(WARNING|ERROR)(?!.*VK_INSTANCE_LAYERS).*(?i:gputap)", result.stderr,
                             re.MULTILINE)
        assert "dispatch" in machine.report(f"{number}.pftrace")


@needs_x86
def test_a_32_bit_opencl_child_of_a_64_bit_opencl_parent(machine, usr, i386):
    """Debian's 32-bit runtimes cannot be installed beside the 64-bit ones, hence the fake."""
    log = machine.folder / "truth.log"
    parent = ("import ctypes as c, os, sys; c.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, "
              "c.byref(c.c_uint())); sys.exit(bool(os.system(sys.argv[1])))")
    child = f"OCL_ICD_VENDORS={i386}/libfake_cl_runtime.so {i386}/cl_cases steady"

    result = machine.record("/usr/bin/python3", "-c", parent, child, FAKE_CL="neo", FAKE_CL_LOG=log,
                            FAKE_COUNTER=f"19200000 {2**50} 0")
    result.truth = [tuple(map(int, line.split())) for line in log.read_text().splitlines()]
    assert_true_times(result)


@needs_x86
def test_a_32_bit_program_takes_a_thread_trace(machine, usr, i386):
    machine.use_amd("navi21")
    machine.env["VK_ICD_FILENAMES"] = DRIVERS / "radeon_icd.i686.json"
    del machine.env["LD_PRELOAD"]

    result = with_findings(machine, machine.record(
        "env", f"LD_PRELOAD={i386}/libfake_amdgpu.so", i386 / "vk_cases", "scripted",
        SCRIPT="g|1|;|g|2|2|;|g|3|;", flags=["-q", "--sqtt", "submit=2", "--sqtt-buffer", "1M"]))

    assert grids(result) == [[2, 2]] and not result.messages[1:]
    assert list(result.captures["gputap-submit2.rgp"].streams) == [0, 2, 3]
    machine.run(machine.gputap, "report", "--check", "gputap-submit2.rgp")
