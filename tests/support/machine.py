# SPDX-License-Identifier: MIT
"""Runs programs, traced or not, on software drivers and fakes only."""

import platform
import re
import subprocess
from pathlib import Path

import pytest
from support.traces import Trace

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
BUILDS = {"plain": "build", "asan": "build-asan", "tsan": "build-tsan",
          "current": "build-current"}
FUZZ_BUILD = ROOT / "build-fuzz"
SUPPRESSED_LEAKS = ROOT / "tests/support/lsan.supp"
DRIVERS = Path("/usr/share/vulkan/icd.d")
LIBRARIES = f"usr/lib/{platform.machine()}-linux-gnu"
LAVAPIPE = f"lvp_icd.{platform.machine()}.json"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no reference data in ../shared")
every_build = pytest.mark.parametrize("build", ["plain", "asan", "tsan"], indirect=True)
every_build_and_release = pytest.mark.parametrize("build", BUILDS, indirect=True)
both_releases = pytest.mark.parametrize("build", ["plain", "current"], indirect=True)
checked_builds = pytest.mark.parametrize("build", ["plain", "asan"], indirect=True)
both_radvs = pytest.mark.parametrize(
    "radv", ["radv22", pytest.param("radv25", marks=pytest.mark.slow)], indirect=True)


def release(name):
    """The folder in which ci/drivers has put it."""
    folder = ROOT / "build-drivers" / name
    if not folder.is_dir():
        pytest.skip(f"ci/drivers could not install '{name}'")
    return folder


class Machine:
    """Runs commands in an empty folder, in an environment that a test can change."""

    def __init__(self, build, folder, base_environment):
        self.build, self.folder = build, folder
        self.gputap = build / "tools/gputap"
        self.env = dict(base_environment)
        self.validation_folder = "/usr/share/vulkan/explicit_layer.d"
        self.synchronisation_checks = {"VK_LAYER_ENABLES": (
            "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
            "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT")}
        self.has_radv_25 = False
        self.is_current = build.name == BUILDS["current"]
        if self.is_current:
            release("headers")
            self.use_current_releases()

    def app(self, name):
        return self.build / "tests" / name

    def launch_arguments(self, command, env):
        """For subprocess."""
        # GCC 12's sanitizers crash at random under the address randomisation of newer kernels.
        fixed_addresses = ["setarch", "-R"] if self.build.name.endswith("san") else []
        env = {k: str(v) for k, v in (self.env | env).items() if v is not None}
        if self.build.name == BUILDS["asan"]:
            env["LD_PRELOAD"] = f"{env.get('LD_PRELOAD', '')} {self.app('libkeep_loaded.so')}"

        return dict(args=[*fixed_addresses, *map(str, command)], cwd=self.folder, env=env,
                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                    text=True, errors="replace")

    def run(self, *command, status=0, **env):
        result = subprocess.run(**self.launch_arguments(command, env), timeout=240)

        assert not re.search("Sanitizer|runtime error", result.stderr), result.stderr
        assert status is None or result.returncode == status, result.stderr + result.stdout[-2000:]
        result.messages = [line.removeprefix("gputap: ") for line in result.stderr.splitlines()
                           if line.startswith("gputap: ")]
        return result

    def record(self, *command, flags=(), **options):
        """The program's result, with its decoded trace."""
        result = self.run(self.gputap, "record", *flags, "--", *command, **options)
        result.trace = Trace(self.folder / "gputap.pftrace")
        return result

    def report(self, path="gputap.pftrace"):
        return self.run(self.gputap, "report", path).stdout

    def allow_leaks_from(self, function):
        path = self.folder / "lsan.supp"
        path.write_text(f"{SUPPRESSED_LEAKS.read_text()}leak:^{function}$\n")
        self.env["LSAN_OPTIONS"] += f":suppressions={path}"

    def use_current_releases(self):
        vulkan = release("vulkan")
        self.validation_folder = vulkan / "share/vulkan/explicit_layer.d"
        self.synchronisation_checks = {"VK_LAYER_VALIDATE_SYNC": 1,
                                       "VK_LAYER_SYNCVAL_SUBMIT_TIME_VALIDATION": 1}
        self.env |= {
            "LD_LIBRARY_PATH": release("loaders"),
            "VK_ICD_FILENAMES": vulkan / "share/vulkan/icd.d" / LAVAPIPE,
            "OCL_ICD_VENDORS": release("pocl") / "etc/OpenCL/vendors/pocl.icd",
        }

    def use_driver(self, name, is_backport):
        """One of Mesa's Vulkan drivers."""
        self.env["VK_ICD_FILENAMES"] = DRIVERS / f"{name}_icd.{platform.machine()}.json"
        if is_backport:
            mesa = release("backports")
            self.env |= {"VK_ICD_FILENAMES": mesa / f"usr/share/vulkan/icd.d/{name}_icd.json",
                         "LD_LIBRARY_PATH": mesa / LIBRARIES}

    def use_radv_shim(self, is_backport=False):
        """Mesa's own stand-in for the kernel. It runs nothing, and every wait returns at once."""
        self.use_driver("radeon", is_backport)
        self.env |= {"LD_PRELOAD": release("backports") / LIBRARIES / "libamdgpu_noop_drm_shim.so",
                     "AMDGPU_GPU_ID": "navi21"}

    def use_intel(self, chip, is_backport=False):
        self.use_driver("intel_hasvk" if chip == "bdw" else "intel", is_backport)
        self.env |= {
            "LD_PRELOAD": self.app("libfake_i915.so"),
            "FAKE_I915": chip,
            "MESA_VK_WSI_DEBUG": "sw",
            # Above these counts newer releases use shaders, which the fake does not run.
            "query_copy_with_shader_threshold": 1 << 30,
            "query_clear_with_blorp_threshold": 1 << 30,
        }

    def use_amd(self, chip, is_backport=False):
        self.use_driver("radeon", is_backport or self.has_radv_25)
        self.env |= {
            "LD_PRELOAD": self.app("libfake_amdgpu.so"),
            "FAKE_AMDGPU": chip,
            "FAKE_AMDGPU_LOG": self.folder / "packets.log",
            "FAKE_AMDGPU_STATE": self.folder / f"{chip}.state",
            "MESA_VK_WSI_DEBUG": "sw",
        }
