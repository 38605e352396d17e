# SPDX-License-Identifier: MIT
"""report, export and diff on Ethos-U console logs."""

import json
import random
import zlib

import pytest
from support.machine import ROOT, checked_builds
from support.traces import Trace


def kit(*lines, name="Inference"):
    return "".join(f"INFO - {line}\n" for line in (f"Profile for {name}:", *lines))


def pmu_report(cycles, *counts, prefix="", events=()):
    lines = ["Ethos-U PMU report:", f"ethosu_pmu_cycle_cntr : {cycles}",
             *(f"ethosu_pmu_cntr{i} : {count}" for i, count in enumerate(counts))]
    if events:
        lines.append(f"Ethos-U PMU Events:[{', '.join('ETHOSU_PMU_' + e for e in events)}]")
    return "".join(f"{prefix}{line}\n" for line in lines)


def own(text, version=1):
    text = f"@gtu{version} {text}"
    return f"{text}*{zlib.crc32(text.encode()):08x}\n"


def own_inference(number, start, npu=0, name="net", status=0x22, flags=0, dropped=0,
                  clock=1_000_000, events="23,82,51"):
    """On a U55-128 at 1 MHz: 1000 cycles, 900 active, with 300 beats read and 100 stalled."""
    return (own(f"B {npu} {number:x} {start:x} {clock:x} f4240 7 {events} {name}")
            + own(f"S {npu} {number:x} 190 40 190 190,c8,0")
            + own(f"E {npu} {number:x} 3e8 80 3e8 384,12c,64 {status:x} {flags} 1 {dropped}"))


READ, WRITE = "_RD_DATA_BEAT_RECEIVED", "_WR_DATA_BEAT_WRITTEN"
EXECUTORCH = "I [executorch:arm_perf_monitor.cpp:171] "
U55_EVENTS = ["AXI0" + READ, "AXI1" + READ, "AXI0" + WRITE, "NPU_IDLE"]
U85_EVENTS = ["SRAM" + READ, "SRAM" + WRITE, "EXT" + READ, "EXT" + WRITE, "NPU_IDLE"]

# These figures were published by Alif (its benchmark guide), by Arm (the evaluation kit's speech
# recognition page, and two ExecuTorch tutorials) and by Zephyr (its tflm_ethosu sample).
ALIF = kit("NPU ACTIVE: 404973 cycles", f"NPU AXI0{READ}: 125388 beats",
           f"NPU AXI0{WRITE}: 48254 beats", f"NPU AXI1{READ}: 17493 beats", "NPU IDLE: 635 cycles",
           "NPU TOTAL: 405608 cycles")
CONFORMER = kit("NPU ACTIVE: 206205334 cycles", f"NPU ETHOSU_PMU_SRAM{READ}: 13858306 beats",
                f"NPU ETHOSU_PMU_SRAM{WRITE}: 7968438 beats",
                f"NPU ETHOSU_PMU_EXT{READ}: 26978241 beats",
                f"NPU ETHOSU_PMU_EXT{WRITE}: 18985466 beats", "NPU IDLE: 722 cycles",
                "NPU TOTAL: 206206056 cycles")
TUTORIAL = pmu_report(4738932, 1447178, 420661, 0, 0, 130, prefix=EXECUTORCH)
ZEPHYR = pmu_report(134869, 133577, 0, 111744, 0)
EARLY_U85 = pmu_report(5920305, 359921, 0, 0, 503, prefix=EXECUTORCH,
                       events=["EXT0" + READ, "EXT1" + READ, "EXT0" + WRITE, "NPU_IDLE"])

# The other shapes that those programs have printed, each for 1000 cycles an inference.
SHAPES = {
    "kit, first": "[INFO] Profile for Inference: \n\tActive NPU cycles: 900\n"
                  "\tIdle NPU cycles:   100\n",
    "kit, first, sums": "[INFO] Profile for Inference: \n\tSamples: 4\n"
                        "\tActive NPU cycles:          3600 / 900 / 800 / 950\n"
                        "\tIdle NPU cycles:            400 / 100 / 90 / 110\n",
    "kit, unit first": kit(f"NPU AXI0{READ} beats: 300", "NPU ACTIVE cycles: 900",
                           "NPU IDLE cycles: 100", "NPU total cycles: 1000", "CPU TOTAL cycles: 7"),
    "kit, sums": kit("Number of samples: 4", "Total / Avg./ Min / Max",
                     "NPU ACTIVE cycles: 3600/ 900 / 800 / 950 ",
                     "NPU TOTAL cycles: 4000/ 1000 / 890 / 1060 "),
    "ExecuTorch, sums": "NPU Inferences : 4\nNPU delegations: 8 (2.00 per inference)\n"
                        + pmu_report(" 4000 (1000.00 per inference)",
                                     *["1200 (300.00 per inference)"] * 4, events=U55_EVENTS),
    "ExecuTorch, by device": "Ethos-U PMU report:\n"
                             "Ethos-U NPU 0x48102000: product 1, invocations 4, failures 0\n"
                             "Ethos-U NPU 0x48102000 PMU cycles: 4000 (overflow: 0)\n"
                             "Ethos-U NPU 0x48102000 PMU counter 0 event 40: 1200 (overflow: 0)\n"
                             "ethosu_pmu_cycle_cntr : 4000 (1000.00 per inference)\n"
                             "Ethos-U per-delegate PMU report:\n"
                             "Ethos-U delegate 0 PMU cycles: 4000\n"
                             "Ethos-U delegate 0 NPU 0x48102000 PMU counter 0 event 40: 7\n",
    "core platform": "ethosu_pmu_cntr0 : 300\nethosu_pmu_cycle_cntr : 1000 cycles\n",
    "NXP's delegate": "Ethos_u PMUs : [ 300 20 0 0 ]\nEthos-u cycle counter: 1000\n",
    "inference_runner": "Inference status: ok\nOFM size: 1001\nPMUs : [ 300 0 0 0 0 0 0 5 ]\n"
                        "Cycle counter: 1000\n",
}
OTHERS = SHAPES | {"Alif": ALIF, "Conformer": CONFORMER, "Zephyr": ZEPHYR, "early U85": EARLY_U85}
OWN = own_inference(0, 5000) + own_inference(1, 7000, name="other")


def save(machine, text, name="console.log"):
    (machine.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def report(machine, text, *flags):
    result = machine.run(machine.gputap, "report", "--json", *flags, save(machine, text))
    return json.loads(result.stdout)


def export(machine, text, *arguments):
    machine.run(machine.gputap, "export", "-o", "out.pftrace", *arguments, save(machine, text))
    return Trace(machine.folder / "out.pftrace")


def refusal(machine, text, *flags):
    return "\n".join(
        machine.run(machine.gputap, "report", *flags, save(machine, text), status=2).messages)


def port_bytes(result):
    return {f"{row['port']} {row['direction']}": row["bytes"] for row in result["ports"]}


def means(result):
    return {row["event"]: row["mean"] for row in result["counters"]}


def says(result, words):
    return any(words in caveat for caveat in result["caveats"])


# Other programs' read-outs

@pytest.mark.parametrize("text, flags, device, cycles, share, beat, beats", [
    (ALIF, ["--npu", "u55"], "Ethos-U55", 405608, 404973 / 405608, 8,
     {"AXI0 read": 125388, "AXI0 write": 48254, "AXI1 read": 17493}),
    (CONFORMER, [], "Ethos-U85", 206206056, 206205334 / 206206056, 16,
     {"SRAM read": 13858306, "SRAM write": 7968438, "EXT read": 26978241, "EXT write": 18985466}),
    (TUTORIAL, ["--npu-events", ",".join(U85_EVENTS)], "Ethos-U85", 4738932, 4738932 / 4739062, 16,
     {"SRAM read": 1447178, "SRAM write": 420661, "EXT read": 0, "EXT write": 0}),
    (ZEPHYR, [], "Ethos-U", 134869, None, None, {}),
    (EARLY_U85, [], "Ethos-U85", 5920305, 5920305 / 5920808, 16,
     {"EXT0 read": 359921, "EXT1 read": 0, "EXT0 write": 0}),
], ids=["Alif", "Conformer", "tutorial", "Zephyr", "early U85"])
def test_published_read_outs(machine, text, flags, device, cycles, share, beat, beats):
    result = report(machine, text, *flags)
    [network] = result["networks"]

    assert (result["kind"], result["device"], result["inferences"]) == ("ethos-u", device, 1)
    assert (network["mean_cycles"], network["mean_ns"]) == (cycles, None)
    assert network["active_share"] == pytest.approx(share, abs=1e-12)
    assert port_bytes(result) == {port: count * beat for port, count in beats.items()}
    assert str(cycles) in machine.run(machine.gputap, "report", *flags, "console.log").stdout


@pytest.mark.parametrize("shape", SHAPES)
def test_older_and_newer_shapes(machine, shape):
    result = report(machine, SHAPES[shape] * 2)
    [network] = result["networks"]

    assert network["count"] == (8 if "sums" in shape or "by device" in shape else 2)
    assert network["mean_cycles"] == 1000 and not says(result, "left out")
    assert result["counters"][0]["mean"] in (300, 900)
    if shape.startswith("kit"):
        assert network["active_share"] == 0.9
    if shape == "kit, sums":
        assert (network["min_cycles"], network["max_cycles"]) == (890, 1060)
    if shape == "ExecuTorch, by device":
        assert (result["device"], means(result)) == ("Ethos-U65", {"counter 0": 300})


def test_what_a_log_does_not_say_is_asked_for_and_not_guessed(machine):
    result = report(machine, ZEPHYR)
    assert means(result) == {"counter 0": 133577, "counter 1": 0, "counter 2": 111744,
                             "counter 3": 0}
    assert says(result, "give --npu-events") and says(result, "give --npu-clock")

    result = report(machine, ALIF)
    assert set(port_bytes(result).values()) == {None} and says(result, "give --npu")

    result = report(machine, ZEPHYR, "--npu", "Ethos-U65-256", "--npu-clock", "0.5 GHz",
                    "--npu-events", f"[npu_active, NO_EVENT ETHOSU_PMU_AXI1{READ},WD_STALLED]")
    assert list(means(result)) == ["NPU_ACTIVE", "AXI1" + READ, "WD_STALLED"]
    assert result["networks"][0]["mean_ns"] == 2 * 134869 and not says(result, "give")
    assert result["ports"][0]["bytes_per_second"] == round(111744 * 16 / (134869 / 5e8))


@pytest.mark.parametrize("boot, device", [
    ("INFO - \tMACs/cc:    128\n", "Ethos-U55-128"),
    ("INFO - \tMACs/cc:    512\n", "Ethos-U65-512"),
    ("INFO - \tMACs/cc:    256\n", "Ethos-U"),
    ("I: Optimizer config. product=0, cmd_stream_version=0, macs_per_cc=7, shram_size=24\n"
     "I: Ethos-U config. product=1, cmd_stream_version=0, macs_per_cc=8, shram_size=48\n",
     "Ethos-U65-256"),
])
def test_the_product_follows_from_boot_messages(machine, boot, device):
    assert report(machine, boot + ALIF)["device"] == device


@pytest.mark.parametrize("text, flag, value", [
    (CONFORMER, "--npu", "u55"), (OWN, "--npu", "u85"), (OWN, "--npu-clock", "2MHz"),
    (EARLY_U85, "--npu-events", "CYCLE"), (TUTORIAL, "--npu-events", "AXI0" + READ),
], ids=range(5))
def test_the_log_wins_over_a_flag(machine, text, flag, value):
    plain, flagged = report(machine, text), report(machine, text, flag, value)

    flagged["caveats"].remove(f"note: the log contradicts {flag}, and wins")
    assert flagged == plain


@pytest.mark.parametrize("flags, words", [
    (["--npu", "u56"], "expected u55"), (["--npu", "u550"], "expected u55"),
    (["--npu-clock", "500"], "such as 400MHz"), (["--npu-clock", "nan"], "such as 400MHz"),
    (["--npu-clock", "4 furlongs"], "such as 400MHz"),
    (["--npu-events", "CYCLE,130"], "130 is not the name"), (["--npu-events", ","], "1 to 8"),
    (["--npu-events", "CYCLE," * 9], "1 to 8"),
    (["--npu-events", "ECC_SB0,ECC_AO_CB"], "no Ethos-U has"),
    (["--npu", "55", "--npu-events", "ECC_AO_CB"], "no Ethos-U55 has"),
])
def test_bad_flags(machine, flags, words):
    assert words in refusal(machine, ZEPHYR, *flags)


def test_overflows_and_failures_that_others_report(machine):
    by_device = SHAPES["ExecuTorch, by device"]
    warning = "WARN - Counter overflow detected for NPU ACTIVE.\n"

    assert says(report(machine, warning + ALIF + ALIF), "1 x inference whose counts may be too low")
    assert says(report(machine, by_device.replace("1200 (overflow: 0", "1200 (overflow: 1")), "low")
    assert report(machine, by_device.replace("failures 0", "failures 1"))["inferences"] == 0


def test_the_linux_stack_prints_only_what_it_was_asked_for(machine):
    counters, cycles = SHAPES["NXP's delegate"].splitlines(True)
    result = report(machine, counters + cycles + "Ethos_u inference failed\n")
    assert means(result) == {"counter 0": 300, "counter 1": 20, "counter 2": 0, "counter 3": 0}
    assert (result["inferences"], result["failed_inferences"]) == (1, 1)

    for text in cycles, "OFM size: 10\nCycle counter: 1000\n":
        assert [n["mean_cycles"] for n in report(machine, text)["networks"]] == [1000]
    assert '2 x "PMUs" line with no "cycle counter" line' in refusal(machine, counters * 2)

    result = report(machine, counters.replace("20 0 0 ]", "2[ 4.1] eth0: up") + cycles)
    assert (means(result), result["inferences"], result["damaged_lines"]) == ({}, 1, 1)


@pytest.mark.parametrize("text, is_noted", [
    (kit("NPU ACTIVE: 90 cycles", f"NPU AXI0{READ}: 0 beats", f"NPU AXI1{READ}: 0 beats",
         "NPU TOTAL: 100 cycles"), True),
    (pmu_report(100, 0, 0, 0, 7, events=U55_EVENTS), True),
    (pmu_report(100, 0, 0, 0, 0, 7, events=U85_EVENTS), True),
    (pmu_report(100, 0, 1, 0, 7, events=U55_EVENTS), False),
    (pmu_report(0, 0, 0, 0, 7, events=U55_EVENTS), False),
    (pmu_report(100, 0, 0, events=U85_EVENTS[2:4]), False),
    (pmu_report(100, 0, 0, 0, 0), False),
], ids=["kit", "U55", "U85", "one beat", "never active", "one memory counted", "no names"])
def test_an_active_npu_without_traffic_is_doubted(machine, text, is_noted):
    result = report(machine, text)
    assert (result["inferences"], says(result, "probably meaningless")) == (1, is_noted)


# Logs as people save them

def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "CR CR LF": lambda text: text.replace("\n", "\r\r\n"),
    "colours": each_line(lambda line: f"\033[1;32m{line[:9]}\033[K{line[9:]}\033(B\033[0m"),
    "times": each_line(lambda line: f"[2026-03-01 12:00:07.123] {line}"),
    "a prompt": each_line(lambda line: f"uart:~$ \033[8D\033[J{line}  "),
    "other output": each_line(lambda line: f"{line}\n\n<inf> npu total: fine, 3 samples: 9"),
    "long lines": each_line(lambda line: "." * 5000 + " " + line),
    "much boot output": lambda text: "Starting the NPU driver\n" * 100000 + text,
    "the wrong baud rate": lambda text: random.Random(1).randbytes(20000) + text.encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "a cut last line": lambda text: text + own("B 0 2 2710 f4240 f4240 7 23 net")[:20],
}


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_log_reads_like_a_clean_one(machine, how):
    text = "".join(OTHERS.values()) + OWN
    clean, trace = report(machine, text), export(machine, text)
    assert len(trace.slices) == len(OTHERS) + 2

    assert report(machine, SAVED[how](text)) == clean
    saved = export(machine, SAVED[how](text))
    assert (saved.slices, saved.counters) == (trace.slices, trace.counters)


def test_letter_case_and_spacing_of_other_programs_lines(machine):
    text = ALIF + EARLY_U85
    typed = text.upper().replace("INFERENCE", "Inference").replace(" : ", ":").replace(" ", " \t")
    assert report(machine, typed) == report(machine, text)


@pytest.mark.parametrize("text", [
    ALIF, EARLY_U85, TUTORIAL, own_inference(0, 0), SHAPES["kit, unit first"], SHAPES["kit, sums"],
    SHAPES["ExecuTorch, sums"], SHAPES["ExecuTorch, by device"], SHAPES["core platform"],
    SHAPES["NXP's delegate"],
], ids=range(10))
def test_a_log_cut_anywhere_gives_the_same_figures(machine, text):
    whole = report(machine, text)
    names = [save(machine, text + text[:length], f"{length}.log") for length in range(len(text))]
    results = json.loads(machine.run(machine.gputap, "report", "--json", *names).stdout)

    assert len(results) == len(text)
    for result in results:
        [network] = result["networks"]
        assert all(network[key] == whole["networks"][0][key]
                   for key in ("mean_cycles", "active_share", "device"))
        assert (means(result), result["ports"]) == (means(whole), whole["ports"])
        assert result["damaged_lines"] == 0


def test_a_missing_last_line_end(machine):
    assert report(machine, (EARLY_U85 * 2)[:-40]) == report(machine, EARLY_U85 * 2)
    for text in ALIF, ZEPHYR, EARLY_U85, OWN, SHAPES["kit, unit first"].rsplit("INFO", 1)[0]:
        assert report(machine, text.rstrip()) == report(machine, text)

    result = report(machine, TUTORIAL.rstrip())
    assert "counter 4" not in means(result) and says(result, "if it is whole, add a line end")


def test_output_that_runs_into_a_number_is_not_read_as_part_of_it(machine):
    result = report(machine, ZEPHYR + ZEPHYR.replace(": 134869", ": 13[0.1] tick\n4869")
                    + ZEPHYR.replace("133577", "133,577") + ALIF.replace("17493", "17\n493"))

    assert (result["inferences"], result["lost_inferences"], result["damaged_lines"]) == (3, 1, 3)
    assert means(result)["counter 0"] == 133577 and "AXI1" + READ not in means(result)
    assert says(result, "3 x damaged line, from line 8 on")


# The library's lines

@checked_builds
def test_figures_and_tracks(machine):
    result = report(machine, OWN, "--name", "net")
    assert (result["device"], result["npu_hz"]) == ("Ethos-U55-128", 1000000)
    assert (result["end_to_end"], result["caveats"]) == (False, [])
    assert [(n["name"], n["mean_ns"], n["active_share"]) for n in result["networks"]] == [
        ("net", 1000000, 0.9)]
    assert [(p["beats"], p["bytes"], p["bytes_per_second"]) for p in result["ports"]] == [
        (300, 2400, 2400000)]
    assert [(s["event"], s["cycles"], s["share"]) for s in result["stalls"]] == [
        ("WD_STALLED", 100, 0.1)]
    assert [c["number"] for c in result["counters"]] == [35, 130, 81]
    assert [(p["offset"], p["samples"]) for p in result["positions"]] == [("0x40", 1)]

    trace = export(machine, OWN)
    assert [(s.name, s.start, s.end) for s in trace.slices] == [
        ("net", 5000000, 6000000), ("other", 7000000, 8000000)]
    assert trace.slices[0].extras == {"cycles": "1000", "active": "90.00%", "NPU_ACTIVE": "900",
                                      "AXI0" + READ: "300", "AXI0 bytes read": "2400",
                                      "WD_STALLED": "100"}
    assert {name: points[:3] for name, points in trace.counters.items()} == {
        name: [(5000000, first), (5400000, second), (6000000, 0)] for name, first, second in [
            ("active (%)", 100, 83), ("stream position (bytes)", 0, 0x40),
            ("AXI0 read (bytes a second)", 4000000, 1333333),
            ("WD_STALLED (in 1000 cycles)", 0, 167)]}
    assert "other" in machine.report("out.pftrace")


def test_the_manuals_lines_and_what_a_later_library_may_add(machine):
    result = report(machine, (ROOT / "docs/ethos-u-library.md").read_text())
    assert [(n["name"], n["mean_cycles"]) for n in result["networks"]] == [("wake word", 0x7d68)]

    begin = own("B 0 0 0 1 1 7 23")
    assert report(machine, begin + own("X 0 y") + own("E 0 0 5 0 9 8 22 80 0 0 more")) == report(
        machine, begin + own("E 0 0 5 0 9 8 22 0 0 0"))


def test_a_log_without_times_lies_end_to_end_and_says_so(machine):
    trace = export(machine, ALIF * 2)
    assert [(s.start, s.end) for s in trace.slices] == [(0, 405608), (405608, 811216)]
    assert trace.counters["active (%)"] == [(0, 100), (405608, 100), (811216, 0)]
    assert all(s.extras["placed"] == "end to end" and s.extras["length"] == "1 ns a cycle"
               and s.queue.endswith("end to end") for s in trace.slices)
    assert any("end to end, at 1 ns a cycle" in note for note in trace.notes)
    assert report(machine, ALIF)["end_to_end"]

    trace = export(machine, ALIF * 2, "--npu-clock", "400MHz")
    assert [s.end for s in trace.slices] == [1014020, 2028040]
    assert "length" not in trace.slices[0].extras

    trace = export(machine, own_inference(0, 0, clock=0) + own_inference(1, 0, clock=0))
    assert [s.end for s in trace.slices] == [1000000, 2000000]
    assert export(machine, SHAPES["kit, sums"]).slices[0].name == "Inference (sum of 4)"


def test_no_changed_character_changes_a_figure(machine):
    line = own_inference(1, 7000).splitlines()[2]
    names = [save(machine, own_inference(0, 0) + own_inference(1, 7000).replace(
        line, line[:i] + chr(ord(line[i]) ^ 1) + line[i + 1:]), f"{i}.log")
        for i in range(len(line))]

    for result in json.loads(machine.run(machine.gputap, "report", "--json", *names).stdout):
        assert (result["inferences"], result["lost_inferences"]) == (1, 1)


@checked_builds
def test_every_loss_is_counted(machine):
    def without(kind, text):
        return "".join(line for line in text.splitlines(True) if line[6] != kind)

    result = report(machine, "".join([
        own_inference(7, 0, dropped=5).replace("\n", ""),
        without("B", own_inference(8, 2000)), without("S", own_inference(9, 4000)),
        without("E", own_inference(10, 6000)), own_inference(13, 8000), own("D 0 3"),
        own_inference(14, 10000, status=0x01), own_inference(15, 12000, status=0x26),
        own_inference(16, 14000, flags=1), own_inference(17, 16000, flags=2),
        own("B 0 0", version=2), own("S 0 zz"),
    ]))
    assert {key: value for key, value in result.items() if type(value) is int} == {
        "npu_hz": 1000000, "inferences": 4, "failed_inferences": 3, "dropped_inferences": 3,
        "dropped_samples": 5, "lost_inferences": 4, "lost_samples": 1, "damaged_lines": 2}
    assert len(result["caveats"]) == 9 and says(result, "needs a newer gputap")

    trace = export(machine, own_inference(0, 0, status=0x26))
    assert trace.slices[0].extras["failed"] == "STATUS 0x26 at offset 0x80" and trace.notes


def test_several_npus_and_a_restart(machine):
    first, second = (own_inference(0, 500, npu=npu).splitlines(True) for npu in (0, 1))
    text = "".join(a + b for a, b in zip(first, second)) * 2
    trace = export(machine, text)

    assert sorted((s.queue, s.start) for s in trace.slices) == [
        (f"Ethos-U55, NPU {npu} of console.log", start)
        for npu in (0, 1) for start in (500000, 2000000)]
    assert [(n["npu"], n["count"]) for n in report(machine, text)["networks"]] == [(0, 2), (1, 2)]
    assert len(trace.notes) == 1 and "1 x restart" in trace.notes[0]


def test_events_that_change_between_runs_are_each_a_mean_of_their_own(machine):
    result = report(machine, own_inference(0, 0) + own_inference(1, 2000, events="23,23,37"))

    assert [(c["event"], c["mean"], c["inferences"]) for c in result["counters"]] == [
        ("NPU_ACTIVE", 900, 2), ("AXI0" + READ, 300, 1), ("WD_STALLED", 100, 1),
        ("MAC_STALLED_BY_IB", 100, 1)]


def test_spread_and_order(machine):
    text = kit("NPU TOTAL: 5 cycles", name="<b>small</b>") + "".join(
        kit(f"NPU TOTAL: {cycles} cycles") for cycles in range(3001, 0, -1))

    assert [[n[key] for key in ("name", "min_cycles", "median_cycles", "p95_cycles", "max_cycles")]
            for n in report(machine, text)["networks"]] == [
        ["Inference", 1, 1501, 2851, 3001], ["<b>small</b>", 5, 5, 5, 5]]


def test_filters(machine):
    def names(*flags):
        return [n["name"] for n in report(machine, OWN, *flags)["networks"]]

    assert names("--name", "o*") == names("--from", "2ms") == ["other"]
    assert names("--to", "2ms") == ["net"]
    assert says(report(machine, OWN, "--name", "x"), "no inference passes the filters")


def test_diff(machine):
    def diff(after, limit, status):
        return machine.run(machine.gputap, "diff", "--fail-above", limit,
                           save(machine, pmu_report(1000) * 9, "before.log"), save(machine, after),
                           status=status)

    slower = kit("NPU TOTAL: 1200 cycles") * 9
    assert "Inference" in diff(slower, 10, 1).stdout
    diff(slower, 30, 0)
    diff(SHAPES["ExecuTorch, sums"], 1, 0)
    assert "damaged line" in diff(pmu_report(1000) + pmu_report("9x"), 1, 0).stderr


def test_merged_with_a_trace_it_starts_with_the_gpus_work(machine):
    gpu = machine.record(machine.app("both_apis")).trace
    trace = export(machine, OWN, "gputap.pftrace")
    start = gpu.slices[0].start

    assert len(trace.slices) == len(gpu.slices) + 2
    assert [s.start for s in trace.slices if "Ethos" in s.queue] == [start, start + 2000000]
    assert any("clock is not the trace's" in note for note in trace.notes)


# What is no log, or too much of one

@pytest.mark.parametrize("text", [
    'printf("ethosu_pmu_cycle_cntr : %llu");\nNPU TOTAL: unknown\nNPU IDLE: 1\n@gtu1 \n',
    "Ethos-U PMU report:\nProfile for Inference:\n",
    bytes(100000) + ALIF.encode(),
    "Cycle counter: 5000\nPMUs : [ armv8_pmuv3 ]\n",
], ids=["source code", "headings", "binary", "a CPU's counters"])
def test_other_files_are_not_claimed(machine, text):
    assert "is not a trace" in refusal(machine, text)


def test_a_log_with_no_whole_read_out_says_why(machine):
    assert "1 x inference with lines missing" in refusal(machine, "ethosu_pmu_cntr0 : 5\n")
    assert "needs a newer gputap" in refusal(machine, own("new", version=2))


def test_limits_are_refused_quickly_in_little_memory(machine):
    begin = own("B 0 0 0 0 0 7 23")
    scattered = "".join(own(f"S 0 0 0 {i:x} 0 0") for i in range(500001))

    for text, words in [
        (begin + own("S 0 0 0 0 0 0") * 1000001, "more than 1000000 samples"),
        (begin + scattered + own("E 0 0 0 0 0 0 20 0 0 0"), "more than 500000 stream positions"),
        ("".join(kit("NPU TOTAL: 1 cycles", name=i) for i in range(10001)), "10000 names"),
    ]:
        result = machine.run("prlimit", f"--data={256 << 20}", "--cpu=10", machine.gputap, "report",
                             save(machine, text), status=2)
        assert words in result.messages[0]


def test_a_huge_binary_file_is_not_read_through(machine):
    with open(machine.folder / "huge", "wb") as file:
        file.write(b"x")
        file.truncate(64 << 30)

    result = machine.run("prlimit", "--cpu=5", machine.gputap, "report", "huge", status=2)
    assert "is not a trace" in result.messages[0]
