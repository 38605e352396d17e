# SPDX-License-Identifier: MIT
import pytest
from support.machine import ROOT

SOURCES = sorted(ROOT.glob("tests/unit/*.c"))


@pytest.mark.threads
@pytest.mark.parametrize("name, build", [
    (path.stem, build) for path in SOURCES for build in ("plain", "asan", "tsan")
    if build != "tsan" or "pthread_create" in path.read_text()], indirect=["build"])
def test_unit(machine, name):
    assert "PASSED" in machine.run(machine.app(f"unit_{name}")).stderr
