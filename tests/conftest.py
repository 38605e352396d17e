# SPDX-License-Identifier: MIT
"""The fixtures that every subject shares."""

import os
import subprocess

import pytest

pytest.register_assert_rewrite("support")
from support.lives import faulty, life  # noqa: E402, F401
from support.machine import BUILDS, DRIVERS, LAVAPIPE, ROOT, Machine  # noqa: E402
from support.vulkan_cases import run_vulkan  # noqa: E402, F401


@pytest.fixture(scope="session")
def base_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    return {
        "PATH": "/usr/bin:/bin",
        "LC_ALL": "C.UTF-8",
        "HOME": home,
        "XDG_RUNTIME_DIR": home,
        "VK_ICD_FILENAMES": DRIVERS / LAVAPIPE,
        "OCL_ICD_VENDORS": "pocl.icd",
        # The drivers leak, and are not built with the sanitizers.
        "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0:use_sigaltstack=0",
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:die_after_fork=0:atexit_sleep_ms=0"
                        f":suppressions={ROOT}/tests/support/tsan.supp",
    }


@pytest.fixture
def build(request):
    return ROOT / BUILDS[getattr(request, "param", "plain")]


@pytest.fixture
def machine(build, tmp_path, base_environment):
    return Machine(build, tmp_path, base_environment)


@pytest.fixture(scope="session")
def display():
    reader, writer = os.pipe()
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", str(writer), "-noreset", "-screen", "0", "800x600x24"],
        pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    with os.fdopen(reader) as number:
        yield ":" + number.readline().strip()
    server.terminate()
    server.wait()


@pytest.fixture
def desktop(machine, display):
    machine.env["DISPLAY"] = display
    return machine


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" * bool(skipped)))
