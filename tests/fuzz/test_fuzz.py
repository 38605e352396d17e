# SPDX-License-Identifier: MIT
"""A short seeded run of each fuzzer. FUZZ_SECONDS in the environment asks for a long one."""

import os
import runpy
import subprocess

import pytest
from support.machine import FUZZ_BUILD, ROOT


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/fuzz/*.c")))
def test_fuzzer(machine, name):
    corpus = machine.folder / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(runpy.run_path(ROOT / f"tests/fuzz/{name}.py")["seeds"](machine)):
        (corpus / str(number)).write_bytes(seed)

    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=3000"]
    result = subprocess.run(
        ["setarch", "-R", FUZZ_BUILD / f"tests/fuzz_{name}", *length, "-timeout=25",
         "-rss_limit_mb=1024", "-close_fd_mask=3", corpus],
        cwd=machine.folder, env={"PATH": "/usr/bin", "LC_ALL": "C.UTF-8"}, capture_output=True,
        text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-6000:]
    print(result.stderr.splitlines()[-1])
