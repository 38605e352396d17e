# SPDX-License-Identifier: MIT
import pytest
from support.machine import ROOT, every_build


@every_build
@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/*.c")))
def test_unit(machine, name):
    assert "PASSED" in machine.run(machine.app(f"unit_{name}")).stderr
