# SPDX-License-Identifier: MIT
"""The library as firmware gets it. tests/unit/ethosu_*.c check each call against the model."""

import json
import re

import pytest
from support.machine import ROOT
from support.traces import Trace, in_sequence

LIBRARY = sorted(ROOT.glob("ethosu/*.c"))
MODEL = sorted(ROOT.glob("tests/fakes/ethosu/*.c"))
STRICT = ["-ffreestanding", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]

# The model takes 16000 cycles for a command, and the example's streams have two and five.
ACTIVE_CYCLES = {"wake word": 32000, "command": 80000}
NS_PER_CYCLE = 1e9 / 32e6


def boot(machine, *port, status=0):
    machine.run(ROOT / "ethosu/example/build", "example.elf", *port)
    return machine.run("qemu-system-arm", "-M", "mps3-an547", "-nographic", "-semihosting",
                       "-icount", "shift=0", "-kernel", "example.elf", status=status).stdout


def test_without_the_model_there_is_no_npu(machine):
    assert boot(machine, status=1) == "Cannot measure: there is no NPU at this address\n"


@pytest.mark.parametrize("product, port, beat", [(55, "AXI0", 8), (65, "AXI0", 16),
                                                 (85, "SRAM", 16)])
def test_the_example_goes_from_qemu_to_a_trace(machine, product, port, beat):
    console = boot(machine, *MODEL, f"-DPRODUCT={product}")
    (machine.folder / "console.log").write_text(console)
    assert console.startswith(f"Found an Ethos-U{product}\n")

    assert not machine.run(machine.gputap, "export", "-o", "out.pftrace", "console.log").messages
    trace = Trace(machine.folder / "out.pftrace")
    assert [s.name for s in trace.slices] == list(ACTIVE_CYCLES) * 3 and in_sequence(trace.slices)
    assert not trace.notes

    # The model reads 10 beats on the first port in 16 cycles.
    for item in trace.slices:
        active, cycles = ACTIVE_CYCLES[item.name], int(item.extras["cycles"])
        assert int(item.extras["NPU_ACTIVE"]) == active < cycles < active * 1.01
        assert int(item.extras[f"{port} bytes read"]) == active * 10 // 16 * beat
        assert item.end - item.start == pytest.approx(cycles * NS_PER_CYCLE, rel=0.005)

    rate = trace.counters[f"{port} read (bytes a second)"]
    moved = sum(value * (end - start) / 1e9 for (start, value), (end, _) in zip(rate, rate[1:]))
    assert len(rate) > 100
    assert moved == pytest.approx(3 * sum(ACTIVE_CYCLES.values()) * 10 / 16 * beat, rel=1e-4)

    report = json.loads(machine.run(machine.gputap, "report", "--json", "console.log").stdout)
    assert (report["device"], report["caveats"]) == (f"Ethos-U{product}-256", [])
    shares = {row["offset"]: row["share"] for row in report["positions"]
              if row["name"] == "command"}
    assert [shares[hex(4 * i)] for i in range(5)] == pytest.approx([0.2] * 5, abs=0.03)


@pytest.mark.parametrize("cpu, level", [("m55", "0"), ("m55", "3"), ("m85", "2"), ("m33", "z"),
                                        ("m4", "s")])
def test_the_library_needs_nothing_and_has_only_its_own_names(machine, cpu, level):
    # Clang 14 does not know the Cortex-M85, which has the M55's instructions.
    target = "-march=armv8.1-m.main+mve" if cpu == "m85" else f"-mcpu=cortex-{cpu}"
    machine.run("clang", "--target=arm-none-eabi", target, f"-O{level}", "-std=c11", *STRICT,
                "-nostdlibinc", "-c", *LIBRARY)
    machine.run("ld.lld", "-r", "-o", "all", *machine.folder.glob("*.o"))
    symbols = [line.split()[-2:] for line in machine.run("llvm-nm", "all").stdout.splitlines()]

    assert not [name for kind, name in symbols if kind in "UwvbBdDC"]
    exported = [name for kind, name in symbols if kind.isupper()]
    assert len(exported) > 40 and all(name.startswith("gt_ethosu_") for name in exported)


def test_the_headers_keep_to_the_prefix_and_suit_cpp(machine):
    (machine.folder / "app.cpp").write_text('#include "gt_ethosu_trace.h"\n')
    compiler = ["clang", "--target=arm-none-eabi", "-std=c++11", "-I", ROOT / "ethosu"]
    machine.run(*compiler, *STRICT, "-fsyntax-only", "app.cpp")

    text = "".join(path.read_text() for path in ROOT.glob("ethosu/*.h"))
    names = re.findall(r"^(?:#define|struct|enum) (\w+)", text, re.MULTILINE)
    assert len(names) > 40 and all(name.lower().startswith("gt_ethosu_") for name in names)


def test_all_of_the_library_is_installed(machine):
    installed = json.loads(machine.run("meson", "introspect", "--installed", machine.build).stdout)

    for path in ROOT.glob("ethosu/*.[ch]"):
        assert installed[str(path)].endswith(f"/share/gputap/ethosu/{path.name}")
