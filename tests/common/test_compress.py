# SPDX-License-Identifier: MIT
"""--compress, under `record` and without it, and every reader of what it writes."""

import json
import os
import signal
import zlib

import pytest
from support.lives import TRACE, without_launcher, work_in
from support.machine import checked_builds, every_build
from support.traces import Trace, inflate, trace_type


def record(machine, command, launcher, status=0, **env):
    machine.run(*[machine.gputap, "record", "--compress"] * launcher, *command, status=status,
                **({} if launcher else without_launcher(machine) | {"GPUTAP_COMPRESS": 1}), **env)
    return machine.folder / TRACE


def report(machine, path):
    return json.loads(machine.run(machine.gputap, "report", "--json", path).stdout) | {"file": ""}


@every_build
@pytest.mark.parametrize("launcher", [True, False])
def test_nothing_is_lost_in_a_third_of_the_size(machine, life, launcher):
    path = record(machine, life("start", "work=5000", "finish"), launcher)
    trace, data = Trace(path), path.read_bytes()

    assert len(work_in(trace)) == 5000 and not trace.losses
    assert len(data) < len(inflate(data)) / 3


@checked_builds
def test_every_reader_takes_it_as_it_takes_the_plain_one(machine, life):
    path = record(machine, life("start", "work=5000", "finish"), True)
    (machine.folder / "plain").write_bytes(inflate(path.read_bytes()))

    assert report(machine, TRACE) == report(machine, "plain")
    for flags in [], ["--from", "1ms"]:
        for name in TRACE, "plain":
            machine.run(machine.gputap, "export", *flags, "-o", f"{name}.out", name)
        ours, theirs = (trace_type().FromString((machine.folder / f"{name}.out").read_bytes())
                        for name in (TRACE, "plain"))
        assert ours == theirs and len(ours.packet) > 1

    machine.run(machine.gputap, "diff", "--fail-above", "1", TRACE, "plain")
    top = machine.run(machine.gputap, "top", "--batch", TRACE)
    assert work_in(Trace(path))[0].name in top.stdout


@pytest.mark.parametrize("launcher", [True, False])
def test_perfetto_reads_it(machine, perfetto, launcher):
    path = record(machine, [machine.app("life"), "vulkan", "start", "work=5000"], launcher)
    assert perfetto(path).sql("select count(*) from gpu_slice") == [(len(Trace(path).slices),)]


def test_a_killed_process_leaves_all_but_its_last_moments(machine, life):
    path = record(machine, life("start", "work=3000", "sleep=200", "system=kill -9 $PPID"), False,
                  status=-signal.SIGKILL)
    assert len(work_in(Trace(path))) == 3000 and path.stat().st_size < 3000 * 40


def test_a_flight_recorders_file_is_still_recognised(machine, life):
    path = record(machine, life("start", *["work=100", "sleep=100"] * 12, "finish"), False,
                  GPUTAP_KEEP_LAST="200ms")
    assert 0 < len(work_in(Trace(path))) < 1200 and report(machine, TRACE)["work"]


def test_without_zlib_the_trace_is_plain_and_says_so(machine):
    (machine.folder / "libz.so.1").symlink_to(machine.app("libkeep_loaded.so"))
    result = machine.run(
        machine.app("life"), "opencl", "start", "work=500", "finish", GPUTAP_COMPRESS=1,
        LD_LIBRARY_PATH=machine.folder, OCL_ICD_VENDORS=machine.app("libfake_cl_runtime.so"),
        FAKE_CL="neo", FAKE_COUNTER="19200000 0 0", **without_launcher(machine))
    data = (machine.folder / TRACE).read_bytes()

    assert any(text.startswith("the trace is not compressed") for text in result.messages)
    assert inflate(data) == data and len(work_in(Trace(machine.folder / TRACE))) == 500


def packed(deflated):
    return trace_type()(packet=[{"compressed": deflated}]).SerializeToString()


EMPTY_PACKET = b"\x0a\x00"


@checked_builds
@pytest.mark.parametrize("bad, message", [
    (packed(zlib.compress(EMPTY_PACKET * (8 << 20 | 1))), "inflates to over 16 MiB"),
    (packed(zlib.compress(packed(zlib.compress(EMPTY_PACKET)))), None),
    (packed(zlib.compress(b"\x0a\x05ab")), None),
    (packed(zlib.compress(os.urandom(99))[:-9]), None),
], ids=["bomb", "nested", "half a packet", "cut stream"])
def test_a_bad_packet_is_damage_and_what_precedes_it_is_read(machine, bad, message):
    path = record(machine, [machine.app("life"), "vulkan", "start", "work=7", "finish"], True)
    path.write_bytes(path.read_bytes() + bad)
    result = machine.run(machine.gputap, "report", TRACE)

    assert "the trace is damaged" in result.stdout and " 7 " in result.stdout
    assert [message in text for text in result.messages] == [True] * bool(message)
