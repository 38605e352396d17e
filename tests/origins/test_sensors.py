# SPDX-License-Identifier: MIT
"""--counters reads a GPU's sensors: from made-up sysfs folders, and from a fake NVML."""

import struct

import pytest
from support.built import by_name, run_json
from support.lives import script
from support.traces import Trace

SCRIPTED, RADV = "0000:2b:03.1", "fa4e:00:00.0"
POWER, THERMAL, OTHER = "throttled: power", "throttled: temperature", "throttled: other"


def metrics(format, revision, offset, mask):
    return struct.pack("<HBB", offset + 8, format, revision).ljust(offset) + struct.pack("<Q", mask)


def sample(machine, files, api="opencl", address=SCRIPTED, flags=("--counters",), beside="true",
           steps=None):
    """The values of each track."""
    if machine.run("unshare", "-rm", "mount", "--bind", ".", "/sys/bus", status=None).returncode:
        pytest.skip("cannot mount in a private namespace")

    for name, content in files.items():
        path = machine.folder / "bus/pci/devices" / address / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
    if api == "opencl":
        machine.env |= {"OCL_ICD_VENDORS": machine.app("libfake_cl_runtime.so"), "FAKE_CL": "neo",
                        "FAKE_COUNTER": "19200000 0 0"}

    steps = steps or ["work=1", "sleep=350", f"system={beside}", "sleep=350"]
    command = script([machine.gputap, "record", *flags, "--", machine.app("life"), api, "start",
                      *steps, "finish"])
    machine.run("unshare", "-rm", "sh", "-c", f"mount --bind bus /sys/bus && {command}")
    machine.trace = Trace(machine.folder / "gputap.pftrace")
    return {name.removeprefix("GPU 0 "): [value for _, value in values]
            for name, values in machine.trace.counters.items() if name.startswith("GPU")}


AMDGPU = {"vendor": "0x1002", "hwmon/hwmon3/freq1_input": 2_450_000_000,
          "hwmon/hwmon3/power1_average": 212_000_000, "hwmon/hwmon3/temp1_input": 71_000,
          "hwmon/hwmon3/temp2_input": 95_000}
FIGURES = {"clock": [2450], "power": [212_000], "temperature": [71]}


@pytest.mark.parametrize("files, expected", [
    (AMDGPU | {"gpu_metrics": metrics(1, 3, 112, 1 << 36 | 1)},
     FIGURES | {POWER: [1], THERMAL: [0], OTHER: [0]}),
    (AMDGPU | {"gpu_metrics": metrics(2, 4, 120, 1 << 32 | 1 << 16)},
     FIGURES | {POWER: [0], THERMAL: [1], OTHER: [1]}),
    (AMDGPU | {"gpu_metrics": metrics(1, 9, 112, 1)}, FIGURES),
    (AMDGPU | {"gpu_metrics": metrics(1, 3, 112, 2**64 - 1)}, FIGURES),
    (AMDGPU | {"power/runtime_status": "suspended"}, {}),
    ({"vendor": "0x8086", "drm/card1/gt_act_freq_mhz": 1150, "drm/renderD128/dev": "226:128",
      "drm/card1/gt/gt0/throttle_reason_pl1": 0, "drm/card1/gt/gt0/throttle_reason_pl2": 1,
      "drm/card1/gt/gt0/throttle_reason_pl4": 0, "drm/card1/gt/gt0/throttle_reason_thermal": 0},
     {"clock": [1150], POWER: [1], THERMAL: [0]}),
    ({"vendor": "0x8086", "tile0/gt0/freq0/act_freq": 2850, "hwmon/hwmon0/temp2_input": 64_000,
      "tile0/gt0/freq0/throttle/reason_prochot": 1},
     {"clock": [2850], "temperature": [64], OTHER: [1]}),
], ids=["amdgpu", "apu", "newer metrics", "unfilled metrics", "asleep", "i915", "xe"])
def test_sysfs(machine, files, expected):
    assert sample(machine, files) == expected


def test_a_vulkan_device_is_found_by_its_address_and_changes_are_written(machine):
    machine.use_amd("navi21")
    change = f"echo 80000 >bus/pci/devices/{RADV}/hwmon/hwmon3/temp1_input"
    assert sample(machine, AMDGPU, "vulkan", RADV, beside=change)["temperature"] == [71, 80]


def test_power_comes_from_the_energy_where_that_is_all(machine):
    change = f"echo 3000000 1<>bus/pci/devices/{SCRIPTED}/hwmon/hwmon0/energy1_input"
    before, during, after = sample(machine, {"hwmon/hwmon0/energy1_input": 1_000_000},
                                   beside=change)["power"]

    # Two joules between two samples, which are at least 100 ms apart.
    assert before == after == 0 and 1000 < during <= 20_000


def test_nvml(machine):
    (machine.folder / "libnvidia-ml.so.1").symlink_to(machine.app("libfake_nvml.so"))
    machine.env |= {"LD_LIBRARY_PATH": machine.folder, "FAKE_NVML": SCRIPTED}

    assert sample(machine, {"vendor": "0x10de"}) == {
        "clock": [1800, 1200], "temperature": [83], POWER: [0], THERMAL: [0, 1], OTHER: [0]}


def test_work_on_a_throttled_gpu_is_a_finding(machine):
    sample(machine, AMDGPU | {"gpu_metrics": metrics(1, 3, 112, 1)}, steps=["work=60"])
    report = run_json(machine, "report", "gputap.pftrace")
    found = {row["kind"]: row["text"] for row in report["findings"]}

    assert "power limit" in found["throttled"] and "2450 MHz" in found["throttled"]
    assert by_name(report["sensors"])["temperature"]["max"] == 71


def test_without_the_flag_nothing_is_read(machine):
    assert sample(machine, AMDGPU, flags=()) == {} and not machine.trace.notes


def test_a_gpu_without_sensors_is_said_to_be(machine):
    assert sample(machine, {"vendor": "0x10de"}) == {}
    assert machine.trace.notes == ["fake has no sensors that can be read, in sysfs or through NVML"]
