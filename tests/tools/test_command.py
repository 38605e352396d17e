# SPDX-License-Identifier: MIT
"""The gputap command, and the ways of loading the layers without it."""

import gzip
import os
import random
import re
import signal
import subprocess
from collections import Counter

import pytest
from support.machine import checked_builds
from support.traces import Trace

UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def files_in(machine):
    return sorted(path.name for path in machine.folder.iterdir())


@checked_builds
def test_two_apis_share_one_timeline_and_the_report_adds_it_up(machine):
    result = machine.record(machine.app("both_apis"))
    trace, report = result.trace, machine.report()
    rounds = [s.stage for s in trace.slices if s.stage in ("dispatch", "pass", "kernel")]

    assert rounds == ["dispatch", "pass", "kernel"] * 20 and trace.processes == ["both_apis"]
    assert [clock.api for clock in trace.clocks].count("OpenCL") and len(trace.gpus) == 2
    assert set(result.stderr.splitlines()[1:]) < set(report.splitlines())
    assert " simulate  (grid " in result.stderr and files_in(machine) == ["gputap.pftrace"]

    def cost(slices):
        return sum(s.end - s.start for s in slices)

    busy = {"Vulkan": cost(trace.of("command buffer")),
            "OpenCL": cost(trace.of("kernel") + trace.of("transfer"))}
    for api, expected in busy.items():
        value, unit = re.search(rf"(\S+) (\w+) +\S+%  {api} ", report).groups()
        assert float(value) * UNITS[unit] == pytest.approx(expected, rel=0.006)

    for stage, name in ("dispatch", "simulate"), ("pass", "scene"), ("kernel", "bump"):
        count, total, total_unit, mean, mean_unit, share = re.search(
            rf"(\d+) +(\S+) (\w+) +(\S+) (\w+) .* (\S+)%  {stage} +{name}\b", report).groups()
        expected = cost(trace.of(stage, name))

        assert int(count) == 20
        assert float(total) * UNITS[total_unit] == pytest.approx(expected, rel=0.006)
        assert float(mean) * UNITS[mean_unit] == pytest.approx(expected / 20, rel=0.006)
        assert float(share) == pytest.approx(100 * expected / sum(busy.values()), abs=0.06)


def test_children_in_any_directory_join_one_trace(machine):
    vulkan, opencl = machine.app("vk_cases"), machine.app("cl_cases")
    trace = machine.record("sh", "-c", f"cd /; '{opencl}' few; '{vulkan}' one_dispatch & "
                                       f"'{vulkan}' one_dispatch; wait").trace

    assert Counter(trace.processes) == {"cl_cases": 1, "vk_cases": 2} and len(trace.gpus) == 2
    assert len({s.queue for s in trace.slices}) == 3
    assert all(("llvmpipe" in s.gpu) == s.queue.startswith("Vulkan") for s in trace.slices)


def test_a_part_that_was_cut_is_trimmed(machine):
    program = f"'{machine.app('vk_cases')}' one_dispatch"
    cut = "printf '\\n\\177half' >> gputap.pftrace.parts/part-0"
    trace = machine.record("sh", "-c", f"{program}; {cut}; {program}").trace
    assert len(trace.of("dispatch")) == 2


def test_what_a_killed_record_leaves_is_read_and_kept(machine):
    machine.run(machine.gputap, "record", "sh", "-c",
                f"'{machine.app('vk_cases')}' one_dispatch; kill -9 $PPID", status=-signal.SIGKILL)
    again = machine.run(machine.gputap, "record", "true", status=125)

    assert "gputap.pftrace.parts exists" in again.stderr
    assert re.search(r" 1 .* dispatch ", machine.report("gputap.pftrace.parts"))


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -SEGV $$", -signal.SIGSEGV)])
def test_the_programs_status_is_passed_on(machine, script, status):
    result = machine.record("sh", "-c", f"'{machine.app('cl_cases')}' few; {script}",
                            flags=["-q"], status=status)
    assert len(result.trace.of("kernel")) == 5 and not result.stderr


def test_a_signal_to_record_reaches_the_program_and_keeps_the_trace(machine):
    process = subprocess.Popen(
        [machine.gputap, "record", "sh", "-c",
         f"'{machine.app('cl_cases')}' few; echo ready; exec sleep 100"],
        cwd=machine.folder, env=machine.env, stdout=subprocess.PIPE, text=True)
    while process.stdout.readline() != "ready\n":
        assert process.poll() is None

    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert len(Trace(machine.folder / "gputap.pftrace").of("kernel")) == 5


@checked_builds
@pytest.mark.parametrize("arguments, status, message", [
    ("recrod true", 2, "unknown command recrod"),
    ("record --detial draw true", 2, "unknown option --detial"),
    ("record -qx true", 2, "unknown option -x"),
    ("record --detail pas true", 2, "--detail pas: expected submit, pass or draw"),
    ("record --sqtt frame=0 true", 2, "expected frame=N"),
    ("record --sqtt", 2, "--sqtt needs a value"),
    ("record -q", 2, "no program to run"),
    ("record -o missing/out true", 125, "missing/out: No such file or directory"),
    ("record -o /proc/out true", 125, "cannot write /proc/out"),
    ("record -o . true", 125, "not a regular file"),
    ("record no-such-program", 127, "cannot run no-such-program: No such file"),
    ("record /etc/passwd", 126, "Permission denied"),
    ("record true", 0, "nothing was recorded: true did not use Vulkan or OpenCL"),
    ("report", 2, "no file to read"),
    ("report --bogus x", 2, "unknown option --bogus"),
    ("report missing", 2, "cannot read missing: No such file"),
    ("report /etc/passwd", 2, "is not a trace"),
    ("report /dev/null", 2, "is empty"),
    ("report .", 2, "a folder with no trace"),
])
def test_a_mistake_gets_one_line(machine, arguments, status, message):
    result = machine.run(machine.gputap, *arguments.split(), status=status)
    line, = result.stderr.splitlines()
    assert message in line and not result.stdout and not files_in(machine)


def test_a_run_that_recorded_nothing_says_why_and_spares_an_earlier_trace(machine):
    program = [machine.app("cl_cases"), "few"]
    message, = machine.record(*program, flags=["--delay", "10min"]).messages
    assert message.startswith("no GPU work was recorded") and "window" in message

    machine.record(*program)
    disabled = machine.record(*program, GPUTAP_DISABLE=1)
    assert disabled.messages == ["nothing was recorded: GPUTAP_DISABLE is set"]
    assert len(disabled.trace.of("kernel")) == 5


def test_record_wins_over_a_ban_on_implicit_layers(machine):
    assert machine.record(machine.app("vk_cases"), "one_dispatch",
                          VK_LOADER_LAYERS_DISABLE="~implicit~").trace.of("dispatch")


def test_a_flag_wins_over_its_variable(machine):
    program = [machine.app("vk_cases"), "one_dispatch"]

    assert not machine.record(*program, GPUTAP_DETAIL="submit").trace.of("dispatch")
    assert machine.record(*program, flags=["--detail=pass"], GPUTAP_DETAIL="x").trace.of("dispatch")
    assert machine.run(machine.gputap, "record", "true", GPUTAP_DETAIL="x", status=2).messages == [
        "GPUTAP_DETAIL=x: expected submit, pass or draw"]


def test_a_file_size_limit_costs_only_the_trace(machine):
    result = machine.record("sh", "-c", f"ulimit -f 16; exec '{machine.app('vk_cases')}' steady",
                            MESA_SHADER_CACHE_DISABLE="true")
    assert result.stdout == "counter 200\n" and result.stderr.count("the trace ends here") == 1


@checked_builds
def test_report_reads_gzipped_cut_and_damaged_traces(machine):
    machine.record(machine.app("cl_cases"), "every_command")
    data, whole = (machine.folder / "gputap.pftrace").read_bytes(), machine.report()

    def report(content, status=0):
        (machine.folder / "gputap.pftrace").write_bytes(content)
        return machine.run(machine.gputap, "report", "gputap.pftrace", status=status)

    assert report(gzip.compress(data)).stdout == whole
    assert "cut short" in report(data[:-1]).stdout
    assert "cut short" in report(gzip.compress(data)[:-100]).stdout
    assert report(data + b"\0").stdout.startswith(whole)
    assert "damaged" in report(data + b"\0").stdout

    noise = random.Random(1)
    for _ in range(100):
        damaged = bytearray(data)
        for _ in range(4):
            damaged[noise.randrange(len(data))] = noise.randrange(256)
        assert report(damaged, status=None).returncode in (0, 2)


def test_doctor_names_each_clock(machine):
    output = machine.run(machine.gputap, "doctor", TMPDIR=machine.folder).stdout

    assert re.search(r"Vulkan: the layer loads\n.*llvmpipe.*\n.*calibrated.*, error", output)
    assert re.search(r"OpenCL: the layer loads\n.*\n.*host clock CLOCK_MONOTONIC\w*, error", output)
    assert not files_in(machine)


@pytest.mark.parametrize("env, finding", [
    ({"GPUTAP_DISABLE": 1}, "GPUTAP_DISABLE is set"),
    ({"VK_ICD_FILENAMES": os.devnull, "OCL_ICD_VENDORS": "none.icd"}, "OpenCL: no device"),
    ({"OCL_ICD_VENDORS": "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe", "LP_CL": 1},
     "the runtime gives no real times"),
])
def test_doctor_is_unhappy(machine, env, finding):
    assert finding in machine.run(machine.gputap, "doctor", status=1, **env).stdout


@pytest.mark.parametrize("switch", [{"GPUTAP": 1}, {"VK_INSTANCE_LAYERS": "VK_LAYER_GPUTAP_trace"}])
def test_without_the_launcher_each_process_writes_its_own_file(machine, switch):
    machine.env |= {"XDG_DATA_DIRS": f"{machine.build}/json:/usr/share"}
    program = [machine.app("vk_cases"), "one_dispatch"]

    machine.run(*program)
    machine.run(*program, **switch, GPUTAP_DISABLE=1)
    assert not files_in(machine)

    for _ in range(2):
        machine.run(*program, **switch, GPUTAP_OUTPUT="run.pftrace")
    assert [len(Trace(path).of("dispatch")) for path in machine.folder.iterdir()] == [1, 1]


def test_opencl_without_the_launcher(machine):
    machine.env |= {"OPENCL_LAYERS": "libgputap_cl.so", "LD_LIBRARY_PATH": machine.build / "cl_ext"}

    machine.run(machine.app("cl_cases"), "few", GPUTAP_DISABLE=1)
    assert not files_in(machine)
    machine.run(machine.app("cl_cases"), "few")
    assert len(Trace(machine.folder / "gputap.pftrace").of("kernel")) == 5


@pytest.mark.parametrize("library, exports, may_link", [
    ("layer/libVkLayer_gputap.so", "vkNegotiateLoaderLayerInterfaceVersion", "|drm|drm_amdgpu"),
    ("cl_ext/libgputap_cl.so", "cl(GetLayerInfo|InitLayer(WithProperties)?|DeinitLayer)", "|drm"),
    ("common/libgputap.so", r"gt_\w+", ""),
])
def test_what_enters_the_program(machine, library, exports, may_link):
    symbols = machine.run("nm", "-Dj", "--defined-only", machine.build / library).stdout.split()
    dynamic = machine.run("readelf", "-d", machine.build / library).stdout

    assert symbols and all(re.fullmatch(exports, symbol) for symbol in symbols)
    assert all(re.match(rf"ld-linux|lib(c|gputap{may_link})\.so", needed)
               for needed in re.findall(r"Shared library: \[(.*)\]", dynamic))
    assert "NODELETE" in dynamic


def test_the_output_keeps_its_link_and_its_mode(machine):
    (machine.folder / "store").mkdir()
    target, link = machine.folder / "store/trace", machine.folder / "link"
    link.symlink_to("store/trace")
    command = [machine.gputap, "record", "-o", link, machine.app("vk_cases"), "one_dispatch"]

    machine.run(*command)
    target.chmod(0o600)
    machine.run(*command)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert len(Trace(target).of("dispatch")) == 1

    (machine.folder / "new").symlink_to("store/export")
    machine.run(machine.gputap, "export", "-o", "new", link)
    assert len(Trace(machine.folder / "store/export").of("dispatch")) == 1


@pytest.fixture
def long_trace(machine):
    machine.record(machine.app("life"), "vulkan", "start", "work=3")
    path = machine.folder / "gputap.pftrace"

    # Packets of 60 kB that hold one field which nobody knows.
    filler = b"\x0a\xe5\xd4\x03\xc2\x3e\xe0\xd4\x03" + bytes(60000)
    path.write_bytes(path.read_bytes() + filler * 2000)
    return path


def test_report_needs_no_address_space_for_its_input(machine, long_trace):
    limited = machine.run("prlimit", "--as=100000000", machine.gputap, "report", long_trace.name)
    assert limited.stdout == machine.report() and "damaged" not in limited.stdout


@pytest.mark.parametrize("line", ["$0 report packed", "$0 report - <packed"])
def test_nor_for_one_that_it_unpacks(machine, long_trace, line):
    (machine.folder / "packed").write_bytes(gzip.compress(long_trace.read_bytes(), 1))
    limited = machine.run("prlimit", "--as=100000000", "sh", "-c", line, machine.gputap)
    assert limited.stdout.splitlines()[1:] == machine.report().splitlines()[1:]


def test_an_input_that_shrinks_gets_a_message(machine, long_trace):
    # It opens its inputs in turn, so the pipe holds it up once the trace is mapped.
    os.mkfifo(machine.folder / "pipe")
    head = long_trace.read_bytes()[:50000]
    process = subprocess.Popen([machine.gputap, "export", "-o", "out", long_trace, "pipe"],
                               cwd=machine.folder, stderr=subprocess.PIPE, text=True)
    with open(machine.folder / "pipe", "wb") as pipe:
        os.truncate(long_trace, 0)
        pipe.write(head)

    assert "has shrunk" in process.communicate()[1] and process.returncode == 2
    assert not list(machine.folder.glob("out*"))
