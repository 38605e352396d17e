# SPDX-License-Identifier: MIT
"""The fixtures that every subject shares."""

import signal

import pytest

pytest.register_assert_rewrite("support")
from support.display import desktop, display  # noqa: E402, F401
from support.lives import faulty, life  # noqa: E402, F401
from support.machine import BUILDS, DRIVERS, LAVAPIPE, ROOT, SUPPRESSED_LEAKS, Machine  # noqa: E402
from support.perfetto import perfetto  # noqa: E402, F401
from support.selection import (  # noqa: E402, F401
    pytest_addoption, pytest_collection_modifyitems, pytest_unconfigure, turn)
from support.vulkan_cases import run_vulkan  # noqa: E402, F401


def pytest_configure():
    # A shell's background job ignores these, as does nohup the last, and so would our programs.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda number, frame: None)


@pytest.fixture(scope="session")
def base_environment(tmp_path_factory):
    (ROOT / "build/cache").mkdir(exist_ok=True)
    home = tmp_path_factory.mktemp("home")
    return {
        "PATH": "/usr/bin:/bin",
        "LC_ALL": "C.UTF-8",
        "HOME": home,
        "XDG_RUNTIME_DIR": home,
        "VK_ICD_FILENAMES": DRIVERS / LAVAPIPE,
        "OCL_ICD_VENDORS": "pocl.icd",
        # PoCL and Mesa keep compiled code here, for all workers and for later runs.
        "XDG_CACHE_HOME": ROOT / "build/cache",
        # The drivers are not built with the sanitizers. GCC 12's LeakSanitizer misjudges the size
        # of a library's thread-local data, and crashes, unless it leaves that to the linker.
        "ASAN_OPTIONS": "verify_asan_link_order=0:use_sigaltstack=0:intercept_tls_get_addr=0",
        "LSAN_OPTIONS": f"suppressions={SUPPRESSED_LEAKS}:print_suppressions=0",
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:die_after_fork=0:atexit_sleep_ms=0"
                        f":suppressions={ROOT}/tests/support/tsan.supp",
    }


@pytest.fixture
def build(request):
    return ROOT / BUILDS[getattr(request, "param", "plain")]


@pytest.fixture
def radv(request):
    return getattr(request, "param", "radv22")


@pytest.fixture
def machine(build, radv, tmp_path, base_environment):
    machine = Machine(build, tmp_path, base_environment)
    machine.has_radv_25 = radv == "radv25"
    return machine
