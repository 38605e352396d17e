# SPDX-License-Identifier: MIT
"""Chips that RADV 22 cannot trace, against RADV 25's own capture, on older and newer kernels."""

import pytest
from support import amd
from support.capturing import both_queues, capture_script, grids, script_with_radv


@pytest.mark.slow
@both_queues
@pytest.mark.parametrize("kernel", [49, 54])
@pytest.mark.parametrize("chip", ["navi31", "navi31-dead-4", "gfx1150"])
def test_streams_and_file_agree_with_radvs_own_capture(machine, chip, kernel, queue):
    machine.env |= {"FAKE_AMDGPU_DRM": kernel, "RADV_THREAD_TRACE_CACHE_COUNTERS": "false",
                    "RADV_THREAD_TRACE_BUFFER_SIZE": 1 << 20}
    oracle = script_with_radv(machine, chip, f"{queue[0]} 7 ;")
    result = capture_script(machine, "submit=1", f"{queue[0]} 7 ;", chip)
    radvs, ours = oracle.capture, result.captures["gputap-submit1.rgp"]

    assert amd.start_stream(result.steps, chip) == amd.start_stream(oracle.steps, chip)
    assert amd.stop_stream(result.steps) == amd.stop_stream(oracle.steps)
    assert (ours.header, ours.asic, ours.descriptions) == (
        radvs.header, radvs.asic, radvs.descriptions)
    assert grids(result) == [[7]] and len(ours.code) == 1
