# SPDX-License-Identifier: MIT
"""Which tests the quick run has, which run alone, and the count that ends every run."""

import fcntl

import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every test, in every build")


def is_quick(item):
    build = item.callspec.params.get("build") if hasattr(item, "callspec") else None
    has_asan = any(mark.args[0] == "build" and "asan" in mark.args[1]
                   for mark in item.iter_markers("parametrize"))

    return not (item.get_closest_marker("slow") or build == "current"
                or (build == "plain" and has_asan)
                or (build == "tsan" and not item.get_closest_marker("threads")))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("full"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)


@pytest.fixture(autouse=True)
def turn(request, tmp_path_factory):
    """Tests share a lock, which one marked `alone` has to itself. None starts while it waits."""
    is_worker = hasattr(request.config, "workerinput")
    folder = tmp_path_factory.getbasetemp() / (".." if is_worker else ".")
    is_alone = request.node.get_closest_marker("alone")

    with open(folder / "running", "w") as running:
        with open(folder / "entering", "w") as entering:
            fcntl.flock(entering, fcntl.LOCK_EX)
            fcntl.flock(running, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed")
